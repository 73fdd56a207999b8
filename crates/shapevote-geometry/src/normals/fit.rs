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

/// A point lies on a plane within this share of the neighbourhood's radius. Noise seldom does.
const ON_PLANE: f32 = 0.002;

/// The nearest neighbours that are counted on a plane, and those whose pairs propose one.
const SNAP_NEIGHBOURS: usize = 12;
const SNAP_CORNERS: usize = 5;

/// The upper triangles of symmetric matrices: xx, xy, xz, yy, yz, zz.
type Symmetric<S> = [f32x16<S>; 6];

/// The normals of the planes through each lane's ranked neighbours.
pub(super) fn planes(tree: &PointTree, ranks: &[Rank]) -> PointBlock {
    dispatch!(tree.level(), simd => fit(simd, tree, ranks))
}

/// Where a plate is about as thin as a neighbourhood is wide, or at a sharp edge, the least-squares
/// plane runs between two faces. A plane through the point and two near neighbours is taken
/// instead if clearly more of the others lie right on it.
pub(super) fn snap_to_faces(tree: &PointTree, ranks: &[Rank], normals: &PointBlock) -> PointBlock {
    dispatch!(tree.level(), simd => snap(simd, tree, ranks, normals))
}

#[simd]
fn snap<S: Simd>(simd: S, tree: &PointTree, ranks: &[Rank], normals: &PointBlock) -> PointBlock {
    let (zero, own, scale) =
        (f32x16::splat(simd, 0.0), gather(simd, tree, &ranks[0]), scale(simd, ranks));
    let mut offsets = [[zero; 3]; SNAP_NEIGHBOURS];
    for (offset, rank) in offsets.iter_mut().zip(&ranks[1..]) {
        *offset = scaled_offset(&own, &gather(simd, tree, rank), scale);
    }
    let offsets = &offsets[..SNAP_NEIGHBOURS.min(ranks.len() - 1)];
    let mut best = normals.load(simd);
    // Two points lie on a plane through them by construction, and one more may by chance.
    let mut most = count_on_plane(offsets, &best) + 3.0;
    for (index, b) in offsets.iter().enumerate().take(SNAP_CORNERS) {
        for a in &offsets[..index] {
            let cross =
                [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
            let length = dot(&cross, &cross).sqrt();
            let normal = [cross[0] / length, cross[1] / length, cross[2] / length];
            let count = count_on_plane(offsets, &normal);
            let is_better = count.simd_gt(most) & length.simd_gt(10.0 * ON_PLANE);
            most = is_better.select(count, most);
            for (best, normal) in best.iter_mut().zip(normal) {
                *best = is_better.select(normal, *best);
            }
        }
    }
    PointBlock([best[0].into(), best[1].into(), best[2].into()])
}

#[inline(always)]
fn count_on_plane<S: Simd>(offsets: &[Lanes<S>], normal: &Lanes<S>) -> f32x16<S> {
    let mut count = f32x16::splat(normal[0].token(), 0.0);
    for offset in offsets {
        count = dot(offset, normal).abs().simd_lt(ON_PLANE).select(count + 1.0, count);
    }
    count
}

#[inline(always)]
fn dot<S: Simd>(a: &Lanes<S>, b: &Lanes<S>) -> f32x16<S> {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// Offsets from the point itself, in units of the farthest, neither cancel nor overflow.
#[inline(always)]
fn scale<S: Simd>(simd: S, ranks: &[Rank]) -> f32x16<S> {
    let reach = f32x16::simd_from(simd, ranks[ranks.len() - 1].squared_distances);
    reach.max(f32::MIN_POSITIVE).sqrt().recip()
}

#[inline(always)]
fn scaled_offset<S: Simd>(from: &Lanes<S>, to: &Lanes<S>, scale: f32x16<S>) -> Lanes<S> {
    [(to[0] - from[0]) * scale, (to[1] - from[1]) * scale, (to[2] - from[2]) * scale]
}

#[simd]
fn fit<S: Simd>(simd: S, tree: &PointTree, ranks: &[Rank]) -> PointBlock {
    let zero = f32x16::splat(simd, 0.0);
    let (mut sum, mut products) = ([zero; 3], [zero; 6]);
    let (own, scale) = (gather(simd, tree, &ranks[0]), scale(simd, ranks));
    for rank in &ranks[1..] {
        let [x, y, z] = scaled_offset(&own, &gather(simd, tree, rank), scale);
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
