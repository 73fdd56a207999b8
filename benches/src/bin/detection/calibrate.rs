//! The weights of the score, by logistic regression on simulated scans.

use std::path::Path;

use anyhow::{Context, Result};
use shapevote::detect::{Detector, DetectorOptions, Evidence};
use shapevote::eval::{DetectionScore, Yardstick};
use shapevote::nalgebra::{DMatrix, DVector};

use crate::poses;
use crate::trials::{self, Trial};

/// Poses that score less teach nothing about where the boundary lies.
const LEAST_SCORE: f64 = 0.003;

/// The penalty on squared weights.
const RIDGE: f64 = 2.0;

/// The terms that are weighed with and without a viewpoint.
const WITH_VIEW: &[usize] = &[1, 2, 3, 4, 5, 6, 7, 8, 10, 11];
const WITHOUT_VIEW: &[usize] = &[0, 3, 6, 8, 9, 10, 11];

/// A detection's terms, its present score, and whether it is right.
type Example = ([f64; Evidence::TERMS], f64, bool);

pub(crate) fn run(data: &Path) -> Result<()> {
    let mut examples = Vec::new();
    for seed in 0..80 {
        let trial = trials::trial(data, seed)?;
        let kind = trial.kind;
        examples.extend(search(trial).context(kind)?);
    }
    for band in [0.0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.1].windows(2) {
        let in_band = || examples.iter().filter(|(_, score, _)| (band[0]..band[1]).contains(score));
        println!(
            "scores from {}: {} of {} right",
            band[0],
            in_band().filter(|it| it.2).count(),
            in_band().count()
        );
    }
    for terms in [WITH_VIEW, WITHOUT_VIEW] {
        println!(
            "terms {terms:?}: weights and intercept {:.2?}",
            fit(&examples, terms)?.as_slice()
        );
    }
    Ok(())
}

fn search(Trial { models, scene, objects, .. }: Trial) -> Result<Vec<Example>> {
    let yardsticks = models.iter().map(Yardstick::new).collect::<Result<Vec<_>, _>>()?;
    let mut options = DetectorOptions::default();
    options.least_score = LEAST_SCORE;
    let detector =
        Detector::with_options(models.into_iter().map(|model| ("model", model)), &options)?;
    let detections = detector.detect(&scene)?;
    let right = DetectionScore::new(&yardsticks, &objects, &poses(&detections), 0.0)?.found;
    let is_right = |index: usize| right.iter().any(|error| error.detection == index);
    Ok(detections
        .iter()
        .enumerate()
        .map(|(index, found)| (found.evidence.terms(), found.score, is_right(index)))
        .collect())
}

/// By Newton's method. The intercept comes last, and is not penalised.
fn fit(examples: &[Example], terms: &[usize]) -> Result<DVector<f64>> {
    let count = terms.len() + 1;
    let penalty = DMatrix::from_fn(count, count, |row, column| {
        RIDGE * f64::from(row == column && row < terms.len())
    });
    let mut weights = DVector::zeros(count);
    for _ in 0..30 {
        let (mut curvature, mut slope) = (penalty.clone(), &penalty * &weights);
        for (values, _, is_right) in examples {
            let row =
                DVector::from_iterator(count, terms.iter().map(|&term| values[term]).chain([1.0]));
            let chance = 1.0 / (1.0 + f64::exp(-row.dot(&weights)));
            slope += &row * (chance - f64::from(*is_right));
            curvature += &row * row.transpose() * (chance * (1.0 - chance));
        }
        weights -= curvature
            .cholesky()
            .context("the examples do not determine the weights")?
            .solve(&slope);
    }
    Ok(weights)
}
