//! What a library says of a query.

use serde::{Deserialize, Serialize};

use crate::ExampleInfo;

/// The most classes in a ranking; the rest have next to no probability.
const MOST_RANKED: usize = 100;

/// How much of an object a shape shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ShapeKind {
    /// All sides: a mesh or cloud that no one viewpoint explains.
    Whole,
    /// What one viewpoint shows: a depth image, or a cloud or open mesh of one layer.
    Scan,
}

/// What a shape is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Classification {
    /// The best label, even for an [`unknown`](Self::unknown) shape.
    pub label: String,
    /// The probability that the label is right, if the shape is of one of the library's classes.
    pub score: f32,
    /// Whether there were enough held-out examples to fit the score and the unknown threshold.
    pub calibrated: bool,
    /// Whether the shape resembles nothing in the library. About one in forty shapes of known
    /// classes is called so too. [`Method::Hough`](crate::Method::Hough) never says so.
    pub unknown: bool,
    /// 0 for a typical shape of a known class, below that for a close likeness, and above 1 for an
    /// unknown shape.
    pub novelty: f32,
    /// What the query was taken for.
    pub taken_as: ShapeKind,
    /// The labels, best first; the best hundred if there are more.
    pub ranking: Vec<LabelScore>,
}

/// One label of a ranking.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LabelScore {
    /// The label.
    pub label: String,
    /// From 0 to 1; those of all labels sum to 1.
    pub score: f32,
}

/// An example that looks like a query.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Match {
    /// The example.
    pub example: ExampleInfo,
    /// Its place in [`Library::examples`](crate::Library::examples).
    #[serde(default)]
    pub index: usize,
    /// Near 0 for a copy, and 1 or more for an unlike shape. It has meaning within one library.
    pub distance: f32,
    /// The example's size over the query's, each in its own unit.
    pub size_ratio: f32,
}

impl Classification {
    /// From one non-negative weight for each of at least one label.
    pub(crate) fn from_odds(odds: &[f32], labels: &[String], taken_as: ShapeKind) -> Self {
        let total: f32 = odds.iter().sum();
        let share =
            |class: usize| if total > 0.0 { odds[class] / total } else { 1.0 / odds.len() as f32 };
        let mut classes: Vec<_> = (0..odds.len()).collect();
        classes.sort_by(|&a, &b| odds[b].total_cmp(&odds[a]));
        let best = classes.into_iter().take(MOST_RANKED);
        let ranking: Vec<_> = best
            .map(|class| LabelScore { label: labels[class].clone(), score: share(class) })
            .collect();
        let LabelScore { label, score } = ranking[0].clone();
        Self { label, score, calibrated: false, unknown: false, novelty: 0.0, taken_as, ranking }
    }
}
