//! The descriptors that are histograms. Each range of bins spans what nearly all views show.

use std::array::from_fn;
use std::f32::consts::TAU;

use nalgebra::Vector2;

use super::bins::{Table, outer, soft};
use super::patch::Patch;
use super::sampling::{evenly, pairs};
use super::surface::Surface;

/// About 40 to a bin.
const PAIRS: usize = 2048;

const UNIT: [f32; 2] = [0.0, 1.0];
const COSINE: [f32; 2] = [-1.0, 1.0];

/// Of the difference of two unit vectors, along a third.
const OPENING: [f32; 2] = [-2.0, 2.0];

/// Keeps a point paired with itself from dividing by 0.
const TINY: f32 = 1e-9;

/// How far the surface drops below its tangent plane, on rings around its points.
pub(super) fn curvatures(patch: &Patch, surface: &Surface) -> Vec<f32> {
    const RINGS: [f32; 4] = [0.06, 0.12, 0.25, 0.5];
    const CENTRES: usize = 256;
    const WAYS: usize = 8;
    /// A point this many ring radii away lies on some other part.
    const DETACHED: f32 = 2.5;
    let ways: [_; WAYS] = from_fn(|at| (at as f32 * TAU / WAYS as f32).sin_cos());
    let mut table = Table::<4, 7>::new();
    for here in evenly(&patch.samples, CENTRES) {
        for (ring, radius) in RINGS.map(|radius| radius.max(here.footprint)).into_iter().enumerate()
        {
            let mut drops = Table::<1, 7>::new();
            for (sin, cos) in ways {
                let place = here.pixel + Vector2::new(cos, sin) * (radius / here.footprint);
                let Some(step) = surface.at(place).map(|it| it.point - here.point) else {
                    continue;
                };
                let length = step.norm() + TINY;
                let weight = f32::from(length < DETACHED * radius);
                drops.add([weight], soft(step.dot(&here.normal) / length, [-0.7, 0.7]));
            }
            table.add(from_fn(|at| f32::from(at == ring) * here.weight), drops.row(0));
        }
    }
    table.rooted()
}

pub(super) fn chords(patch: &Patch) -> Vec<f32> {
    let mut table = Table::<6, 6>::new();
    for edge in &patch.edges {
        table.add(soft(edge.thickness, UNIT), soft(edge.gap, UNIT));
    }
    table.rooted()
}

pub(super) fn limbs(patch: &Patch) -> Vec<f32> {
    let mut table = Table::<6, 5>::new();
    for edge in &patch.edges {
        table.add(soft(edge.point.norm(), [0.0, 2.5]), soft(edge.thickness, [0.1, 0.9]));
    }
    table.rooted()
}

pub(super) fn edge_places(patch: &Patch) -> Vec<f32> {
    const SPREADS: [f32; 2] = [0.0, 2.2];
    let mut table = Table::<12, 16>::new();
    for edge in &patch.edges {
        let [long, middle, short] = patch.frame.standardised(&edge.point).map(f32::abs);
        let facing = edge.outward.dot(&patch.frame.axes[0]).abs();
        let kind: [_; 4] = outer(soft::<2>(edge.thickness, [0.15, 0.55]), soft::<2>(facing, UNIT));
        table.add(
            outer(soft::<3>(short, SPREADS), kind),
            outer(soft::<4>(long, SPREADS), soft::<4>(middle, SPREADS)),
        );
    }
    table.rooted()
}

pub(super) fn surface_pairs(patch: &Patch) -> Vec<f32> {
    let radius = patch.frame.spreads[0].hypot(patch.frame.spreads[1]) + TINY;
    let mut table = Table::<9, 6>::new();
    for [a, b] in pairs(&patch.samples, PAIRS) {
        let step = b.point - a.point;
        let length = step.norm() + TINY;
        let rise = a.normal.dot(&step).abs().max(b.normal.dot(&step).abs()) / length;
        let angles = outer(soft::<3>(a.normal.dot(&b.normal).abs(), UNIT), soft::<3>(rise, UNIT));
        table.add(angles, soft(length / radius, [0.0, 3.0]).map(|it| it * a.weight * b.weight));
    }
    table.rooted()
}

pub(super) fn outline_pairs(patch: &Patch) -> Vec<f32> {
    let radius = patch.flat_frame.spreads.norm();
    let mut table = Table::<9, 6>::new();
    for [[a, out_of_a], [b, out_of_b]] in pairs(&patch.outline, PAIRS) {
        let length = (b - a).norm() + TINY;
        let opening = (out_of_b - out_of_a).dot(&(b - a)) / length;
        let angles = outer(soft::<3>(out_of_a.dot(out_of_b), COSINE), soft::<3>(opening, OPENING));
        table.add(angles, soft((length / radius).sqrt(), [0.0, 1.9]));
    }
    table.rooted()
}

pub(super) fn edge_pairs(patch: &Patch) -> Vec<f32> {
    /// In radii of the view; about a quarter of all pairs are this close.
    const CLOSE: f32 = 0.6;
    let mut table = Table::<4, 16>::new();
    for [a, b] in pairs(&patch.edges, 4 * PAIRS) {
        let step = b.point - a.point;
        if step.norm_squared() < CLOSE * CLOSE {
            let length = step.norm() + TINY;
            let opening = (b.outward - a.outward).dot(&step) / length;
            let angles =
                outer(soft::<4>(a.outward.dot(&b.outward), COSINE), soft::<4>(opening, OPENING));
            table.add(soft((length / CLOSE).sqrt(), [0.25, 1.0]), angles);
        }
    }
    table.rooted()
}
