//! The motions that map a model onto itself, exactly or nearly.
//!
//! Trial rotations are refined by ICP of the model onto itself. The axes of those that fit give
//! its roundness, or the generators of its rotation group; the rest are its near symmetries.

mod axis;
mod comparer;
mod group;
mod near;
mod trials;

use nalgebra::{Isometry3, Point3, Quaternion, Unit, UnitQuaternion, Vector3};
use shapevote_registration::stages::{Field, Motion, Surface};

use axis::Axis;
use comparer::Comparer;

/// A continuous symmetry.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Roundness {
    None,
    About(Point3<f32>, Unit<Vector3<f32>>),
    Sphere,
}

impl Roundness {
    /// How many of a pose's six motions change nothing.
    pub(crate) fn free_motions(self) -> usize {
        match self {
            Self::None => 0,
            Self::About(..) => 1,
            Self::Sphere => 3,
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Symmetries {
    pub(crate) roundness: Roundness,
    /// The identity, and the other exact symmetries that differ by more than roundness.
    pub(crate) exact: Vec<Isometry3<f32>>,
    /// Motions that change only a small part of the surface, the likest first. None is an exact
    /// symmetry, and no two differ by only that.
    pub(crate) near: Vec<Isometry3<f32>>,
}

impl Symmetries {
    /// `field` holds the surface's samples, scaled to this `diameter` and moved by `turn`.
    ///
    /// It takes some milliseconds: a fixed number of trials, and a few passes over the samples.
    pub(super) fn find(field: &Field, surface: &Surface, diameter: f32, turn: &Motion) -> Self {
        let comparer = Comparer::new(field, surface, diameter, turn);
        let roundest = trials::roundest_axis(&comparer);
        if let Some(axis) = roundest.filter(|axis| group::is_round(&comparer, axis)) {
            return Self::of_round(&comparer, &axis);
        }
        let trials = trials::refined(&comparer);
        let exact = group::finite(&comparer, roundest, &trials);
        let mut found = Self { roundness: Roundness::None, exact, near: Vec::new() };
        let same_pose = |a: &_, b: &_| found.angle(a, b);
        found.near = near::motions(&comparer, roundest, &trials, &found.exact, same_pose);
        found
    }

    /// A round model can only be a sphere as well, or be turned end for end.
    fn of_round(comparer: &Comparer<'_>, axis: &Axis) -> Self {
        let roundness = Roundness::About(axis.point, axis.direction);
        let mut found = Self { roundness, exact: vec![Isometry3::identity()], near: Vec::new() };
        if group::is_sphere(comparer, axis) {
            found.roundness = Roundness::Sphere;
        } else if let Some(flip) = near::end_for_end(comparer, axis) {
            let list = if comparer.is_exact(&flip) { &mut found.exact } else { &mut found.near };
            list.push(flip);
        }
        found
    }

    /// Of the rotations that look the same as `rotation`, the one nearest to `target`.
    pub(crate) fn nearest_equivalent(
        &self,
        target: &UnitQuaternion<f32>,
        rotation: &UnitQuaternion<f32>,
    ) -> UnitQuaternion<f32> {
        let rolled = |equivalent: UnitQuaternion<f32>| match self.roundness {
            Roundness::None => equivalent,
            Roundness::Sphere => *target,
            Roundness::About(_, axis) => {
                let rest = equivalent.inverse() * target;
                let roll = Quaternion::from_parts(rest.w, *axis * rest.imag().dot(&axis));
                Unit::try_new(roll, 1e-6).map_or(equivalent, |roll| equivalent * roll)
            }
        };
        let nearness = |other: &UnitQuaternion<f32>| other.dot(target).abs().to_bits();
        let equivalents = self.exact.iter().map(|motion| rolled(rotation * motion.rotation));
        equivalents.max_by_key(nearness).unwrap_or(*rotation)
    }

    /// The least angle between rotations that look the same as these.
    pub(crate) fn angle(&self, a: &UnitQuaternion<f32>, b: &UnitQuaternion<f32>) -> f32 {
        2.0 * (a.inverse() * self.nearest_equivalent(a, b)).imag().norm().min(1.0).asin()
    }
}

#[cfg(test)]
mod tests;
