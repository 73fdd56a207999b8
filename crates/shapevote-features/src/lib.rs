//! Local reference frames, SHOT and other 3D shape descriptors.

mod error;
mod shot;

pub use error::Error;
pub use shot::{FOLDED_SHOT_LEN, SHOT_LEN, Shot, ShotFeatures, fold_shot, local_frames};
