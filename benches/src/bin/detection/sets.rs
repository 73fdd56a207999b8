//! The public sets of scans, and the rule by which each is scored.

use std::collections::HashMap;
use std::f64::consts::{PI, TAU};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use shapevote::detect::{Detection, DetectorOptions};
use shapevote::eval::{DetectionScore, PoseError, TrueObject, TrueScene, Yardstick};
use shapevote::nalgebra::{UnitQuaternion, Vector3};
use shapevote::{Shape, io};

pub(crate) const ALL: [&str; 9] =
    ["factory", "cameras", "uwa", "uwa-alone", "kinect", "lmo", "pcl", "empty", "tabletop"];

/// The models that LINEMOD-Occluded calls symmetric.
const LMO_SYMMETRIC: [&str; 2] = ["obj_000010.ply", "obj_000011.ply"];

/// The parts of `factory` that are searched for in `tabletop`, which holds none.
const ABSENT: [&str; 6] = ["rod", "bar", "blank-3mm", "gasket", "left", "bushing"];

/// Scenes that are searched for the same models.
#[derive(Default)]
pub(crate) struct Group {
    pub(crate) models: Vec<(String, Shape)>,
    pub(crate) yardsticks: Vec<Yardstick>,
    pub(crate) scenes: Vec<(Shape, Vec<TrueObject>)>,
    pub(crate) options: DetectorOptions,
    /// Each model's true symmetries, in a set that states them and so can be scored strictly.
    symmetries: Option<Vec<Vec<UnitQuaternion<f64>>>>,
    least_unoccluded: f64,
}

impl Group {
    fn read(
        models: &[PathBuf],
        is_symmetric: impl Fn(&Path) -> bool,
        scenes: impl IntoIterator<Item = (PathBuf, Vec<TrueObject>)>,
    ) -> Result<Self> {
        let mut group = Self::default();
        for path in models {
            let shape = io::read(path)?;
            let yardstick = Yardstick::new(&shape)?;
            group.yardsticks.push(if is_symmetric(path) {
                yardstick.symmetric(Vec::new())
            } else {
                yardstick
            });
            group.models.push((path.display().to_string(), shape));
        }
        for (path, objects) in scenes {
            group.scenes.push((io::read(path)?, objects));
        }
        Ok(group)
    }

    /// A pose is right within 10 % of the diameter; where the symmetries are known, within 1.5 % or
    /// 1.5 mm under the best of them.
    pub(crate) fn score(
        &self,
        objects: &[TrueObject],
        found: &[Detection],
    ) -> Result<DetectionScore> {
        let poses = crate::poses(found);
        let mut score =
            DetectionScore::new(&self.yardsticks, objects, &poses, self.least_unoccluded)?;
        let Some(symmetries) = &self.symmetries else { return Ok(score) };
        let plain = self.models.iter().map(|(_, shape)| Yardstick::new(shape));
        let plain = plain.collect::<Result<Vec<_>, _>>()?;
        let is_precise = |error: &PoseError| {
            let (TrueObject { model, scene_from_model, .. }, pose) =
                (objects[error.object], poses[error.detection].1);
            let angle = |turn: &&UnitQuaternion<f64>| {
                pose.rotation.angle_to(&(scene_from_model.rotation * *turn)).to_bits()
            };
            let nearest = symmetries[model].iter().min_by_key(angle).copied().unwrap_or_default();
            plain[model].distance(&(scene_from_model * nearest), &pose)
                < (0.015 * plain[model].diameter()).max(1.5)
        };
        score.found.retain(is_precise);
        score.uncounted.retain(is_precise);
        score.false_detections = found.len() - score.found.len() - score.uncounted.len();
        Ok(score)
    }
}

pub(crate) fn read_set(data: &Path, set: &str) -> Result<Vec<Group>> {
    let files = |folder: &str| -> Result<Vec<PathBuf>> {
        let paths = data.join(folder).read_dir()?.map(|entry| Ok(entry?.path()));
        let mut paths = paths.collect::<Result<Vec<_>>>()?;
        paths.sort();
        Ok(paths)
    };
    let holding_nothing = |paths: Vec<PathBuf>| paths.into_iter().map(|path| (path, Vec::new()));
    match set {
        "empty" => Ok(vec![Group::read(
            &files("kinect/models")?,
            |_| false,
            holding_nothing(files("empty/scenes")?),
        )?]),
        "tabletop" => {
            let mut frames = files("tabletop")?;
            frames.retain(|path| {
                path.to_str().is_some_and(|it| it.ends_with(".png") && !it.ends_with(".labels.png"))
            });
            let models = ABSENT.map(|name| data.join(format!("factory/models/{name}.stl")));
            let mut group = Group::read(&models, |_| false, holding_nothing(frames))?;
            group.options.model_scale = 0.001;
            Ok(vec![group])
        }
        "uwa-alone" => {
            let scenes = TrueScene::read_all(data.join("uwa/truth.jsonl"))?;
            let alone = |(model, path): (usize, &PathBuf)| {
                let own = |scene: &TrueScene| {
                    let objects = scene.objects.iter().filter(|object| object.model == model);
                    (
                        scene.scene.clone(),
                        objects.map(|it| TrueObject::new(0, it.scene_from_model)).collect(),
                    )
                };
                Group::read(std::slice::from_ref(path), |_| false, scenes.iter().map(own))
            };
            scenes[0].models.iter().enumerate().map(alone).collect()
        }
        _ => with_truth(&data.join(set), set),
    }
}

fn with_truth(folder: &Path, set: &str) -> Result<Vec<Group>> {
    let stated = folder.join("symmetries.json");
    let stated: Option<HashMap<PathBuf, String>> =
        if stated.exists() { Some(serde_json::from_slice(&std::fs::read(stated)?)?) } else { None };
    let group = |scenes: &[TrueScene]| {
        let TrueScene { models, symmetric, .. } = &scenes[0];
        let kind =
            |path: &Path| Some(stated.as_ref()?.get(path.strip_prefix(folder).ok()?)?.as_str());
        let is_symmetric = |path: &Path| {
            symmetric.iter().any(|other| other == path)
                || kind(path).is_some_and(|kind| kind != "none")
                || LMO_SYMMETRIC.iter().any(|name| path.ends_with(name))
        };
        let mut group = Group::read(
            models,
            is_symmetric,
            scenes.iter().map(|it| (it.scene.clone(), it.objects.clone())),
        )?;
        if stated.is_some() {
            group.symmetries = Some(
                models
                    .iter()
                    .map(|path| rotations(kind(path).unwrap_or("none")))
                    .collect::<Result<_>>()?,
            );
        }
        group.least_unoccluded = match set {
            "factory" => 0.7,
            "cameras" => 0.5,
            _ => 0.0,
        };
        Ok(group)
    };
    TrueScene::read_all(folder.join("truth.jsonl"))?
        .chunk_by(|a, b| a.models == b.models)
        .map(group)
        .collect()
}

/// Turns about z, each also flipped about x if the kind allows.
fn rotations(kind: &str) -> Result<Vec<UnitQuaternion<f64>>> {
    let (turns, sides) = match kind {
        "none" => (1, 1),
        "box" => (2, 2),
        "hexagon" => (6, 2),
        "round" => (360, 1),
        "round-and-flip" => (360, 2),
        _ => bail!("{kind} is no known symmetry"),
    };
    let rotation = |at: u32| {
        UnitQuaternion::new(Vector3::z() * TAU * f64::from(at % turns) / f64::from(turns))
            * UnitQuaternion::new(Vector3::x() * PI * f64::from(at / turns))
    };
    Ok((0..turns * sides).map(rotation).collect())
}
