//! Support planes in a scan, and the objects on them.

pub use shapevote_segment::{Object, Segmentation, SupportPlane, segment};
