//! The real scans, each searched for all of its models.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;
use shapevote::detect::{Detector, DetectorOptions};
use shapevote::eval::{DetectionScore, TrueObject, TrueScene, Yardstick};
use shapevote::{Shape, io};
use shapevote_benches::{on_threads, timed};

use crate::poses;

/// The models that LINEMOD-Occluded calls symmetric.
const SYMMETRIC: [&str; 2] = ["obj_000010.ply", "obj_000011.ply"];

pub(crate) fn yardstick(path: &Path, shape: &Shape) -> Result<Yardstick> {
    let yardstick = Yardstick::new(shape)?;
    Ok(if SYMMETRIC.iter().any(|name| path.ends_with(name)) {
        yardstick.symmetric(Vec::new())
    } else {
        yardstick
    })
}

/// Scenes that are searched for the same models.
struct Group {
    models: Vec<(String, Shape)>,
    yardsticks: Vec<Yardstick>,
    scenes: Vec<(Shape, Vec<TrueObject>)>,
}

impl Group {
    fn read(models: &[PathBuf], scenes: Vec<(PathBuf, Vec<TrueObject>)>) -> Result<Self> {
        let mut group = Self { models: Vec::new(), yardsticks: Vec::new(), scenes: Vec::new() };
        for path in models {
            let shape = io::read(path)?;
            group.yardsticks.push(yardstick(path, &shape)?);
            group.models.push((path.display().to_string(), shape));
        }
        for (path, objects) in scenes {
            group.scenes.push((io::read(path)?, objects));
        }
        Ok(group)
    }
}

fn read_set(data: &Path, set: &str) -> Result<Vec<Group>> {
    let files = |folder: &str| -> Result<Vec<PathBuf>> {
        let mut paths = data
            .join(folder)
            .read_dir()?
            .map(|entry| Ok(entry?.path()))
            .collect::<Result<Vec<_>>>()?;
        paths.sort();
        Ok(paths)
    };
    if set == "empty" {
        let scenes = files("empty/scenes")?.into_iter().map(|path| (path, Vec::new()));
        return Ok(vec![Group::read(&files("kinect/models")?, scenes.collect())?]);
    }
    let truth = TrueScene::read_all(data.join(set).join("truth.jsonl"))?;
    let group = |scenes: &[TrueScene]| {
        Group::read(
            &scenes[0].models,
            scenes.iter().map(|it| (it.scene.clone(), it.objects.clone())).collect(),
        )
    };
    truth.chunk_by(|a, b| a.models == b.models).map(group).collect()
}

/// Prints one JSON line. Times are milliseconds a model, with files already read.
pub(crate) fn run(data: &Path, set: &str) -> Result<()> {
    let (mut score, mut seconds, mut preparing) = (DetectionScore::default(), [0.0; 2], 0.0);
    let (mut searches, mut prepared, mut scores) = (0, 0, Vec::new());
    for group in read_set(data, set)? {
        let (detector, time) = on_threads(1, || timed(1, || Detector::new(group.models.clone())));
        (preparing, prepared) = (preparing + time, prepared + group.models.len());
        let detector = detector?;
        for (scene, objects) in &group.scenes {
            let [(found, one), (_, two)] =
                [1, 2].map(|threads| on_threads(threads, || timed(2, || detector.detect(scene))));
            let found = found?;
            let own = DetectionScore::new(&group.yardsticks, objects, &poses(&found), 0.0)?;
            scores.extend(own.found.iter().map(|error| found[error.detection].score));
            score += own;
            (seconds, searches) =
                ([seconds[0] + one, seconds[1] + two], searches + group.models.len());
        }
    }
    let rounded = |value: f64| format!("{value:.2e}").parse::<f64>().ok();
    let line = json!({
        "set": set,
        "objects": score.objects,
        "found": score.found.len(),
        "false": score.false_detections,
        "median_degrees": score.median(|error| error.degrees).map(rounded),
        "median_distance": score.median(|error| error.distance).map(rounded),
        "least_right_score": scores.into_iter().reduce(f64::min).map(rounded),
        "prepare_ms": rounded(1e3 * preparing / prepared as f64),
        "search_ms": rounded(1e3 * seconds[0] / searches as f64),
        "two_thread_speedup": rounded(seconds[0] / seconds[1]),
    });
    println!("{line}");
    Ok(())
}

/// Refines and verifies each model's ten best SHOT maxima, and counts the objects that they add.
pub(crate) fn try_shot(data: &Path, set: &str) -> Result<()> {
    let mut options = DetectorOptions::seib2015();
    (options.least_score, options.most_instances) = (0.0, Some(10));
    let (mut by_pairs, mut by_shot, mut by_shot_only) = (0, 0, 0);
    for group in read_set(data, set)? {
        let (pairs, shot) =
            (Detector::new(group.models.clone())?, Detector::with_options(group.models, &options)?);
        for (scene, objects) in &group.scenes {
            let scan = pairs.prepare(scene)?;
            let maxima = shot.detect(scene)?.into_iter();
            let mut refined = maxima
                .map(|found| scan.refine(&found.name, &found.scene_from_model))
                .collect::<Result<Vec<_>, _>>()?;
            refined.retain(|found| found.score >= pairs.options().least_score);
            let found = |detections| {
                Ok::<_, anyhow::Error>(
                    DetectionScore::new(&group.yardsticks, objects, &poses(detections), 0.0)?.found,
                )
            };
            let detections = scan.detect()?.detections;
            let (first, second) = (found(&detections)?, found(&refined)?);
            by_shot_only += second
                .iter()
                .filter(|error| first.iter().all(|other| other.object != error.object))
                .count();
            (by_pairs, by_shot) = (by_pairs + first.len(), by_shot + second.len());
        }
    }
    println!("{set}: point pairs find {by_pairs}, SHOT {by_shot}, and SHOT alone {by_shot_only}");
    Ok(())
}
