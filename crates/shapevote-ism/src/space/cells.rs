use std::ops::Range;

use nalgebra::{Point3, Vector3};
use rayon::prelude::*;

use crate::Error;

/// A cube of the grid. Cube (0, 0, 0) is centred on the origin.
pub(super) type Cell = [i64; 3];

/// Far enough from `i64`'s ends to step to a neighbour.
const FARTHEST_CELL: f32 = 1e18;

/// One vote, with its place in the input.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub(super) position: Point3<f32>,
    pub(super) weight: f32,
    pub(super) index: u32,
}

/// Weighted votes, sorted by the cube that holds them. Empty cubes take no memory.
pub(super) struct Cells {
    size: f32,
    /// The usable votes, cell by cell.
    votes: Vec<Entry>,
    /// The occupied cells, ascending.
    cells: Vec<Cell>,
    /// Where each cell starts in `votes`, and then the end.
    starts: Vec<usize>,
}

impl Cells {
    /// Leaves out votes that are not finite or have no weight.
    pub(super) fn new(
        positions: &[Point3<f32>],
        weights: &[f32],
        size: f32,
    ) -> Result<Self, Error> {
        Error::require_count("weights", weights.len(), positions.len())?;
        Error::require(u32::try_from(positions.len()).is_ok(), "the vote count", "below 2^32")?;
        let mut keyed: Vec<(Cell, u32)> = (positions.iter().zip(weights).zip(0..))
            .filter(|((position, weight), _)| {
                **weight > 0.0 && weight.is_finite() && position.iter().all(|x| x.is_finite())
            })
            .map(|((position, _), vote)| (cell_of(position, size), vote))
            .collect();
        keyed.par_sort_unstable();
        let (mut cells, mut starts) = (Vec::new(), vec![0]);
        for votes in keyed.chunk_by(|a, b| a.0 == b.0) {
            cells.push(votes[0].0);
            starts.push(starts[starts.len() - 1] + votes.len());
        }
        let entry = |&(_, index): &(Cell, u32)| Entry {
            position: positions[index as usize],
            weight: weights[index as usize],
            index,
        };
        Ok(Self { size, votes: keyed.iter().map(entry).collect(), cells, starts })
    }

    /// How many cells are occupied.
    pub(super) fn len(&self) -> usize {
        self.cells.len()
    }

    pub(super) fn cell(&self, index: usize) -> Cell {
        self.cells[index]
    }

    pub(super) fn cell_of(&self, position: &Point3<f32>) -> Cell {
        cell_of(position, self.size)
    }

    /// The votes in a run of occupied cells.
    pub(super) fn votes(&self, cells: Range<usize>) -> &[Entry] {
        &self.votes[self.starts[cells.start]..self.starts[cells.end]]
    }

    /// The runs of occupied cells among `cell` and the 26 that touch it.
    pub(super) fn around(&self, [x, y, z]: Cell) -> impl Iterator<Item = Range<usize>> {
        // The three slabs are found first, so that the other searches stay within the cache.
        let mut end = self.cells.partition_point(|cell| cell[0] < x - 1);
        let last = self.cells.partition_point(|cell| cell[0] <= x + 1);
        (0..9).map(move |row| {
            let (x, y) = (x + row / 3 - 1, y + row % 3 - 1);
            let start = end + self.cells[end..last].partition_point(|cell| *cell < [x, y, z - 1]);
            let in_row = self.cells[start..].iter().take_while(|cell| **cell <= [x, y, z + 1]);
            end = start + in_row.count();
            start..end
        })
    }

    /// The weighted mean and the total weight of an occupied cell's votes.
    pub(super) fn centroid(&self, index: usize) -> (Point3<f32>, f32) {
        let (mut sum, mut total) = (Vector3::zeros(), 0.0);
        for vote in self.votes(index..index + 1) {
            let weight = f64::from(vote.weight);
            sum += vote.position.coords.map(f64::from) * weight;
            total += weight;
        }
        ((sum / total).map(|x| x as f32).into(), total as f32)
    }
}

fn cell_of(position: &Point3<f32>, size: f32) -> Cell {
    <[f32; 3]>::from(*position).map(|x| {
        let steps = (x / size + 0.5).clamp(-FARTHEST_CELL, FARTHEST_CELL);
        // `floor` would be a library call on plain x86-64.
        steps as i64 - i64::from(steps < (steps as i64) as f32)
    })
}
