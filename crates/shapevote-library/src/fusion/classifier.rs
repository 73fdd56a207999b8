//! Which examples a query is compared with, and the fit of the heads that judge the result.

use std::collections::HashSet;
use std::sync::OnceLock;

use rayon::prelude::*;
use shapevote_geometry::stratified_indices;

use super::compare::{Batch, Query};
use super::gallery::{Gallery, Hit, RowId, hits};
use super::head::Head;
use super::metric::Metric;
use super::ridge::{self, FOLDS, Sample};
use super::weights::{Trial, Weights};
use crate::catalogue::Catalogue;
use crate::{Error, ShapeKind};

/// The bounds on a fit, whatever the library's size. A query is compared with every landmark.
pub(super) const MOST_LANDMARKS: usize = 1024;
const MOST_EXAMPLES: usize = 2048;
const MOST_ROWS: usize = 8192;
const MOST_TRIALS: usize = 512;

/// How fast likeness falls with distance, and the ridge's strength. Scans have many rows a class,
/// which bear a smoother kernel and less damping.
fn smoothing(kind: ShapeKind) -> (f32, f64) {
    match kind {
        ShapeKind::Whole => (2.5, 0.02),
        ShapeKind::Scan => (1.5, 0.005),
    }
}

pub(crate) struct Classifier {
    pub(super) landmarks: Vec<RowId>,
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

/// A row that is fitted to.
struct Pupil {
    row: RowId,
    /// Its class's place among the ridge's.
    class: usize,
    fold: usize,
}

impl Classifier {
    pub(super) fn new(landmarks: Vec<RowId>, heads: Vec<Head>) -> Self {
        Self { landmarks, heads, batch: OnceLock::new() }
    }

    /// Fits one head for each metric.
    pub(super) fn fit(basis: Basis, metrics: Vec<Metric>) -> Result<Self, Error> {
        let (ridge_classes, pupils) = pupils(basis);
        let (sharpness, damping) = smoothing(basis.gallery.kind);
        let marked: Vec<_> =
            stratified_indices(pupils.len(), MOST_LANDMARKS).map(|index| &pupils[index]).collect();
        let unfitted = |metric: Metric| Head {
            weights: Weights::usual(&metric.shares),
            metric,
            sharpness,
            ridge_classes: ridge_classes.clone(),
            coefficients: Vec::new(),
        };
        let mut classifier = Self::new(
            marked.iter().map(|pupil| pupil.row).collect(),
            metrics.into_iter().map(unfitted).collect(),
        );
        if pupils.is_empty() {
            return Ok(classifier);
        }

        let likeness = pupils.par_iter().map(|pupil| {
            let hits = classifier.landmark_hits(basis.gallery, &basis.gallery.query(pupil.row)?)?;
            Ok(classifier.heads.iter().map(|head| head.likeness(&hits)).collect())
        });
        let likeness: Vec<Vec<_>> = likeness.collect::<Result<_, Error>>()?;
        let tried: Vec<_> = stratified_indices(pupils.len(), MOST_TRIALS).collect();
        let others =
            tried.par_iter().map(|&index| classifier.hits_among_others(basis, pupils[index].row));
        let others: Vec<_> = others.collect::<Result<_, _>>()?;

        let landmark_folds: Vec<_> = marked.iter().map(|pupil| pupil.fold).collect();
        classifier.heads.par_iter_mut().enumerate().for_each(|(number, head)| {
            let samples =
                pupils.iter().zip(&likeness).map(|(&Pupil { class, fold, .. }, likeness)| Sample {
                    likeness: &likeness[number],
                    class,
                    fold,
                });
            let (coefficients, held_out) = ridge::fit(
                &samples.collect::<Vec<_>>(),
                &landmark_folds,
                ridge_classes.len(),
                damping,
            );
            let trials = tried.iter().zip(&others).filter(|(_, hits)| !hits.is_empty()).map(
                |(&index, hits)| {
                    let (example, class) =
                        (pupils[index].row.0, ridge_classes[pupils[index].class]);
                    let mut rivals = head.evidence(hits, &held_out[index], basis.catalogue);
                    let own = Some(rivals.swap_remove(class))
                        .filter(|_| basis.catalogue.class_sizes[class] > 1);
                    Trial::new(example, own, rivals, &head.weights)
                },
            );
            head.weights = head.weights.clone().fitted(&trials.collect::<Vec<_>>());
            head.coefficients = coefficients;
        });
        Ok(classifier)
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

    /// What a row of an example would meet as a query, were that example not in the library.
    fn hits_among_others(&self, basis: Basis, row: RowId) -> Result<Vec<Hit>, Error> {
        let mut hits =
            self.hits(basis, &basis.gallery.query(row)?, &basis.gallery.summary_of(row)?)?;
        hits.retain(|hit| hit.example != row.0);
        Ok(hits)
    }

    fn landmark_hits(&self, gallery: &Gallery, query: &Query) -> Result<Vec<Hit>, Error> {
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

/// The classes that are fitted, and a bounded sample of their rows.
fn pupils(Basis { gallery, catalogue, .. }: Basis) -> (Vec<usize>, Vec<Pupil>) {
    let chosen = balanced_sample(catalogue);
    let rows_each = MOST_ROWS / chosen.len().max(1);
    let (mut classes, mut pupils) = (Vec::new(), Vec::new());
    for (place, &(class, example)) in chosen.iter().enumerate() {
        if classes.last() != Some(&class) {
            classes.push(class);
        }
        let rows = stratified_indices(gallery.row_count(example), rows_each);
        pupils.extend(rows.map(|row| Pupil {
            row: RowId(example, row),
            class: classes.len() - 1,
            fold: place % FOLDS,
        }));
    }
    (classes, pupils)
}

/// Up to [`MOST_EXAMPLES`] labelled examples as (class, example), sorted. Classes take turns, so
/// small ones are whole before large ones are cut.
fn balanced_sample(catalogue: &Catalogue) -> Vec<(usize, usize)> {
    let labelled =
        catalogue.classes.iter().zip(0..).filter_map(|(&class, example)| Some((class?, example)));
    let mut labelled: Vec<_> = labelled.collect();
    fastrand::Rng::with_seed(0).shuffle(&mut labelled);
    let mut taken = vec![0; catalogue.labels.len()];
    let mut turns: Vec<_> = labelled
        .into_iter()
        .map(|pair| {
            taken[pair.0] += 1;
            (taken[pair.0], pair)
        })
        .collect();
    turns.sort_by_key(|&(turn, _)| turn);
    let mut chosen: Vec<_> = turns.into_iter().take(MOST_EXAMPLES).map(|(_, pair)| pair).collect();
    chosen.sort_unstable();
    chosen
}
