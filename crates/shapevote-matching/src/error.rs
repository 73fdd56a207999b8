/// Why a matching could not be made.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The slice does not have the stated size.
    #[error("{found} values do not fill {rows} rows of {columns}: pass them all, row by row")]
    WrongLength {
        /// The stated rows.
        rows: usize,
        /// The stated columns.
        columns: usize,
        /// The length of the slice.
        found: usize,
    },
    /// The matrix has more than [`MAX_ENTRIES`](crate::MAX_ENTRIES).
    #[error(
        "a matrix of {rows} by {columns} is over the limit of {} entries: split the problem",
        crate::MAX_ENTRIES
    )]
    TooLarge {
        /// The stated rows.
        rows: usize,
        /// The stated columns.
        columns: usize,
    },
    /// An entry is NaN, or infinitely good.
    #[error(
        "row {row}, column {column} is {value}: give a finite number, or forbid the pair with \
         +inf when minimising and -inf when maximising"
    )]
    InvalidCost {
        /// Its row.
        row: usize,
        /// Its column.
        column: usize,
        /// The entry.
        value: f64,
    },
    /// A similarity between two nodes is negative, not finite, or too large to add up.
    #[error("row {row}, column {column} is {value}: similarities must lie between 0 and 1e280")]
    InvalidSimilarity {
        /// The node of the first tree.
        row: usize,
        /// The node of the second tree.
        column: usize,
        /// The entry.
        value: f64,
    },
    /// Every full assignment has a forbidden pair.
    #[error("every full assignment has a forbidden pair: allow more pairs, at a high finite cost")]
    Infeasible,
    /// The parents have a cycle, an index past the end, or not exactly one root.
    #[error("the parents are not a tree: every node must lead to one root, its own parent")]
    NotATree,
}
