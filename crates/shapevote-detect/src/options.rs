use nalgebra::Point3;

use crate::Error;

/// The score from which a pose is more likely right than wrong.
pub(crate) const LIKELY: f64 = 0.5;

/// What users turn. Every length and threshold of the search follows from the models and the scan.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct DetectorOptions {
    /// Detections that score less are rejected. From 0 to 1; 0.5 by default.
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
}

/// Where a scene was seen from. With a viewpoint, free space and outlines count as evidence.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub enum Viewpoint {
    /// The scene's own, or else the origin if the scene is one layer as seen from there.
    #[default]
    Automatic,
    /// This place, in the scene's coordinates.
    At(Point3<f64>),
    /// None, as for a scene that is merged from several scans.
    Unknown,
}

impl Default for DetectorOptions {
    fn default() -> Self {
        Self {
            least_score: LIKELY,
            most_instances: None,
            region: None,
            model_scale: 1.0,
            viewpoint: Viewpoint::Automatic,
        }
    }
}

impl DetectorOptions {
    pub(crate) fn check(&self) -> Result<(), Error> {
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
