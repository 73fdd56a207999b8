//! Find known objects and their 6-DoF pose in cluttered scans.
//!
//! Pairs of oriented points vote for poses, mean shift groups the votes, point-to-plane ICP refines
//! them, and each pose is verified against what the sensor saw. Start at [`Detector`].

mod detection;
mod detector;
mod error;
mod model;
mod options;
mod prepared;
mod propose;
mod scene;
mod search;
mod shot;
mod unusable;
mod verify;

pub use detection::{
    Check, Detection, Evidence, Findings, FreeMotion, Rejection, Symmetry, ViewEvidence,
};
pub use detector::Detector;
pub use error::Error;
pub use options::{DetectorOptions, Method, Seib2015, Viewpoint};
pub use prepared::{PreparedScene, ShotMatches};
pub use unusable::{Cause, Unusable};
