//! Depth images and their cameras.

mod calibration;
mod camera;
mod lens;
pub(crate) mod png;
#[cfg(feature = "tiff")]
pub(crate) mod tiff;

pub use camera::CameraFile;
pub(crate) use camera::{has_own_camera, to_image};

use crate::{Error, memory};

/// A depth image's pixels as the file has them, before `depth_scale`.
pub(crate) struct Pixels {
    /// Width and height.
    pub(crate) size: [usize; 2],
    pub(crate) values: Vec<f32>,
}

impl Pixels {
    /// Fails unless there is memory for `count` pixels: four bytes each, and sixteen for their
    /// cloud, which is more than decoding takes.
    pub(crate) fn check_memory(count: usize) -> Result<(), Error> {
        memory::check(count, 20)
    }

    /// Clears the pixels that have the file's mark for no data.
    fn without(mut self, mark: Option<f32>) -> Self {
        if let Some(mark) = mark {
            self.values.iter_mut().filter(|value| **value == mark).for_each(|value| *value = 0.0);
        }
        self
    }
}

/// The error for a picture that was given as depth; `kind` is such as "an 8-bit PNG".
pub(crate) fn not_depth(kind: &str) -> Error {
    Error::Unsupported(format!(
        "this is {kind}, a picture and not a depth image: export the raw depth, with one 16-bit \
         channel"
    ))
}
