//! The public scans, each searched for all of its models.

use std::path::Path;

use anyhow::Result;
use serde_json::json;
use shapevote::detect::{Detection, Detector, DetectorOptions};
use shapevote::eval::DetectionScore;
use shapevote_benches::{on_threads, timed};

use crate::poses;
use crate::sets::read_set;

/// Prints one JSON line. Times are for one thread, with files already read; `search_ms` is a
/// scene's time over its models.
pub(crate) fn run(data: &Path, set: &str) -> Result<()> {
    let (mut score, mut seconds, mut preparing) = (DetectionScore::default(), [0.0; 2], 0.0);
    let (mut scenes, mut searches, mut prepared, mut confident) = (0, 0, 0, [0; 2]);
    for group in read_set(data, set)? {
        let build = || Detector::with_options(group.models.clone(), &group.options);
        let (detector, time) = on_threads(1, || timed(1, build));
        (preparing, prepared) = (preparing + time, prepared + group.models.len());
        let detector = detector?;
        for (scene, objects) in &group.scenes {
            let [(found, one), (_, two)] =
                [1, 2].map(|threads| on_threads(threads, || timed(1, || detector.detect(scene))));
            let found = found?;
            let own = group.score(objects, &found)?;
            count_confident(&own, &found, &mut confident);
            score += own;
            searches += group.models.len();
            (seconds, scenes) = ([seconds[0] + one, seconds[1] + two], scenes + 1);
        }
    }
    let rounded = |value: f64| format!("{value:.2e}").parse::<f64>().ok();
    let line = json!({
        "set": set,
        "scenes": scenes,
        "objects": score.objects,
        "found": score.found.len(),
        "false": score.false_detections,
        "right_of_those_over_0.9": confident,
        "median_degrees": score.median(|error| error.degrees).map(rounded),
        "median_distance": score.median(|error| error.distance).map(rounded),
        "prepare_ms": rounded(1e3 * preparing / prepared as f64),
        "scene_ms": rounded(1e3 * seconds[0] / f64::from(scenes)),
        "search_ms": rounded(1e3 * seconds[0] / searches as f64),
        "two_thread_speedup": rounded(seconds[0] / seconds[1]),
    });
    println!("{line}");
    Ok(())
}

/// Adds the detections over 0.9 that are right, and all of them.
pub(crate) fn count_confident(
    score: &DetectionScore,
    found: &[Detection],
    counts: &mut [usize; 2],
) {
    let right = score.found.iter().chain(&score.uncounted);
    counts[0] += right.filter(|error| found[error.detection].score > 0.9).count();
    counts[1] += found.iter().filter(|found| found.score > 0.9).count();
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
