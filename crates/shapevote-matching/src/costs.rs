//! The matrix as the solvers want it: minimised, no taller than wide, in whole vectors of `f64`.

use crate::Error;
use crate::scan::LANES;

/// The most entries that a matrix may have. The solvers copy it, at 8 bytes an entry.
pub const MAX_ENTRIES: usize = 1 << 30;

/// Sums of [`MAX_ENTRIES`] values up to this size stay finite.
pub(crate) const LARGEST_SAFE: f64 = 1e280;

/// Brings `f64::MAX` under [`LARGEST_SAFE`]; a power of two, so nothing is rounded.
const SHRINK: f64 = 1.0 / (1u128 << 100) as f64;

/// An entry of a matrix, such as `f32`, `f64`, `i32` or `u16`. Sums are taken in `f64`.
pub trait Cost: Copy + Into<f64> {}

impl<T: Copy + Into<f64>> Cost for T {}

/// Whether entries are costs or gains.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Goal {
    /// Seek the least total; `INFINITY` forbids a pair.
    Minimise,
    /// Seek the greatest total; `NEG_INFINITY` forbids a pair.
    Maximise,
}

pub(crate) fn check_size(found: usize, [rows, columns]: [usize; 2]) -> Result<(), Error> {
    match rows.saturating_mul(columns) {
        entries if entries > MAX_ENTRIES => Err(Error::TooLarge { rows, columns }),
        entries if entries != found => Err(Error::WrongLength { rows, columns, found }),
        _ => Ok(()),
    }
}

/// Rows of costs, padded with infinity, and two spare rows for a solver's own use.
#[derive(Default)]
pub(crate) struct CostBuffer {
    values: Vec<f64>,
}

/// A view of a loaded [`CostBuffer`].
#[derive(Clone, Copy)]
pub(crate) struct Costs<'a> {
    values: &'a [f64],
    stride: usize,
    transposed: bool,
    pub(crate) rows: usize,
    pub(crate) columns: usize,
}

impl CostBuffer {
    /// Copies a matrix of checked, non-zero size. The spare rows hold infinity.
    #[inline(always)]
    pub(crate) fn load<T: Cost>(
        &mut self,
        entries: &[T],
        size: [usize; 2],
        goal: Goal,
    ) -> Result<(Costs<'_>, [&mut [f64]; 2]), Error> {
        let transposed = size[0] > size[1];
        let (rows, columns) = (size[0].min(size[1]), size[0].max(size[1]));
        let stride = columns.next_multiple_of(LANES);
        let sign = if goal == Goal::Minimise { 1.0 } else { -1.0 };

        self.values.clear();
        self.values.resize((rows + 2) * stride + LANES, f64::INFINITY);
        // Vectors that straddle cache lines load at half the speed.
        let start = self.values.as_ptr().align_offset(LANES * size_of::<f64>()) % LANES;
        let mut unusual = false;
        for row in 0..rows {
            let line = &mut self.values[start + (row + 2) * stride..][..columns];
            let mut set = |cost: &mut f64, entry: T| {
                *cost = sign * entry.into();
                unusual |= !((cost.abs() <= LARGEST_SAFE) | (*cost == f64::INFINITY));
            };
            if transposed {
                line.iter_mut().zip(entries.chunks_exact(rows)).for_each(|(c, e)| set(c, e[row]));
            } else {
                line.iter_mut().zip(&entries[row * columns..]).for_each(|(c, &e)| set(c, e));
            }
        }
        if unusual {
            check_entries(entries, size[1], sign)?;
            self.values.iter_mut().for_each(|cost| *cost *= SHRINK);
        }

        let (spare, values) = self.values[start..].split_at_mut(2 * stride);
        Ok((Costs { values, stride, transposed, rows, columns }, spare.split_at_mut(stride).into()))
    }
}

#[cold]
fn check_entries<T: Cost>(entries: &[T], columns: usize, sign: f64) -> Result<(), Error> {
    let mut values = entries.iter().map(|&entry| entry.into()).enumerate();
    match values.find(|&(_, value): &(_, f64)| value.is_nan() || sign * value == f64::NEG_INFINITY)
    {
        Some((at, value)) => {
            Err(Error::InvalidCost { row: at / columns, column: at % columns, value })
        }
        None => Ok(()),
    }
}

impl<'a> Costs<'a> {
    #[inline(always)]
    pub(crate) fn row(&self, row: usize) -> &'a [f64] {
        &self.values[row * self.stride..][..self.stride]
    }

    #[inline(always)]
    pub(crate) fn at(&self, row: usize, column: usize) -> f64 {
        self.values[row * self.stride + column]
    }

    /// The caller's `(row, column)` for ours.
    #[inline(always)]
    pub(crate) fn original(&self, row: usize, column: usize) -> (usize, usize) {
        if self.transposed { (column, row) } else { (row, column) }
    }
}
