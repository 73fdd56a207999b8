use std::cmp::Ordering;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use nalgebra::{Matrix3, Rotation3, Vector3};

use super::support::{Support, dot, load};

/// PCL's least support, which is also how many neighbours break a tie.
const LEAST_NEIGHBOURS: usize = 5;
/// Below this ratio of variances, the neighbours are a line but for the rounding of `f32`.
const THINNEST_SPREAD: f64 = 1e-10;

#[simd]
pub(super) fn fit<S: Simd>(simd: S, support: &Support) -> Option<Rotation3<f32>> {
    if support.len < LEAST_NEIGHBOURS {
        return None;
    }
    let [x, z] = extreme_axes(&scatter(simd, support))?;
    let (x, z) = (toward_majority(simd, support, x), toward_majority(simd, support, z));
    Some(Rotation3::from_basis_unchecked(&[x, z.cross(&x), z]))
}

/// Σ (R − d) v vᵀ about the keypoint.
///
/// It is summed in `f64`: on flat patches the two large eigenvalues nearly agree, and `f32` would
/// turn x by enough to move neighbours across the edges of volumes.
#[inline(always)]
fn scatter<S: Simd>(simd: S, support: &Support) -> Matrix3<f64> {
    let mut sums = [S::f64s::splat(simd, 0.0); 6];
    for start in (0..support.len).step_by(S::f32s::LEN) {
        let [x, y, z] = load(simd, &support.offsets, start);
        let weight = S::f32s::splat(simd, support.radius) - (x * x + y * y + z * z).sqrt();
        let (x, y, z, weight) = (x.widen(), y.widen(), z.widen(), weight.widen());
        for (x, y, z, weight) in [(x.0, y.0, z.0, weight.0), (x.1, y.1, z.1, weight.1)] {
            let (wx, wy, wz) = (x * weight, y * weight, z * weight);
            let factors = [(wx, x), (wx, y), (wx, z), (wy, y), (wy, z), (wz, z)];
            for (sum, (a, b)) in sums.iter_mut().zip(factors) {
                *sum = a.mul_add(b, *sum);
            }
        }
    }
    let mut totals = [0.0; 6];
    for (total, sum) in totals.iter_mut().zip(sums) {
        *total = sum.reduce_sum();
    }
    let [xx, xy, xz, yy, yz, zz] = totals;
    Matrix3::new(xx, xy, xz, xy, yy, yz, xz, yz, zz)
}

/// The directions of greatest and least spread, unless the spread is along one line.
fn extreme_axes(scatter: &Matrix3<f64>) -> Option<[Vector3<f32>; 2]> {
    let total = Some(scatter.trace()).filter(|total| total.is_normal())?;
    let eigen = (scatter / total).try_symmetric_eigen(f64::EPSILON, 100)?;
    let mut order = [0, 1, 2];
    order.sort_by(|&a, &b| eigen.eigenvalues[a].total_cmp(&eigen.eigenvalues[b]));
    (eigen.eigenvalues[order[1]] > THINNEST_SPREAD).then(|| {
        [order[2], order[0]].map(|index| eigen.eigenvectors.column(index).map(|x| x as f32))
    })
}

#[inline(always)]
fn toward_majority<S: Simd>(simd: S, support: &Support, axis: Vector3<f32>) -> Vector3<f32> {
    let mut behind = 0;
    for start in (0..support.len).step_by(S::f32s::LEN) {
        let along = dot::<S>(load(simd, &support.offsets, start), axis.into());
        behind += along.simd_lt(0.0).to_bitmask().count_ones() as usize;
    }
    match (2 * behind).cmp(&support.len) {
        Ordering::Less => axis,
        Ordering::Equal if median_neighbours_agree(support, &axis) => axis,
        _ => -axis,
    }
}

/// Whether most of the five neighbours around the median distance lie ahead along `axis`.
#[cold]
fn median_neighbours_agree(support: &Support, axis: &Vector3<f32>) -> bool {
    let offset =
        |index: usize| Vector3::from(support.offsets.each_ref().map(|column| column[index]));
    let key = |index: usize| {
        let offset = offset(index);
        u64::from(offset.norm_squared().to_bits()) << 1 | u64::from(offset.dot(axis) > 0.0)
    };
    let mut keys: Vec<u64> = (0..support.len).map(key).collect();
    let first = support.len / 2 - LEAST_NEIGHBOURS / 2;
    keys.select_nth_unstable(first);
    keys[first..].select_nth_unstable(LEAST_NEIGHBOURS - 1);
    let ahead = keys[first..first + LEAST_NEIGHBOURS].iter().filter(|&key| key & 1 == 1).count();
    2 * ahead > LEAST_NEIGHBOURS
}
