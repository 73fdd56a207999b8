//! Cross-validation on the training splits, with sources of evidence left out.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;
use shapevote::io::ExampleSet;
use shapevote::library::{FusionOptions, LabelScore, Method, Source, Trainer};

use crate::queries::{self, Labelled, changed, describe};

const FOLDS: usize = 3;

/// How much the distance to a class's nearest shape tree is tried at, against the log probability.
const TREE_WEIGHTS: [f32; 3] = [5.0, 15.0, 40.0];

/// `trees` holds the matrices that `view_distances` writes for the two training splits, or nothing.
pub(crate) fn run(data: &Path, trees: &[PathBuf]) -> Result<()> {
    let sets =
        [queries::read(&data.join("asw/train.csv"))?, queries::read(&data.join("psb/train.csv"))?];
    let trainers = [describe(&sets[0])?, describe(&sets[1])?];
    use Source::{Contexts, Facets, Normals, Parts, ScanAngles, ScanEdges, ScanOutline, Views};
    let by_turn = sets.each_ref().map(|set| {
        set.iter().zip(0..).map(|(one, index)| (one.name.clone(), index % FOLDS)).collect()
    });
    println!("| left out | scans of `asw` |\n|---|---|");
    let scans = (0..4)
        .map(|seed| changed(&sets[0], seed, queries::scanned))
        .collect::<Result<Vec<_>>>()?
        .concat();
    for ignored in [&[][..], &[ScanOutline], &[ScanAngles], &[ScanEdges]] {
        println!(
            "| {ignored:?} | {} |",
            cell(&scans, &cross_validate(&trainers[0], &by_turn[0], &scans, ignored)?)
        );
    }

    println!("\n| left out | `asw` | noisy | `psb` | noisy | `psb`, unseen kinds | noisy |");
    println!("|---|---|---|---|---|---|---|");
    let trials = [
        (0, &by_turn[0]),
        (1, &by_turn[1]),
        (1, &folds_by_kind(&data.join("psb/base-train.csv"))?),
    ];
    let with_noisy = |set: &[Labelled]| {
        anyhow::Ok([set.to_vec(), changed(set, 0, queries::noisy_points)?].concat())
    };
    let asked = [with_noisy(&sets[0])?, with_noisy(&sets[1])?];
    let choices: [&[Source]; 5] = [&[], &[Facets], &[Contexts, Parts], &[Views], &[Normals]];
    for ignored in choices {
        let answers = trials
            .iter()
            .map(|&(set, folds)| cross_validate(&trainers[set], folds, &asked[set], ignored));
        let answers = answers.collect::<Result<Vec<_>>>()?;
        let cells = trials.iter().zip(&answers).flat_map(|(&(set, _), answers)| {
            let set = &sets[set];
            answers.chunks(set.len()).map(|answers| cell(set, answers))
        });
        println!("| {ignored:?} | {} |", cells.collect::<Vec<_>>().join(" | "));
        for weight in TREE_WEIGHTS.into_iter().filter(|_| ignored.is_empty() && !trees.is_empty()) {
            let cells = trials.iter().zip(&answers).map(|(&(set, folds), answers)| {
                let distances =
                    npyz::NpyFile::new(std::fs::read(&trees[set])?.as_slice())?.into_vec()?;
                Ok(cell(&sets[set], &with_trees(answers, &sets[set], folds, &distances, weight)))
            });
            println!(
                "| [], and shape trees at weight {weight} | {} | |",
                cells.collect::<Result<Vec<_>>>()?.join(" | | ")
            );
        }
    }
    Ok(())
}

/// Each shape's fold, by its name.
type Folds = HashMap<String, usize>;

/// Keeps each fine class in one fold, so that a held-out helicopter finds none among the vehicles.
fn folds_by_kind(manifest: &Path) -> Result<Folds> {
    let files = ExampleSet::read(manifest)?.files;
    let kinds = files.chunk_by(|a, b| a.label == b.label).zip(0..);
    Ok(kinds
        .flat_map(|(kind, index)| {
            kind.iter().map(move |file| (file.path.display().to_string(), index % FOLDS))
        })
        .collect())
}

/// Each query's ranking, from a library without the fold of the shape that it was made from.
fn cross_validate(
    trainer: &Trainer,
    folds: &Folds,
    queries: &[Labelled],
    ignored: &[Source],
) -> Result<Vec<Vec<LabelScore>>> {
    let mut options = FusionOptions::default();
    options.ignored = ignored.to_vec();
    let fit_without = |fold: usize| {
        let mut trainer = trainer.clone();
        for (name, _) in folds.iter().filter(|&(_, &other)| other == fold) {
            trainer.remove(name)?;
        }
        trainer.fit_with_method(&Method::Fusion(options.clone()))
    };
    let libraries = (0..FOLDS).map(fit_without).collect::<Result<Vec<_>, _>>()?;
    queries
        .par_iter()
        .map(|one| Ok(libraries[folds[&one.name]].classify(&one.shape)?.ranking))
        .collect()
}

fn with_trees(
    rankings: &[Vec<LabelScore>],
    set: &[Labelled],
    folds: &Folds,
    distances: &[f32],
    weight: f32,
) -> Vec<Vec<LabelScore>> {
    let mut rankings = rankings.to_vec();
    for ((ranking, query), distances) in
        rankings.iter_mut().zip(set).zip(distances.chunks(set.len()))
    {
        for entry in ranking.iter_mut() {
            let others = set.iter().zip(distances).filter(|(one, _)| {
                one.label == entry.label && folds[&one.name] != folds[&query.name]
            });
            entry.score *=
                (-weight * others.fold(1.0_f32, |least, (_, &distance)| least.min(distance))).exp();
        }
        let total: f32 = ranking.iter().map(|entry| entry.score).sum();
        ranking.iter_mut().for_each(|entry| entry.score /= total);
        ranking.sort_by(|a, b| b.score.total_cmp(&a.score));
    }
    rankings
}

/// The accuracy, and the log loss, which moves when a source helps too little to change a label.
fn cell(queries: &[Labelled], rankings: &[Vec<LabelScore>]) -> String {
    let (mut right, mut loss) = (0.0, 0.0);
    for (Labelled { label, .. }, ranking) in queries.iter().zip(rankings) {
        right += f32::from(ranking[0].label == *label);
        loss -= ranking
            .iter()
            .find(|entry| entry.label == *label)
            .map_or(0.0, |entry| entry.score)
            .max(1e-6)
            .ln();
    }
    format!("{:.1} ({:.2})", 100.0 * right / queries.len() as f32, loss / queries.len() as f32)
}
