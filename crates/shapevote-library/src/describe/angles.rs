//! How often parts of a surface are parallel, square or in one plane, from close by to far apart.
//! It tells made things from grown ones, whatever their outline.

use nalgebra::{Point3, Vector3};

use super::bins::{between, hellinger};

const PAIRS: usize = 3 * 16_384;

/// Each shell is twice as far out as the last, from this share of the shape's size.
const FIRST_SHELL: f32 = 0.03;
const SHELLS: usize = 8;

/// The cosine between the normals is cut at these, finest near parallel and square.
const MUTUAL_CUTS: [f32; 5] = [0.05, 0.5, 0.85, 0.97, 0.998];

/// The cosine between a normal and the line to the other point is cut at these, finest near flat.
const SLOPE_CUTS: [f32; 3] = [0.03, 0.3, 0.7];

/// Unordered pairs of slopes.
const SLOPES: usize = (SLOPE_CUTS.len() + 1) * (SLOPE_CUTS.len() + 2) / 2;
const SHELL_LEN: usize = (MUTUAL_CUTS.len() + 1) * SLOPES;
pub(crate) const LEN: usize = SHELLS * SHELL_LEN;

/// Points that follow each other must be close, as they are in a tree's order.
pub(super) fn describe(points: &[Point3<f32>], normals: &[Vector3<f32>]) -> Vec<f32> {
    let mut histogram = vec![0.0; LEN];
    let mut rng = fastrand::Rng::with_seed(0);
    let bin = |cuts: &[f32], cosine: f32| cuts.iter().filter(|&&cut| cosine.abs() > cut).count();
    // Random pairs are nearly all far apart, so two in three are drawn from near each other.
    for reach in [16, 256, points.len()].map(|reach| reach.min(points.len()) as u32) {
        for a in (0..points.len()).cycle().take(PAIRS / 3) {
            let b = a + 1 + rng.u32(..reach) as usize;
            let b = if b < points.len() { b } else { b - points.len() };
            let step = points[b] - points[a];
            let distance = step.norm().max(1e-9);
            let [own, other] =
                [a, b].map(|end| bin(&SLOPE_CUTS, step.dot(&normals[end]) / distance));
            let (low, high) = (own.min(other), own.max(other));
            let angles = bin(&MUTUAL_CUTS, normals[a].dot(&normals[b])) * SLOPES
                + high * (high + 1) / 2
                + low;
            for (shell, share) in between((distance / FIRST_SHELL).log2(), SHELLS) {
                histogram[shell * SHELL_LEN + angles] += share;
            }
        }
    }
    // Half way to equal shells.
    for shell in histogram.chunks_exact_mut(SHELL_LEN) {
        let scale = (shell.iter().sum::<f32>() + 20.0).sqrt().recip();
        shell.iter_mut().for_each(|bin| *bin *= scale);
    }
    hellinger(&mut histogram);
    histogram
}
