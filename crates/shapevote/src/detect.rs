//! Find known objects and their 6-DoF pose in cluttered scans.

pub use shapevote_detect::{
    Cause, Check, Detection, Detector, DetectorOptions, Error, Evidence, Findings, FreeMotion,
    Method, PreparedScene, Rejection, Seib2015, ShotMatches, Symmetry, Unusable, ViewEvidence,
    Viewpoint,
};
