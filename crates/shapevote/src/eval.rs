//! Generated shapes, a scan simulator and scores for 3D recognition.

pub use shapevote_eval::{Error, Family, Part};
