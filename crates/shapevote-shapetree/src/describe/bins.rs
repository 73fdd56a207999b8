//! Soft bins, in which a sample is shared between its two nearest, and tables of them.

use std::array::from_fn;

/// A value's shares of `N` bins whose centres run evenly from `first` to `last`.
#[inline(always)]
pub(super) fn soft<const N: usize>(value: f32, [first, last]: [f32; 2]) -> [f32; N] {
    let top = (N - 1) as f32;
    let place = ((value - first) * (top / (last - first))).clamp(0.0, top);
    from_fn(|bin| {
        let share = 1.0 - (place - bin as f32).abs();
        if share > 0.0 { share } else { 0.0 }
    })
}

/// Every product of one of `slow` and one of `fast`.
#[inline(always)]
pub(super) fn outer<const A: usize, const B: usize, const AB: usize>(
    slow: [f32; A],
    fast: [f32; B],
) -> [f32; AB] {
    const { assert!(A * B == AB) };
    from_fn(|at| slow[at / B] * fast[at % B])
}

/// A sum of outer products.
pub(super) struct Table<const ROWS: usize, const COLUMNS: usize>([[f32; COLUMNS]; ROWS]);

impl<const ROWS: usize, const COLUMNS: usize> Table<ROWS, COLUMNS> {
    pub(super) fn new() -> Self {
        Self([[0.0; COLUMNS]; ROWS])
    }

    #[inline(always)]
    pub(super) fn add(&mut self, rows: [f32; ROWS], columns: [f32; COLUMNS]) {
        for (line, factor) in self.0.iter_mut().zip(rows) {
            *line = from_fn(|at| line[at] + factor * columns[at]);
        }
    }

    pub(super) fn row(&self, row: usize) -> [f32; COLUMNS] {
        self.0[row]
    }

    /// Square roots of shares, between which the Euclidean distance is Hellinger's.
    pub(super) fn rooted(&self) -> Vec<f32> {
        let total = self.0.as_flattened().iter().sum::<f32>().max(f32::MIN_POSITIVE);
        self.0.as_flattened().iter().map(|count| (count / total).sqrt()).collect()
    }

    /// The means over `count` samples, without their signs.
    pub(super) fn magnitudes(&self, count: usize) -> Vec<f32> {
        self.0.as_flattened().iter().map(|sum| sum.abs() / count.max(1) as f32).collect()
    }
}
