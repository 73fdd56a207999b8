//! Local reference frames and SHOT descriptors.

pub use shapevote_features::{Error, SHOT_LEN, Shot, ShotFeatures, local_frames};
