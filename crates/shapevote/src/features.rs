//! Local reference frames, SHOT and other 3D shape descriptors.

pub use shapevote_features::Error;
