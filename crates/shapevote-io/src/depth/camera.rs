use std::path::{Path, PathBuf};

use shapevote_geometry::{Camera, DepthImage};

use super::Pixels;
use super::calibration::{self, Wanted};
use super::lens::Lens;
use crate::error::in_file;
use crate::{Error, ReadOptions};

/// An image this many focal lengths wide would span 169°.
const WIDEST: f64 = 20.0;

/// A principal point lies within this share of the middle of its own image. In that image at one and a
/// half to three times the size, or at two thirds to half, it lies at these shares.
const OFF_CENTRE: f64 = 0.03;
const SCALED: [std::ops::Range<f64>; 2] = [0.15..0.35, 0.72..1.01];

/// In a smaller image, rounding moves those shares too much.
const LEAST_SIDE: usize = 64;

/// What turns a depth image's pixels into points: a camera, its lens, and the unit of depth.
///
/// ```
/// use shapevote_io::CameraFile;
///
/// let json = br#"{"cam_K": [525, 0, 319.5, 0, 525, 239.5, 0, 0, 1], "depth_scale": 0.001}"#;
/// let camera = CameraFile::from_bytes(json)?;
/// assert_eq!(camera, CameraFile::new([525.0; 2], [319.5, 239.5], 0.001)?);
/// # Ok::<(), shapevote_io::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CameraFile {
    pub(super) focal: [f64; 2],
    pub(super) centre: [f64; 2],
    pub(super) depth_scale: Option<f64>,
    /// Width and height, where the file states them.
    pub(super) size: [Option<f64>; 2],
    pub(super) lens: Option<Lens>,
}

impl CameraFile {
    /// From `[fx, fy]` and `[cx, cy]` in pixels, and the depth that a pixel value of 1 stands for.
    ///
    /// Fails unless all are finite, and the focal lengths and the scale are positive.
    pub fn new(focal: [f64; 2], centre: [f64; 2], depth_scale: f64) -> Result<Self, Error> {
        Camera::new([1, 1], focal, centre)?;
        let depth_scale = Some(checked_scale(depth_scale)?);
        Ok(Self { focal, centre, depth_scale, size: [None; 2], lens: None })
    }

    /// States the `[width, height]` of its images. Others are refused, and the principal point may
    /// lie outside, as it can in a cropped image.
    #[must_use]
    pub fn with_size(self, size: [usize; 2]) -> Self {
        Self { size: size.map(|side| Some(side as f64)), ..self }
    }

    /// Reads the JSON of BOP, Open3D or RealSense, or the YAML of ROS or OpenCV. YAML needs the
    /// cargo feature `yaml`.
    ///
    /// Fails with [`Error::SeveralCameras`] if it takes an image to tell which camera is meant: give
    /// such a file as [`ReadOptions::camera_path`].
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::read_for(path.as_ref(), None)
    }

    /// Like [`read`](Self::read), from memory.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        calibration::parse(bytes, None)
    }

    /// Where the camera file of a depth image is written, and first looked for: beside it, with the
    /// extension `json`.
    pub fn path_beside(image: impl AsRef<Path>) -> PathBuf {
        image.as_ref().with_extension("json")
    }

    fn read_for(path: &Path, wanted: Option<Wanted>) -> Result<Self, Error> {
        in_file(path, || calibration::parse(&std::fs::read(path)?, wanted))
    }

    fn check_fits(&self, size: [usize; 2]) -> Result<(), Error> {
        for (axis, name) in ["width", "height"].into_iter().enumerate() {
            let (found, centre, focal) = (size[axis] as f64, self.centre[axis], self.focal[axis]);
            let problem = match self.size[axis] {
                Some(stated) if stated != found => format!("its camera file is for {stated}"),
                None if !(-0.5..=found).contains(&centre) => format!(
                    "its camera's principal point lies outside, at {centre}: the camera is for \
                     another size; if the image is cropped, state its width and height there"
                ),
                None if found > WIDEST * focal => {
                    format!("its camera's focal length is only {focal}: give that in pixels")
                }
                _ => continue,
            };
            return Err(Error::Malformed(format!("the image's {name} is {found}, but {problem}")));
        }
        // Twice or half the image puts the middle at one wrong share of both sides; a crop hardly does.
        let [across, down] = [0, 1].map(|axis| (self.centre[axis] + 0.5) / size[axis] as f64);
        let is_scaled =
            (across - down).abs() < OFF_CENTRE && SCALED.iter().any(|it| it.contains(&across));
        if is_scaled && self.size == [None; 2] && size[0].min(size[1]) >= LEAST_SIDE {
            let [width, height] = self.centre.map(|at| (2.0 * at + 1.0).round());
            return Err(Error::Malformed(format!(
                "the image is {} x {}, but its camera seems to be for about {width} x {height}; if \
                 the image is cropped, state its width and height there",
                size[0], size[1]
            )));
        }
        Ok(())
    }
}

fn checked_scale(scale: f64) -> Result<f64, Error> {
    if !(scale > 0.0 && scale.is_finite()) {
        let problem = format!("depth_scale must be above zero, but is {scale}");
        return Err(Error::InvalidArgument(problem));
    }
    Ok(scale)
}

fn image_number(image: &Path) -> Option<u64> {
    image.file_stem()?.to_str()?.parse().ok()
}

/// The camera file that belongs to an image by its place.
fn find(image: &Path) -> Option<PathBuf> {
    // BOP has `depth/000003.png` and `scene_camera.json`, or `depth_xyz` and `scene_camera_xyz.json`.
    let of_scene = || {
        let folder = image.with_file_name(".").canonicalize().ok()?;
        let sensor = folder.file_name()?.to_str()?.strip_prefix("depth")?;
        let path = folder.with_file_name(format!("scene_camera{sensor}.json"));
        Some(path).filter(|path| image_number(image).is_some() && path.exists())
    };
    let beside = ["json", "yaml", "yml"].map(|extension| image.with_extension(extension));
    beside.into_iter().find(|path| path.exists()).or_else(of_scene)
}

/// Whether a file that holds cameras belongs to an image by its place.
pub(crate) fn has_own_camera(image: &Path) -> bool {
    find(image).is_some_and(|path| match CameraFile::read(path) {
        Ok(_) => true,
        Err(error) => matches!(error.without_path(), Error::SeveralCameras),
    })
}

/// Scales and undistorts the pixels of the file at `path`, by its camera.
pub(crate) fn to_image(
    mut pixels: Pixels,
    path: Option<&Path>,
    options: &ReadOptions,
) -> Result<DepthImage, Error> {
    let file = options.camera.map(Ok).unwrap_or_else(|| {
        let found = options.camera_path.clone().or_else(|| find(path?)).ok_or(Error::NoCamera)?;
        let wanted = Wanted { size: pixels.size, number: path.and_then(image_number) };
        CameraFile::read_for(&found, Some(wanted))
    })?;
    file.check_fits(pixels.size)?;
    let scale =
        checked_scale(options.depth_scale.or(file.depth_scale).ok_or(Error::NoDepthScale)?)?;
    for value in &mut pixels.values {
        *value = (f64::from(*value) * scale) as f32;
    }
    let camera = Camera::new(pixels.size, file.focal, file.centre)?;
    let image = DepthImage::new(camera, pixels.values)?;
    match file.lens {
        Some(lens) => Ok(DepthImage::new(camera, lens.undistort(&camera, image.depths()))?),
        None => Ok(image),
    }
}
