//! What a search gives back. Lengths are in the scene's unit, and places in its coordinates.

use std::fmt;

use nalgebra::{Isometry3, Matrix4};
use shapevote_geometry::{OrientedBox, Sensor};
use shapevote_registration::FreeMotion;

use crate::{Check, Terms, Unusable};

/// An instance of a model in a scene, with the evidence for it.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Detection {
    /// The model's name.
    pub name: String,
    /// Its place among the detector's models.
    pub model: usize,
    /// The probability that the model is there, at this pose or one that the scan cannot tell from it.
    pub score: f64,
    /// Maps the model's own coordinates, times [`model_scale`](Self::model_scale), to the scene's.
    pub scene_from_model: Isometry3<f64>,
    /// The model scale of the options; [`matrix`](Self::matrix) includes it.
    pub model_scale: f64,
    /// The model's box at this pose.
    pub bounding_box: OrientedBox,
    /// The share of the model's whole surface that the scene shows.
    pub visible: f64,
    /// The root mean square distance of [`points`](Self::points) from the model's surface.
    pub residual: f64,
    /// The scene's points on the model, ascending: indices into a cloud's input, a depth image's
    /// pixels or a mesh's vertices.
    pub points: Vec<u32>,
    /// The model's symmetry. Poses that differ only by it are one detection.
    pub symmetry: Symmetry,
    /// Whether a different pose or model fits as well, because what would decide is hidden.
    pub ambiguous: bool,
    /// The other models that fit these points equally well, best first.
    pub alternatives: Vec<Alternative>,
    /// The motions that the visible surface and edges do not resist, those of the symmetry included.
    pub unconstrained: Vec<FreeMotion>,
    /// The measures that the score comes from.
    pub evidence: Evidence,
}

impl Detection {
    /// Maps the model's own coordinates to the scene's, the model scale included.
    pub fn matrix(&self) -> Matrix4<f64> {
        self.scene_from_model.to_homogeneous().prepend_scaling(self.model_scale)
    }
}

/// A model that the scan cannot tell from a detection's own.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Alternative {
    /// The model's name.
    pub name: String,
    /// Its place among the detector's models.
    pub model: usize,
    /// Its pose, as in a [`Detection`].
    pub scene_from_model: Isometry3<f64>,
}

/// The measures behind a score. "Confirmed" pixels are those at which the scan lies on the model.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Evidence {
    /// Of the pixels that the model would cover alone, the share that is confirmed.
    pub coverage: f64,
    /// How firmly the confirmed surface and edges hold the pose: near 0 for a plane, about 0.1 for
    /// a shape with features in every direction.
    pub constraint: f64,
    /// The root mean square distance of the confirmed pixels from the model, in diameters.
    pub misfit: f64,
    /// The share of the outline at which the scanned surface runs on smoothly.
    pub overrun: f64,
    /// Pixels that just miss the model, on either side, over the confirmed ones.
    pub near_misses: f64,
    /// Those of them that are inside the model, likewise.
    pub inside: f64,
    /// Whether the model stands firmly on a table or floor, as a wrong pose seldom does.
    pub stands: bool,
    /// What the sensor's view adds, if there is a viewpoint.
    pub view: Option<ViewEvidence>,
    /// All that the score weighs.
    #[cfg_attr(feature = "serde", serde(default))]
    pub terms: Terms,
}

/// The measures that need a viewpoint.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct ViewEvidence {
    /// The share of the model's outline that meets a depth edge, or what the model rests on.
    pub outline: f64,
    /// The share of it at which the scan goes on in the same plane.
    pub flush: f64,
    /// Pixels that the sensor saw through, over the confirmed ones.
    pub seen_through: f64,
    /// The share of the model's pixels that have no reading.
    pub blank: f64,
    /// Pixels at which the model is just under the scan, over the confirmed ones.
    pub buried: f64,
}

/// A pose that a search verified, whatever became of it.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct ScoredPose {
    /// The model's place among the detector's models.
    pub model: usize,
    /// As in a [`Detection`].
    pub scene_from_model: Isometry3<f64>,
    /// The probability that the detector's score gives it.
    pub score: f64,
    /// What that is made of.
    pub terms: Terms,
    /// Whether a better pose explains the same points.
    pub is_outdone: bool,
}

/// The rotations that leave a model looking the same. Mirror images are no poses, so they do not
/// count.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub enum Symmetry {
    /// Each pose looks different.
    None,
    /// This many poses look the same: 4 for a brick, 12 for a hexagonal nut.
    Discrete(usize),
    /// It is round about an axis, like a cone.
    Revolution,
    /// It is round about an axis and can be turned end for end, like a washer.
    RevolutionWithFlip,
    /// Every rotation looks the same.
    Sphere,
}

impl fmt::Display for Symmetry {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => out.write_str("none"),
            Self::Discrete(poses) => write!(out, "{poses}-fold"),
            Self::Revolution => out.write_str("revolution"),
            Self::RevolutionWithFlip => out.write_str("revolution-with-flip"),
            Self::Sphere => out.write_str("sphere"),
        }
    }
}

/// A candidate that is no detection, and why.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Rejection {
    /// Its pose, score and evidence.
    pub candidate: Detection,
    /// The check that it did worst in.
    pub failed: Check,
}

/// All that a search has to say.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Findings {
    /// The detections, best first.
    pub detections: Vec<Detection>,
    /// One for each model that has no detection, unless nothing in the scene voted for it.
    pub rejections: Vec<Rejection>,
    /// The next few candidates of each model, found or not, at places that no detection holds.
    pub runners_up: Vec<Rejection>,
    /// The models that could not be searched for, each with the cause.
    pub unusable: Vec<Unusable>,
    /// Where the scene was taken to be seen from.
    pub sensor: Sensor,
}
