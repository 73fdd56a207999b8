//! The search for motions that roughly map a model onto itself.

use nalgebra::{Isometry3, Matrix3, Unit, UnitQuaternion, Vector3};
use rayon::prelude::*;
use shapevote_geometry::spiral_direction;
use shapevote_registration::stages::{REACH, Surfel};

use super::axis::Axis;
use super::comparer::{Comparer, NEAR_GAP, Probes, eigenvectors};

/// Trial rotations are directions times rolls; any rotation is within about 15° of one.
const DIRECTIONS: usize = 150;
const ROLLS: usize = 20;

/// Rolls and flips about each principal axis, which long and flat models need more finely.
const PRINCIPAL_ROLLS: usize = 48;

/// Trials that are refined: enough for the 24 turns of a cube twice over.
const MOST_TRIALS: usize = 64;

/// Trials are at least this far apart, in radians.
const TRIAL_GAP: f32 = 0.25;

/// A model is nearly round if any turn keeps about this share of the surface around the axis.
const NEARLY_ROUND: f32 = 0.6;

/// A motion after ICP, with the share of the surface that it nearly keeps.
#[derive(Debug, Clone, Copy)]
pub(super) struct Trial {
    pub(super) motion: Isometry3<f32>,
    pub(super) likeness: f32,
}

impl Trial {
    pub(super) fn new(probes: &Probes<'_>, motion: Isometry3<f32>) -> Self {
        Self { motion, likeness: probes.likeness(&motion) }
    }
}

/// The axis about which the model is round, or nearly so.
pub(super) fn roundest_axis(comparer: &Comparer<'_>) -> Option<Axis> {
    let (probes, centre) = (&comparer.probes, comparer.centre);
    // The turn that lifts the surface least finds the axis where the principal ones are all alike.
    let moments =
        probes.surfels.iter().take(2000).map(|at| (at.position - centre).cross(&at.normal));
    let softest = eigenvectors(moments.map(|at| at * at.transpose()).sum::<Matrix3<f32>>())[2];
    let fitted = |direction: &Unit<Vector3<f32>>| {
        let turn = Axis { point: centre, direction: *direction }.turn(0.4);
        let axis = Axis::of(&probes.refined(&turn), &centre)?;
        Some((roundness(probes, &axis), axis))
    };
    let axes = comparer.principal.iter().chain([&softest]).filter_map(fitted);
    let (share, rough) = axes.max_by(|a, b| a.0.total_cmp(&b.0))?;
    // Facets and dents pull each turn's axis another way, so several are averaged.
    let (mut point, mut direction) = (Vector3::zeros(), Vector3::zeros());
    let shares = [0.31, 0.42, 0.5, 0.63];
    for turn in shares.map(|share| rough.turn(share)).iter().filter(|_| share >= NEARLY_ROUND) {
        let axis = Axis::of(&probes.polished(turn), &centre).unwrap_or(rough);
        point += axis.point.coords / shares.len() as f32;
        direction += *axis.direction * axis.direction.dot(&rough.direction).signum();
    }
    Some(Axis { point: point.into(), direction: Unit::try_new(direction, 1.0)? })
}

/// The share of the surface that turns about an axis nearly keep. Faces square to the axis are left
/// out, since those of any plate stay in their plane.
fn roundness(probes: &Probes<'_>, axis: &Axis) -> f32 {
    let is_around = |(surfel, _): &(&Surfel, f32)| surfel.normal.dot(&axis.direction).abs() < 0.95;
    let (mut kept, mut all) = (0, 0);
    for turn in axis.irrational_turns() {
        for (_, gap) in probes.gaps(&turn, 512).filter(is_around) {
            kept += usize::from(gap < (NEAR_GAP * probes.size).powi(2));
            all += 1;
        }
    }
    // A disc without thickness has no other surface.
    if all == 0 { probes.likeness(&axis.turn(0.3)) } else { kept as f32 / all as f32 }
}

/// Motions other than the identity that ICP settles on, the likest first.
pub(super) fn refined(comparer: &Comparer<'_>) -> Vec<Trial> {
    const PROBES: usize = 32;
    let (probes, centre) = (&comparer.probes, comparer.centre);
    let principal = comparer.principal.map(|direction| Axis { point: centre, direction });
    let farthest = (REACH * probes.size).powi(2);
    let mut rough: Vec<_> = (rough_motions(&principal).into_par_iter())
        .map(|motion| {
            (probes.gaps(&motion, PROBES).map(|(_, gap)| gap.min(farthest)).sum::<f32>(), motion)
        })
        .filter(|(cost, _)| *cost < 0.5 * PROBES as f32 * farthest)
        .collect();
    rough.sort_by(|a, b| a.0.total_cmp(&b.0));
    // The half turns of a box come first: a few probes cannot rank them on a plate.
    let mut apart: Vec<_> = principal.iter().map(|axis| axis.turn(0.5)).collect();
    let least_cosine = (TRIAL_GAP / 2.0).cos();
    for (_, motion) in rough {
        let is_apart =
            |other: &Isometry3<f32>| other.rotation.dot(&motion.rotation).abs() < least_cosine;
        if apart.len() < MOST_TRIALS
            && is_apart(&Isometry3::identity())
            && apart.iter().all(is_apart)
        {
            apart.push(motion);
        }
    }
    let mut trials: Vec<_> =
        apart.par_iter().map(|motion| Trial::new(probes, probes.refined(motion))).collect();
    trials.sort_by(|a, b| b.likeness.total_cmp(&a.likeness));
    trials
}

fn rough_motions(principal: &[Axis; 3]) -> Vec<Isometry3<f32>> {
    let mut motions = Vec::new();
    for (axis, next) in principal.iter().zip(principal.iter().cycle().skip(1)) {
        for roll in (0..PRINCIPAL_ROLLS).map(|at| axis.turn(at as f32 / PRINCIPAL_ROLLS as f32)) {
            motions.extend([roll, roll * next.turn(0.5)]);
        }
    }
    let upright = Axis { direction: Vector3::z_axis(), ..principal[0] };
    let rolls: Vec<_> = (0..ROLLS).map(|at| upright.turn(at as f32 / ROLLS as f32)).collect();
    for direction in (0..DIRECTIONS).map(|at| spiral_direction(at, DIRECTIONS)) {
        let tilt = UnitQuaternion::rotation_between(&Vector3::z(), &direction).unwrap_or_default();
        let tilt = Isometry3::rotation_wrt_point(tilt, upright.point);
        motions.extend(rolls.iter().map(|roll| tilt * roll));
    }
    motions
}
