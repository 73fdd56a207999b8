//! Searches around one point. They recurse on the tree's levels, of which there are at most eight.

use fearless_simd::{dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;
use nalgebra::Point3;

use super::{LANES, Node, PointTree, set_bits, splat, squared_distance, squared_gap};

/// A point that a search found.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Neighbour {
    /// Its index in the points that the tree was built from.
    pub index: u32,
    /// The square of its distance from the query.
    pub squared_distance: f32,
}

impl PointTree {
    /// The nearest point that is closer than `max_distance`, which may be infinite.
    pub fn nearest(&self, query: &Point3<f32>, max_distance: f32) -> Option<Neighbour> {
        let query = finite(query)?;
        let mut best = (usize::MAX, square(max_distance));
        dispatch!(self.level, simd => descend(simd, self, self.levels.len() - 1, 0, query, &mut best));
        self.order.get(best.0).map(|&index| Neighbour { index, squared_distance: best.1 })
    }

    /// Replaces `found` with the indices of the points closer than `radius`, in the tree's order.
    pub fn within(&self, centre: &Point3<f32>, radius: f32, found: &mut Vec<u32>) {
        self.blocks_near(centre, radius, found);
        let blocks = found.len();
        dispatch!(self.level, simd => filter(simd, self, (*centre).into(), square(radius), found));
        found.drain(..blocks);
    }

    /// Replaces `found` with the ascending indices of the [`blocks`](Self::blocks) whose box is
    /// closer than `radius`. They hold every point that is.
    pub fn blocks_near(&self, centre: &Point3<f32>, radius: f32, found: &mut Vec<u32>) {
        found.clear();
        if let Some(centre) = finite(centre) {
            let root = self.levels.len() - 1;
            dispatch!(self.level, simd => collect(simd, self, root, 0, centre, square(radius), found));
        }
    }
}

fn finite(point: &Point3<f32>) -> Option<[f32; 3]> {
    point.iter().all(|coordinate| coordinate.is_finite()).then(|| (*point).into())
}

/// Keeps the sign, so that a negative radius finds nothing.
fn square(length: f32) -> f32 {
    length * length.abs()
}

#[inline(always)]
fn gaps<S: Simd>(simd: S, node: &Node, query: [f32; 3]) -> f32x16<S> {
    let query = splat(simd, query);
    squared_gap([&node.low.load(simd), &node.high.load(simd)], [&query, &query])
}

#[simd]
fn descend<S: Simd>(
    simd: S,
    tree: &PointTree,
    depth: usize,
    node: usize,
    query: [f32; 3],
    best: &mut (usize, f32),
) {
    let gaps = gaps(simd, &tree.levels[depth][node], query);
    let mut open = gaps.simd_lt(best.1).to_bitmask();
    // The nearest child goes first: what it holds rules out most others.
    let mut next = open & gaps.simd_eq(gaps.reduce_min()).to_bitmask();
    while next != 0 {
        let lane = next.trailing_zeros() as usize;
        let child = node * LANES + lane;
        if depth > 0 {
            descend(simd, tree, depth - 1, child, query, best);
        } else {
            let distances = squared_distance(&tree.blocks[child].load(simd), &splat(simd, query));
            let least = distances.reduce_min();
            if least < best.1 {
                let point = distances.simd_eq(least).to_bitmask().trailing_zeros() as usize;
                *best = (child * LANES + point, least);
            }
        }
        open &= !(1 << lane) & gaps.simd_lt(best.1).to_bitmask();
        next = open;
    }
}

#[simd]
fn collect<S: Simd>(
    simd: S,
    tree: &PointTree,
    depth: usize,
    node: usize,
    centre: [f32; 3],
    squared_radius: f32,
    found: &mut Vec<u32>,
) {
    let open = gaps(simd, &tree.levels[depth][node], centre).simd_lt(squared_radius);
    for lane in set_bits(open.to_bitmask()) {
        if depth > 0 {
            collect(simd, tree, depth - 1, node * LANES + lane, centre, squared_radius, found);
        } else {
            found.push((node * LANES + lane) as u32);
        }
    }
}

/// Appends to `found` the near points of the blocks that it lists.
#[simd]
fn filter<S: Simd>(
    simd: S,
    tree: &PointTree,
    centre: [f32; 3],
    squared_radius: f32,
    found: &mut Vec<u32>,
) {
    for listed in 0..found.len() {
        let block = found[listed] as usize;
        let distances = squared_distance(&tree.blocks[block].load(simd), &splat(simd, centre));
        for lane in set_bits(distances.simd_lt(squared_radius).to_bitmask()) {
            found.push(tree.order[block * LANES + lane]);
        }
    }
}
