use nalgebra::{Point2, Point3};

use crate::{Camera, Error, PointCloud};

/// A camera's z for each pixel, row by row; 0 stands for no reading.
///
/// ```
/// use shapevote_geometry::{Camera, DepthImage};
///
/// let image = DepthImage::new(Camera::centred([2, 2], 100.0)?, vec![1.0, 0.0, f32::NAN, 1.5])?;
/// let cloud = image.to_cloud()?;
/// assert_eq!((cloud.len(), cloud.input_index(1)), (2, 3));
/// # Ok::<(), shapevote_geometry::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct DepthImage {
    camera: Camera,
    depths: Vec<f32>,
}

impl DepthImage {
    /// An image from one depth a pixel. Depths that are not positive and finite become 0.
    ///
    /// Fails if their number does not fit the camera.
    pub fn new(camera: Camera, depths: Vec<f32>) -> Result<Self, Error> {
        Error::check_length("depths", depths.len(), camera.width() * camera.height())?;
        Ok(Self::cleaned(camera, depths))
    }

    pub(crate) fn cleaned(camera: Camera, mut depths: Vec<f32>) -> Self {
        for depth in &mut depths {
            *depth = if *depth > 0.0 && *depth < f32::MAX { *depth } else { 0.0 };
        }
        Self { camera, depths }
    }

    /// The camera that took the image.
    pub fn camera(&self) -> &Camera {
        &self.camera
    }

    /// The depths, row by row.
    pub fn depths(&self) -> &[f32] {
        &self.depths
    }

    /// Gives the depths back, to edit or to reuse their memory.
    pub fn into_depths(self) -> Vec<f32> {
        self.depths
    }

    /// The readings as points in the camera's frame, with the viewpoint at its origin.
    ///
    /// A point's [`input_index`](PointCloud::input_index) is its pixel. Fails without a reading.
    pub fn to_cloud(&self) -> Result<PointCloud, Error> {
        let width = self.camera.width() as u32;
        let point = |index: usize| {
            let pixel = Point2::new(index as u32 % width, index as u32 / width).map(f64::from);
            let depth = f64::from(self.depths[index]);
            self.camera.unproject(&pixel, if depth > 0.0 { depth } else { f64::NAN })
        };
        PointCloud::from_fn(self.depths.len(), point)?.with_viewpoint(Some(Point3::origin()))
    }
}
