//! Which examples a query is compared with.

use std::collections::HashSet;
use std::sync::OnceLock;

use super::compare::{Batch, Query};
use super::gallery::{Gallery, Hit, RowId, hits};
use super::head::Head;
use crate::Error;
use crate::catalogue::Catalogue;

/// A query is compared with every landmark, whatever the library's size.
pub(super) const MOST_LANDMARKS: usize = 1024;

pub(crate) struct Classifier {
    pub(super) landmarks: Vec<RowId>,
    /// The first judges any query. A second judges meshes, by their facets too.
    pub(super) heads: Vec<Head>,
    /// The landmarks' rows, read when they are first needed.
    batch: OnceLock<Batch>,
}

/// What a classifier works on.
#[derive(Clone, Copy)]
pub(super) struct Basis<'a> {
    pub(super) gallery: &'a Gallery,
    pub(super) catalogue: &'a Catalogue,
    pub(super) shortlist: usize,
}

impl Classifier {
    pub(super) fn new(landmarks: Vec<RowId>, heads: Vec<Head>) -> Self {
        Self { landmarks, heads, batch: OnceLock::new() }
    }

    /// The landmarks, and then the labelled examples of the shortlist that they do not cover.
    pub(super) fn hits(
        &self,
        basis: Basis,
        query: &Query,
        summary: &[i8],
    ) -> Result<Vec<Hit>, Error> {
        let Basis { gallery, catalogue, shortlist } = basis;
        let is_one_row = |example: &usize| gallery.row_count(*example) == 1;
        let covered: HashSet<_> =
            self.landmarks.iter().map(|row| row.0).filter(is_one_row).collect();
        let shortlisted = || {
            let mut examples = gallery.shortlists(summary, shortlist)?.concat();
            examples.retain(|example| {
                !covered.contains(example) && catalogue.classes[*example].is_some()
            });
            let mut hits = gallery.compare(query, &examples)?;
            // Only an example's nearest row counts, field by field.
            hits.dedup_by(|next, kept| {
                if next.example == kept.example {
                    kept.distances = std::array::from_fn(|field| {
                        kept.distances[field].min(next.distances[field])
                    });
                }
                next.example == kept.example
            });
            Ok::<_, Error>(hits)
        };
        let (landmarks, shortlisted) =
            rayon::join(|| self.landmark_hits(gallery, query), shortlisted);
        Ok([landmarks?, shortlisted?].concat())
    }

    pub(super) fn landmark_hits(
        &self,
        gallery: &Gallery,
        query: &Query,
    ) -> Result<Vec<Hit>, Error> {
        let batch = match self.batch.get() {
            Some(batch) => batch,
            None => {
                let batch = gallery.batch(&self.landmarks)?;
                self.batch.get_or_init(|| batch)
            }
        };
        hits(query, &self.landmarks, batch)
    }
}
