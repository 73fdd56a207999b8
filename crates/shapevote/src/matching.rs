//! Optimal and greedy assignment, and tree matching.

pub use shapevote_matching::Error;
