//! The exact symmetries, as a true group.
//!
//! A finite rotation group is cyclic, dihedral, or that of a regular solid, and two turns generate
//! it. They are set to their ideal angles, so that their products close whatever the noise.

use std::f32::consts::FRAC_PI_2;

use nalgebra::{Isometry3, Unit};

use super::axis::Axis;
use super::comparer::Comparer;
use super::trials::Trial;

/// The most turns about one axis: a gear of 120 teeth.
pub(super) const HIGHEST_ORDER: usize = 120;

/// A refined trial that keeps less of the surface is not exact, even after polishing.
const LEAST_LIKENESS: f32 = 0.9;

/// A fitted axis or turn is within this many radians of its ideal.
const FITTING_ERROR: f32 = 0.05;

pub(super) fn is_round(comparer: &Comparer<'_>, axis: &Axis) -> bool {
    axis.irrational_turns().iter().all(|turn| comparer.is_exact(turn))
}

/// Whether a model that is round about `axis` is so about another.
pub(super) fn is_sphere(comparer: &Comparer<'_>, axis: &Axis) -> bool {
    is_round(comparer, &axis.across(0.0))
}

/// An axis about which `order` equal turns are exact.
#[derive(Clone, Copy)]
struct Generator {
    axis: Axis,
    order: usize,
}

/// The largest group that the axes of the trials generate, the identity first.
pub(super) fn finite(
    comparer: &Comparer<'_>,
    roundest: Option<Axis>,
    trials: &[Trial],
) -> Vec<Isometry3<f32>> {
    let (mut group, mut generators) = (vec![Isometry3::identity()], Vec::new());
    let mut extend = |group: &mut Vec<_>, axis: Axis| {
        let new = Generator { axis, order: order_about(comparer, &axis) };
        if new.order == 1 {
            return;
        }
        let pairs = generators.iter().filter_map(|known| ideal_pair(*known, new));
        for larger in pairs.map(|pair| closure(&pair)).chain([closure(&[new])]) {
            // Errors add up, so products of exact turns need not be exact.
            let mut checked = larger.iter().rev().step_by(larger.len().div_ceil(5));
            if larger.len() > group.len() && checked.all(|motion| comparer.is_exact(motion)) {
                *group = larger;
            }
        }
        generators.push(new);
    };
    if let Some(axis) = roundest {
        extend(&mut group, axis);
    }
    let mut tried: Vec<Isometry3<f32>> = Vec::new();
    for Trial { motion, .. } in trials.iter().filter(|trial| trial.likeness >= LEAST_LIKENESS) {
        let is_same =
            |other: &Isometry3<f32>| other.rotation.angle_to(&motion.rotation) < FITTING_ERROR;
        if group.iter().chain(&tried).any(is_same) || Axis::of(motion, &comparer.centre).is_none() {
            continue;
        }
        tried.push(*motion);
        let motion = comparer.probes.polished(motion);
        if let Some(axis) =
            Axis::of(&motion, &comparer.centre).filter(|_| comparer.is_exact(&motion))
        {
            extend(&mut group, axis);
        }
    }
    group
}

/// The number of equal turns about an axis that are exact: the product of the prime powers that are.
fn order_about(comparer: &Comparer<'_>, axis: &Axis) -> usize {
    // A small turn moves little, and so proves nothing: its large multiples are tested.
    let divides = |order: usize, prime: usize| {
        let mut steps = [order / 2, order / 3, order / 5, 1].map(|step| step.max(1));
        steps.iter_mut().filter(|step| **step % prime == 0).for_each(|step| *step -= 1);
        let is_new = |at: &usize| !steps[..*at].contains(&steps[*at]);
        (0..steps.len())
            .filter(is_new)
            .all(|at| comparer.is_exact(&axis.turn(steps[at] as f32 / order as f32)))
    };
    let mut order = 1;
    for prime in (2..=HIGHEST_ORDER).filter(|&number| (2..number).all(|by| number % by != 0)) {
        let mut power = prime;
        while order * prime <= HIGHEST_ORDER && divides(power, prime) {
            (order, power) = (order * prime, power * prime);
        }
    }
    order
}

/// Two generators through one point and at the angle that a finite group needs, if they nearly are.
fn ideal_pair(a: Generator, b: Generator) -> Option<[Generator; 2]> {
    let (main, other) = if a.order >= b.order { (a, b) } else { (b, a) };
    let ideal = match (main.order, other.order) {
        (_, 2) | (4, 4) => FRAC_PI_2,
        // Between the corners of a tetrahedron, and those of an icosahedron.
        (3, 3) => (1.0_f32 / 3.0).acos(),
        (5, 5) => 2_f32.atan(),
        _ => return None,
    };
    let (first, second) = (*main.axis.direction, *other.axis.direction);
    let cosine = first.dot(&second);
    if (cosine.abs().min(1.0).acos() - ideal).abs() > FITTING_ERROR {
        return None;
    }
    let across = (second - first * cosine).normalize();
    let direction =
        Unit::new_normalize(first * ideal.cos().copysign(cosine) + across * ideal.sin());
    let between = other.axis.point - main.axis.point;
    let along = (between.dot(&first) - cosine * between.dot(&second)) / (1.0 - cosine * cosine);
    let point = main.axis.point + first * along;
    Some([main, Generator { axis: Axis { point, direction }, ..other }])
}

/// Every product of the generators.
fn closure(generators: &[Generator]) -> Vec<Isometry3<f32>> {
    /// Quaternions of turns in one group are over 0.02 apart.
    const SAME: f32 = 0.005;
    let turns: Vec<_> = generators.iter().map(|at| at.axis.turn(1.0 / at.order as f32)).collect();
    let (mut group, mut next) = (vec![Isometry3::identity()], 0);
    while next < group.len() && group.len() <= 2 * HIGHEST_ORDER {
        for turn in &turns {
            let mut product = group[next] * turn;
            product.rotation.renormalize();
            let is_same = |known: &Isometry3<f32>| {
                (known.rotation.inverse() * product.rotation).imag().norm_squared() < SAME * SAME
            };
            if !group.iter().any(is_same) {
                group.push(product);
            }
        }
        next += 1;
    }
    group
}
