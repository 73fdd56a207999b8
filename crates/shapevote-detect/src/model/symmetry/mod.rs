//! The motions that map a model onto itself, exactly or nearly.

use std::f32::consts::TAU;

use nalgebra::{Isometry3, Point3, Quaternion, Unit, UnitQuaternion, Vector3};
use rayon::prelude::*;
use shapevote_geometry::{PointTree, spiral_direction};

use shapevote_registration::stages::Fitter;
use shapevote_registration::stages::{ALIKE, REACH};
use shapevote_registration::stages::{Batch, LANES};
use shapevote_registration::stages::{Motion, Surfel, some_of};

/// Trial rotations are directions times rolls; any rotation is within about 10° of one.
const DIRECTIONS: usize = 300;
const ROLLS: usize = 30;

/// Trials that are refined. A nearly round part with a flip needs about 50.
const MOST_TRIALS: usize = 96;

/// Refined trials this near each other, in radians, are the same motion.
const SAME_MOTION: f32 = 0.06;

/// Trials are at least this far apart, in radians.
const TRIAL_GAP: f32 = 0.2;

/// Surface that moves by less than this many diameters stays in place, for any scanner.
const EXACT_GAP: f32 = 0.005;

/// The share of samples that an exact symmetry may miss; a small hole has twice as many.
const EXACT_MISSES: f32 = 0.003;

/// A motion that keeps this share of the surface within `NEAR_GAP` could pass for the identity.
const NEAR_SHARE: f32 = 0.7;
const NEAR_GAP: f32 = 0.02;

/// Enough for a gear of 120 teeth that can be turned over.
const MOST_EXACT: usize = 240;
const MOST_NEAR: usize = 60;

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
    /// Motions that change only a small part of the surface.
    pub(crate) near: Vec<Isometry3<f32>>,
}

impl Symmetries {
    /// The model is centred on its mean, which every symmetry keeps in place.
    pub(super) fn find(fitter: Fitter<'_>) -> Self {
        let search = Search::new(fitter);
        let mut found = Self {
            roundness: search.roundness(),
            exact: vec![Isometry3::identity()],
            near: Vec::new(),
        };
        if found.roundness == Roundness::Sphere {
            return found;
        }
        let mut trials: Vec<_> =
            search.trials().par_iter().map(|trial| search.refined(trial)).collect();
        trials.retain(|(share, _)| *share >= NEAR_SHARE);
        trials.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, motion) in &trials {
            found.add_if_exact(&search, motion);
        }
        // The trials can miss some of a large group, but not all that generate it.
        let generators = found.exact[1..].iter().take(6).copied().collect::<Vec<_>>();
        let mut next = 1;
        while let Some(&known) = found.exact.get(next) {
            generators.iter().for_each(|other| found.add_if_exact(&search, &(known * other)));
            next += 1;
        }
        for (_, motion) in trials {
            let known = std::iter::once(&found.exact[0]).chain(&found.near);
            let mut angles = known.map(|known| found.angle(&known.rotation, &motion.rotation));
            if found.near.len() < MOST_NEAR && angles.all(|angle| angle > 2.0 * SAME_MOTION) {
                found.near.push(motion);
            }
        }
        found
    }

    fn add_if_exact(&mut self, search: &Search<'_>, motion: &Isometry3<f32>) {
        let is_new = |motion: &Isometry3<f32>| {
            self.angle(&UnitQuaternion::identity(), &motion.rotation.inverse()) > SAME_MOTION / 2.0
        };
        if self.exact.len() < MOST_EXACT && is_new(motion) {
            let motion = search.polished(motion);
            if is_new(&motion) && search.is_exact(&motion) {
                self.exact.push(motion);
            }
        }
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

struct Search<'a> {
    fitter: Fitter<'a>,
    tree: PointTree,
    /// The samples in an order in which any first few cover the surface.
    shuffled: Vec<Surfel>,
    batches: Vec<Batch>,
}

impl<'a> Search<'a> {
    fn new(fitter: Fitter<'a>) -> Self {
        let mut shuffled = fitter.field.samples().to_vec();
        let positions: Vec<_> = shuffled.iter().map(|sample| sample.position).collect();
        fastrand::Rng::with_seed(0).shuffle(&mut shuffled);
        Self { fitter, tree: PointTree::new(&positions), batches: Batch::pack(&shuffled), shuffled }
    }

    fn first(&self, count: usize) -> &[Batch] {
        &self.batches[..count.min(self.shuffled.len()) / LANES]
    }

    /// The squared gap of each moved sample from the surface, in diameters.
    fn gaps(&self, motion: &Isometry3<f32>, count: usize) -> impl Iterator<Item = f32> {
        let (motion, Fitter { field, diameter, sides }) = (Motion::new(motion), self.fitter);
        // In runs, so that a caller that has seen enough can stop.
        let contacts =
            self.first(count).chunks(32).flat_map(move |run| field.matching(run, &motion, sides));
        contacts.map(move |contact| contact.squared_gap / (diameter * diameter))
    }

    fn roundness(&self) -> Roundness {
        let holds = |turn: Isometry3<f32>| self.is_exact(&self.polished(&turn));
        if [Vector3::x(), Vector3::y(), Vector3::z()]
            .iter()
            .all(|&axis| holds(Isometry3::rotation(axis)))
        {
            return Roundness::Sphere;
        }
        let gate = NEAR_GAP * self.fitter.diameter;
        let free = self.fitter.free_motions(self.first(4000), &Isometry3::identity(), gate);
        let axis = free.iter().find_map(|twist| {
            let axis = Unit::try_new(twist.turn, 1e-3 / self.fitter.diameter)?;
            let point = Point3::from(twist.turn.cross(&twist.shift) / twist.turn.norm_squared());
            let turn = |angle| UnitQuaternion::from_axis_angle(&axis, angle);
            let turns =
                [0.4, 1.0, 2.3].map(|angle| Isometry3::rotation_wrt_point(turn(angle), point));
            turns.iter().all(|turn| self.is_exact(turn)).then_some(Roundness::About(point, axis))
        });
        axis.unwrap_or(Roundness::None)
    }

    /// Rotations that roughly fit, the best first.
    fn trials(&self) -> Vec<Isometry3<f32>> {
        const PROBES: usize = 32;
        let mut trials: Vec<_> = (0..DIRECTIONS * ROLLS)
            .into_par_iter()
            .map(|index| {
                let direction = spiral_direction(index / ROLLS, DIRECTIONS);
                let tilt = UnitQuaternion::rotation_between(&Vector3::z(), &direction);
                let roll =
                    Isometry3::rotation(Vector3::z() * TAU * (index % ROLLS) as f32 / ROLLS as f32);
                let trial = tilt.unwrap_or_default() * roll;
                (self.gaps(&trial, PROBES).map(|gap| gap.min(REACH * REACH)).sum::<f32>(), trial)
            })
            .filter(|(cost, _)| *cost < 0.5 * PROBES as f32 * REACH * REACH)
            .collect();
        trials.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut apart: Vec<Isometry3<f32>> = Vec::new();
        for (_, trial) in trials {
            let is_apart =
                |other: &Isometry3<f32>| other.rotation.angle_to(&trial.rotation) > TRIAL_GAP;
            if apart.len() < MOST_TRIALS && apart.iter().all(is_apart) {
                apart.push(trial);
            }
        }
        apart
    }

    /// The motion after ICP, and the share of the surface that it nearly keeps.
    fn refined(&self, trial: &Isometry3<f32>) -> (f32, Isometry3<f32>) {
        const PROBES: usize = 400;
        let gates = [0.08, 0.08, 0.06, 0.04, 0.04, 0.03, 0.02, 0.02]
            .map(|gate| gate * self.fitter.diameter);
        let motion = self.fitter.refine(self.first(PROBES), &trial.inverse(), gates).inverse();
        let kept = self.gaps(&motion, PROBES).filter(|&gap| gap < NEAR_GAP * NEAR_GAP).count();
        (kept as f32 / (self.first(PROBES).len() * LANES) as f32, motion)
    }

    fn polished(&self, motion: &Isometry3<f32>) -> Isometry3<f32> {
        let gates = [NEAR_GAP * self.fitter.diameter; 4];
        self.fitter.refine(self.first(1500), &motion.inverse(), gates).inverse()
    }

    fn is_exact(&self, motion: &Isometry3<f32>) -> bool {
        let (samples, diameter) = (self.fitter.field.samples(), self.fitter.diameter);
        let (moved, mut around) = (Motion::new(motion), Vec::new());
        // At an edge the field may give the other face, so a miss gets a second look.
        let misses = |(gap, sample): &(f32, &Surfel)| {
            *gap > EXACT_GAP * EXACT_GAP && {
                let sample = moved.surfel(sample);
                self.tree.within(&sample.position, NEAR_GAP * diameter, &mut around);
                !some_of(&around, 64).map(|&index| &samples[index as usize]).any(|other| {
                    other.normal.dot(&sample.normal) > ALIKE
                        && other.height_of(&sample.position).abs() < EXACT_GAP * diameter
                })
            }
        };
        let allowed = (EXACT_MISSES * samples.len() as f32) as usize;
        self.gaps(motion, usize::MAX).zip(&self.shuffled).filter(misses).nth(allowed).is_none()
    }
}
