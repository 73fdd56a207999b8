//! Shape trees of depth images, and distances between them.

pub use shapevote_shapetree::Error;
