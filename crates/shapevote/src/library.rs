//! Classify and search 3D shapes by example.

pub use shapevote_library::Error;
