//! Generated shapes, a scan simulator and scores for 3D recognition.

pub use shapevote_eval::{
    ClassAccuracy, ClassificationScore, Confusion, DetectionScore, Error, Family, FlatPart,
    Household, Noise, Part, PoseError, RetrievalScore, Scanner, SimulatedScan, Stage, ThinPart,
    TrueObject, TrueScene, Yardstick, area_under_roc, rigid_pose,
};
