use std::path::{Path, PathBuf};

use serde::Deserialize;
use shapevote_geometry::{Camera, DepthImage};

use super::Pixels;
use crate::Error;
use crate::error::in_file;
use crate::format::decode_text;

/// What turns a depth image's pixels into points, as in the camera files of the BOP benchmark.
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
    focal: [f64; 2],
    centre: [f64; 2],
    depth_scale: f64,
    /// Width and height, where the file states them.
    size: [Option<f64>; 2],
}

#[derive(Deserialize)]
#[serde(expecting = "an object with cam_K and depth_scale")]
struct Json {
    #[serde(rename = "cam_K", alias = "cam_k")]
    matrix: Option<Matrix>,
    depth_scale: Option<f64>,
    fx: Option<f64>,
    fy: Option<f64>,
    cx: Option<f64>,
    cy: Option<f64>,
    width: Option<f64>,
    height: Option<f64>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "cam_K must be nine numbers, or three rows of three")]
enum Matrix {
    Flat([f64; 9]),
    Rows([[f64; 3]; 3]),
}

impl CameraFile {
    /// From `[fx, fy]` and `[cx, cy]` in pixels, and the depth that a pixel value of 1 stands for.
    ///
    /// Fails unless all are finite, and the focal lengths and the scale are positive.
    pub fn new(focal: [f64; 2], centre: [f64; 2], depth_scale: f64) -> Result<Self, Error> {
        Camera::new([1, 1], focal, centre)?;
        if !(depth_scale > 0.0 && depth_scale.is_finite()) {
            let problem = format!("depth_scale must be above zero, but is {depth_scale}");
            return Err(Error::InvalidArgument(problem));
        }
        Ok(Self { focal, centre, depth_scale, size: [None; 2] })
    }

    /// Reads a JSON file with `depth_scale` and either `cam_K` or `fx`, `fy`, `cx` and `cy`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        in_file(path.as_ref(), || Self::from_bytes(&std::fs::read(&path)?))
    }

    /// Like [`read`](Self::read), from memory.
    pub fn from_bytes(json: &[u8]) -> Result<Self, Error> {
        let invalid = |problem: &str| Error::Malformed(format!("invalid camera file: {problem}"));
        let json: Json = serde_json::from_str(&decode_text(json))
            .map_err(|error| invalid(&error.to_string()))?;
        let matrix = match (&json.matrix, [json.fx, json.fy, json.cx, json.cy]) {
            (Some(Matrix::Flat(matrix)), _) => matrix.as_slice(),
            (Some(Matrix::Rows(rows)), _) => rows.as_flattened(),
            (None, [Some(fx), Some(fy), Some(cx), Some(cy)]) => {
                &[fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0]
            }
            _ => return Err(invalid("it needs cam_K, or fx, fy, cx and cy, at its top level")),
        };
        let &[fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0] = matrix else {
            return Err(invalid("cam_K must be [fx, 0, cx, 0, fy, cy, 0, 0, 1], row by row"));
        };
        let depth_scale = json.depth_scale.ok_or_else(|| {
            invalid("it needs depth_scale, the depth that a pixel value of 1 stands for")
        })?;
        Ok(Self { size: [json.width, json.height], ..Self::new([fx, fy], [cx, cy], depth_scale)? })
    }

    /// Where the camera file of a depth image lies: beside it, with the extension `json`.
    pub fn path_beside(image: impl AsRef<Path>) -> PathBuf {
        image.as_ref().with_extension("json")
    }

    pub(crate) fn apply(&self, mut pixels: Pixels) -> Result<DepthImage, Error> {
        for (name, axis) in [("width", 0), ("height", 1)] {
            let found = pixels.size[axis];
            if let Some(stated) = self.size[axis].filter(|&stated| stated != found as f64) {
                return Err(Error::Malformed(format!(
                    "the image's {name} is {found}, but its camera file is for {stated}"
                )));
            }
        }
        for value in &mut pixels.values {
            *value = (f64::from(*value) * self.depth_scale) as f32;
        }
        Ok(DepthImage::new(Camera::new(pixels.size, self.focal, self.centre)?, pixels.values)?)
    }
}
