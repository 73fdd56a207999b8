//! Least-squares planes for sixteen points at a time.

use fearless_simd::{dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;

use crate::tree::{Lanes, Rank};
use crate::{PointBlock, PointTree};

/// Added to the diagonal of a scatter matrix of trace 1. It leaves the eigenvectors alone, and
/// gives points on a line, or all in one place, some normal instead of none.
const RIDGE: f32 = 1e-5;

/// Squarings of the adjugate. Its 256th power separates eigenvalues that differ by 5 %.
const SQUARINGS: usize = 8;

/// The upper triangles of symmetric matrices: xx, xy, xz, yy, yz, zz.
type Symmetric<S> = [f32x16<S>; 6];

/// The normals of the planes through each lane's ranked neighbours.
pub(super) fn planes(tree: &PointTree, ranks: &[Rank]) -> PointBlock {
    dispatch!(tree.level(), simd => fit(simd, tree, ranks))
}

#[simd]
fn fit<S: Simd>(simd: S, tree: &PointTree, ranks: &[Rank]) -> PointBlock {
    let zero = f32x16::splat(simd, 0.0);
    let (mut sum, mut products) = ([zero; 3], [zero; 6]);
    // Offsets from the point itself, in units of the farthest, neither cancel nor overflow.
    let own = gather(simd, tree, &ranks[0]);
    let reach = f32x16::simd_from(simd, ranks[ranks.len() - 1].squared_distances);
    let scale = reach.max(f32::MIN_POSITIVE).sqrt().recip();
    for rank in &ranks[1..] {
        let other = gather(simd, tree, rank);
        let (x, y, z) =
            ((other[0] - own[0]) * scale, (other[1] - own[1]) * scale, (other[2] - own[2]) * scale);
        sum = [sum[0] + x, sum[1] + y, sum[2] + z];
        for (total, product) in products.iter_mut().zip([x * x, x * y, x * z, y * y, y * z, z * z])
        {
            *total += product;
        }
    }
    let [x, y, z] = sum;
    for (total, product) in products.iter_mut().zip([x * x, x * y, x * z, y * y, y * z, z * z]) {
        *total -= product * (1.0 / ranks.len() as f32);
    }
    let [x, y, z] = least_eigenvector(products);
    PointBlock([x.into(), y.into(), z.into()])
}

#[inline(always)]
fn gather<S: Simd>(simd: S, tree: &PointTree, rank: &Rank) -> Lanes<S> {
    let mut points = PointBlock([[0.0; PointBlock::LEN]; 3]);
    for (lane, &place) in rank.places.iter().enumerate() {
        points.set(lane, tree.point(place as usize));
    }
    points.load(simd)
}

/// A matrix's least eigenvector is its adjugate's greatest, which repeated squaring brings out
/// with no branch and no trigonometry.
#[inline(always)]
fn least_eigenvector<S: Simd>(scatter: Symmetric<S>) -> Lanes<S> {
    let [a, b, c, d, e, f] = with_unit_trace(scatter);
    let (a, d, f) = (a + RIDGE, d + RIDGE, f + RIDGE);
    let mut power =
        [d * f - e * e, c * e - b * f, b * e - c * d, a * f - c * c, b * c - a * e, a * d - b * b];
    for _ in 0..SQUARINGS {
        let [a, b, c, d, e, f] = with_unit_trace(power);
        power = [
            a * a + b * b + c * c,
            a * b + b * d + c * e,
            a * c + b * e + c * f,
            b * b + d * d + e * e,
            b * c + d * e + e * f,
            c * c + e * e + f * f,
        ];
        // Entries this small change nothing, and left alone they turn into slow denormals.
        for entry in &mut power {
            *entry = (*entry + 1e-7) - 1e-7;
        }
    }
    let [a, b, c, d, e, f] = power;
    let (first, second) = (a.simd_ge(d) & a.simd_ge(f), d.simd_ge(f));
    let x = first.select(a, second.select(b, c));
    let y = first.select(b, second.select(d, e));
    let z = first.select(c, second.select(e, f));
    let length = (x * x + y * y + z * z).sqrt();
    [x / length, y / length, z / length]
}

#[inline(always)]
fn with_unit_trace<S: Simd>([a, b, c, d, e, f]: Symmetric<S>) -> Symmetric<S> {
    let scale = (a + d + f).max(1e-20).recip();
    [a * scale, b * scale, c * scale, d * scale, e * scale, f * scale]
}
