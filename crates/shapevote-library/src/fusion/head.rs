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
    /// Whether the ridge is given the likeness by each field, and not their sum.
    #[serde(default)]
    pub(super) is_by_field: bool,
    /// The classes that the ridge scores, in its order.
    pub(super) ridge_classes: Vec<usize>,
    pub(super) weights: Weights,
    #[serde(skip)]
    pub(super) coefficients: Vec<f32>,
}

impl Head {
    pub(super) fn likeness(&self, landmarks: &[Hit]) -> Vec<f32> {
        let each = landmarks.iter().map(|hit| self.metric.likeness(&hit.distances, self.sharpness));
        if self.is_by_field { each.flatten().collect() } else { each.map(Iterator::sum).collect() }
    }

    /// The ridge's features for each landmark.
    pub(super) fn features_each(&self) -> usize {
        if self.is_by_field { self.metric.fields() } else { 1 }
    }

    /// `hits` starts with the `landmarks`. Examples from `fitted` on were added since the fit.
    pub(super) fn logits(
        &self,
        hits: &[Hit],
        landmarks: usize,
        fitted: usize,
        catalogue: &Catalogue,
    ) -> Vec<f32> {
        let mut ridge_scores =
            ridge::scores(&self.coefficients, &self.likeness(&hits[..landmarks]));
        let nearest = |is_recent: bool| {
            self.nearest(hits.iter().filter(|hit| (hit.example >= fitted) == is_recent))
        };
        if let Some((distance, example)) = nearest(true) {
            // The ridge would have learned it, so it decides as far as it is nearer than all others.
            let share = (1.0 - distance / nearest(false).map_or(0.0, |it| it.0)).max(0.0);
            for (score, &class) in ridge_scores.iter_mut().zip(&self.ridge_classes) {
                *score += share * (f32::from(catalogue.classes[example] == Some(class)) - *score);
            }
        }
        self.evidence(hits, &ridge_scores, catalogue)
            .iter()
            .map(|evidence| self.weights.logit(evidence))
            .collect()
    }

    /// The least distance among some hits, and its example.
    pub(super) fn nearest<'a>(
        &self,
        hits: impl IntoIterator<Item = &'a Hit>,
    ) -> Option<(f32, usize)> {
        let distances =
            hits.into_iter().map(|hit| (self.metric.distance(&hit.distances), hit.example));
        distances.min_by(|a, b| a.0.total_cmp(&b.0))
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
            && self.coefficients.len()
                == (landmarks * self.features_each() + 1) * self.ridge_classes.len()
            && self.coefficients.iter().all(|value| value.abs() < 1e9)
            && self.weights.is_sound()
    }
}
