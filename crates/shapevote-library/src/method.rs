use serde::{Deserialize, Serialize};
use shapevote_ism::{ShapeOptions, VotingOptions};

use crate::{Error, ShapeKind};

/// How a library describes and compares shapes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Method {
    /// The default: local votes fused with whole-shape and view evidence.
    Fusion(FusionOptions),
    /// Hough voting with SHOT. It classifies, but does not search.
    Hough(HoughOptions),
}

impl Method {
    /// The method of Seib, Link and Paulus (2015), as published.
    pub fn seib2015() -> Self {
        Self::Hough(HoughOptions::default())
    }
}

impl Default for Method {
    fn default() -> Self {
        Self::Fusion(FusionOptions::default())
    }
}

/// One kind of evidence of the default method.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Source {
    /// Gradient histograms of six depth views along the principal axes.
    Views,
    /// Which ways the surface faces, in each cell of a coarse grid.
    Normals,
    /// Votes of keypoints, each described by where all the rest of the shape lies.
    Contexts,
    /// Votes of keypoints, each described by its surroundings.
    Parts,
    /// How often exact normals are parallel, square or in one plane, by distance. It counts where
    /// the query and all labelled examples are meshes.
    Facets,
    /// For scans: outline and slopes, by ring and sector.
    ScanOutline,
    /// For scans: how the visible surface bends, by distance.
    ScanAngles,
    /// For scans: how pairs of edge points lie to each other.
    ScanEdges,
}

/// The options of [`Method::Fusion`]. The defaults serve any collection.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FusionOptions {
    /// How many examples, the nearest by one short vector, are compared in full with a query.
    pub shortlist: usize,
    /// Sources that get no weight, to measure what they add.
    pub ignored: Vec<Source>,
}

impl FusionOptions {
    pub(crate) fn check(&self) -> Result<(), Error> {
        if self.shortlist == 0 {
            return Err(Error::InvalidOption {
                name: "the shortlist",
                requirement: "hold at least one example",
            });
        }
        Ok(())
    }
}

impl Default for FusionOptions {
    fn default() -> Self {
        Self { shortlist: 200, ignored: Vec::new() }
    }
}

/// The options of [`Method::Hough`]. The defaults are the paper's.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HoughOptions {
    /// How a shape becomes features.
    pub shape: ShapeOptions,
    /// How they vote; see also [`Library::with_voting`](crate::Library::with_voting).
    pub voting: VotingOptions,
    /// Clusters the features into this share of their number, from above 0 to 1.
    pub codebook: Option<f64>,
}

/// The options of [`Library::search_with_options`](crate::Library::search_with_options).
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SearchOptions {
    /// The most matches to give.
    pub top: usize,
    /// Keeps only examples within this share of the query's size: 0.1 allows size ratios from
    /// 1/1.1 to 1.1. Without it, size plays no part.
    pub size_tolerance: Option<f32>,
    /// Whether the query is a whole shape or a scan. Without it, that is told from the query.
    #[serde(default)]
    pub kind: Option<ShapeKind>,
}

impl SearchOptions {
    pub(crate) fn check(&self) -> Result<(), Error> {
        if self.size_tolerance.is_some_and(|tolerance| tolerance.is_nan() || tolerance <= 0.0) {
            return Err(Error::InvalidOption {
                name: "the size tolerance",
                requirement: "be above zero",
            });
        }
        Ok(())
    }

    /// Whether a size ratio that may be wrong by the factor `slack` could be allowed.
    pub(crate) fn allows(&self, size_ratio: f32, slack: f32) -> bool {
        self.size_tolerance
            .is_none_or(|tolerance| size_ratio.max(size_ratio.recip()) <= (1.0 + tolerance) * slack)
    }
}

impl Default for SearchOptions {
    fn default() -> Self {
        Self { top: 5, size_tolerance: None, kind: None }
    }
}
