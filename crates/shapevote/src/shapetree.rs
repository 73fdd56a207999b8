//! Shape trees of depth images, and distances between them.

pub use shapevote_shapetree::{
    Comparison, Component, Cutoff, Descriptor, Error, Matcher, NearView, ShapeTree,
    ShapeTreeOptions, TreeBuilder, TreeComparer, Units, ViewClassifier, Weighting,
};
