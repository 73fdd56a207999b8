//! Point-to-plane ICP between shapes, with no radius or threshold to choose.

pub use shapevote_registration::{Error, Fit, FreeMotion, Icp};
