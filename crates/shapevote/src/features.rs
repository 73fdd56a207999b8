//! Local reference frames, SHOT and other 3D shape descriptors.

pub use shapevote_features::{
    Error, FOLDED_SHOT_LEN, SHOT_LEN, Shot, ShotFeatures, fold_shot, local_frames,
};
