//! The point-pair feature: a distance and three angles, which no rigid motion changes.

use fearless_simd::{f32x16, prelude::*, u32x16};
use fearless_simd_macros::simd;
use nalgebra::{Isometry3, Rotation3, UnitQuaternion};
use shapevote_geometry::{PointBlock, PointTree};

use shapevote_registration::stages::Vectors;
use shapevote_registration::stages::{Surfel, tangents};

/// Bins over 180°. An odd number puts right angles, which machined parts are full of, mid-bin.
const ANGLE_BINS: u32 = 11;

/// Steps of a pair's roll about its first normal.
pub(super) const ROLL_STEPS: u32 = 256;

/// Surfels in a tree, with their normals laid out as its points are.
#[derive(Debug, Clone)]
pub(super) struct Partners {
    pub(super) tree: PointTree,
    normals: Vec<PointBlock>,
}

impl Partners {
    pub(super) fn new(surfels: &[Surfel]) -> Self {
        let tree = PointTree::new(&surfels.iter().map(|at| at.position).collect::<Vec<_>>());
        let normals =
            PointBlock::pack(tree.order().iter().map(|&at| surfels[at as usize].normal.into()));
        Self { tree, normals }
    }
}

/// How pairs are binned.
#[derive(Debug, Clone, Copy)]
pub(super) struct Binning {
    pub(super) step: f32,
    /// The longest pair.
    pub(super) reach: f32,
}

impl Binning {
    pub(super) fn keys(&self) -> usize {
        ((self.reach / self.step) as usize + 2) * ANGLE_BINS.pow(3) as usize
    }

    /// Replaces `pairs` with `key * ROLL_STEPS + roll` for each partner of `reference`.
    #[simd]
    pub(super) fn pairs<S: Simd>(
        &self,
        simd: S,
        reference: &Surfel,
        partners: &Partners,
        blocks: &mut Vec<u32>,
        pairs: &mut Vec<u32>,
    ) {
        partners.tree.blocks_near(&reference.position, self.reach, blocks);
        pairs.resize(blocks.len() * PointBlock::LEN, 0);
        let ([across, along], mut count) = (tangents(&reference.normal), 0);
        for &block in blocks.iter() {
            let positions = Vectors::load(simd, &partners.tree.blocks()[block as usize]);
            let offset = positions.minus(Vectors::splat(simd, &reference.position.coords));
            let normal = Vectors::load(simd, &partners.normals[block as usize]);
            let length = offset.dot(offset).sqrt();
            let per_length = f32x16::splat(simd, 1.0) / length;
            let (near, far) =
                (offset.along(&reference.normal) * per_length, offset.dot(normal) * per_length);
            let mut key = (length * self.step.recip()).floor();
            for cosine in [near, far, normal.along(&reference.normal)] {
                key = key * ANGLE_BINS as f32 + angle_bin(cosine);
            }
            let packed =
                key * ROLL_STEPS as f32 + roll(offset.along(&across), offset.along(&along));
            // Nearer partners give no direction to speak of.
            let counts = length.simd_lt(self.reach) & length.simd_gt(self.step);
            let packed: u32x16<S> = counts.select(packed, f32x16::splat(simd, 0.0)).to_int();
            for pair in <[u32; 16]>::from(packed) {
                pairs[count] = pair;
                count += usize::from(pair != 0);
            }
        }
        pairs.truncate(count);
    }
}

/// The frame that rolls are measured in: at the surfel, with x along its normal.
pub(super) fn frame(surfel: &Surfel) -> Isometry3<f32> {
    let [across, along] = tangents(&surfel.normal);
    let rotation = Rotation3::from_basis_unchecked(&[surfel.normal, across, along]);
    Isometry3::from_parts(surfel.position.into(), UnitQuaternion::from_rotation_matrix(&rotation))
}

/// The bin of `acos(cosine)`, to within 0.5°.
#[inline(always)]
fn angle_bin<S: Simd>(cosine: f32x16<S>) -> f32x16<S> {
    let half = ANGLE_BINS as f32 / 2.0;
    let size = cosine.abs();
    let acute = (-size + 1.0).max(1e-9).sqrt() * (size * (-0.107 * half) + half);
    cosine.simd_lt(0.0).select(-acute + 2.0 * half, acute).floor()
}

/// The step of `atan2(y, x)`, counted from -180°, to within 0.3°.
#[inline(always)]
fn roll<S: Simd>(x: f32x16<S>, y: f32x16<S>) -> f32x16<S> {
    let eighth = ROLL_STEPS as f32 / 8.0;
    let ratio = x.abs().min(y.abs()) / x.abs().max(y.abs()).max(1e-20);
    let angle = ratio * ((-ratio + 1.0) * (0.3476 * eighth) + eighth);
    let angle = y.abs().simd_gt(x.abs()).select(-angle + 2.0 * eighth, angle);
    let angle = x.simd_lt(0.0).select(-angle + 4.0 * eighth, angle);
    (y.simd_lt(0.0).select(-angle, angle) + 4.0 * eighth).min(ROLL_STEPS as f32 - 1.0).floor()
}

#[cfg(test)]
mod tests {
    use std::f32::consts::{PI, TAU};

    use fearless_simd::dispatch;
    use shapevote_geometry::spiral_direction;

    use super::*;

    #[test]
    fn features_match_plain_trigonometry_at_every_vector_width() {
        let binning = Binning { step: 0.05, reach: 0.65 };
        let reference = Surfel { position: [0.0; 3].into(), normal: spiral_direction(3, 10) };
        let mut random = fastrand::Rng::with_seed(1);
        for level in shapevote_registration::stages::levels().repeat(100) {
            let [way, normal] = [(); 2].map(|()| spiral_direction(random.usize(..999), 999));
            let length = 0.06 + 0.58 * random.f32();
            let partners = Partners::new(&[Surfel { position: (way * length).into(), normal }]);
            let (mut blocks, mut pairs) = (Vec::new(), Vec::new());
            dispatch!(level, simd => binning.pairs(simd, &reference, &partners, &mut blocks, &mut pairs));
            let local = frame(&reference).inverse() * way;
            let mut expected =
                vec![((local.z.atan2(local.y) / TAU + 0.5) * ROLL_STEPS as f32, ROLL_STEPS, 0.8)];
            for angle in
                [normal.angle(&reference.normal), way.angle(&normal), way.angle(&reference.normal)]
            {
                expected.push((angle / PI * ANGLE_BINS as f32, ANGLE_BINS, 0.55));
            }
            let mut rest = pairs[0];
            for (value, bins, allowed) in expected {
                assert!(((rest % bins) as f32 + 0.5 - value).abs() < allowed, "{level:?}");
                rest /= bins;
            }
            assert_eq!(rest, (length / binning.step) as u32);
        }
    }
}
