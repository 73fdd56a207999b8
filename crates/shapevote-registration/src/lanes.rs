//! Sixteen points or surfels at a time, for the vector kernels.

use fearless_simd::{f32x16, prelude::*};
use nalgebra::Vector3;
use shapevote_geometry::PointBlock;

use crate::surfel::{Motion, Surfel};

/// How many points a kernel takes at a time.
pub const LANES: usize = PointBlock::LEN;

/// Sixteen surfels. Unused places lie at infinity, where they match nothing.
#[derive(Debug, Clone, Copy)]
pub struct Batch {
    /// Where they lie.
    pub positions: PointBlock,
    /// Their unit normals.
    pub normals: PointBlock,
}

impl Batch {
    /// Packs surfels in their order.
    pub fn pack<'a>(surfels: impl IntoIterator<Item = &'a Surfel>) -> Vec<Self> {
        let surfels = surfels.into_iter();
        let mut batches = Vec::with_capacity(surfels.size_hint().0.div_ceil(LANES));
        for (index, surfel) in surfels.enumerate() {
            if index % LANES == 0 {
                let [positions, normals] =
                    [f32::INFINITY, 0.0].map(|value| PointBlock([[value; LANES]; 3]));
                batches.push(Self { positions, normals });
            }
            let batch = &mut batches[index / LANES];
            for axis in 0..3 {
                batch.positions.0[axis][index % LANES] = surfel.position[axis];
                batch.normals.0[axis][index % LANES] = surfel.normal[axis];
            }
        }
        batches
    }
}

/// Sixteen vectors in registers.
#[derive(Clone, Copy)]
pub struct Vectors<S: Simd>(pub [f32x16<S>; 3]);

impl<S: Simd> Vectors<S> {
    /// A block's vectors.
    #[inline(always)]
    pub fn load(simd: S, block: &PointBlock) -> Self {
        let [x, y, z] = block.0;
        Self([x.simd_into(simd), y.simd_into(simd), z.simd_into(simd)])
    }

    /// One vector in every lane.
    #[inline(always)]
    pub fn splat(simd: S, vector: &Vector3<f32>) -> Self {
        Self([vector.x.simd_into(simd), vector.y.simd_into(simd), vector.z.simd_into(simd)])
    }

    /// The differences, lane by lane.
    #[inline(always)]
    pub fn minus(self, other: Self) -> Self {
        Self([self.0[0] - other.0[0], self.0[1] - other.0[1], self.0[2] - other.0[2]])
    }

    /// Each vector scaled.
    #[inline(always)]
    pub fn times(self, factor: f32) -> Self {
        Self([self.0[0] * factor, self.0[1] * factor, self.0[2] * factor])
    }

    /// The dot products, lane by lane.
    #[inline(always)]
    pub fn dot(self, other: Self) -> f32x16<S> {
        self.0[0] * other.0[0] + self.0[1] * other.0[1] + self.0[2] * other.0[2]
    }

    /// Each vector's dot product with `axis`.
    #[inline(always)]
    pub fn along(self, axis: &Vector3<f32>) -> f32x16<S> {
        self.0[0] * axis.x + self.0[1] * axis.y + self.0[2] * axis.z
    }

    /// The cross products, lane by lane.
    #[inline(always)]
    pub fn cross(self, Self([x, y, z]): Self) -> Self {
        let [a, b, c] = self.0;
        Self([b * z - c * y, c * x - a * z, a * y - b * x])
    }

    /// As directions.
    #[inline(always)]
    pub fn turned(self, motion: &Motion) -> Self {
        let [x, y, z] = &motion.rows;
        Self([self.along(x), self.along(y), self.along(z)])
    }

    /// As points.
    #[inline(always)]
    pub fn moved(self, motion: &Motion) -> Self {
        let [x, y, z] = self.turned(motion).0;
        Self([x + motion.shift.x, y + motion.shift.y, z + motion.shift.z])
    }
}

/// The positions of the set bits, lowest first.
#[inline(always)]
pub fn lanes_in(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % LANES);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// Every vector width that this machine runs, for the tests of kernels.
pub fn levels() -> Vec<fearless_simd::Level> {
    use fearless_simd::Level;
    let mut levels = vec![Level::new(), Level::baseline()];
    #[cfg(target_arch = "x86_64")]
    levels.extend(Level::new().as_avx2().map(Level::Avx2));
    levels
}
