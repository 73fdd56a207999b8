//! Fitting the score: cross-entropy, by Adam (Kingma and Ba 2015), with the weights kept monotone.

use fastrand::Rng;
use rayon::prelude::*;

use super::network::Network;
use super::terms::COUNT;
use super::{ScoreModel, Terms};
use crate::Error;

/// Networks from different seeds, whose mean strays less than one does.
const NETWORKS: u64 = 6;
const STEPS: usize = 10_000;
const BATCH: usize = 128;
const RATE: f32 = 0.01;

/// The share of each weight that is taken off a step, for each unit of the rate.
const DECAY: f32 = 0.04;

/// Inputs are jittered by this many deviations, so that no one term is trusted too finely.
const JITTER: f32 = 0.15;

/// A pose whose truth is known.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct ScoreExample {
    /// From its [`Evidence`](crate::Evidence).
    pub terms: Terms,
    /// Whether it is right.
    pub is_right: bool,
    /// How much it counts; 1 is usual.
    pub weight: f32,
}

impl ScoreModel {
    /// The model that predicts the examples best. It takes some seconds, wants many thousands of
    /// examples, and gives the same result each time.
    ///
    /// Fails unless there are right and wrong ones, and every weight is positive.
    pub fn fit(examples: &[ScoreExample]) -> Result<Self, Error> {
        let right = examples.iter().filter(|example| example.is_right).count();
        Error::require(
            (1..examples.len()).contains(&right),
            "the examples",
            "both right and wrong ones",
        )?;
        let are_weighed = examples.iter().all(|example| (1e-6..=1e6).contains(&example.weight));
        Error::require(are_weighed, "an example's weight", "from 1e-6 to 1e6")?;
        let rows: Vec<_> = examples.iter().map(|example| example.terms.logarithms()).collect();
        let statistics = std::array::from_fn(|term| {
            let mean_of = |value: &dyn Fn(f64, bool) -> f64| {
                let values =
                    rows.iter().zip(examples).map(|(row, it)| value(row[term].into(), it.is_right));
                values.sum::<f64>() / rows.len() as f64
            };
            let mean = mean_of(&|value, _| value);
            let deviation = mean_of(&|value, _| (value - mean).powi(2)).sqrt().max(0.05);
            let typical = mean_of(&|value, is_right| value * f64::from(is_right))
                * rows.len() as f64
                / right as f64;
            [mean, deviation, typical].map(|value| value as f32)
        });
        let mut model = Self { statistics, networks: Vec::new() };
        let inputs: Vec<_> = rows.iter().map(|row| model.standardised(row)).collect();
        model.networks =
            (0..NETWORKS).into_par_iter().map(|seed| train(&inputs, examples, seed)).collect();
        // Rounded as it is saved, so that it scores the same when it is read back.
        model.to_string().parse()
    }
}

fn train(inputs: &[[f32; COUNT]], examples: &[ScoreExample], seed: u64) -> Network {
    let mut random = Rng::with_seed(seed);
    let kinds: Vec<_> = (0..Network::WEIGHTS).map(Network::kind_of).collect();
    let start = |&(is_bias, is_free): &(bool, bool)| match (is_bias, is_free) {
        (true, _) => 2.0 * random.f32() - 1.0,
        (false, true) => 0.4 * random.f32() - 0.2,
        (false, false) => 0.25 * random.f32().powi(4),
    };
    let mut network = Network { weights: kinds.iter().map(start).collect() };
    // Examples are drawn by their weight.
    let ends: Vec<f64> = examples
        .iter()
        .scan(0.0, |sum, it| {
            *sum += f64::from(it.weight);
            Some(*sum)
        })
        .collect();
    let (mut gradient, mut moments) =
        (vec![0.0; Network::WEIGHTS], vec![[0.0_f32; 2]; Network::WEIGHTS]);
    for step in 0..STEPS {
        gradient.fill(0.0);
        for _ in 0..BATCH {
            let drawn = random.f64() * ends[ends.len() - 1];
            let index = ends.partition_point(|&end| end < drawn);
            let inputs =
                inputs[index].map(|input| input + JITTER * 12.0_f32.sqrt() * (random.f32() - 0.5));
            let pass = network.forward(&inputs);
            let error = 1.0 / (1.0 + (-pass.log_odds).exp()) - f32::from(examples[index].is_right);
            network.backward(&inputs, &pass, error / BATCH as f32, &mut gradient);
        }
        let rate = RATE * (1.0 - step as f32 / STEPS as f32) * (step as f32 / 200.0).min(1.0);
        for (((weight, slope), [mean, square]), &(is_bias, is_free)) in
            network.weights.iter_mut().zip(&gradient).zip(&mut moments).zip(&kinds)
        {
            *mean += 0.1 * (slope - *mean);
            *square += 0.005 * (slope * slope - *square);
            *weight -= rate
                * (*mean / (square.sqrt() + 1e-6) + if is_bias { 0.0 } else { DECAY * *weight });
            *weight = if is_free { *weight } else { weight.max(0.0) };
        }
    }
    network
}
