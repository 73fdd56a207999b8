//! Models that cannot be searched for.

use std::fmt;

use crate::error::rounded;

/// A model that was left out of a search, and why. The others were still searched for.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Unusable {
    /// Its place among the detector's models.
    pub model: usize,
    /// Its name.
    pub name: String,
    /// What keeps it from being searched for.
    pub cause: Cause,
}

/// Why a model cannot be searched for. Lengths are in the scene's unit, after the model scale.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(tag = "kind", rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum Cause {
    /// It is of no use in any scene: a point, a line, or a cloud too sparse to be a surface.
    #[non_exhaustive]
    BadShape {
        /// What is wrong with it.
        reason: String,
    },
    /// Even where the scan is densest, too few points would lie across it.
    #[non_exhaustive]
    TooSmall {
        /// Its diameter.
        size: f64,
        /// The distance between the scan's points there.
        spacing: f64,
        /// The ratio of two common units by which it would fit the scene, if there is one.
        unit_factor: Option<f64>,
    },
    /// It is many times the size of the whole scene.
    #[non_exhaustive]
    TooLarge {
        /// Its diameter.
        size: f64,
        /// The scene's diameter, without strays.
        scene_size: f64,
        /// The ratio of two common units by which it would fit the scene, if there is one.
        unit_factor: Option<f64>,
    },
    /// With the `seib2015` method: the SHOT radius holds too few of its points, or of the scene's.
    #[non_exhaustive]
    ShotRadius {
        /// The SHOT radius, which follows from the scene radius.
        radius: f64,
        /// The distance between those points.
        spacing: f64,
    },
}

impl Cause {
    /// What the model's size would have to be multiplied by, if it seems to be in another unit.
    pub fn unit_factor(&self) -> Option<f64> {
        match self {
            Self::TooSmall { unit_factor, .. } | Self::TooLarge { unit_factor, .. } => *unit_factor,
            Self::BadShape { .. } | Self::ShotRadius { .. } => None,
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::BadShape { ref reason } => out.write_str(reason),
            Self::TooSmall { size, spacing, .. } => write!(
                out,
                "it is {} across, too small for a scan whose points are {} apart",
                rounded(size),
                rounded(spacing)
            ),
            Self::TooLarge { size, scene_size, .. } => write!(
                out,
                "it is {} across, too large for a scene that is {} across",
                rounded(size),
                rounded(scene_size)
            ),
            Self::ShotRadius { radius, spacing } => write!(
                out,
                "the SHOT radius of {} is too small for points that are {} apart",
                rounded(radius),
                rounded(spacing)
            ),
        }?;
        self.unit_factor().map_or(Ok(()), |factor| {
            write!(out, "; if their units differ, scale it by {}", rounded(factor))
        })
    }
}

impl fmt::Display for Unusable {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} was not searched for: {}", self.name, self.cause)
    }
}
