//! The k nearest neighbours of every point, a block of sixteen queries at a time.

use fearless_simd::{dispatch, f32x16, prelude::*, u32x16};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::{LANES, Lanes, PointTree, splat, squared_distance, squared_gap};
use crate::Error;

/// Each candidate is compared with every neighbour so far, which suits small counts only.
const MOST_NEIGHBOURS: usize = 256;

/// Blocks a task, so that small clouds are not split finer than threads pay.
const TASK_BLOCKS: usize = 16;

/// The nearest points of each point, nearest first. A point counts among its own.
#[derive(Debug, Clone, PartialEq)]
pub struct NeighbourGraph {
    k: usize,
    indices: Vec<u32>,
}

impl NeighbourGraph {
    /// The neighbours of the point at `index`; none if it is not a finite point of the tree.
    pub fn neighbours(&self, index: usize) -> &[u32] {
        let row = self.indices.chunks(self.k.max(1)).nth(index);
        row.filter(|row| row[0] != u32::MAX).unwrap_or(&[])
    }
}

/// For each of a block's points, one neighbour: its place in the tree's order, and how far it is.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Rank {
    pub(crate) places: [u32; LANES],
    pub(crate) squared_distances: [f32; LANES],
}

impl PointTree {
    /// The `k` nearest points of every point, or all where there are fewer.
    ///
    /// Fails unless `k` is from 1 to 256.
    pub fn neighbour_graph(&self, k: usize) -> Result<NeighbourGraph, Error> {
        let k = self.checked_count(k)?;
        let ranked =
            self.map_blocks(k, |_, ranks| ranks.iter().map(|rank| rank.places).collect::<Vec<_>>());
        let mut indices = vec![u32::MAX; self.input_len * k];
        for (place, &index) in self.order.iter().enumerate() {
            for (slot, places) in
                indices[index as usize * k..].iter_mut().zip(&ranked[place / LANES])
            {
                *slot = self.order[places[place % LANES] as usize];
            }
        }
        Ok(NeighbourGraph { k, indices })
    }

    /// The typical distance between neighbours on a surface: the side of the square that a point
    /// has to itself. It is 0 if there is nothing but copies of a few points.
    pub fn spacing(&self) -> f32 {
        // The point and eight around it: enough that grids and random samples agree.
        let k = self.order.len().min(9);
        let (mut ranks, mut radii) = (Vec::new(), Vec::new());
        for block in (0..self.blocks.len()).step_by(self.blocks.len().div_ceil(64).max(1)) {
            self.rank_block(block, k, &mut ranks);
            radii.extend(
                ranks[k - 1].squared_distances.into_iter().filter(|radius| radius.is_normal()),
            );
        }
        if radii.is_empty() {
            return 0.0;
        }
        let middle = radii.len() / 2;
        let squared_radius = *radii.select_nth_unstable_by(middle, f32::total_cmp).1;
        (squared_radius * (std::f32::consts::PI / (k - 1) as f32)).sqrt()
    }

    /// `k`, or the number of points if that is less.
    pub(crate) fn checked_count(&self, k: usize) -> Result<usize, Error> {
        if (1..=MOST_NEIGHBOURS).contains(&k) {
            Ok(k.min(self.order.len()))
        } else {
            Err(Error::InvalidOption {
                name: "the number of neighbours",
                requirement: "from 1 to 256",
            })
        }
    }

    /// Calls `each` in parallel with every block's index and its `k` ranks of neighbours.
    pub(crate) fn map_blocks<T: Send>(
        &self,
        k: usize,
        each: impl Fn(usize, &[Rank]) -> T + Sync,
    ) -> Vec<T> {
        let blocks = (0..self.blocks.len()).into_par_iter().with_min_len(TASK_BLOCKS);
        let ranked = blocks.map_init(Vec::new, |ranks, block| {
            self.rank_block(block, k, ranks);
            each(block, ranks)
        });
        ranked.collect()
    }

    /// Unused lanes repeat the block's first point.
    fn rank_block(&self, block: usize, k: usize, ranks: &mut Vec<Rank>) {
        let mut queries = self.blocks[block];
        for lane in (self.order.len() - block * LANES).min(LANES)..LANES {
            queries.set(lane, queries.get(0));
        }
        ranks.clear();
        let places = [(block * LANES) as u32; LANES];
        ranks.resize(k, Rank { places, squared_distances: [f32::INFINITY; LANES] });
        dispatch!(self.level, simd => {
            let leaf = &self.levels[0][block / LANES];
            let packet = Packet {
                block,
                queries: queries.load(simd),
                low: splat(simd, leaf.low.get(block % LANES)),
                high: splat(simd, leaf.high.get(block % LANES)),
            };
            offer_block(simd, self, block, &packet.queries, ranks);
            descend(simd, self, self.levels.len() - 1, 0, &packet, ranks);
        });
    }
}

struct Packet<S: Simd> {
    block: usize,
    queries: Lanes<S>,
    low: Lanes<S>,
    high: Lanes<S>,
}

#[simd]
fn descend<S: Simd>(
    simd: S,
    tree: &PointTree,
    depth: usize,
    index: usize,
    packet: &Packet<S>,
    ranks: &mut [Rank],
) {
    let node = &tree.levels[depth][index];
    let mut gaps =
        squared_gap([&node.low.load(simd), &node.high.load(simd)], [&packet.low, &packet.high]);
    let lanes = u32x16::from_fn(simd, |lane| lane as u32);
    loop {
        let reach = f32x16::simd_from(simd, ranks[ranks.len() - 1].squared_distances);
        let least = gaps.reduce_min();
        if reach.simd_gt(least).all_false() {
            return;
        }
        let lane = gaps.simd_eq(least).to_bitmask().trailing_zeros() as usize;
        gaps = lanes.simd_eq(lane as u32).select(f32x16::splat(simd, f32::INFINITY), gaps);
        let (low, high) = (splat(simd, node.low.get(lane)), splat(simd, node.high.get(lane)));
        if squared_gap([&low, &high], [&packet.queries, &packet.queries]).simd_lt(reach).all_false()
        {
            continue;
        }
        let child = index * LANES + lane;
        if depth > 0 {
            descend(simd, tree, depth - 1, child, packet, ranks);
        } else if child != packet.block {
            offer_block(simd, tree, child, &packet.queries, ranks);
        }
    }
}

/// Sorts each of a block's points into the ranks of all the queries at once.
#[inline(always)]
fn offer_block<S: Simd>(
    simd: S,
    tree: &PointTree,
    block: usize,
    queries: &Lanes<S>,
    ranks: &mut [Rank],
) {
    let points = &tree.blocks[block];
    let reach = f32x16::simd_from(simd, ranks[ranks.len() - 1].squared_distances);
    // Listing the candidates first leaves one unpredictable branch a block, not one a point.
    let mut near = 0;
    for lane in 0..LANES {
        let distances = squared_distance(queries, &splat(simd, points.get(lane)));
        near |= u64::from(distances.simd_lt(reach).any_true()) << lane;
    }
    for lane in super::set_bits(near) {
        let offered = squared_distance(queries, &splat(simd, points.get(lane)));
        let mut distances = offered;
        let mut places = u32x16::splat(simd, (block * LANES + lane) as u32);
        for rank in ranks.iter_mut() {
            let held = f32x16::simd_from(simd, rank.squared_distances);
            let held_places = u32x16::simd_from(simd, rank.places);
            let displaced = offered.simd_lt(held);
            rank.squared_distances = displaced.select(distances, held).into();
            rank.places = displaced.select(places, held_places).into();
            distances = displaced.select(held, distances);
            places = displaced.select(held_places, places);
        }
    }
}
