//! Which ways the surface faces, in each cell of a coarse grid.

use std::sync::LazyLock;

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;
use nalgebra::{Point3, Vector3};
use shapevote_geometry::PointBlock;

use super::bins::{between, hellinger};
use super::frames::Frame;
use super::orders::{BinOrders, CubeSymmetry};

const CELLS: usize = 5;

/// A cube's faces, edges and corners, without their opposites.
const DIRECTIONS: usize = 13;

pub(super) const LEN: usize = CELLS * CELLS * CELLS * DIRECTIONS;

/// The outermost cells lie this many spreads from the centre.
const REACH: f32 = 2.25;

/// The whole points of a cube that reaches `reach` from its centre, in row-major order.
fn lattice(reach: i8) -> impl Iterator<Item = [i8; 3]> {
    let steps = move || -reach..=reach;
    steps().flat_map(move |x| steps().flat_map(move |y| steps().map(move |z| [x, y, z])))
}

fn directions() -> impl Iterator<Item = [i8; 3]> {
    lattice(1).filter(|&direction| direction > [0; 3])
}

pub(super) static ORDERS: LazyLock<BinOrders> = LazyLock::new(|| {
    let bins = lattice(CELLS as i8 / 2)
        .flat_map(|cell| directions().map(move |direction| [cell, direction]));
    let changes = CubeSymmetry::all().map(|change| {
        move |bin: [[i8; 3]; 2]| {
            let [cell, direction] = bin.map(|part| change.apply(part));
            [cell, direction.max(direction.map(|step| -step))]
        }
    });
    BinOrders::new(&bins.collect::<Vec<_>>(), changes)
});

pub(super) fn describe(
    points: &[Point3<f32>],
    normals: &[Vector3<f32>],
    frame: &Frame,
) -> Vec<f32> {
    let in_shape = directions()
        .map(|direction| (frame.axes * Vector3::from(direction).cast().normalize()).into());
    let directions = PointBlock::pack(in_shape.chain([[0.0; 3]; PointBlock::LEN - DIRECTIONS]))[0];
    let cube_from_shape = frame.cube_from_shape(REACH);
    let in_cube: Vec<_> = points.iter().map(|point| cube_from_shape * point).collect();
    let mut histograms =
        dispatch!(Level::new(), simd => fill(simd, &in_cube, normals, &directions));
    hellinger(&mut histograms);
    histograms
}

/// A cell's directions lie across the lanes of one vector.
#[simd]
fn fill<S: Simd>(
    simd: S,
    points: &[Point3<f32>],
    normals: &[Vector3<f32>],
    directions: &PointBlock,
) -> Vec<f32> {
    let [x, y, z] = directions.0;
    let [x, y, z]: [f32x16<S>; 3] = [x.simd_into(simd), y.simd_into(simd), z.simd_into(simd)];
    let mut cells = [[[f32x16::splat(simd, 0.0); CELLS]; CELLS]; CELLS];
    let spread = |coordinate: f32| between((coordinate + 1.0) * (CELLS - 1) as f32 / 2.0, CELLS);
    for (point, normal) in points.iter().zip(normals) {
        // The cosine's sixteenth power halves at 17°, half way to the next direction.
        let mut shares = (x * normal.x + y * normal.y + z * normal.z).abs().max(0.05);
        for _ in 0..4 {
            shares *= shares;
        }
        shares *= shares.reduce_sum().recip();
        for (i, along_x) in spread(point.x) {
            for (j, along_y) in spread(point.y) {
                for (k, along_z) in spread(point.z) {
                    cells[i][j][k] += shares * (along_x * along_y * along_z);
                }
            }
        }
    }
    let cells = cells.as_flattened().as_flattened();
    cells.iter().flat_map(|cell| &cell.as_slice()[..DIRECTIONS]).copied().collect()
}
