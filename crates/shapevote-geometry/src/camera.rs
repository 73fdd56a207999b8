use nalgebra::{Point2, Point3};

use crate::Error;

/// A pinhole camera in OpenCV's convention: it looks along +z, x runs right and y down, and
/// whole pixel coordinates are pixel centres.
///
/// ```
/// use shapevote_geometry::Camera;
///
/// let kinect = Camera::new([640, 480], [525.0, 525.0], [319.5, 239.5])?;
/// assert_eq!(kinect.project(&[0.0, 0.0, 2.0].into()), [319.5, 239.5].into());
/// # Ok::<(), shapevote_geometry::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Camera {
    size: [usize; 2],
    focal: [f64; 2],
    centre: [f64; 2],
}

impl Camera {
    /// The most pixels that an image may have.
    pub const MAX_PIXELS: usize = 200_000_000;

    /// A camera from `[width, height]`, `[fx, fy]` and `[cx, cy]`, all in pixels.
    ///
    /// Fails if the image is empty or too large, or a length is not positive and finite.
    pub fn new(size: [usize; 2], focal: [f64; 2], centre: [f64; 2]) -> Result<Self, Error> {
        let pixels = size[0].saturating_mul(size[1]);
        Error::check_positive("the image's width and height", pixels as f64)?;
        Error::check_limit("pixels", pixels, Self::MAX_PIXELS)?;
        for length in focal {
            Error::check_positive("the focal length", length)?;
        }
        if !centre.iter().all(|coordinate| coordinate.is_finite()) {
            return Err(Error::InvalidOption {
                name: "the principal point",
                requirement: "finite",
            });
        }
        Ok(Self { size, focal, centre })
    }

    /// A camera with square pixels whose axis goes through the image's middle.
    pub fn centred(size: [usize; 2], focal: f64) -> Result<Self, Error> {
        Self::new(size, [focal; 2], size.map(|side| (side as f64 - 1.0) / 2.0))
    }

    /// Pixels a row.
    pub fn width(&self) -> usize {
        self.size[0]
    }

    /// Rows.
    pub fn height(&self) -> usize {
        self.size[1]
    }

    /// `[fx, fy]`, in pixels.
    pub fn focal(&self) -> [f64; 2] {
        self.focal
    }

    /// The principal point `[cx, cy]`, in pixels.
    pub fn centre(&self) -> [f64; 2] {
        self.centre
    }

    /// Where a point in front of the camera appears, in pixels.
    #[inline]
    pub fn project(&self, point: &Point3<f64>) -> Point2<f64> {
        Point2::from(
            [0, 1].map(|axis| self.focal[axis] * point[axis] / point.z + self.centre[axis]),
        )
    }

    /// The point that appears at `pixel` and has `depth` as its z.
    #[inline]
    pub fn unproject(&self, pixel: &Point2<f64>, depth: f64) -> Point3<f64> {
        let [x, y] =
            [0, 1].map(|axis| (pixel[axis] - self.centre[axis]) * depth / self.focal[axis]);
        Point3::new(x, y, depth)
    }
}
