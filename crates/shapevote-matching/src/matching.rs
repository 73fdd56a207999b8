use crate::Cost;

/// Pairs in which no row and no column occurs twice.
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Matching {
    /// `(row, column)`, by rising row. For trees, a node of the first and a node of the second.
    pub pairs: Vec<(usize, usize)>,
    /// The sum of the pairs' entries.
    pub total: f64,
}

impl Matching {
    pub(crate) fn new<T: Cost>(
        mut pairs: Vec<(usize, usize)>,
        entries: &[T],
        columns: usize,
    ) -> Self {
        pairs.sort_unstable();
        let entry = |&(row, column): &(usize, usize)| entries[row * columns + column].into();
        let total = pairs.iter().map(entry).fold(0.0, |sum, value: f64| sum + value);
        Self { pairs, total }
    }
}
