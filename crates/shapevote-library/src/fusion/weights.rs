//! How much each piece of evidence counts, and what a score means. Both are fitted to how the
//! library's own examples, and spoiled copies of them, fare when they are held out.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use shapevote_geometry::quantile;

use super::compare::FIELDS;
use crate::describe::Damage;

/// What speaks for one class: minus the distance to its nearest example by each field, and last
/// the ridge score.
pub(super) type Evidence = [f32; FIELDS + 1];

/// Held-out examples of a known class that a trustworthy probability needs.
const FEWEST_TO_CALIBRATE: usize = 30;

/// The classes that a held-out example is scored against; the others get next to no probability.
const RIVALS: usize = 32;

/// This share of the shapes of known classes is called unknown.
const FALSE_ALARMS: f32 = 0.025;

/// This share of the stretched copies is beyond what any class holds.
const OVERSTRETCHED: f32 = 0.25;

/// In logits: the worth of a third of the median distance between examples.
const FEW_TRIALS_MARGIN: f32 = USUAL_NEAREST / 3.0;

/// The weights before any fit: the ridge's, and that of all the nearest distances together.
const USUAL_RIDGE: f32 = 8.0;
const USUAL_NEAREST: f32 = 5.0;

/// Until sparse copies say otherwise, the gap to the strangest widens as the spacing does.
const USUAL_ALLOWANCE: f32 = 1.0;

/// A copy is sparse from this sparseness on, which is that of a thousand points.
const SPARSE: f32 = 0.38;

/// What it costs, in nats an example, to move the weights' shares by 1. Near-duplicates flatter
/// the nearest example when only one is held out, so the data must speak clearly to move them.
const STIFFNESS: f32 = 4.0;

/// One row of an example, judged without that example.
pub(super) struct Trial {
    pub(super) example: usize,
    /// For its own class first, if that has another example, and then for its closest rivals.
    pub(super) classes: Vec<Evidence>,
    pub(super) has_own_class: bool,
    pub(super) damage: Option<Damage>,
    pub(super) sparseness: f32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Weights {
    values: Evidence,
    pub(super) calibrated: bool,
    /// The best class's logit for a typical shape of a known class, and for the strangest.
    typical: f32,
    strangest: f32,
    /// The share by which the gap between those two widens for each unit of a query's sparseness.
    sparse_allowance: f32,
}

impl Trial {
    pub(super) fn new(
        example: usize,
        own: Option<Evidence>,
        mut classes: Vec<Evidence>,
        usual: &Weights,
    ) -> Self {
        if classes.len() > RIVALS {
            classes
                .select_nth_unstable_by(RIVALS, |a, b| usual.logit(b).total_cmp(&usual.logit(a)));
        }
        Self {
            example,
            has_own_class: own.is_some(),
            damage: None,
            sparseness: 0.0,
            classes: own.into_iter().chain(classes.into_iter().take(RIVALS)).collect(),
        }
    }
}

impl Weights {
    /// `shares` says how much each field counts, and sums to 1.
    pub(super) fn usual(shares: &[f32; FIELDS]) -> Self {
        let values = std::array::from_fn(|index| {
            shares.get(index).map_or(USUAL_RIDGE, |share| share * USUAL_NEAREST)
        });
        // With one example, whose ridge score is always 1: half the usual distance is strange.
        Self {
            values,
            calibrated: false,
            typical: USUAL_RIDGE - 0.2 * USUAL_NEAREST,
            strangest: USUAL_RIDGE - 0.5 * USUAL_NEAREST,
            sparse_allowance: USUAL_ALLOWANCE,
        }
    }

    pub(super) fn logit(&self, evidence: &Evidence) -> f32 {
        self.values.iter().zip(evidence).map(|(weight, value)| weight * value).sum()
    }

    /// 0 for a typical shape of a known class, and above 1 for one that resembles nothing.
    pub(super) fn novelty(&self, best_logit: f32, sparseness: f32) -> f32 {
        let gap = (self.typical - self.strangest) * (1.0 + self.sparse_allowance * sparseness);
        (self.typical - best_logit) / gap
    }

    pub(super) fn is_sound(&self) -> bool {
        let mut values = self.values.iter().chain([&self.typical, &self.strangest]);
        values.all(|value| value.abs() < 1e9)
            && self.typical > self.strangest
            && (0.0..1e3).contains(&self.sparse_allowance)
    }

    /// Starts from the usual weights, and moves as far as the trials bear out.
    pub(super) fn fitted(mut self, trials: &[Trial]) -> Self {
        let known: Vec<_> = trials.iter().filter(|trial| trial.has_own_class).collect();
        let is_held_out = |trial: &&Trial| trial.damage.is_none();
        let held_out = || known.iter().copied().filter(is_held_out);
        let examples = held_out().map(|trial| trial.example).collect::<HashSet<_>>().len();
        let has_rivals = known.iter().any(|trial| trial.classes.len() > 1);
        // Classes of one example cannot be tried, so they must be the exception.
        self.calibrated = has_rivals
            && examples >= FEWEST_TO_CALIBRATE
            && 2 * held_out().count() > trials.iter().filter(is_held_out).count();
        if has_rivals {
            let tried = known.iter().map(|trial| trial.example).collect::<HashSet<_>>();
            self.descend(&known, tried.len());
        }
        // A fragment may well be called unknown, so cut copies set no threshold.
        let (sparse, dense): (Vec<&Trial>, Vec<_>) = (known.iter())
            .filter(|trial| trial.damage != Some(Damage::Cut))
            .partition(|trial| trial.damage == Some(Damage::Thinned) && trial.sparseness > SPARSE);
        let mut own: Vec<_> = dense.iter().filter_map(|trial| self.best(&trial.classes)).collect();
        let foreign = trials
            .iter()
            .filter(is_held_out)
            .map(|it| &it.classes[usize::from(it.has_own_class)..]);
        let mut foreign: Vec<_> = foreign.filter_map(|classes| self.best(classes)).collect();
        // Too few trials show no tail. Then a shape must fit better than the classes fit each other.
        let between_classes = quantile(&mut foreign, 0.5).filter(|_| !self.calibrated);
        // The worst of a few trials is not yet the worst that a known class gives.
        let margin = if examples < FEWEST_TO_CALIBRATE { FEW_TRIALS_MARGIN } else { 0.0 };
        let tail = quantile(&mut own, if examples > 0 { FALSE_ALARMS } else { OVERSTRETCHED })
            .map(|tail| tail - margin);
        self.strangest =
            tail.into_iter().chain(between_classes).reduce(f32::min).unwrap_or(self.strangest);
        self.typical = quantile(&mut own, 0.5).unwrap_or(f32::MIN).max(self.strangest + 1.0);
        let needed = |trial: &&Trial| {
            Some((self.novelty(self.best(&trial.classes)?, 0.0) - 1.0) / trial.sparseness)
        };
        let mut needed: Vec<_> = sparse.iter().filter_map(needed).collect();
        let allowance = quantile(&mut needed, 1.0 - FALSE_ALARMS);
        self.sparse_allowance = allowance.map_or(USUAL_ALLOWANCE, |it| it.clamp(0.0, 10.0));
        self
    }

    fn best(&self, classes: &[Evidence]) -> Option<f32> {
        classes.iter().map(|evidence| self.logit(evidence)).reduce(f32::max)
    }

    /// Coordinate descent on the log loss, by factors, so that no weight turns negative.
    fn descend(&mut self, trials: &[&Trial], examples: usize) {
        let usual = self.values;
        let usual_total: f32 = usual.iter().sum();
        let loss = |weights: &Self| {
            let surprise = trials.iter().map(|trial| {
                let own = weights.logit(&trial.classes[0]);
                trial
                    .classes
                    .iter()
                    .map(|evidence| f64::from(weights.logit(evidence) - own).exp())
                    .sum::<f64>()
                    .ln() as f32
            });
            let total: f32 = weights.values.iter().sum();
            let moved: f32 = weights
                .values
                .iter()
                .zip(usual)
                .map(|(now, usual)| (now / total - usual / usual_total).powi(2))
                .sum();
            // The last term keeps a library without errors from becoming certain.
            surprise.sum::<f32>() / trials.len() as f32
                + STIFFNESS * moved
                + (total / usual_total).ln().powi(2) / examples as f32
        };
        let mut least = loss(self);
        for step in [2.0_f32, 2.0, 1.5, 1.5, 1.25, 1.25, 1.1, 1.1, 1.04] {
            // Each weight alone, and then all together.
            for moved in (0..usual.len())
                .map(|index| index..index + 1)
                .chain(std::iter::once(0..usual.len()))
            {
                for factor in [step, step.recip()] {
                    let mut trial = self.clone();
                    trial.values[moved.clone()].iter_mut().for_each(|weight| *weight *= factor);
                    let found = loss(&trial);
                    if found < least {
                        (least, *self) = (found, trial);
                        break;
                    }
                }
            }
        }
    }
}
