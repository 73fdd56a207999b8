//! Find known objects and their 6-DoF pose in cluttered scans.

pub use shapevote_detect::{
    Alternative, Cause, Check, Detection, Detector, DetectorOptions, Error, Evidence, Findings,
    FreeMotion, Method, PreparedScene, Rejection, ScoreExample, ScoreModel, ScoredPose, Seib2015,
    ShotMatches, Symmetry, Terms, Unusable, ViewEvidence, Viewpoint,
};
