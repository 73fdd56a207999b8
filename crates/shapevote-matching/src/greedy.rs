use fearless_simd::{Level, Simd, dispatch};

use crate::costs::{CostBuffer, Costs, check_size};
use crate::{Cost, Error, Goal, Matching, scan};

/// Takes the best pair whose row and column are both free, until none is left.
///
/// Ties go to the lowest row, then the lowest column. With gains that are not negative, the total
/// is at least half the optimum. Forbidden pairs are never taken, so rows may stay unpaired.
/// Time is linear in the number of entries.
///
/// Fails as [`assign`](crate::assign) does, except that no matrix is infeasible.
///
/// ```
/// use shapevote_matching::{Goal, assign_greedily};
///
/// let found = assign_greedily(&[9.0, 8.0, 7.0, 1.0], [2, 2], Goal::Maximise)?;
/// assert_eq!((found.pairs, found.total), (vec![(0, 0), (1, 1)], 10.0));
/// # Ok::<(), shapevote_matching::Error>(())
/// ```
pub fn assign_greedily<T: Cost>(
    entries: &[T],
    size: [usize; 2],
    goal: Goal,
) -> Result<Matching, Error> {
    check_size(entries.len(), size)?;
    if entries.is_empty() {
        return Ok(Matching::default());
    }
    let mut buffer = CostBuffer::default();
    let (costs, [prices, _]) = buffer.load(entries, size, goal)?;
    Ok(Matching::new(greedy_pairs(costs, prices), entries, size[1]))
}

fn greedy_pairs(costs: Costs, prices: &mut [f64]) -> Vec<(usize, usize)> {
    dispatch!(Level::new(), simd => mutual_favourites(simd, costs, prices))
}

/// A row and a column that are each other's favourite are a pair of the greedy matching, so a
/// chain of favourites finds it with no sort (Preis 1999).
#[inline(always)]
fn mutual_favourites<S: Simd>(simd: S, costs: Costs, prices: &mut [f64]) -> Vec<(usize, usize)> {
    prices.fill(0.0);
    let mut pairs = Vec::with_capacity(costs.rows);
    let mut free_rows: Vec<usize> = (0..costs.rows).collect();
    let mut chain = Vec::new();
    while let Some(row) = chain.pop().or(free_rows.first().copied()) {
        let (column, cost) = scan::cheapest(simd, costs.row(row), prices);
        if cost < f64::INFINITY {
            let mut favourite = (row, f64::INFINITY);
            for &rival in &free_rows {
                let cost = costs.at(rival, column);
                favourite = if cost < favourite.1 { (rival, cost) } else { favourite };
            }
            if favourite.0 != row {
                chain.extend([row, favourite.0]);
                continue;
            }
            pairs.push(costs.original(row, column));
            prices[column] = f64::NEG_INFINITY;
        }
        free_rows.remove(free_rows.partition_point(|&free| free < row));
    }
    pairs
}
