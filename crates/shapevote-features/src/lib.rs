//! Local reference frames and SHOT descriptors.

mod error;
mod shot;

pub use error::Error;
pub use shot::{SHOT_LEN, Shot, ShotFeatures, local_frames};
