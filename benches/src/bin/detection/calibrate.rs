//! Fits the score, from nothing, to simulated trials and real frames, and tests it on others.

use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result};
use rayon::prelude::*;
use shapevote::detect::{DetectorOptions, ScoreExample, ScoreModel};

use crate::examples::{Lesson, lesson};
use crate::frames::{self, SOURCES};
use crate::sets::{Group, read_set};
use crate::trials;

/// The score decides which poses a search goes on to try, so the trials come in rounds, each searched
/// with a fit to the one before.
const FIRST_ROUNDS: [Range<u64>; 2] = [0..56, 56..224];
const LAST_ROUND: Range<u64> = 224..1512;

/// What still fools that fit is mostly in empty bins and racks, so the empty trials of these seeds are
/// searched with it, and added.
const MINED: Range<u64> = 1512..3752;

/// Trials that no fit sees.
const HELD_OUT: Range<u64> = 100_016..100_184;

pub(crate) fn run(data: &Path, output: &Path) -> Result<()> {
    let mut score = ScoreModel::unfitted();
    for seeds in FIRST_ROUNDS {
        score = ScoreModel::fit(&simulated(data, seeds, &score)?)?;
    }
    let mut examples = simulated(data, LAST_ROUND, &score)?;
    let sources = SOURCES.iter().map(|source| frames::read_source(data, source));
    let sources = sources.collect::<Result<Vec<_>>>()?;
    let real = sources.iter().map(|groups| frames::examples(groups, &score));
    let real = real.collect::<Result<Vec<_>>>()?;
    let fit_without = |left_out: Option<usize>, simulated: &[ScoreExample]| {
        let kept = (0..real.len()).filter(|&source| Some(source) != left_out);
        let kept: Vec<_> =
            kept.flat_map(|source| &real[source]).chain(simulated).copied().collect();
        ScoreModel::fit(&kept)
    };
    let score = fit_without(None, &examples)?;
    examples.extend(simulated(data, MINED.filter(|&seed| trials::is_empty(seed)), &score)?);
    let score = fit_without(None, &examples)?;
    std::fs::write(output, score.to_string()).with_context(|| output.display().to_string())?;
    println!("| real frames, left out of the fit | found | false | right, of those over 0.9 |");
    for (index, (source, groups)) in SOURCES.iter().zip(&sources).enumerate() {
        let score = fit_without(Some(index), &examples)?;
        report_frames(source, groups, &score)?;
        // It has LINEMOD's objects and camera.
        if *source == "linemod" {
            report_frames("lmo", &read_set(data, "lmo")?, &score)?;
        }
    }
    report(&lessons(data, HELD_OUT, &score)?);
    Ok(())
}

fn simulated(
    data: &Path,
    seeds: impl Iterator<Item = u64>,
    score: &ScoreModel,
) -> Result<Vec<ScoreExample>> {
    let lessons = lessons(data, seeds, score)?;
    let examples: Vec<_> = lessons.iter().flat_map(|it| &it.examples).map(|it| it.0).collect();
    let right = examples.iter().filter(|example| example.is_right).count();
    println!("{} trials give {} poses, {right} of them right", lessons.len(), examples.len());
    Ok(examples)
}

fn report_frames(name: &str, groups: &[Group], score: &ScoreModel) -> Result<()> {
    let (total, [right, confident]) = frames::test(groups, score)?;
    let (found, objects, wrong) = (total.found.len(), total.objects, total.false_detections);
    println!("| {name} | {found} of {objects} | {wrong} | {right} of {confident} |");
    Ok(())
}

fn lessons(
    data: &Path,
    seeds: impl Iterator<Item = u64>,
    score: &ScoreModel,
) -> Result<Vec<Lesson>> {
    let seeds: Vec<_> = seeds.collect();
    seeds.par_iter().with_max_len(1).map(|&seed| lesson(data, seed, score)).collect()
}

fn report(lessons: &[Lesson]) {
    let standing = |lesson: &Lesson| -> Vec<(f64, bool)> {
        let standing = lesson.examples.iter().filter(|(_, pose)| !pose.is_outdone);
        standing.map(|(example, pose)| (pose.score, example.is_right)).collect()
    };
    let mut kinds: Vec<_> = lessons.iter().map(|lesson| lesson.kind).collect();
    kinds.sort_unstable();
    kinds.dedup();
    println!("| held-out trials | found | false |");
    for kind in kinds {
        let own = || lessons.iter().filter(|lesson| lesson.kind == kind);
        let (found, objects) = own().fold((0, 0), |sum, it| (sum.0 + it.found, sum.1 + it.objects));
        let least = DetectorOptions::default().least_score;
        let wrong =
            own().flat_map(standing).filter(|&(score, is_right)| score >= least && !is_right);
        println!("| {kind} | {found} of {objects} | {} |", wrong.count());
    }
    println!("| score from | poses | right |");
    for band in [0.0, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1.01].windows(2) {
        let poses: Vec<_> = lessons
            .iter()
            .flat_map(standing)
            .filter(|it| (band[0]..band[1]).contains(&it.0))
            .collect();
        let right = poses.iter().filter(|(_, is_right)| *is_right).count();
        println!(
            "| {} | {} | {:.1} % |",
            band[0],
            poses.len(),
            100.0 * right as f64 / poses.len() as f64
        );
    }
}
