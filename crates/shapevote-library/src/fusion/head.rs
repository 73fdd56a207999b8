//! From a query's distances to a logit for each class, under one metric.

use serde::{Deserialize, Serialize};

use super::compare::FIELDS;
use super::gallery::Hit;
use super::metric::Metric;
use super::ridge;
use super::weights::{Evidence, Weights};
use crate::catalogue::Catalogue;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Head {
    pub(super) metric: Metric,
    pub(super) sharpness: f32,
    /// The classes that the ridge scores, in its order.
    pub(super) ridge_classes: Vec<usize>,
    pub(super) weights: Weights,
    #[serde(skip)]
    pub(super) coefficients: Vec<f32>,
}

impl Head {
    pub(super) fn likeness(&self, landmarks: &[Hit]) -> Vec<f32> {
        landmarks.iter().map(|hit| self.metric.likeness(&hit.distances, self.sharpness)).collect()
    }

    /// `hits` starts with the `landmarks`.
    pub(super) fn logits(&self, hits: &[Hit], landmarks: usize, catalogue: &Catalogue) -> Vec<f32> {
        let ridge_scores = ridge::scores(&self.coefficients, &self.likeness(&hits[..landmarks]));
        self.evidence(hits, &ridge_scores, catalogue)
            .iter()
            .map(|evidence| self.weights.logit(evidence))
            .collect()
    }

    pub(super) fn evidence(
        &self,
        hits: &[Hit],
        ridge_scores: &[f32],
        catalogue: &Catalogue,
    ) -> Vec<Evidence> {
        let relative: Vec<_> =
            hits.iter().map(|hit| self.metric.relative(&hit.distances)).collect();
        // A class without a hit counts as the farthest that has one.
        let mut unseen = [0.0_f32; FIELDS + 1];
        for distances in &relative {
            unseen
                .iter_mut()
                .zip(distances)
                .for_each(|(least, distance)| *least = least.min(-distance));
        }
        let mut evidence = vec![unseen; catalogue.labels.len()];
        for (hit, distances) in hits.iter().zip(&relative) {
            if let Some(class) = catalogue.classes[hit.example] {
                evidence[class]
                    .iter_mut()
                    .zip(distances)
                    .for_each(|(best, distance)| *best = best.max(-distance));
            }
        }
        for (&class, &score) in self.ridge_classes.iter().zip(ridge_scores) {
            evidence[class][FIELDS] = score;
        }
        evidence
    }

    /// Whether a saved head fits the library that it came with.
    pub(super) fn is_sound(&self, landmarks: usize, classes: usize) -> bool {
        self.metric.is_sound()
            && (0.0..1e3).contains(&self.sharpness)
            && self.ridge_classes.iter().all(|&class| class < classes)
            && self.coefficients.len() == (landmarks + 1) * self.ridge_classes.len()
            && self.coefficients.iter().all(|value| value.abs() < 1e9)
            && self.weights.is_sound()
    }
}
