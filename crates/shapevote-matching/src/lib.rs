//! Optimal and greedy assignment, and tree matching.

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {}
