//! One distance from those of the fields.

use serde::{Deserialize, Serialize};
use shapevote_geometry::quantile;

use super::compare::{Distances, FIELDS};
use super::gallery::{Gallery, RowId, hits};
use crate::{Error, Source};

/// Rows whose distances to each other set the scales.
const SCALE_ROWS: usize = 96;

/// The usual scales count as this many examples.
const USUAL_EXAMPLES: f32 = 2.0;

/// What a metric is for; it indexes a field's weights.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Classifying,
    Searching,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Metric {
    scales: Distances,
    /// How much each field counts; they sum to 1.
    pub(super) shares: Distances,
}

/// The median distance between a gallery's examples, by field.
pub(super) fn scales(gallery: &Gallery) -> Result<Distances, Error> {
    let examples = shapevote_geometry::stratified_indices(gallery.records.len(), SCALE_ROWS);
    let rows: Vec<_> =
        examples.map(|example| RowId(example, example % gallery.row_count(example))).collect();
    let batch = gallery.batch(&rows)?;
    let mut pairs = Vec::new();
    for (index, &row) in rows.iter().enumerate() {
        pairs.extend_from_slice(&hits(&gallery.query(row)?, &rows, &batch)?[..index]);
    }
    let mut scales = [1.0; FIELDS];
    for (index, field) in gallery.kind.fields().iter().enumerate() {
        let mut distances: Vec<_> = pairs.iter().map(|hit| hit.distances[index]).collect();
        let median = quantile(&mut distances, 0.5).unwrap_or(field.usual_distance);
        let seen = rows.len() as f32;
        scales[index] =
            (seen * median + USUAL_EXAMPLES * field.usual_distance) / (seen + USUAL_EXAMPLES);
    }
    Ok(scales)
}

impl Metric {
    pub(super) fn new(
        gallery: &Gallery,
        scales: Distances,
        purpose: Purpose,
        ignored: &[Source],
    ) -> Result<Self, Error> {
        let mut shares = [0.0; FIELDS];
        for (share, field) in shares.iter_mut().zip(gallery.kind.fields()) {
            *share =
                if ignored.contains(&field.source) { 0.0 } else { field.weights[purpose as usize] };
        }
        let total: f32 = shares.iter().sum();
        if total == 0.0 {
            let requirement = "leave something to compare whole shapes by, and something for scans";
            return Err(Error::InvalidOption { name: "the ignored sources", requirement });
        }
        Ok(Self { scales, shares: shares.map(|share| share / total) })
    }

    pub(super) fn is_sound(&self) -> bool {
        self.scales.iter().all(|scale| (1e-9..1e9).contains(scale))
            && self.shares.iter().all(|share| (0.0..=1.0).contains(share))
    }

    /// Each field's distance, where 1 is the median between the library's examples.
    pub(super) fn relative(&self, distances: &Distances) -> Distances {
        std::array::from_fn(|field| distances[field] / self.scales[field])
    }

    pub(super) fn distance(&self, distances: &Distances) -> f32 {
        self.relative(distances)
            .iter()
            .zip(&self.shares)
            .map(|(distance, share)| distance * share)
            .sum()
    }

    /// For each field that counts, its share for a copy. That falls to 1/e at the median distance
    /// divided by `sharpness`.
    pub(super) fn likeness(
        &self,
        distances: &Distances,
        sharpness: f32,
    ) -> impl Iterator<Item = f32> {
        let counted =
            self.relative(distances).into_iter().zip(self.shares).filter(|&(_, share)| share > 0.0);
        counted.map(move |(distance, share)| (-sharpness * distance).exp() * share)
    }

    /// How many fields count.
    pub(super) fn fields(&self) -> usize {
        self.shares.iter().filter(|&&share| share > 0.0).count()
    }
}
