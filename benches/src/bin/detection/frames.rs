//! The poses that a search verifies in the real frames of `cameras`, labelled by their truth. No
//! simulation has the flaws of a real model and a real camera together.

use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;
use shapevote::detect::{Detector, ScoreExample, ScoreModel, ScoredPose};
use shapevote::eval::{DetectionScore, TrueObject, Yardstick};

use crate::examples::example;
use crate::sets::{Group, read_set};

/// Each has its own camera and objects, in folders whose names start so.
pub(crate) const SOURCES: [&str; 3] = ["linemod", "icbin", "ycbv"];

/// A real frame counts as this many trials. With one source left out at a time, none and five times as
/// many both give more false detections.
const WEIGHT: f32 = 3.0;

/// A right pose is within the first share of the diameter by the set's own measure, and has its surface
/// within the second of the object's. Up to twice that teaches nothing.
const RIGHT: [f64; 2] = [0.065, 0.025];

pub(crate) fn read_source(data: &Path, source: &str) -> Result<Vec<Group>> {
    let (mut groups, folder) = (read_set(data, "cameras")?, data.join("cameras").join(source));
    groups.retain(|group| group.models[0].0.starts_with(&folder.display().to_string()));
    Ok(groups)
}

fn detector(group: &Group, score: &ScoreModel) -> Result<Detector> {
    Ok(Detector::new(group.models.clone())?.with_score(score.clone()))
}

pub(crate) fn examples(groups: &[Group], score: &ScoreModel) -> Result<Vec<ScoreExample>> {
    let mut examples = Vec::new();
    for group in groups {
        let detector = detector(group, score)?;
        let closest = |(_, shape): &(_, _)| Ok(Yardstick::new(shape)?.symmetric(Vec::new()));
        let closest = group.models.iter().map(closest).collect::<Result<Vec<_>>>()?;
        for (scene, objects) in &group.scenes {
            let labelled = |pose: &ScoredPose| {
                let measures = [&group.yardsticks[pose.model], &closest[pose.model]];
                let example = example(pose, label(pose, objects, measures)?);
                Some(ScoreExample { weight: WEIGHT * example.weight, ..example })
            };
            examples
                .par_extend(detector.prepare(scene)?.candidates()?.par_iter().filter_map(labelled));
        }
    }
    Ok(examples)
}

/// Whether a pose is right; none if in doubt.
fn label(pose: &ScoredPose, objects: &[TrueObject], measures: [&Yardstick; 2]) -> Option<bool> {
    let errors = |object: &TrueObject| {
        let distance =
            |at: usize| measures[at].distance(&object.scene_from_model, &pose.scene_from_model);
        [0, 1].map(|at| distance(at) / measures[at].diameter() / RIGHT[at])
    };
    let is_near = |object: &&TrueObject| {
        let shift =
            object.scene_from_model.translation.vector - pose.scene_from_model.translation.vector;
        object.model == pose.model && shift.norm() < measures[0].diameter()
    };
    let errors: Vec<_> = objects.iter().filter(is_near).map(errors).collect();
    let is_right = errors.iter().any(|[own, surface]| own.max(*surface) < 1.0);
    (is_right || errors.iter().all(|[_, surface]| *surface > 2.0)).then_some(is_right)
}

/// What `detect` finds with this score, and how many of its detections over 0.9 are right, of all.
pub(crate) fn test(groups: &[Group], score: &ScoreModel) -> Result<(DetectionScore, [usize; 2])> {
    let (mut total, mut confident) = (DetectionScore::default(), [0; 2]);
    for group in groups {
        let detector = detector(group, score)?;
        for (scene, objects) in &group.scenes {
            let found = detector.detect(scene)?;
            let own = group.score(objects, &found)?;
            crate::scans::count_confident(&own, &found, &mut confident);
            total += own;
        }
    }
    Ok((total, confident))
}
