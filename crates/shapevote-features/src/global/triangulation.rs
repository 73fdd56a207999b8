//! A sparse scan as the surface that its sensor saw.

use nalgebra::{Point3, Vector2};
use shapevote_geometry::quantile;

use super::heights::{EMPTY, HeightMap};

/// A triangle spans a hole or a bay if its longest side is this many times the usual one.
const LONGEST: f32 = 2.2;

/// One that rises by more than this, for each step across the view, spans a depth edge.
const STEEPEST: f32 = 3.0;

/// In spacings: the surface reaches this far past its outermost points.
const MARGIN: f32 = 0.4;

/// Draws the Delaunay triangles of points given as (column, row, height), in O(n log n) time.
pub(super) fn triangulated<const SIDE: usize>(
    points: &[Point3<f32>],
    spacing: f32,
) -> HeightMap<SIDE> {
    let flat = points.iter().map(|it| delaunator::Point { x: it.x.into(), y: it.y.into() });
    let corners = delaunator::triangulate(&flat.collect::<Vec<_>>()).triangles;
    let triangles =
        || corners.as_chunks::<3>().0.iter().map(|corners| corners.map(|at| points[at]));
    let longest = |[a, b, c]: [Point3<f32>; 3]| {
        [a - b, b - c, c - a].iter().map(|side| side.xy().norm()).fold(0.0, f32::max)
    };
    let usual = quantile(&mut triangles().map(longest).collect::<Vec<_>>(), 0.5).unwrap_or(0.0);
    let radius = (MARGIN * spacing).clamp(0.5, 6.0);
    let mut map = HeightMap::<SIDE>::highest(points, radius);
    for triangle in triangles().filter(|&it| longest(it) < LONGEST * usual) {
        let heights = triangle.map(|corner| corner.z);
        let rise = heights.iter().fold(EMPTY, |a, &b| a.max(b))
            - heights.iter().fold(-EMPTY, |a, &b| a.min(b));
        let is_edge = rise > STEEPEST * longest(triangle).max(usual);
        fill::<SIDE>(triangle, |column, row, shares| {
            let nearest = (0..3).max_by(|&a, &b| shares[a].total_cmp(&shares[b])).unwrap_or(0);
            let between = (0..3).map(|corner| shares[corner] * heights[corner]).sum();
            map.0[row][column] = if is_edge { heights[nearest] } else { between };
        });
    }
    map
}

/// Calls `visit` with each inner pixel of the image that a triangle holds, and its corners' shares there.
fn fill<const SIDE: usize>(
    triangle: [Point3<f32>; 3],
    mut visit: impl FnMut(usize, usize, [f32; 3]),
) {
    let [a, b, c] = triangle.map(|corner| corner.xy().coords);
    let (low, high, area) = (a.inf(&b).inf(&c), a.sup(&b).sup(&c), (b - a).perp(&(c - a)));
    let span = |axis: usize| (low[axis] as usize + 1)..=(high[axis] as usize).min(SIDE - 2);
    for (column, row) in span(1).flat_map(|row| span(0).map(move |column| (column, row))) {
        let pixel = Vector2::new(column as f32, row as f32);
        let shares =
            [(b, c), (c, a), (a, b)].map(|(from, to)| (to - from).perp(&(pixel - from)) / area);
        if shares.iter().all(|share| (-1e-4..=1.001).contains(share)) {
            visit(column, row, shares);
        }
    }
}
