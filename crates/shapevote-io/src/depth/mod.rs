//! Depth images and their cameras.

mod camera;
pub(crate) mod png;
#[cfg(feature = "tiff")]
pub(crate) mod tiff;

pub use camera::CameraFile;

use crate::Error;

/// A depth image's pixels as the file has them, before `depth_scale`.
pub(crate) struct Pixels {
    /// Width and height.
    pub(crate) size: [usize; 2],
    pub(crate) values: Vec<f32>,
}

/// The error for a picture that was given as depth; `kind` is such as "an 8-bit PNG".
pub(crate) fn not_depth(kind: &str) -> Error {
    Error::Unsupported(format!(
        "this is {kind}, a picture and not a depth image: export the raw depth, with one 16-bit \
         channel"
    ))
}
