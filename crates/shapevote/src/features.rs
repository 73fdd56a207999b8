//! Descriptors: SHOT with its local reference frames, and those of whole shapes and single views.

pub use shapevote_features::{
    BinOrders, DESCRIPTOR_VERSION, Descriptor, EMBEDDING_LEN, Error, MomentSignature,
    NormalisedSurface, SHOT_LEN, ShapeDescriptors, Shot, ShotFeatures, ViewDescriptors,
    ViewSimulator, local_frames,
};
