//! Pose hypotheses from point-pair features (PPF; Drost et al. 2010), of surfels and edges alike.
//!
//! A reference point costs its partners within reach times the model's pairs of a feature.

mod cluster;
mod hypothesis;
mod sample;

pub(crate) use hypothesis::{hypotheses, shortlist};
pub(crate) use sample::SampledPoints;
