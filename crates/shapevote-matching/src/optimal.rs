//! Jonker and Volgenant's (1987) shortest augmenting paths, a whole row at a time.
//!
//! Every column has a price. A row only ever holds a column with its least `cost − price`, which
//! makes the assignment optimal once every row holds one.

use fearless_simd::{Level, Simd, dispatch};

use crate::costs::{CostBuffer, Costs, check_size};
use crate::{Cost, Error, Goal, Matching, scan};

const NOBODY: u32 = u32::MAX;

/// Bids are cheaper than path searches but can go on for ever; the gain ends about here.
const BIDS_PER_ROW: usize = 4;

/// Pairs rows with columns so that the total is the least, or the greatest, possible.
///
/// `entries` holds `[rows, columns]` values, row by row. Every item of the shorter side gets a
/// partner. Time is at worst `shorter² × longer`, and usually near the number of entries.
///
/// Fails if the size is wrong or over [`MAX_ENTRIES`](crate::MAX_ENTRIES), if an entry is NaN or
/// infinitely good, or if the forbidden pairs (see [`Goal`]) leave no full assignment.
///
/// ```
/// use shapevote_matching::{Goal, assign};
///
/// let never = f32::INFINITY;
/// let best = assign(&[1.0, 2.0, 9.0, 1.5, never, 8.0], [2, 3], Goal::Minimise)?;
/// assert_eq!((best.pairs, best.total), (vec![(0, 1), (1, 0)], 3.5));
/// # Ok::<(), shapevote_matching::Error>(())
/// ```
pub fn assign<T: Cost>(entries: &[T], size: [usize; 2], goal: Goal) -> Result<Matching, Error> {
    check_size(entries.len(), size)?;
    if entries.is_empty() {
        return Ok(Matching::default());
    }
    let mut pairs = Vec::with_capacity(size[0].min(size[1]));
    Solver::default().solve(entries, size, goal, &mut pairs)?;
    Ok(Matching::new(pairs, entries, size[1]))
}

/// Memory that serves one problem after another.
#[derive(Default)]
pub(crate) struct Solver {
    buffer: CostBuffer,
    market: Market,
}

impl Solver {
    /// Appends the optimal pairs of a matrix of checked, non-zero size.
    pub(crate) fn solve<T: Cost>(
        &mut self,
        entries: &[T],
        size: [usize; 2],
        goal: Goal,
        pairs: &mut Vec<(usize, usize)>,
    ) -> Result<(), Error> {
        let (costs, spare) = dispatch!(Level::new(), _ => self.buffer.load(entries, size, goal))?;
        self.market.settle(costs, spare)?;
        let held = self.market.holders.iter().enumerate().filter(|(_, row)| **row != NOBODY);
        pairs.extend(held.map(|(column, &row)| costs.original(row as usize, column)));
        Ok(())
    }
}

#[derive(Default)]
struct Market {
    /// The row that holds each column.
    holders: Vec<u32>,
    /// Rows without a column.
    waiting: Vec<u32>,
    steps: Vec<Step>,
}

/// One step of a path search: `row` was scanned, after which `column` was the nearest.
#[derive(Clone, Copy)]
struct Step {
    row: u32,
    column: u32,
    offset: f64,
    distance: f64,
    price: f64,
}

impl Market {
    fn settle(&mut self, costs: Costs, [prices, distances]: [&mut [f64]; 2]) -> Result<(), Error> {
        self.holders.clear();
        self.holders.resize(costs.columns, NOBODY);
        self.waiting.clear();
        self.waiting.extend((0..costs.rows as u32).rev());
        self.steps.reserve(costs.rows);
        dispatch!(Level::new(), simd => {
            opening_prices(costs, prices)?;
            self.bid(simd, costs, prices);
            while let Some(row) = self.waiting.pop() {
                self.search(simd, costs, row, prices, distances)?;
                self.augment(costs, prices);
            }
            Ok(())
        })
    }

    /// Augmenting row reduction: a row takes its best column, and makes it as dear as its second.
    #[inline(always)]
    fn bid<S: Simd>(&mut self, simd: S, costs: Costs, prices: &mut [f64]) {
        let mut bids_left = BIDS_PER_ROW * costs.rows;
        let mut stuck = 0;
        while stuck < self.waiting.len() && bids_left > 0 {
            let mut still_waiting = stuck;
            bids_left = bids_left.saturating_sub(self.waiting.len() - stuck);
            for at in stuck..self.waiting.len() {
                let row = self.waiting[at];
                let (column, [best, second]) =
                    scan::two_cheapest(simd, costs.row(row as usize), prices);
                let lead = second - best;
                if lead < f64::INFINITY && (lead > 0.0 || self.holders[column] == NOBODY) {
                    prices[column] -= lead;
                    let ousted = std::mem::replace(&mut self.holders[column], row);
                    self.waiting[still_waiting] = ousted;
                    still_waiting += usize::from(ousted != NOBODY);
                } else {
                    self.waiting[still_waiting] = self.waiting[stuck];
                    self.waiting[stuck] = row;
                    (stuck, still_waiting) = (stuck + 1, still_waiting + 1);
                }
            }
            self.waiting.truncate(still_waiting);
        }
    }

    /// Dijkstra's search from `row` to the nearest free column, recorded in `steps`.
    #[inline(always)]
    fn search<S: Simd>(
        &mut self,
        simd: S,
        costs: Costs,
        mut row: u32,
        prices: &mut [f64],
        distances: &mut [f64],
    ) -> Result<(), Error> {
        self.steps.clear();
        distances.fill(f64::INFINITY);
        let (mut offset, mut last_distance) = (0.0, f64::NEG_INFINITY);
        loop {
            let (mut column, distance) =
                scan::relax(simd, costs.row(row as usize), prices, offset, distances);
            if distance == f64::INFINITY {
                return Err(Error::Infeasible);
            }
            if distance == last_distance {
                // Among equally near columns, a free one ends the search at once.
                column = self.free_column_at(distance, distances).unwrap_or(column);
            }
            let price = prices[column];
            self.steps.push(Step { row, column: column as u32, offset, distance, price });
            row = self.holders[column];
            if row == NOBODY {
                return Ok(());
            }
            offset = distance - (costs.at(row as usize, column) - price);
            last_distance = distance;
            // This takes the column out of later scans without a mask.
            (prices[column], distances[column]) = (f64::NEG_INFINITY, f64::INFINITY);
        }
    }

    #[inline(always)]
    fn free_column_at(&self, distance: f64, distances: &[f64]) -> Option<usize> {
        let columns = (0u32..).zip(distances.iter().zip(&self.holders));
        let column_if_free = |(column, (&to_column, &holder))| {
            if (to_column == distance) & (holder == NOBODY) { column } else { NOBODY }
        };
        let first = columns.map(column_if_free).fold(NOBODY, u32::min);
        (first != NOBODY).then_some(first as usize)
    }

    /// Shifts the rows along the path that `search` found, and updates the prices.
    ///
    /// Scans keep no predecessors: finding the few on the path again is cheaper.
    #[inline(always)]
    fn augment(&mut self, costs: Costs, prices: &mut [f64]) {
        let length = self.steps[self.steps.len() - 1].distance;
        for step in &self.steps {
            prices[step.column as usize] = step.price + (step.distance - length);
        }
        let mut steps = &self.steps[..];
        while let [earlier @ .., last] = steps {
            let column = last.column as usize;
            let leads_there = |step: &Step| {
                costs.at(step.row as usize, column) - last.price + step.offset == last.distance
            };
            let before = earlier.iter().position(leads_there).unwrap_or(earlier.len());
            self.holders[column] = steps[before].row;
            steps = &steps[..before];
        }
    }
}

/// Column reduction. Columns that may stay free must share one price, so only squares get it.
#[inline(always)]
fn opening_prices(costs: Costs, prices: &mut [f64]) -> Result<(), Error> {
    if costs.rows < costs.columns {
        prices.fill(0.0);
        return Ok(());
    }
    for row in 0..costs.rows {
        for (price, &cost) in prices.iter_mut().zip(costs.row(row)) {
            *price = if cost < *price { cost } else { *price };
        }
    }
    prices[costs.columns..].fill(0.0);
    if prices.contains(&f64::INFINITY) { Err(Error::Infeasible) } else { Ok(()) }
}
