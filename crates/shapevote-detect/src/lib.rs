//! Find known objects and their 6-DoF pose in cluttered scans.
//!
//! Pairs of oriented points and edges vote for poses, and ICP refines them. Each pose is rendered
//! and compared with the scan, a fitted model turns that evidence into a probability, and the set of
//! poses that explains the scan best is chosen. Start at [`Detector`].

mod check;
mod detection;
mod detector;
mod error;
#[cfg(test)]
mod fixtures;
mod model;
mod options;
mod prepared;
mod propose;
mod scene;
mod score;
mod search;
mod select;
mod shot;
mod tuning;
mod unusable;
mod verify;

pub use check::Check;
pub use detection::{
    Alternative, Detection, Evidence, Findings, Rejection, ScoredPose, Symmetry, ViewEvidence,
};
pub use detector::Detector;
pub use error::Error;
pub use options::{DetectorOptions, Method, Seib2015, Viewpoint};
pub use prepared::{PreparedScene, ShotMatches};
pub use score::{ScoreExample, ScoreModel, Terms};
pub use shapevote_registration::FreeMotion;
pub use unusable::{Cause, Unusable};
