use nalgebra::Point3;
use shapevote_ism::{VotingOptions, VotingSpace, Weighting};

use crate::Error;

/// The score from which a pose is more likely right than wrong.
pub(crate) const LIKELY: f64 = 0.5;

/// A false detection costs more than a miss, so a pose must be better than likely.
const LEAST_SCORE: f64 = 0.6;

/// What users turn. Every length and threshold of the search follows from the models and the scan.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct DetectorOptions {
    /// Detections that score less are rejected. From 0 to 1; 0.6 by default, and 0.5 for the preset.
    pub least_score: f64,
    /// Only this many of each model's detections, the best, are kept. All by default.
    pub most_instances: Option<usize>,
    /// The lowest and highest corner of a box, in the scene's coordinates, that an object's centre
    /// must lie in. A small region also makes the search faster.
    pub region: Option<[Point3<f64>; 2]>,
    /// Takes the models' unit to the scene's: 0.001 for millimetres against metres. 1 by default.
    pub model_scale: f64,
    /// Where the scene was seen from.
    pub viewpoint: Viewpoint,
    /// How objects are found.
    pub method: Method,
}

/// How objects are found.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum Method {
    /// Votes from point pairs, refined by ICP and verified.
    #[default]
    PointPairs,
    /// Votes from SHOT alone, neither refined nor verified. It suits clean scans only.
    Seib2015(Seib2015),
}

/// The settings of Seib, Link and Paulus (2015) for scenes. The default is the paper's best.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct Seib2015 {
    /// The paper's lengths are shares of this, in the scene's unit: the SHOT radius 0.03, the
    /// bandwidth 0.2 and the bin size 0.4. By default twice the largest model's diameter.
    pub scene_radius: Option<f64>,
    /// How many stored features each of the scene's activates: the paper's k.
    pub neighbours: usize,
    /// How much a vote counts.
    pub weighting: Weighting,
    /// Where votes are gathered.
    pub space: VotingSpace,
}

impl Default for Seib2015 {
    fn default() -> Self {
        let VotingOptions { neighbours, weighting, space, .. } = VotingOptions::seib2015_scene(1.0);
        Self { scene_radius: None, neighbours, weighting, space }
    }
}

/// Where a scene was seen from. With a viewpoint, free space and outlines count as evidence.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub enum Viewpoint {
    /// The scene's own unless its points contradict it, or else the origin if the scene is one
    /// layer as seen from there. See [`Shape::sensor`](shapevote_geometry::Shape::sensor).
    #[default]
    Automatic,
    /// This place, in the scene's coordinates. It is believed without a test.
    At(Point3<f64>),
    /// None, as for a scene that is merged from several scans.
    Unknown,
}

impl Default for DetectorOptions {
    fn default() -> Self {
        Self {
            least_score: LEAST_SCORE,
            most_instances: None,
            region: None,
            model_scale: 1.0,
            viewpoint: Viewpoint::Automatic,
            method: Method::PointPairs,
        }
    }
}

impl DetectorOptions {
    /// The paper's detection, by votes alone.
    pub fn seib2015() -> Self {
        Self {
            method: Method::Seib2015(Seib2015::default()),
            least_score: LIKELY,
            ..Self::default()
        }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        if let Method::Seib2015(Seib2015 { scene_radius, neighbours, .. }) = self.method {
            let is_length = scene_radius.is_none_or(|radius| (1e-12..=1e15).contains(&radius));
            Error::require(is_length, "the scene's radius", "from 1e-12 to 1e15")?;
            Error::require(
                (1..=100).contains(&neighbours),
                "the number of neighbours",
                "from 1 to 100",
            )?;
        }
        Error::require((0.0..=1.0).contains(&self.least_score), "the least score", "from 0 to 1")?;
        Error::require(self.most_instances != Some(0), "the most instances", "at least 1")?;
        Error::require(
            (1e-12..=1e12).contains(&self.model_scale),
            "the model scale",
            "from 1e-12 to 1e12",
        )?;
        let ascends = |[low, high]: [Point3<f64>; 2]| (0..3).all(|axis| low[axis] <= high[axis]);
        Error::require(
            self.region.is_none_or(ascends),
            "the region",
            "its lowest corner and then its highest",
        )?;
        let is_finite = match self.viewpoint {
            Viewpoint::At(place) => place.iter().all(|coordinate| coordinate.abs() <= 1e15),
            Viewpoint::Automatic | Viewpoint::Unknown => true,
        };
        Error::require(is_finite, "the viewpoint", "finite")
    }

    pub(crate) fn region_holds(&self, point: &Point3<f64>) -> bool {
        self.region.is_none_or(|[low, high]| (low - point).sup(&(point - high)).max() <= 0.0)
    }
}
