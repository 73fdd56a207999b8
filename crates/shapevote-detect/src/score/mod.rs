//! From evidence to a probability, by a small network that is monotone in each term.

mod fit;
mod network;
mod terms;
#[cfg(test)]
mod tests;

use std::fmt;
use std::str::FromStr;

pub use fit::ScoreExample;
use network::Network;
pub use terms::Terms;
use terms::{COUNT, NAMES, ROLES, Role};

use crate::{Check, Error};

/// Turns the [`Terms`] of a pose into the probability that it is right.
///
/// The default is the one that ships with the library. To fit another, to scans of your own, gather
/// [`ScoreExample`]s and give the result to [`Detector::with_score`](crate::Detector::with_score).
/// It is saved and read as text, by [`Display`](fmt::Display) and [`FromStr`].
#[derive(Debug, Clone, PartialEq)]
pub struct ScoreModel {
    /// Each term's logarithm: its mean and deviation in the examples, and its mean in the right ones.
    statistics: [[f32; 3]; COUNT],
    /// Their log odds are averaged.
    networks: Vec<Network>,
}

impl Default for ScoreModel {
    fn default() -> Self {
        include_str!("fitted.txt").parse().expect("the shipped numbers are for these terms")
    }
}

impl ScoreModel {
    /// A rough score from the pixels' agreement and the outline alone, to gather first examples with.
    pub fn unfitted() -> Self {
        let weight = |name| match name {
            "agreement" | "loose_outline" | "coverage" => 3.0,
            "flush" | "seen_through" | "buried" | "on_support" => -0.7,
            "relief" | "pixels" => 0.7,
            _ => 0.0,
        };
        Self {
            statistics: [[0.0, 1.0, 0.0]; COUNT],
            networks: vec![Network::linear(NAMES.map(weight), -14.0)],
        }
    }

    /// From 0 to 1.
    pub fn probability(&self, terms: &Terms) -> f64 {
        1.0 / (1.0 + f64::from(-self.log_odds(&terms.logarithms())).exp())
    }

    fn log_odds(&self, logarithms: &[f32; COUNT]) -> f32 {
        let inputs = self.standardised(logarithms);
        let sum: f32 = self.networks.iter().map(|network| network.forward(&inputs).log_odds).sum();
        sum / self.networks.len() as f32
    }

    /// Terms against a pose change sign, so that more is better. Far beyond the examples, none
    /// says more in a pose's favour.
    fn standardised(&self, logarithms: &[f32; COUNT]) -> [f32; COUNT] {
        const FARTHEST: f32 = 3.5;
        std::array::from_fn(|term| {
            let [mean, deviation, _] = self.statistics[term];
            let value = (logarithms[term] - mean) / deviation;
            match ROLES[term] {
                Role::For(_) => value.min(FARTHEST),
                Role::Against(_) => (-value).min(FARTHEST),
                Role::Context => value.clamp(-FARTHEST, FARTHEST),
            }
        })
    }

    /// The check that would raise the score most, if its terms were those of a typical right pose.
    pub(crate) fn weakest(&self, terms: &Terms) -> Check {
        let logarithms = terms.logarithms();
        let mended = |check: Check| {
            self.log_odds(&std::array::from_fn(|term| match ROLES[term] {
                Role::For(own) if own == check => logarithms[term].max(self.statistics[term][2]),
                Role::Against(own) if own == check => {
                    logarithms[term].min(self.statistics[term][2])
                }
                _ => logarithms[term],
            }))
        };
        use Check::{
            Background, Featureless, LooseFit, OtherSize, SeenThrough, SurfaceGoesOn, TooLittleSeen,
        };
        let checks = [
            Background,
            Featureless,
            LooseFit,
            OtherSize,
            SeenThrough,
            SurfaceGoesOn,
            TooLittleSeen,
        ];
        let best = checks
            .map(|check| (mended(check), check))
            .into_iter()
            .max_by(|a, b| a.0.total_cmp(&b.0));
        best.map_or(TooLittleSeen, |(_, check)| check)
    }
}

/// A line for each term, with its name and statistics, and then a paragraph for each network.
impl fmt::Display for ScoreModel {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, [mean, deviation, typical]) in NAMES.iter().zip(self.statistics) {
            writeln!(out, "{name} {mean:.4} {deviation:.4} {typical:.4}")?;
        }
        for network in &self.networks {
            writeln!(out)?;
            for row in network.weights.chunks(16) {
                writeln!(
                    out,
                    "{}",
                    row.iter().map(|weight| format!("{weight:.3}")).collect::<Vec<_>>().join(" ")
                )?;
            }
        }
        Ok(())
    }
}

impl FromStr for ScoreModel {
    type Err = Error;

    /// Fails unless the text was written for the terms of this release.
    fn from_str(text: &str) -> Result<Self, Error> {
        let number = |word: &str| word.parse().ok().filter(|number: &f32| number.abs() < 1e6);
        let parse = || {
            let (mut words, mut statistics) = (text.split_whitespace(), [[0.0; 3]; COUNT]);
            for (name, numbers) in NAMES.iter().zip(&mut statistics) {
                words.next().filter(|word| word == name)?;
                *numbers = [
                    number(words.next()?)?,
                    number(words.next()?).filter(|&it| it > 1e-6)?,
                    number(words.next()?)?,
                ];
            }
            let weights: Vec<f32> = words.map(number).collect::<Option<_>>()?;
            let networks = weights
                .chunks(Network::WEIGHTS)
                .map(|weights| Network { weights: weights.to_vec() });
            let is_whole = !weights.is_empty() && weights.len().is_multiple_of(Network::WEIGHTS);
            is_whole.then(|| Self { statistics, networks: networks.collect() })
        };
        parse().ok_or(Error::InvalidOption {
            name: "the score model",
            requirement: "as this release writes it",
        })
    }
}
