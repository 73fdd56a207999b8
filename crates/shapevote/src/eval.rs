//! Generated shapes, a scan simulator and scores for 3D recognition.

pub use shapevote_eval::{
    DetectionScore, Error, Family, Noise, Part, PoseError, Scanner, SimulatedScan, Stage,
    TrueObject, Yardstick,
};
