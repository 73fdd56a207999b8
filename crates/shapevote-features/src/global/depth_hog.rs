//! Gradient histograms (Dalal and Triggs 2005) of the six depth views along a frame's axes.

use std::sync::LazyLock;

use nalgebra::Point3;

use super::bins::{around, between, hellinger, turns};
use super::frames::Frame;
use super::heights::HeightMap;
use super::orders::{BinOrders, CubeSymmetry};

/// Pixels a side: as fine as 2,000 points still fill without holes.
const PIXELS: usize = 32;
const CELLS: usize = 5;
const DIRECTIONS: [[i8; 2]; 8] =
    [[1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1]];

pub(super) const LEN: usize = 6 * CELLS * CELLS * DIRECTIONS.len();

/// A view reaches this many spreads from the centre.
const REACH: f32 = 2.6;

/// Over the root of the number of points, how many pixels each reaches: 0.8 for a mesh's.
const POINT_REACH: f32 = 50.8;

/// Even the farthest surface stands this high above the background, so the outline counts.
const PEDESTAL: f32 = 0.3;

/// A gradient this steep gets half of the full weight, which keeps outlines from drowning slopes.
const HALF_WEIGHT_GRADIENT: f32 = 2.0;

pub(super) static ORDERS: LazyLock<BinOrders> = LazyLock::new(|| {
    let offsets = || (0..CELLS as i8).map(|cell| 2 * cell + 1 - CELLS as i8);
    let mut bins = Vec::new();
    for (axis, side) in (0..3).flat_map(|axis| [(axis, 1), (axis, -1)]) {
        let in_space = |mut vector: [i8; 3]| {
            vector.rotate_right(axis);
            vector
        };
        for (row, column) in offsets().flat_map(|row| offsets().map(move |column| (row, column))) {
            bins.extend(
                DIRECTIONS.map(|[x, y]| [[side, 0, 0], [0, column, row], [0, x, y]].map(in_space)),
            );
        }
    }
    BinOrders::new(
        &bins,
        CubeSymmetry::all()
            .map(|change| move |bin: [[i8; 3]; 3]| bin.map(|part| change.apply(part))),
    )
});

pub(super) fn describe(points: &[Point3<f32>], frame: &Frame) -> Vec<f32> {
    let cube_from_shape = frame.cube_from_shape(REACH);
    let in_cube: Vec<_> = points.iter().map(|point| cube_from_shape * point).collect();
    // Sparse points are drawn larger, to close the gaps between them.
    let radius = (POINT_REACH / (points.len() as f32).sqrt()).min(2.0);
    let mut histograms = vec![0.0; LEN];
    for (view, histogram) in histograms.chunks_exact_mut(LEN / 6).enumerate() {
        let (axis, side) = (view / 2, [1.0, -1.0][view % 2]);
        let pixel = |coordinate: f32| (coordinate + 1.0) * (PIXELS as f32 / 2.0) + 0.5;
        let seen = in_cube.iter().map(|point| {
            let height = 1.0 + PEDESTAL + side * point[axis].clamp(-1.0, 1.0);
            Point3::new(pixel(point[(axis + 1) % 3]), pixel(point[(axis + 2) % 3]), height)
        });
        let mut map = HeightMap::<{ PIXELS + 2 }>::highest(&seen.collect::<Vec<_>>(), radius);
        map.0.as_flattened_mut().iter_mut().for_each(|height| *height = height.max(0.0));
        add_gradients(&map.0, histogram);
    }
    hellinger(&mut histograms);
    histograms
}

fn add_gradients(heights: &[[f32; PIXELS + 2]], histogram: &mut [f32]) {
    let cells =
        |pixel: usize| between((pixel as f32 + 0.5) * CELLS as f32 / PIXELS as f32 - 0.5, CELLS);
    for (row, lines) in heights.windows(3).enumerate() {
        for column in 0..PIXELS {
            let [above, level, below] = [0, 1, 2].map(|line| &lines[line][column..column + 3]);
            let x = above[2] - above[0] + 2.0 * (level[2] - level[0]) + below[2] - below[0];
            let y = below[0] - above[0] + 2.0 * (below[1] - above[1]) + below[2] - above[2];
            let steepness = (x * x + y * y).sqrt();
            if steepness == 0.0 {
                continue;
            }
            let weight = steepness / (steepness + HALF_WEIGHT_GRADIENT);
            let directions = around(turns(x, y), DIRECTIONS.len());
            for (row, row_share) in cells(row) {
                for (column, column_share) in cells(column) {
                    for (direction, share) in directions {
                        histogram[(row * CELLS + column) * DIRECTIONS.len() + direction] +=
                            weight * row_share * column_share * share;
                    }
                }
            }
        }
    }
}
