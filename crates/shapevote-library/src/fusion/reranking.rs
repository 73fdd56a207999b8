//! Neighbour re-ranking of whole shapes, which ranks better than distance alone.
//!
//! Distances are measured against how crowded each shape's surroundings are (Jégou et al. 2010),
//! and shrink between shapes that share their nearest examples.

use rayon::prelude::*;

use super::gallery::{Gallery, RowId};
use super::metric::Metric;
use crate::Error;

const NEIGHBOURS: usize = 12;

/// Candidates that are compared in full to find an example's neighbours.
const CANDIDATES: usize = 48;

/// Examples whose shortlists are found in one pass over the summaries.
pub(super) const EXAMPLES_PER_PASS: usize = 256;

/// How much of the difference in crowding is evened out.
const EVENING: f32 = 0.35;

/// Each neighbour counts this share of the one before.
const RANK_DECAY: f32 = 0.87;

/// Shapes with no neighbour in common are this much farther apart.
const UNSHARED: f32 = 0.8;

/// Below this distance the neighbourhood counts less and less, so that a copy always comes first.
const NEAR_COPY: f32 = 0.2;

/// A shape's nearest examples, nearest first, and the mean distance to them.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Neighbourhood {
    /// An example is its own first; `u32::MAX` pads a small library.
    examples: [u32; NEIGHBOURS],
    mean_distance: f32,
}

impl Neighbourhood {
    pub(super) const WORDS: usize = NEIGHBOURS + 1;

    /// `ranked` gives (distance, example), nearest first.
    pub(super) fn new(ranked: impl IntoIterator<Item = (f32, usize)>) -> Self {
        let nearest: Vec<_> = ranked.into_iter().take(NEIGHBOURS).collect();
        let mean =
            nearest.iter().map(|(distance, _)| distance).sum::<f32>() / nearest.len().max(1) as f32;
        Self {
            examples: std::array::from_fn(|rank| {
                nearest.get(rank).map_or(u32::MAX, |&(_, example)| example as u32)
            }),
            mean_distance: mean,
        }
    }

    /// Those of the examples from `first` on. Calls `step` after each pass.
    pub(super) fn of_examples(
        first: usize,
        gallery: &Gallery,
        metric: &Metric,
        step: &(dyn Fn() -> Result<(), Error> + Sync),
    ) -> Result<Vec<Self>, Error> {
        let passes = gallery.summaries.rows()[first * gallery.kind.summary_len()..]
            .par_chunks(EXAMPLES_PER_PASS * gallery.kind.summary_len());
        let neighbourhoods = passes.enumerate().map(|(pass, summaries)| {
            let shortlists = gallery.shortlists(summaries, CANDIDATES)?;
            let neighbourhoods = shortlists.par_iter().enumerate().map(|(index, shortlist)| {
                let query = gallery.query(RowId(first + pass * EXAMPLES_PER_PASS + index, 0))?;
                let hits = gallery.compare(&query, shortlist)?;
                let mut ranked: Vec<_> =
                    hits.iter().map(|hit| (metric.distance(&hit.distances), hit.example)).collect();
                ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
                Ok(Self::new(ranked))
            });
            let neighbourhoods = neighbourhoods.collect::<Result<Vec<_>, Error>>()?;
            step().map(|()| neighbourhoods)
        });
        Ok(neighbourhoods.collect::<Result<Vec<_>, _>>()?.concat())
    }

    /// The distance between a query with this neighbourhood and an example with the `other`.
    pub(super) fn adjust(&self, other: &Self, distance: f32) -> f32 {
        // The weights of the ranks fall off, and their squares sum to 1.
        let weights: [f32; NEIGHBOURS] = std::array::from_fn(|rank| {
            RANK_DECAY.powi(rank as i32) * (1.0 - RANK_DECAY * RANK_DECAY).sqrt()
        });
        let shared = self.examples.iter().zip(weights).filter_map(|(example, weight)| {
            Some(weight * weights[other.examples.iter().position(|theirs| theirs == example)?])
        });
        let crowding = ((self.mean_distance + 0.01) / (other.mean_distance + 0.01)).powf(EVENING);
        let factor = crowding * (1.0 + UNSHARED * (1.0 - shared.sum::<f32>()));
        distance * factor.powf((distance / NEAR_COPY).min(1.0).powi(2))
    }

    pub(super) fn to_words(self) -> impl Iterator<Item = u32> {
        self.examples.into_iter().chain([self.mean_distance.to_bits()])
    }

    pub(super) fn from_words(&[examples @ .., mean_distance]: &[u32; Self::WORDS]) -> Option<Self> {
        let mean_distance = f32::from_bits(mean_distance);
        (0.0..1e9).contains(&mean_distance).then_some(Self { examples, mean_distance })
    }
}
