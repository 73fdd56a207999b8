//! Near symmetries: the wrong poses that a scan is likeliest to suggest, as motions of the model.

use std::f32::consts::{PI, TAU};

use nalgebra::{Isometry3, UnitQuaternion};
use shapevote_registration::stages::REACH;

use super::axis::Axis;
use super::comparer::Comparer;
use super::group::HIGHEST_ORDER;
use super::trials::Trial;

/// A motion that keeps this share of the surface could pass for the identity.
const NEAR_SHARE: f32 = 0.7;

/// A nearly round model is worth turning end for end if this share of it stays within ICP's reach.
/// A scan often shows little but its side, which a taper barely changes.
const FLIP_SHARE: f32 = 0.4;

/// Rolls of a nearly round model: ICP finds a keyway or a handle from half a step away.
const ROLLS: usize = 16;

/// Motions that are nearer than this, in radians, lead ICP to the same pose.
const SAME_MOTION: f32 = 0.3;

/// Teeth show as a ripple of this amplitude in the share of the surface that a roll keeps.
const LEAST_RIPPLE: f32 = 0.03;

/// Of the trials, as many as a cube has other turns.
const MOST_TRIALS: usize = 23;

/// The near symmetries of a model that is not round, the likest first.
///
/// `angle` is that between two rotations, up to the `exact` symmetries.
pub(super) fn motions(
    comparer: &Comparer<'_>,
    roundest: Option<Axis>,
    trials: &[Trial],
    exact: &[Isometry3<f32>],
    angle: impl Fn(&UnitQuaternion<f32>, &UnitQuaternion<f32>) -> f32,
) -> Vec<Isometry3<f32>> {
    let probes = &comparer.probes;
    let mut kept = vec![Trial { motion: Isometry3::identity(), likeness: 1.0 }];
    let keep = |kept: &mut Vec<Trial>, motion: Isometry3<f32>, gap: f32| {
        if kept.iter().all(|known| angle(&known.motion.rotation, &motion.rotation) > gap) {
            kept.push(Trial::new(probes, motion));
        }
    };
    let is_likely = |trial: &&Trial| {
        trial.likeness >= NEAR_SHARE && probes.keeps_outline(&trial.motion, &comparer.principal)
    };
    let mut likely: Vec<_> = trials.iter().filter(is_likely).collect();
    if let Some(axis) = roundest {
        let count = rolls_about(comparer, &axis);
        let rolls: Vec<_> = (0..count).map(|at| axis.turn(at as f32 / count as f32)).collect();
        let gap = 0.4 * TAU / count as f32;
        let is_like = |motion: &Isometry3<f32>| probes.likeness(motion) >= NEAR_SHARE;
        rolls.iter().copied().filter(is_like).for_each(|roll| keep(&mut kept, roll, gap));
        // ICP leaves rolls and flips anywhere about the axis, so they are spaced evenly here.
        let tilt = |trial: &Trial| (trial.motion * axis.direction).angle(&axis.direction);
        let fitted_flip = likely.iter().find(|trial| tilt(trial) > PI - SAME_MOTION);
        if let Some(flip) = fitted_flip.map(|at| at.motion).or_else(|| end_for_end(comparer, &axis))
        {
            // Where a flip changes far more than a roll, it can be settled first and alone.
            let loss = |motion: &Isometry3<f32>| 1.0 - probes.likeness(motion);
            keep(&mut kept, flip, gap);
            if loss(&flip) < 2.0 * rolls.iter().map(loss).fold(0.0, f32::max) {
                let flips = rolls.iter().map(|roll| flip * roll).filter(is_like);
                flips.for_each(|flip| keep(&mut kept, flip, gap));
            }
        }
        likely.retain(|trial| (SAME_MOTION..PI - SAME_MOTION).contains(&tilt(trial)));
    }
    let most = kept.len() + MOST_TRIALS;
    // A pose is known only up to the exact symmetries, so each may come before the motion.
    for motion in likely.iter().flat_map(|trial| exact.iter().map(|first| first * trial.motion)) {
        if kept.len() < most {
            keep(&mut kept, motion, SAME_MOTION);
        }
    }
    kept[1..].sort_by(|a, b| b.likeness.total_cmp(&a.likeness));
    kept[1..].iter().map(|trial| trial.motion).collect()
}

/// The half turn that best swaps the ends of an axis, unless it changes the model altogether.
pub(super) fn end_for_end(comparer: &Comparer<'_>, axis: &Axis) -> Option<Isometry3<f32>> {
    let probes = &comparer.probes;
    let places = || probes.surfels.iter().map(|surfel| axis.along(&surfel.position));
    let middle = (places().fold(f32::MAX, f32::min) + places().fold(f32::MIN, f32::max)) / 2.0;
    // ICP gives only the place along the axis, so that the flip keeps the axis exactly.
    let fitted = |start: f32| {
        let motion = probes.polished(&probes.refined(&axis.across(start).turn(0.5)));
        Trial::new(probes, axis.across(axis.along(&(motion * axis.point)) / 2.0).turn(0.5))
    };
    let [by_area, by_ends] = [fitted(0.0), fitted(middle)];
    let best = if by_area.likeness > by_ends.likeness { by_area } else { by_ends };
    // On a cone ICP only slides to where the radii agree, which no scan of it would suggest.
    let flip =
        if best.likeness >= FLIP_SHARE { best.motion } else { axis.across(middle).turn(0.5) };
    (probes.share_within(&flip, REACH) >= FLIP_SHARE).then_some(flip)
}

/// How many rolls to try: a multiple of the model's teeth or flats, since ICP cannot pass over one.
fn rolls_about(comparer: &Comparer<'_>, axis: &Axis) -> usize {
    /// Fine enough, in sizes, to tell a tooth from the gap beside it.
    const GAP: f32 = 0.008;
    // A roll keeps as much one way as the other, so half the circle gives the Fourier series.
    let shares = (0..HIGHEST_ORDER).map(|at| (at as f32 + 0.5) / (2 * HIGHEST_ORDER) as f32);
    let kept: Vec<_> =
        shares.map(|share| (share, comparer.probes.share_within(&axis.turn(share), GAP))).collect();
    let ripple = |order: usize| {
        let terms = kept.iter().map(|(share, kept)| kept * (TAU * share * order as f32).cos());
        (2.0 * terms.sum::<f32>() / kept.len() as f32, order)
    };
    let strongest = (3..HIGHEST_ORDER).map(ripple).max_by(|a, b| a.0.total_cmp(&b.0));
    let teeth =
        strongest.filter(|(ripple, _)| *ripple > LEAST_RIPPLE).map_or(1, |(_, order)| order);
    ROLLS.next_multiple_of(teeth)
}
