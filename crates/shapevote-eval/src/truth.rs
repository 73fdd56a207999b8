//! Files of scenes with known poses.

use std::path::{Path, PathBuf};

use nalgebra::{Isometry3, Matrix3, Rotation3, UnitQuaternion, Vector3};
use serde::Deserialize;

use crate::{Error, TrueObject};

/// Published rotations are often rounded; some are orthonormal only to 0.01.
const MOST_SKEW: f64 = 0.05;

/// One line of a `truth.jsonl`. Its paths are relative to that file, and are resolved here.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct TrueScene {
    /// The scan.
    pub scene: PathBuf,
    /// Its camera file, if it is a depth image and has none beside it.
    pub camera: Option<PathBuf>,
    /// The models to search for, present or not.
    pub models: Vec<PathBuf>,
    /// Those of them that the data calls symmetric.
    pub symmetric: Vec<PathBuf>,
    /// The objects that are present.
    pub objects: Vec<TrueObject>,
}

#[derive(Deserialize)]
struct Line {
    scene: PathBuf,
    camera: Option<PathBuf>,
    models: Vec<PathBuf>,
    #[serde(default)]
    symmetric: Vec<PathBuf>,
    objects: Vec<Object>,
}

#[derive(Deserialize)]
struct Object {
    model: PathBuf,
    pose: [[f64; 4]; 4],
    unoccluded: Option<f64>,
}

impl TrueScene {
    /// Reads one JSON object a line: `scene`, `models`, and `objects`, each a `model` and a `pose`
    /// of four rows that map the model to the scene.
    ///
    /// `camera`, `symmetric` and an object's `unoccluded` are optional.
    pub fn read_all(path: impl AsRef<Path>) -> Result<Vec<Self>, Error> {
        let path = path.as_ref();
        let failure = |problem: String| Error::Truth { path: path.to_owned(), problem };
        let text = std::fs::read_to_string(path).map_err(|error| failure(error.to_string()))?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let lines = text
            .trim_start_matches('\u{feff}')
            .lines()
            .zip(1..)
            .filter(|(line, _)| !line.trim().is_empty());
        let parse = |(line, number): (&str, usize)| {
            Self::parse(line, folder)
                .map_err(|problem| failure(format!("line {number}: {problem}")))
        };
        let scenes: Vec<_> = lines.map(parse).collect::<Result<_, _>>()?;
        if scenes.is_empty() { Err(failure("it lists no scene".into())) } else { Ok(scenes) }
    }

    fn parse(text: &str, folder: &Path) -> Result<Self, String> {
        let line: Line =
            serde_json::from_str(text).map_err(|error| error.to_string().replace("line 1 ", ""))?;
        let object = |object: &Object| {
            let model = line.models.iter().position(|model| *model == object.model);
            let model =
                model.ok_or(format!("{} is not among its models", object.model.display()))?;
            let pose =
                rigid_pose(&object.pose).ok_or("a pose is not a rotation and a translation")?;
            Ok(TrueObject {
                unoccluded: object.unoccluded.unwrap_or(1.0),
                ..TrueObject::new(model, pose)
            })
        };
        let resolved = |paths: &[PathBuf]| paths.iter().map(|path| folder.join(path)).collect();
        Ok(Self {
            scene: folder.join(&line.scene),
            camera: line.camera.as_ref().map(|camera| folder.join(camera)),
            models: resolved(&line.models),
            symmetric: resolved(&line.symmetric),
            objects: line.objects.iter().map(object).collect::<Result<_, String>>()?,
        })
    }
}

/// The rigid motion nearest to four rows of four, if they are nearly one.
pub fn rigid_pose(rows: &[[f64; 4]; 4]) -> Option<Isometry3<f64>> {
    let linear = Matrix3::from_fn(|row, column| rows[row][column]);
    let shift = Vector3::from_fn(|row, _| rows[row][3]);
    let skew = (linear.tr_mul(&linear) - Matrix3::identity()).norm();
    let is_rigid = skew < MOST_SKEW && linear.determinant() > 0.0 && shift.sum().is_finite();
    let parts = (is_rigid && rows[3] == [0.0, 0.0, 0.0, 1.0]).then(|| linear.svd(true, true))?;
    let rotation = Rotation3::from_matrix_unchecked(parts.u? * parts.v_t?);
    Some(Isometry3::from_parts(shift.into(), UnitQuaternion::from_rotation_matrix(&rotation)))
}
