//! Nearest neighbours among descriptors.

pub use shapevote_index::Error;
