//! Random draws from ranges and lists.

use std::ops::RangeInclusive;

use fastrand::Rng;
use shapevote::nalgebra::{UnitQuaternion, Vector3};

pub(super) struct Dice(Rng);

impl Dice {
    pub(super) fn new(seed: u64) -> Self {
        Self(Rng::with_seed(Rng::with_seed(seed).u64(..)))
    }

    pub(super) fn seed(&mut self) -> u64 {
        self.0.u64(..)
    }

    pub(super) fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.0.f64()
    }

    /// Even in the logarithm, as suits sizes.
    pub(super) fn scale(&mut self, low: f64, high: f64) -> f64 {
        self.between(low.ln(), high.ln()).exp()
    }

    /// A value of the range with this chance, and otherwise 0.
    pub(super) fn sometimes(&mut self, chance: f64, low: f64, high: f64) -> f64 {
        if self.chance(chance) { self.between(low, high) } else { 0.0 }
    }

    pub(super) fn count(&mut self, range: RangeInclusive<usize>) -> usize {
        self.0.usize(range)
    }

    pub(super) fn chance(&mut self, chance: f64) -> bool {
        self.0.f64() < chance
    }

    pub(super) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.0.usize(..choices.len())].clone()
    }

    pub(super) fn shuffle<T>(&mut self, items: &mut [T]) {
        self.0.shuffle(items);
    }

    /// Within `reach` of the origin on each axis.
    pub(super) fn offset(&mut self, reach: f64) -> Vector3<f64> {
        Vector3::from_fn(|_, _| self.between(-reach, reach))
    }

    pub(super) fn rotation(&mut self) -> UnitQuaternion<f64> {
        shapevote::eval::Stage::empty(self.seed()).random_rotation()
    }
}
