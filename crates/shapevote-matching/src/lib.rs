//! Optimal and greedy assignment, and tree matching.
//!
//! Matrices are plain slices of `f32` or `f64`, row by row, with their `[rows, columns]`.
//!
//! ```
//! use shapevote_matching::{Goal, assign};
//!
//! let hours = [
//!     4.0, 1.0, 3.0, //
//!     2.0, 0.0, 5.0, //
//!     3.0, 2.0, 2.0,
//! ];
//! let best = assign(&hours, [3, 3], Goal::Minimise)?;
//! assert_eq!(best.pairs, [(0, 1), (1, 0), (2, 2)]);
//! assert_eq!(best.total, 5.0);
//! # Ok::<(), shapevote_matching::Error>(())
//! ```
//!
//! | to | call |
//! |---|---|
//! | pair rows with columns at the best total | [`assign`] |
//! | take the best remaining pair, again and again | [`assign_greedily`] |
//! | pair the nodes of two trees, keeping parents with parents | [`match_trees`] |
//! | turn a total similarity into a distance | [`Metric::distance`] |

mod costs;
mod error;
mod greedy;
mod matching;
mod metric;
mod optimal;
mod scan;
mod tree;
mod tree_matching;

pub use costs::{Cost, Goal, MAX_ENTRIES};
pub use error::Error;
pub use greedy::assign_greedily;
pub use matching::Matching;
pub use metric::Metric;
pub use optimal::assign;
pub use tree::Tree;
pub use tree_matching::match_trees;
