//! Pose hypotheses from point-pair features (PPF; Drost et al. 2010), of surfels and edges alike.
//!
//! A reference point costs its partners within reach times the model's pairs of a feature.

mod cluster;
mod hypothesis;
mod pair;
mod sample;
mod table;
mod visibility;

use cluster::cluster;
pub(crate) use hypothesis::{hypotheses, shortlist};
pub(crate) use sample::SampledPoints;
pub(crate) use table::PairTable;
use table::Voters;

use nalgebra::Isometry3;

/// A pose of a model's body in the scene, and the votes for it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Vote {
    pub(crate) pose: Isometry3<f32>,
    pub(crate) weight: f32,
}
