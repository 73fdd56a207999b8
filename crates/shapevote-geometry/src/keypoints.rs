//! Evenly spread subsets of points.

use fearless_simd::{Level, dispatch, f32x16, prelude::*, u32x16};
use fearless_simd_macros::simd;
use nalgebra::Point3;
use rustc_hash::FxHashMap;

use crate::tree::{splat, squared_distance};
use crate::{Error, PointBlock};

/// One point from each occupied cell of a grid: the index of the one nearest to the cell's centre.
///
/// Cells are centred on multiples of `spacing` and come in the order in which they are first met.
/// Memory follows the points, not the volume. Fails unless `spacing` is positive and finite.
pub fn grid_keypoints(points: &[Point3<f32>], spacing: f32) -> Result<Vec<u32>, Error> {
    Error::check_positive("the keypoint spacing", spacing.into())?;
    Ok(dispatch!(Level::new(), simd => pick_by_cell(simd, points, 1.0 / f64::from(spacing))))
}

/// Dispatched only for the rounding instruction, which the baseline x86 lacks.
#[simd]
fn pick_by_cell<S: Simd>(_: S, points: &[Point3<f32>], cells_per_unit: f64) -> Vec<u32> {
    let mut slots = FxHashMap::default();
    let mut best: Vec<(f32, u32)> = Vec::new();
    let mut last = None;
    for (point, index) in points.iter().zip(0..=u32::MAX) {
        let (mut cell, mut off_centre) = ([0; 3], 0.0);
        for axis in 0..3 {
            let scaled = f64::from(point[axis]) * cells_per_unit;
            let rounded = scaled.round_ties_even();
            cell[axis] = rounded as i64;
            off_centre += ((scaled - rounded) * (scaled - rounded)) as f32;
        }
        if off_centre.is_nan() {
            continue;
        }
        // Scans come in lines, so most points share the cell of the one before.
        let slot = match last {
            Some((last_cell, slot)) if last_cell == cell => slot,
            _ => *slots.entry((cell[0], cell[1], cell[2])).or_insert_with(|| {
                best.push((off_centre, index));
                best.len() - 1
            }),
        };
        last = Some((cell, slot));
        best[slot] = if off_centre < best[slot].0 { (off_centre, index) } else { best[slot] };
    }
    best.into_iter().map(|(_, index)| index).collect()
}

/// The indices of up to `count` points, each the farthest from those before it.
///
/// The first is the farthest from (0, 0, 0), so the choice turns with a centred shape. Copies of a
/// chosen point are not chosen. It takes O(`count` × points) time.
pub fn farthest_keypoints(points: &[Point3<f32>], count: usize) -> Vec<u32> {
    let blocks = PointBlock::pack(points.iter().map(|&point| point.into()));
    dispatch!(Level::new(), simd => pick_farthest(simd, &blocks, count))
}

#[simd]
fn pick_farthest<S: Simd>(simd: S, blocks: &[PointBlock], count: usize) -> Vec<u32> {
    // Unused and non-finite places start, and so stay, below every distance.
    let mut unvisited = Vec::with_capacity(blocks.len());
    for block in blocks {
        let finite = squared_distance(&block.load(simd), &splat(simd, [0.0; 3])).is_finite();
        unvisited.push(finite.select(f32x16::splat(simd, f32::MAX), f32x16::splat(simd, -1.0)));
    }
    let mut gaps = unvisited.clone();
    let (mut chosen, mut latest) = (Vec::new(), [0.0; 3]);
    while chosen.len() < count {
        let from = splat(simd, latest);
        let (mut widest, mut owners) = (f32x16::splat(simd, -1.0), u32x16::splat(simd, 0));
        for ((block, gap), index) in blocks.iter().zip(&mut gaps).zip(0_u32..) {
            let distances = squared_distance(&block.load(simd), &from);
            *gap = distances.simd_lt(*gap).select(distances, *gap);
            owners = gap.simd_gt(widest).select(u32x16::splat(simd, index), owners);
            widest = widest.max(*gap);
        }
        let gap = widest.reduce_max();
        if gap < 0.0 || (gap == 0.0 && !chosen.is_empty()) {
            break;
        }
        let lane = widest.simd_eq(gap).to_bitmask().trailing_zeros() as usize;
        if chosen.is_empty() {
            gaps.clone_from(&unvisited);
        }
        chosen.push(owners[lane] * PointBlock::LEN as u32 + lane as u32);
        latest = blocks[owners[lane] as usize].get(lane);
    }
    chosen
}

#[cfg(test)]
mod tests {
    use nalgebra::distance_squared;

    use super::*;
    use crate::fixtures::{levels, random_points};

    #[test]
    fn each_cell_gives_its_most_central_point() {
        let points = [0.3, -0.1, 0.9, 1.2, f32::NAN, 1e7].map(|x| Point3::new(x, 0.0, 0.0));
        assert_eq!(grid_keypoints(&points, 1.0).unwrap(), [1, 2, 5]);
        assert!(grid_keypoints(&points, 0.0).is_err());
    }

    #[test]
    fn a_kilometre_at_a_millimetre_needs_no_room_for_its_volume() {
        let mut points: Vec<_> =
            random_points(1000, 1).iter().map(|point| point * 1000.0).collect();
        points.push(Point3::new(1e4, 0.0, 0.0));
        assert_eq!(grid_keypoints(&points, 0.001).unwrap().len(), 1001);
    }

    #[test]
    fn farthest_points_agree_with_brute_force_at_every_vector_width() {
        let points = random_points(333, 2);
        let mut expected: Vec<u32> = Vec::new();
        while expected.len() < 20 {
            let gap = |&index: &u32| {
                let point = &points[index as usize];
                let gaps =
                    expected.iter().map(|&other| distance_squared(point, &points[other as usize]));
                gaps.reduce(f32::min).unwrap_or(point.coords.norm()).to_bits()
            };
            expected.push((0..333).max_by_key(gap).unwrap());
        }
        let blocks = PointBlock::pack(points.iter().map(|&point| point.into()));
        for level in levels() {
            assert_eq!(dispatch!(level, simd => pick_farthest(simd, &blocks, 20)), expected);
        }
        assert_eq!(farthest_keypoints(&[Point3::origin(); 40], 5).len(), 1);
        assert!(farthest_keypoints(&[], 5).is_empty());
    }
}
