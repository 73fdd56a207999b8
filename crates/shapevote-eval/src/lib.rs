//! Generated shapes, a scan simulator and scores for 3D recognition.

mod error;
mod poses;
mod recognition;
mod shapes;
mod simulation;
mod surface;
mod truth;

pub use error::Error;
pub use poses::{DetectionScore, PoseError, TrueObject, Yardstick};
pub use recognition::{
    ClassAccuracy, ClassificationScore, Confusion, RetrievalScore, area_under_roc,
};
pub use shapes::{Family, FlatPart, Household, Part, ThinPart};
pub use simulation::{Noise, Scanner, SimulatedScan, Stage};
pub use truth::{TrueScene, rigid_pose};
