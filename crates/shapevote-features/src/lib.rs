//! Descriptors of 3D shapes: SHOT with its local reference frames, and those of whole shapes and
//! single views that a library compares.

mod error;
mod global;
mod shot;

pub use error::Error;
pub use global::{
    BinOrders, DESCRIPTOR_VERSION, Descriptor, EMBEDDING_LEN, MomentSignature, NormalisedSurface,
    ShapeDescriptors, ViewDescriptors, ViewSimulator,
};
pub use shot::{SHOT_LEN, Shot, ShotFeatures, local_frames};
