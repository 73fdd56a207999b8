//! Jonker and Volgenant's (1987) shortest augmenting paths, a whole row at a time.
//!
//! Every column has a price. A row only ever holds a column with its least `cost − price`, which
//! makes the assignment optimal once every row holds one.

use std::cell::RefCell;
use std::collections::VecDeque;

use fearless_simd::{Level, Simd, dispatch};

use crate::costs::{CostBuffer, Costs, check_size};
use crate::{Cost, Error, Goal, Matching, scan};

const NOBODY: u32 = u32::MAX;

/// Bids are cheaper than path searches but can go on for ever. Larger matrices gain from more.
fn bids_per_row(rows: usize) -> usize {
    (rows / 64).clamp(2, 8)
}

/// Smaller matrices are solved before an auction would pay.
const LEAST_ROWS_TO_AUCTION: usize = 180;

/// The least raise in each round of an auction, in typical gaps between a row's two best costs.
const RAISES: [f64; 2] = [2.0, 0.4];

/// Up to this size, allocating would be much of the work, so each thread keeps its memory.
const SMALL_ENTRIES: usize = 1024;

thread_local! {
    static SMALL_SOLVER: RefCell<Solver> = RefCell::default();
}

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
    let mut pairs = Vec::new();
    if entries.len() <= SMALL_ENTRIES {
        SMALL_SOLVER.with_borrow_mut(|solver| solver.solve(entries, size, goal, &mut pairs))?;
    } else {
        Solver::default().solve(entries, size, goal, &mut pairs)?;
    }
    Ok(Matching::new(pairs, entries, size[1]))
}

/// Memory that serves one problem after another.
#[derive(Default)]
pub(crate) struct Solver {
    buffer: CostBuffer,
    market: Market,
}

impl Solver {
    /// Sets `pairs`, by rising row, for a matrix of checked, non-zero size.
    pub(crate) fn solve<T: Cost>(
        &mut self,
        entries: &[T],
        size: [usize; 2],
        goal: Goal,
        pairs: &mut Vec<(usize, usize)>,
    ) -> Result<(), Error> {
        let (costs, spare) = dispatch!(Level::new(), _ => self.buffer.load(entries, size, goal))?;
        self.market.settle(costs, spare)?;
        pairs.clear();
        pairs.resize(costs.rows, (0, 0));
        let held = self.market.holders.iter().enumerate().filter(|(_, row)| **row != NOBODY);
        for (rank, (column, &row)) in held.enumerate() {
            let place = if size[0] > size[1] { rank } else { row as usize };
            pairs[place] = costs.original(row as usize, column);
        }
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
        self.release_all(costs);
        self.steps.reserve(costs.rows);
        dispatch!(Level::new(), simd => {
            opening_prices(costs, prices)?;
            self.bid(simd, costs, prices);
            if self.is_contested(costs) {
                self.auction(simd, costs, prices, distances);
                self.bid(simd, costs, prices);
            }
            while let Some(row) = self.waiting.pop() {
                self.search(simd, costs, row, prices, distances)?;
                self.augment(costs, prices);
            }
            Ok(())
        })
    }

    #[inline(always)]
    fn release_all(&mut self, costs: Costs) {
        self.holders.clear();
        self.holders.resize(costs.columns, NOBODY);
        self.waiting.clear();
        self.waiting.extend((0..costs.rows as u32).rev());
    }

    /// Whether bidding left so many rows waiting that their searches would be long.
    fn is_contested(&self, costs: Costs) -> bool {
        let is_large_square = costs.rows == costs.columns && costs.rows >= LEAST_ROWS_TO_AUCTION;
        is_large_square && self.waiting.len() > costs.rows / 10
    }

    /// Bertsekas's auction, for its prices alone: any are right for a square matrix, and nearly
    /// optimal ones keep the searches short.
    #[inline(always)]
    fn auction<S: Simd>(&mut self, simd: S, costs: Costs, prices: &mut [f64], spare: &mut [f64]) {
        /// Ends a round that forbidden pairs or a poor guess of the gap would drag out.
        const MOST_BIDS_PER_ROW: usize = 50;
        /// Keeps prices at the scale of the contested costs, where sums lose no digits.
        const MOST_GAPS: f64 = 100.0;
        spare.fill(0.0);
        let mut gaps = [0.0; 15];
        for (gap, &row) in gaps.iter_mut().zip(&self.waiting) {
            let (_, [best, second]) = scan::two_cheapest(simd, costs.row(row as usize), spare);
            *gap = if second < f64::INFINITY { second - best } else { 0.0 };
        }
        gaps.sort_by(f64::total_cmp);
        let gap = gaps[gaps.len() / 2];
        if gap == 0.0 {
            return;
        }
        for raise in RAISES {
            self.holders.fill(NOBODY);
            let mut queue: VecDeque<_> = (0..costs.rows as u32).collect();
            for _ in 0..MOST_BIDS_PER_ROW * costs.rows {
                let Some(row) = queue.pop_front() else { break };
                let (column, [best, second]) =
                    scan::two_cheapest(simd, costs.row(row as usize), prices);
                prices[column] -= (second - best).min(MOST_GAPS * gap) + raise * gap;
                let ousted = std::mem::replace(&mut self.holders[column], row);
                queue.extend((ousted != NOBODY).then_some(ousted));
            }
        }
        self.release_all(costs);
    }

    /// Augmenting row reduction: a row takes its best column, and makes it as dear as its second.
    #[inline(always)]
    fn bid<S: Simd>(&mut self, simd: S, costs: Costs, prices: &mut [f64]) {
        let mut bids_left = bids_per_row(costs.rows) * costs.rows;
        // The first `stuck` of the waiting rows gain nothing by bidding.
        let mut stuck = 0;
        while stuck < self.waiting.len() && bids_left > 0 {
            let mut still_waiting = stuck;
            let bidders = stuck..self.waiting.len();
            bids_left = bids_left.saturating_sub(bidders.len());
            for at in bidders {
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
