//! Classify and search 3D shapes by example.

pub use shapevote_library::{
    Classification, EMBEDDING_LEN, Error, Example, ExampleInfo, FusionOptions, HoughOptions,
    LabelScore, Library, Match, Method, SearchOptions, ShapeKind, Source, Trainer, embed,
};
