//! Pose hypotheses from pairs of oriented points (Drost et al. 2010).

mod cluster;
mod pair;
mod table;

pub(crate) use cluster::cluster;
pub(crate) use table::{PairTable, Voters};

use nalgebra::Isometry3;

/// Within a cell, normals more than 30° apart vote separately.
pub(crate) const SAME_DIRECTION: f32 = 0.866;

/// A pose of a model's body in the scene, and the votes for it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Vote {
    pub(crate) pose: Isometry3<f32>,
    pub(crate) weight: f32,
}
