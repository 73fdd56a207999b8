//! Cross-validation on the training splits, with sources of evidence left out.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use shapevote::library::{FusionOptions, Method, Source, Trainer};

use crate::queries::{self, Labelled, changed, classify, describe, score};

const FOLDS: usize = 5;

pub(crate) fn run(data: &Path) -> Result<()> {
    let (asw, psb) =
        (queries::read(&data.join("asw/train.csv"))?, queries::read(&data.join("psb/train.csv"))?);
    let scans = (0..4)
        .map(|seed| changed(&asw, seed, queries::scanned))
        .collect::<Result<Vec<_>>>()?
        .concat();
    let (of_asw, of_psb) = (describe(&asw)?, describe(&psb)?);
    use Source::{Contexts, Normals, Parts, ScanOutline, ScanPairs, Views};
    println!("| left out | `asw` | `psb` |\n|---|---|---|");
    let choices: [&[Source]; 7] =
        [&[], &[Views], &[Normals], &[Contexts], &[Parts], &[Views, Normals], &[Contexts, Parts]];
    for ignored in choices {
        let [asw, psb] = [
            cross_validate(&of_asw, &asw, &asw, ignored)?,
            cross_validate(&of_psb, &psb, &psb, ignored)?,
        ];
        println!("| {ignored:?} | {asw} | {psb} |");
    }
    println!("\n| left out | scans of `asw` |\n|---|---|");
    for ignored in [&[][..], &[ScanPairs], &[ScanOutline]] {
        println!("| {ignored:?} | {} |", cross_validate(&of_asw, &asw, &scans, ignored)?);
    }
    Ok(())
}

/// Each query is classified by a library without the fold of the shape that it was made from.
fn cross_validate(
    trainer: &Trainer,
    set: &[Labelled],
    queries: &[Labelled],
    ignored: &[Source],
) -> Result<String> {
    let mut options = FusionOptions::default();
    options.ignored = ignored.to_vec();
    let folds: HashMap<_, _> =
        set.iter().enumerate().map(|(index, one)| (&one.name, index % FOLDS)).collect();
    let mut answers = Vec::new();
    for fold in 0..FOLDS {
        let mut trainer = trainer.clone();
        for one in set.iter().filter(|one| folds[&one.name] == fold) {
            trainer.remove(&one.name)?;
        }
        let held_out: Vec<_> = queries.iter().filter(|one| folds[&one.name] == fold).collect();
        answers.extend(classify(
            &trainer.fit_with_method(&Method::Fusion(options.clone()))?,
            held_out,
        )?);
    }
    // The log loss moves when a source helps too little to change a label.
    let surprise = answers.iter().map(|(truth, answer)| {
        -answer
            .ranking
            .iter()
            .find(|entry| entry.label == *truth)
            .map_or(0.0, |entry| entry.score)
            .max(1e-6)
            .ln()
    });
    Ok(format!(
        "{:.1} % ({:.3})",
        100.0 * score(&answers).accuracy,
        surprise.sum::<f32>() / answers.len() as f32
    ))
}
