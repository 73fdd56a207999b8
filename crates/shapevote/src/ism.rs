//! Implicit shape models: Hough voting, mean shift and pose averaging.

pub use shapevote_ism::{
    Activation, ClassScore, Error, Example, Features, HoughBins, Hypothesis, Maximum, MeanShift,
    ModelParts, ShapeDescriber, ShapeModel, ShapeOptions, Vote, VotingOptions, VotingSpace,
    Weighting, mean_rotation,
};
