//! The descriptors that are cosine transforms along principal axes.
//!
//! Reversing an axis changes only the signs of the coefficients, so their magnitudes are kept.

use std::array::from_fn;
use std::f32::consts::PI;

use super::bins::{Table, outer};
use super::patch::Patch;

/// Half the length of the transform, in spreads. Surfaces lie well within it.
const SURFACE_REACH: f32 = 2.2;

/// The same along and across for edges, which lie farther out.
const EDGE_REACH: [f32; 2] = [2.45, 2.75];

/// The first `N` cosines at a place from `-reach` to `reach`, by Chebyshev's recurrence.
#[inline(always)]
fn waves<const N: usize>(place: f32, reach: f32) -> [f32; N] {
    let first = ((place / reach).clamp(-1.0, 1.0) * (PI / 2.0)).sin();
    let (mut wave, mut next) = (1.0, first);
    from_fn(|_| {
        let following = 2.0 * first * next - wave;
        std::mem::replace(&mut wave, std::mem::replace(&mut next, following))
    })
}

pub(super) fn of_points(patch: &Patch) -> Vec<f32> {
    let mut table = Table::<3, 16>::new();
    for sample in &patch.samples {
        let [long, middle, short] = patch.frame.standardised(&sample.point);
        table.add(
            waves(short, SURFACE_REACH).map(|wave| wave * sample.weight),
            outer(waves::<4>(long, SURFACE_REACH), waves::<4>(middle, SURFACE_REACH)),
        );
    }
    table.magnitudes(patch.samples.len())
}

pub(super) fn of_slopes(patch: &Patch) -> Vec<f32> {
    let mut table = Table::<3, 25>::new();
    for sample in &patch.samples {
        let place = patch.flat_frame.standardised(&sample.pixel);
        let slope = patch.flat_frame.axes_from_image * sample.normal.xy();
        table.add(
            [sample.normal.dot(&sample.sight).abs(), slope.x, slope.y],
            outer(waves::<5>(place.x, SURFACE_REACH), waves::<5>(place.y, SURFACE_REACH)),
        );
    }
    table.magnitudes(patch.samples.len())
}

pub(super) fn of_edges(patch: &Patch) -> Vec<f32> {
    let mut table = Table::<5, 36>::new();
    for edge in &patch.edges {
        let place = patch.flat_frame.standardised(&edge.pixel);
        let way = patch.flat_frame.axes_from_image * edge.across;
        // The doubled angle keeps the two sides of a thin part from cancelling.
        table.add(
            [1.0, way.x, way.y, way.x * way.x - way.y * way.y, 2.0 * way.x * way.y],
            outer(waves::<6>(place.x, EDGE_REACH[0]), waves::<6>(place.y, EDGE_REACH[1])),
        );
    }
    table.magnitudes(patch.edges.len())
}
