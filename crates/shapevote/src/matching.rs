//! Optimal and greedy assignment, and tree matching.

pub use shapevote_matching::{
    Cost, Error, Goal, MAX_ENTRIES, Matching, Metric, Tree, assign, assign_greedily, match_trees,
};
