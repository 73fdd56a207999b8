//! Shapes and settings for this crate's tests.

use fearless_simd::Level;
use nalgebra::{Point3, Vector3};

use crate::Mesh;

/// Every vector width that this machine runs.
pub(crate) fn levels() -> Vec<Level> {
    let best = Level::new();
    let mut levels = vec![best, Level::baseline()];
    #[cfg(target_arch = "x86_64")]
    levels.extend(
        best.as_avx2().map(Level::Avx2).into_iter().chain(best.as_sse4_2().map(Level::Sse4_2)),
    );
    levels.dedup_by_key(|level| std::mem::discriminant(level));
    levels
}

/// Uniform in the unit cube.
pub(crate) fn random_points(count: usize, seed: u64) -> Vec<Point3<f32>> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| Point3::new(rng.f32(), rng.f32(), rng.f32())).collect()
}

/// Twelve triangles, wound outward, about the origin.
pub(crate) fn cuboid(size: [f64; 3]) -> Mesh {
    let corner = |bits: usize| [0, 1, 2].map(|axis| size[axis] * ((bits >> axis & 1) as f64 - 0.5));
    let quads =
        [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];
    let triangles = quads.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
    Mesh::new(&(0..8).map(corner).collect::<Vec<_>>(), triangles).unwrap()
}

/// Points on the unit sphere.
pub(crate) fn sphere(count: usize) -> Vec<Vector3<f64>> {
    (0..count).map(|index| crate::spiral_direction(index, count).map(f64::from)).collect()
}
