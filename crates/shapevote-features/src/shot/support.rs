use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use nalgebra::{Point3, Rotation3};
use shapevote_geometry::{PointBlock, PointTree};

/// A keypoint's neighbours, packed into columns. Its memory is reused from keypoint to keypoint.
///
/// Points equal to the keypoint are left out. Zeros follow the last neighbour, up to a whole vector.
#[derive(Default)]
pub(super) struct Support {
    pub(super) len: usize,
    pub(super) radius: f32,
    /// The x, y and z of the offsets from the keypoint.
    pub(super) offsets: [Vec<f32>; 3],
    /// Between each neighbour's normal and the frame's z axis.
    pub(super) cosines: Vec<f32>,
    blocks: Vec<u32>,
    /// Which points of each of `blocks` are neighbours.
    members: Vec<u16>,
}

impl Support {
    #[simd]
    pub(super) fn gather<S: Simd>(
        &mut self,
        simd: S,
        tree: &PointTree,
        keypoint: &Point3<f32>,
        radius: f32,
    ) {
        tree.blocks_near(keypoint, radius, &mut self.blocks);
        let room = (self.blocks.len() + 1) * PointBlock::LEN;
        if self.cosines.len() < room {
            let columns = self.offsets.iter_mut().chain([&mut self.cosines]);
            columns.for_each(|column| column.resize(room, 0.0));
        }
        self.members.resize(self.blocks.len(), 0);
        let width = S::f32s::LEN;
        let [xs, ys, zs] = self.offsets.each_mut().map(|column| &mut column[..room]);
        let (blocks, keypoint, mut len) = (tree.blocks(), *keypoint, 0);
        for (&block, members) in self.blocks.iter().zip(&mut self.members) {
            *members = 0;
            for lane in (0..PointBlock::LEN).step_by(width) {
                let [x, y, z] = load(simd, &blocks[block as usize].0, lane);
                let (x, y, z) = (x - keypoint.x, y - keypoint.y, z - keypoint.z);
                let squared = x * x + y * y + z * z;
                let inside = squared.simd_lt(radius * radius) & squared.simd_gt(0.0);
                x.compress(inside).store_slice(&mut xs[len..len + width]);
                y.compress(inside).store_slice(&mut ys[len..len + width]);
                z.compress(inside).store_slice(&mut zs[len..len + width]);
                let inside = inside.to_bitmask();
                *members |= (inside << lane) as u16;
                len += inside.count_ones() as usize;
            }
        }
        for column in [xs, ys, zs] {
            column[len..len + width].fill(0.0);
        }
        (self.len, self.radius) = (len, radius);
    }

    /// Fills `cosines` for the neighbours that were gathered last.
    #[simd]
    pub(super) fn gather_cosines<S: Simd>(
        &mut self,
        simd: S,
        normals: &[PointBlock],
        frame: &Rotation3<f32>,
    ) {
        let (width, mut len) = (S::f32s::LEN, 0);
        let (z_axis, cosines) = (axis(frame, 2), &mut self.cosines[..]);
        for (&block, &members) in self.blocks.iter().zip(&self.members) {
            for lane in (0..PointBlock::LEN).step_by(width) {
                let inside = u64::from(members) >> lane & ((1 << width) - 1);
                let cosine = dot::<S>(load(simd, &normals[block as usize].0, lane), z_axis);
                let packed = cosine.compress(S::mask32s::from_bitmask(simd, inside));
                packed.store_slice(&mut cosines[len..len + width]);
                len += inside.count_ones() as usize;
            }
        }
    }
}

/// One vector from each of three columns.
#[inline(always)]
pub(super) fn load<S: Simd>(
    simd: S,
    [x, y, z]: &[impl AsRef<[f32]>; 3],
    at: usize,
) -> [S::f32s; 3] {
    let end = at + S::f32s::LEN;
    [
        S::f32s::from_slice(simd, &x.as_ref()[at..end]),
        S::f32s::from_slice(simd, &y.as_ref()[at..end]),
        S::f32s::from_slice(simd, &z.as_ref()[at..end]),
    ]
}

#[inline(always)]
pub(super) fn dot<S: Simd>([x, y, z]: [S::f32s; 3], axis: [f32; 3]) -> S::f32s {
    x.mul_add(axis[0], y.mul_add(axis[1], z * axis[2]))
}

#[inline(always)]
pub(super) fn axis(frame: &Rotation3<f32>, index: usize) -> [f32; 3] {
    frame.matrix().column(index).into()
}
