//! What a search gives back. Lengths are in the scene's unit, and places in its coordinates.

use std::fmt;

use nalgebra::{Isometry3, Matrix4, Point3, Vector3};
use shapevote_geometry::{OrientedBox, Sensor};

use crate::Unusable;

/// An instance of a model in a scene, with the evidence for it.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Detection {
    /// The model's name.
    pub name: String,
    /// Its place among the detector's models.
    pub model: usize,
    /// From 0 to 1, with the same meaning for every model; above 0.5 a pose is likely right.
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
    /// Whether a different pose fits as well, because what would decide between them is hidden.
    pub ambiguous: bool,
    /// The motions that the visible surface does not resist, those of the symmetry included.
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

/// The measures behind a score. "Explained" surface is scanned surface that lies on the model.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Evidence {
    /// Of what one scan would show of the model alone, the share that this scene shows.
    pub coverage: f64,
    /// How firmly the explained surface holds the pose: near 0 for a plane, about 0.1 for a shape
    /// with features in every direction.
    pub constraint: f64,
    /// The root mean square distance of the explained surface from the model's, in diameters.
    pub misfit: f64,
    /// Scanned surface that runs on smoothly beyond the model, over the explained surface.
    pub overrun: f64,
    /// Scanned surface that is parallel to the model's but just misses it, over the same.
    pub near_misses: f64,
    /// Scanned surface inside the model, over the same.
    pub inside: f64,
    /// Whether the model stands firmly on a table or floor, as a wrong pose seldom does.
    pub stands: bool,
    /// What the sensor's view adds, if there is a viewpoint.
    pub view: Option<ViewEvidence>,
}

/// The measures that need a viewpoint. "Confirmed" surface is model surface that the sensor saw.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct ViewEvidence {
    /// The share of the model's outline that meets a depth edge.
    pub outline: f64,
    /// The share of it at which the scan goes on at about the same depth.
    pub flush: f64,
    /// Model surface that the sensor saw through, over the confirmed surface.
    pub seen_through: f64,
    /// Model surface where the sensor got no reading, over the same.
    pub blank: f64,
    /// Model surface just under the scanned surface, over the same.
    pub buried: f64,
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

/// A way in which a pose could change and still fit the visible surface.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub enum FreeMotion {
    /// Sliding.
    Slide {
        /// The unit direction.
        direction: Vector3<f64>,
    },
    /// Turning about a line.
    Turn {
        /// The line's unit direction.
        axis: Vector3<f64>,
        /// A point on it.
        through: Point3<f64>,
    },
}

/// What a rejected candidate failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum Check {
    /// The coverage and outline are too small.
    TooLittleSeen,
    /// What is seen is so plain, such as one flat patch, that many shapes would fit it.
    Featureless,
    /// The sensor saw through the place where the model would be, or saw surface inside it.
    SeenThrough,
    /// The scanned surface runs on beyond the model.
    SurfaceGoesOn,
    /// The surfaces are farther apart than noise explains.
    LooseFit,
    /// A detection explains the same points better.
    Outdone,
    /// Its centre lies outside the search region.
    OutsideRegion,
    /// Too few votes agree on it; only where votes alone decide.
    TooFewVotes,
}

impl fmt::Display for Check {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::TooLittleSeen => "too little of it is seen",
            Self::Featureless => "the part that fits is too plain to tell",
            Self::SeenThrough => "the sensor saw through it",
            Self::SurfaceGoesOn => "the scanned surface runs on beyond it",
            Self::LooseFit => "it fits too loosely",
            Self::Outdone => "another detection explains its points better",
            Self::OutsideRegion => "it lies outside the search region",
            Self::TooFewVotes => "too few votes agree on it",
        })
    }
}

/// The best candidate of a model that was not found.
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
    /// The models that could not be searched for, each with the cause.
    pub unusable: Vec<Unusable>,
    /// Where the scene was taken to be seen from.
    pub sensor: Sensor,
}
