//! The nearest sample of a model, for any place near it, by one look-up.

use fearless_simd::{Level, dispatch, f32x16, prelude::*, u32x16};
use fearless_simd_macros::simd;
use nalgebra::{Isometry3, Point3, Vector3};
use rayon::prelude::*;
use shapevote_geometry::{PointBlock, PointTree};

use crate::lanes::{Batch, LANES, Vectors, lanes_in};
use crate::surfel::{Motion, Sides, Surfel, thin};

/// Normals may differ by 45°: a scan rounds off edges, and a voted pose is up to 20° off.
pub const ALIKE: f32 = 0.7;

/// How far from the surface the field reaches, in sizes: beyond the error of a voted pose.
pub const REACH: f32 = 0.08;

/// A voxel's edge, in sample steps.
const VOXEL: f32 = 1.15;

/// Voxels are widened if there would be more, as for a long bent wire.
const MOST_VOXELS: f32 = 8e5;

/// Within this many voxels every sample competes; farther out only a thinned set does.
const EXACT_VOXELS: usize = 2;

/// A normal's largest component is at least 0.58, so this lets in samples 12° or more beyond.
const FACING: f32 = 0.4;

/// Slots 0 to 5 hold the nearest sample that faces +x, -x, +y and so on. Without them, a point
/// that is off by half a wall's thickness would be matched to its far side.
const ANY_FACING: usize = 6;

const NONE: u16 = u16::MAX;

/// A voxel grid that holds, for each place near a surface, its nearest samples: a discrete
/// closest-point transform. A look-up is O(1), and the grid takes at most about 15 MB.
#[derive(Debug, Clone)]
pub struct Field {
    samples: Vec<Surfel>,
    low: Point3<f32>,
    per_unit: f32,
    size: [usize; 3],
    voxels: Vec<[u16; 8]>,
    /// How far along the surface a point on it can be from the sample that is found for it.
    slack: f32,
    /// A bit for each voxel that has a sample.
    is_reached: Vec<u64>,
    /// The farthest from the origin that it reaches.
    radius: f32,
    level: Level,
}

/// A point's place relative to the sample that was found for it.
#[derive(Debug, Clone, Copy)]
pub struct Contact {
    /// The sample's index. It means nothing where the gap is infinite.
    pub sample: usize,
    /// The distance in front of the tangent plane.
    pub height: f32,
    /// The squared distance from the surface, which here is a small disc around the sample.
    pub squared_gap: f32,
}

/// Sixteen contacts, with the points in the model's frame and the samples' normals.
pub struct Contacts<S: Simd> {
    /// The points.
    pub positions: Vectors<S>,
    samples: u32x16<S>,
    /// The samples' normals.
    pub normals: Vectors<S>,
    /// As [`Contact::height`].
    pub heights: f32x16<S>,
    /// As [`Contact::squared_gap`].
    pub squared_gaps: f32x16<S>,
}

impl Field {
    /// `samples` are `step` apart on a shape of this `size`, and fewer than 65,535.
    pub fn new(samples: Vec<Surfel>, step: f32, size: f32) -> Self {
        let reach = REACH * size;
        let positions = || samples.iter().map(|sample| sample.position);
        let low = positions().fold(Point3::origin(), |low, at| low.inf(&at));
        let high = positions().fold(Point3::origin(), |high, at| high.sup(&at));
        let volume = (high - low).add_scalar(2.0 * reach).product();
        let voxel = (VOXEL * step).max((volume / MOST_VOXELS).cbrt());
        let margin = Vector3::repeat(reach + 2.0 * voxel);
        let (low, high) = (low - margin, high + margin);
        let size = [0, 1, 2].map(|axis| ((high[axis] - low[axis]) / voxel) as usize + 1);
        let radius = positions().map(|at| at.coords.norm()).fold(0.0, f32::max) + reach;
        let mut field = Self {
            samples,
            low,
            per_unit: voxel.recip(),
            size,
            voxels: Vec::new(),
            slack: 1.13 * voxel,
            is_reached: Vec::new(),
            radius,
            level: Level::new(),
        };
        let far = thin(&field.samples, 2.6 * voxel, 0.7, Sides::Known);
        let far = far.iter().map(|group| (group.member as usize, (reach / voxel) as usize));
        let near = (0..field.samples.len()).map(|sample| (sample, EXACT_VOXELS));
        let mut slices = vec![Vec::new(); size[2]];
        for (sample, voxels) in near.chain(far) {
            let z = field.scaled(&field.samples[sample].position).z as usize;
            for slice in &mut slices[z.saturating_sub(voxels)..(z + voxels + 1).min(size[2])] {
                slice.push((sample as u16, voxels as u8));
            }
        }
        let mut voxels = vec![[NONE; 8]; size.iter().product()];
        (voxels.par_chunks_mut(size[0] * size[1]).zip(slices).enumerate())
            .for_each(|(z, (slice, samples))| dispatch!(field.level, simd => field.fill(simd, z, slice, &samples)));
        let bits = |voxels: &[[u16; 8]]| {
            voxels
                .iter()
                .rev()
                .fold(0, |bits, slots| bits << 1 | u64::from(slots[ANY_FACING] != NONE))
        };
        field.is_reached = voxels.chunks(64).map(bits).collect();
        field.voxels = voxels;
        field
    }

    /// Fills one slice from the samples that reach it, each with its reach in voxels.
    #[simd]
    fn fill<S: Simd>(&self, _: S, z: usize, slice: &mut [[u16; 8]], samples: &[(u16, u8)]) {
        // The squared distance above the index, so that a minimum picks both.
        let mut best = vec![[i32::MAX; 8]; slice.len()];
        for &(index, reach) in samples {
            let Surfel { position, normal } = self.samples[usize::from(index)];
            let barred: [i32; 8] = std::array::from_fn(|slot| {
                let faces = slot >= ANY_FACING || normal[slot / 2] * [1.0, -1.0][slot % 2] > FACING;
                if faces { i32::from(index) } else { i32::MAX }
            });
            let (at, reach) = (self.scaled(&position), usize::from(reach));
            let [columns, rows] = [0, 1].map(|axis| {
                let centre = at[axis] as usize;
                centre.saturating_sub(reach)..(centre + reach + 1).min(self.size[axis])
            });
            let squared = |voxel: usize, axis: usize| (voxel as f32 + 0.5 - at[axis]).powi(2);
            for y in rows {
                let across = squared(y, 1) + squared(z, 2);
                for x in columns.clone() {
                    let distance = ((128.0 * (across + squared(x, 0))) as i32) << 16;
                    let slots = &mut best[y * self.size[0] + x];
                    *slots = std::array::from_fn(|slot| slots[slot].min(distance | barred[slot]));
                }
            }
        }
        for (voxel, best) in slice.iter_mut().zip(best) {
            *voxel = best.map(|packed| packed as u16);
        }
    }

    /// The samples, in the order in which they were given.
    pub fn samples(&self) -> &[Surfel] {
        &self.samples
    }

    /// The indices of the tree's points that are within reach of the surface, in the tree's order.
    pub fn gather(&self, tree: &PointTree, scene_from_model: &Isometry3<f32>) -> Vec<u32> {
        let (mut blocks, into_model) = (Vec::new(), Motion::new(&scene_from_model.inverse()));
        tree.blocks_near(&scene_from_model.translation.vector.into(), self.radius, &mut blocks);
        dispatch!(self.level, simd => self.gather_from(simd, tree, &blocks, &into_model))
    }

    #[simd]
    fn gather_from<S: Simd>(
        &self,
        simd: S,
        tree: &PointTree,
        blocks: &[u32],
        into_model: &Motion,
    ) -> Vec<u32> {
        let mut near = Vec::with_capacity(blocks.len() * LANES / 2);
        for block in blocks.iter().map(|&block| block as usize) {
            let voxels =
                self.voxels_of(simd, Vectors::load(simd, &tree.blocks()[block]).moved(into_model));
            if voxels.simd_gt(0).any_true() {
                let mut reached = 0;
                for (lane, voxel) in <[u32; LANES]>::from(voxels).into_iter().enumerate() {
                    reached |= (self.is_reached[voxel as usize / 64] >> (voxel % 64) & 1) << lane;
                }
                near.extend(lanes_in(reached).map(|lane| tree.order()[block * LANES + lane]));
            }
        }
        near
    }

    /// The nearest surface, whichever way it faces.
    #[inline]
    pub fn nearest(&self, point: &Point3<f32>) -> Option<Contact> {
        let at = self.scaled(point);
        // A negative index wraps to a large one.
        let [x, y, z] = [at.x as i32 as usize, at.y as i32 as usize, at.z as i32 as usize];
        let is_inside = (x < self.size[0]) & (y < self.size[1]) & (z < self.size[2]);
        let sample = is_inside
            .then(|| self.voxels[(z * self.size[1] + y) * self.size[0] + x][ANY_FACING])?;
        let surfel = self.samples.get(usize::from(sample))?;
        let (offset, height) = (point - surfel.position, surfel.height_of(point));
        let beyond =
            ((offset.norm_squared() - height * height).max(0.0).sqrt() - self.slack).max(0.0);
        Some(Contact {
            sample: sample.into(),
            height,
            squared_gap: height * height + beyond * beyond,
        })
    }

    /// For each lane of each batch, the nearest surface that faces alike; where there is none, the
    /// gap is infinite.
    pub fn matching(&self, batches: &[Batch], into_model: &Motion, sides: Sides) -> Vec<Contact> {
        dispatch!(self.level, simd => self.match_all(simd, batches, into_model, sides))
    }

    #[simd]
    fn match_all<S: Simd>(
        &self,
        simd: S,
        batches: &[Batch],
        into_model: &Motion,
        sides: Sides,
    ) -> Vec<Contact> {
        let mut all = Vec::with_capacity(batches.len() * LANES);
        for batch in batches {
            let found = self.contacts(simd, batch, into_model, sides);
            let samples: [u32; LANES] = found.samples.into();
            let (heights, gaps): ([f32; LANES], [f32; LANES]) =
                (found.heights.into(), found.squared_gaps.into());
            all.extend((0..LANES).map(|at| Contact {
                sample: samples[at] as usize,
                height: heights[at],
                squared_gap: gaps[at],
            }));
        }
        all
    }

    /// The kernel of [`matching`](Self::matching). It has no branch, so its cache misses overlap.
    #[inline(always)]
    pub fn contacts<S: Simd>(
        &self,
        simd: S,
        batch: &Batch,
        into_model: &Motion,
        sides: Sides,
    ) -> Contacts<S> {
        let positions = Vectors::load(simd, &batch.positions).moved(into_model);
        let normals = Vectors::load(simd, &batch.normals).turned(into_model);
        let front = self.facing(simd, positions, normals);
        if sides == Sides::Known {
            return front;
        }
        let back = self.facing(simd, positions, normals.times(-1.0));
        let is_back = back.squared_gaps.simd_lt(front.squared_gaps);
        let ([a, b, c], [x, y, z]) = (back.normals.0, front.normals.0);
        Contacts {
            positions,
            samples: is_back.select(back.samples, front.samples),
            normals: Vectors([is_back.select(a, x), is_back.select(b, y), is_back.select(c, z)]),
            heights: is_back.select(back.heights, front.heights),
            squared_gaps: is_back.select(back.squared_gaps, front.squared_gaps),
        }
    }

    #[inline(always)]
    fn facing<S: Simd>(&self, simd: S, positions: Vectors<S>, normals: Vectors<S>) -> Contacts<S> {
        let [x, y, z] = normals.0;
        let (is_x, is_y) =
            (x.abs().simd_ge(y.abs()) & x.abs().simd_ge(z.abs()), y.abs().simd_ge(z.abs()));
        let [zero, one, two, four] = [0, 1, 2, 4].map(|slot| u32x16::splat(simd, slot));
        let is_negative = is_x.select(x, is_y.select(y, z)).simd_lt(0.0);
        let slots = is_x.select(zero, is_y.select(two, four)) + is_negative.select(one, zero);
        let places: [u32; LANES] = (self.voxels_of(simd, positions) * 8 + slots).into();
        let (all_slots, last) = (self.voxels.as_flattened(), self.samples.len() - 1);
        let (mut samples, mut found) = ([0; LANES], [PointBlock([[0.0; LANES]; 3]); 2]);
        for lane in 0..LANES {
            samples[lane] = all_slots[places[lane] as usize].into();
        }
        for (lane, &sample) in samples.iter().enumerate() {
            let sample = &self.samples[(sample as usize).min(last)];
            for axis in 0..3 {
                (found[0].0[axis][lane], found[1].0[axis][lane]) =
                    (sample.position[axis], sample.normal[axis]);
            }
        }
        let (offsets, found_normals) =
            (positions.minus(Vectors::load(simd, &found[0])), Vectors::load(simd, &found[1]));
        let (samples, heights) = (u32x16::simd_from(simd, samples), offsets.dot(found_normals));
        let beyond =
            ((offsets.dot(offsets) - heights * heights).max(0.0).sqrt() - self.slack).max(0.0);
        let is_alike = found_normals.dot(normals).simd_gt(ALIKE) & samples.simd_lt(u32::from(NONE));
        let squared_gaps = is_alike
            .select(heights * heights + beyond * beyond, f32x16::splat(simd, f32::INFINITY));
        Contacts { positions, samples, normals: found_normals, heights, squared_gaps }
    }

    /// Points outside get voxel 0, a corner that nothing reaches.
    #[inline(always)]
    fn voxels_of<S: Simd>(&self, simd: S, points: Vectors<S>) -> u32x16<S> {
        let [x, y, z] = points.minus(Vectors::splat(simd, &self.low.coords)).times(self.per_unit).0;
        let [width, height, depth] = self.size.map(|side| side as f32);
        let is_inside = (x.simd_ge(0.0) & y.simd_ge(0.0) & z.simd_ge(0.0))
            & (x.simd_lt(width) & y.simd_lt(height) & z.simd_lt(depth));
        let voxels = (z.floor() * height + y.floor()) * width + x.floor();
        is_inside.select(voxels, f32x16::splat(simd, 0.0)).to_int()
    }

    #[inline(always)]
    fn scaled(&self, point: &Point3<f32>) -> Vector3<f32> {
        (point - self.low) * self.per_unit
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Both faces of a plate that is thinner than the probes are far from it.
    #[test]
    fn surfels_match_the_face_that_they_are_turned_like_at_every_vector_width() {
        let grid = (0..60 * 60)
            .map(|index| [index % 60, index / 60].map(|step| (step - 30) as f32 * 0.011));
        let face = |side: f32| {
            grid.clone().map(move |[x, y]| Surfel {
                position: Point3::new(x, y, 0.005 * side),
                normal: Vector3::z() * side,
            })
        };
        let mut field = Field::new(face(1.0).chain(face(-1.0)).collect(), 0.011, 1.0);
        let mut random = fastrand::Rng::with_seed(1);
        let mut probe = |_| {
            let position =
                Vector3::new(0.5, 0.5, 0.1).map(|span| span * (random.f32() - 0.5)).into();
            Surfel { position, normal: Vector3::z() * if random.bool() { 1.0 } else { -1.0 } }
        };
        let probes: Vec<_> = (0..100).map(&mut probe).collect();
        for level in crate::lanes::levels() {
            field.level = level;
            let found = field.matching(
                &Batch::pack(&probes),
                &Motion::new(&Isometry3::identity()),
                Sides::Known,
            );
            for (probe, contact) in probes.iter().zip(&found) {
                assert!(
                    (contact.height - (probe.position.z * probe.normal.z - 0.005)).abs() < 1e-6
                );
            }
            assert!(found[100..].iter().all(|contact| contact.squared_gap.is_infinite()));
        }
    }
}
