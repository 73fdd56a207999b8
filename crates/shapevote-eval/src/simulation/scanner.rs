use std::f64::consts::PI;

use nalgebra::{Isometry3, Vector3};
use shapevote_geometry::{Camera, DepthImage};

use crate::{Error, Noise, TrueObject};

/// A simulated depth camera.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Scanner {
    /// Its optics.
    pub camera: Camera,
    /// Where it stands.
    pub camera_from_world: Isometry3<f64>,
    /// Its faults.
    pub noise: Noise,
}

impl Scanner {
    /// A faultless scanner.
    pub fn new(camera: Camera, camera_from_world: Isometry3<f64>) -> Self {
        Self { camera, camera_from_world, noise: Noise::default() }
    }

    /// A faultless 640 by 480 scanner that looks down at the origin and sees `width` across there.
    ///
    /// It leans by `tilt` from the z axis and is turned by `azimuth` about it, both in degrees.
    /// Fails unless the width is positive and all three are finite.
    pub fn above(width: f64, tilt: f64, azimuth: f64) -> Result<Self, Error> {
        /// The distance in widths, for a field of view of 37° as bin-picking sensors have.
        const DISTANCE: f64 = 1.5;
        let valid = width > 0.0 && (width + tilt + azimuth).is_finite();
        Error::require(valid, "the scanner's width and angles", "finite, and the width positive")?;
        let lean = Isometry3::new(
            Vector3::z() * DISTANCE * width,
            Vector3::x() * (PI - tilt.to_radians()),
        );
        let turn = Isometry3::rotation(Vector3::z() * -azimuth.to_radians());
        Ok(Self::new(Camera::centred([640, 480], 640.0 * DISTANCE)?, lean * turn))
    }

    /// The same scanner with these faults.
    #[must_use]
    pub fn with_noise(self, noise: Noise) -> Self {
        Self { noise, ..self }
    }
}

/// A depth image and the truth about it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct SimulatedScan {
    /// What the scanner saw.
    pub image: DepthImage,
    /// The objects in the order in which they were added, with poses in the camera's frame.
    pub objects: Vec<TrueObject>,
    /// For each pixel, the index of the object that a faultless scanner would see there.
    pub owners: Vec<Option<u32>>,
}
