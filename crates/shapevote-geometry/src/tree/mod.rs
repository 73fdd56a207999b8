//! Neighbour search among 3D points.

mod build;
mod graph;
mod query;

use fearless_simd::{Level, f32x16, prelude::*};
use nalgebra::Point3;

pub use graph::NeighbourGraph;
pub(crate) use graph::Rank;
pub use query::Neighbour;

/// Points a leaf, and children a node: one AVX-512 vector of `f32`.
const LANES: usize = 16;

/// Sixteen points, one array an axis, as vector code wants them. Unused places hold infinity.
#[derive(Debug, Clone, Copy, PartialEq)]
#[repr(align(64))]
pub struct PointBlock(pub [[f32; LANES]; 3]);

impl PointBlock {
    /// Points a block.
    pub const LEN: usize = LANES;

    const UNUSED: Self = Self([[f32::INFINITY; LANES]; 3]);

    /// Packs points in their order.
    pub fn pack(points: impl IntoIterator<Item = [f32; 3]>) -> Vec<Self> {
        let points = points.into_iter();
        let mut blocks = Vec::with_capacity(points.size_hint().0.div_ceil(LANES));
        for (index, point) in points.enumerate() {
            if index % LANES == 0 {
                blocks.push(Self::UNUSED);
            }
            blocks[index / LANES].set(index % LANES, point);
        }
        blocks
    }

    #[inline(always)]
    pub(crate) fn get(&self, lane: usize) -> [f32; 3] {
        [self.0[0][lane], self.0[1][lane], self.0[2][lane]]
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, lane: usize, point: [f32; 3]) {
        [self.0[0][lane], self.0[1][lane], self.0[2][lane]] = point;
    }

    #[inline(always)]
    pub(crate) fn load<S: Simd>(&self, simd: S) -> Lanes<S> {
        let [x, y, z] = self.0;
        [x.simd_into(simd), y.simd_into(simd), z.simd_into(simd)]
    }
}

/// Sixteen points or vectors in registers.
pub(crate) type Lanes<S> = [f32x16<S>; 3];

#[inline(always)]
pub(crate) fn splat<S: Simd>(simd: S, [x, y, z]: [f32; 3]) -> Lanes<S> {
    [x.simd_into(simd), y.simd_into(simd), z.simd_into(simd)]
}

/// Without fused products, so that every vector width finds the same neighbours.
#[inline(always)]
pub(crate) fn squared_distance<S: Simd>(a: &Lanes<S>, b: &Lanes<S>) -> f32x16<S> {
    let (x, y, z) = (a[0] - b[0], a[1] - b[1], a[2] - b[2]);
    x * x + y * y + z * z
}

/// The squared gaps between two sets of boxes; a point is a box with equal corners.
#[inline(always)]
fn squared_gap<S: Simd>(a: [&Lanes<S>; 2], b: [&Lanes<S>; 2]) -> f32x16<S> {
    let x = (a[0][0] - b[1][0]).max(b[0][0] - a[1][0]).max(0.0);
    let y = (a[0][1] - b[1][1]).max(b[0][1] - a[1][1]).max(0.0);
    let z = (a[0][2] - b[1][2]).max(b[0][2] - a[1][2]).max(0.0);
    x * x + y * y + z * z
}

/// The positions of the set bits, lowest first.
#[inline(always)]
fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// The boxes around a node's sixteen children. Unused places hold an inverted, infinite box.
#[derive(Debug, Clone, Copy)]
struct Node {
    low: PointBlock,
    high: PointBlock,
}

/// Exact nearest-neighbour and radius search.
///
/// The points lie in k-d order in contiguous blocks of sixteen, under a sixteen-way tree of boxes,
/// so that one vector operation tests a whole node. Building takes O(n log n) time, and memory
/// follows the points (17 bytes each), not the volume that they span.
///
/// ```
/// use nalgebra::Point3;
/// use shapevote_geometry::PointTree;
///
/// let points: Vec<_> = (0..100).map(|x| Point3::new(x as f32, 0.0, 0.0)).collect();
/// let tree = PointTree::new(&points);
/// assert_eq!(tree.nearest(&Point3::new(41.8, 1.0, 0.0), f32::INFINITY).unwrap().index, 42);
///
/// let mut found = Vec::new();
/// tree.within(&points[10], 1.5, &mut found);
/// assert_eq!(found.len(), 3);
/// ```
#[derive(Debug, Clone)]
pub struct PointTree {
    blocks: Vec<PointBlock>,
    order: Vec<u32>,
    /// Node `i` of `levels[0]` bounds blocks `16 i..16 i + 16`; the last level is the root alone.
    levels: Vec<Vec<Node>>,
    input_len: usize,
    level: Level,
}

impl PointTree {
    /// Indexes `points`. Those that are not finite are never found.
    pub fn new(points: &[Point3<f32>]) -> Self {
        let (blocks, order) = build::sort(points);
        let levels = build::bound(&blocks, order.len());
        Self { blocks, order, levels, input_len: points.len(), level: Level::new() }
    }

    /// The index in the input of each stored point, in the order of [`blocks`](Self::blocks).
    pub fn order(&self) -> &[u32] {
        &self.order
    }

    /// The stored points, for vector code that follows [`blocks_near`](Self::blocks_near).
    pub fn blocks(&self) -> &[PointBlock] {
        &self.blocks
    }

    /// The point at a place in the tree's order.
    #[inline(always)]
    pub(crate) fn point(&self, place: usize) -> [f32; 3] {
        self.blocks[place / LANES].get(place % LANES)
    }

    #[cfg(test)]
    pub(crate) fn at_level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    pub(crate) fn input_len(&self) -> usize {
        self.input_len
    }

    pub(crate) fn level(&self) -> Level {
        self.level
    }
}

#[cfg(test)]
mod tests;
