//! Classify and search 3D shapes by example.

pub use shapevote_library::{
    Changes, Classification, EMBEDDING_LEN, EMBEDDING_VERSION, Error, Example, ExampleInfo,
    FusionOptions, HoughOptions, LabelScore, Library, Match, Method, SceneObject, SearchOptions,
    ShapeKind, Source, Staleness, Trainer, embed,
};
