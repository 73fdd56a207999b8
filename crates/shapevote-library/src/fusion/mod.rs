//! The default method: local votes fused with whole-shape and view evidence.

mod classifier;
mod company;
mod compare;
mod gallery;
mod head;
mod metric;
mod ridge;
mod saved;
mod search;
mod weights;

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use shapevote_geometry::{Progress, ProgressCallback, Shape};
use shapevote_index::QuantisedIndex;

use self::classifier::{Basis, Classifier};
use self::company::Company;
use self::compare::Query;
use self::gallery::Gallery;
use self::metric::{Metric, Purpose};
pub(crate) use self::saved::SavedFusion;
use crate::catalogue::Catalogue;
use crate::describe::{Description, Gauge, SIMULATED_SCANS, Subject};
use crate::store::Block;
use crate::{Classification, Error, FusionOptions, ShapeKind, Source};

/// Scans that are simulated of a whole query, where the examples are scans.
const QUERY_SCANS: usize = 16;

/// Flat whole shapes look like scans, and one view fits some example more easily than all do.
const SCAN_HANDICAP: f32 = 0.5;

const KINDS: [ShapeKind; 2] = [ShapeKind::Whole, ShapeKind::Scan];

/// An example as a whole and as scans: for each, its summary and its rows.
#[derive(Clone)]
pub(crate) struct Described([(Vec<i8>, Block); 2]);

impl Described {
    pub(crate) fn new(shape: &Shape) -> Result<(Self, ShapeKind), Error> {
        let subject = Subject::new(shape)?;
        let keep = |Description { summary, rows, .. }| (summary, Block::of(&rows));
        Ok((
            Self([subject.as_whole()?, subject.as_scans(SIMULATED_SCANS)?].map(keep)),
            subject.kind(),
        ))
    }
}

/// All that answers queries of one kind.
struct Expert {
    gallery: Gallery,
    search_metric: Metric,
    classifier: Classifier,
}

pub(crate) struct Fusion {
    pub(crate) options: FusionOptions,
    /// In the order of [`KINDS`].
    experts: Vec<Expert>,
    companies: Vec<Company>,
    /// Each example's, as a whole.
    gauges: Vec<Gauge>,
}

impl Fusion {
    pub(crate) fn fit(
        examples: &[&Described],
        catalogue: &Catalogue,
        options: &FusionOptions,
        progress: ProgressCallback,
    ) -> Result<Self, Error> {
        options.check()?;
        let (done, total) = (
            AtomicUsize::new(0),
            KINDS.len() + examples.len().div_ceil(company::EXAMPLES_PER_PASS),
        );
        let step =
            || match progress(Progress { done: done.fetch_add(1, Ordering::Relaxed) + 1, total }) {
                ControlFlow::Continue(()) => Ok(()),
                ControlFlow::Break(()) => Err(Error::Cancelled),
            };
        let gauges = examples.iter().map(|Described([(_, whole), _])| {
            Ok(ShapeKind::Whole.gauge(bytemuck::cast_slice(&whole.read()?)))
        });
        let gauges: Vec<_> = gauges.collect::<Result<_, Error>>()?;
        let are_all_meshes = gauges
            .iter()
            .zip(&catalogue.classes)
            .all(|(gauge, class)| class.is_none() || gauge.is_of_mesh());
        let expert = |kind: ShapeKind| {
            let parts = || examples.iter().map(|example| &example.0[kind as usize]);
            let summaries: Vec<i8> = parts().flat_map(|(summary, _)| summary).copied().collect();
            let summaries = QuantisedIndex::new(summaries, kind.summary_len())?;
            let gallery = Gallery {
                kind,
                summaries,
                records: parts().map(|(_, rows)| rows.clone()).collect(),
            };
            let scales = metric::scales(&gallery)?;
            let metric =
                |purpose, ignored: &[Source]| Metric::new(&gallery, scales, purpose, ignored);
            // The first head judges any query. A second judges meshes, by their facets too.
            let mut metrics = vec![metric(
                Purpose::Classifying,
                &[&options.ignored[..], &[Source::Facets]].concat(),
            )?];
            if kind == ShapeKind::Whole && are_all_meshes {
                metrics.push(metric(Purpose::Classifying, &options.ignored)?);
            }
            let search_metric = metric(Purpose::Searching, &options.ignored)?;
            let basis = Basis { gallery: &gallery, catalogue, shortlist: options.shortlist };
            let classifier = Classifier::fit(basis, metrics)?;
            step().map(|()| Expert { gallery, search_metric, classifier })
        };
        let experts = KINDS.into_par_iter().map(expert).collect::<Result<Vec<_>, _>>()?;
        let companies =
            Company::of_every_example(&experts[0].gallery, &experts[0].search_metric, &step)?;
        Ok(Self { options: options.clone(), experts, companies, gauges })
    }

    pub(crate) fn described(&self, example: usize) -> Described {
        Described(KINDS.map(|kind| {
            let gallery = &self.expert(kind).gallery;
            (gallery.summary(example).to_vec(), gallery.records[example].clone())
        }))
    }

    fn expert(&self, kind: ShapeKind) -> &Expert {
        &self.experts[kind as usize]
    }

    pub(crate) fn classify(
        &self,
        shape: &Shape,
        catalogue: &Catalogue,
    ) -> Result<Classification, Error> {
        let subject = Subject::new(shape)?;
        let description =
            if subject.kind() == ShapeKind::Whole && catalogue.every_class_has_a_whole_shape {
                subject.as_whole()?
            } else {
                subject.as_scans(QUERY_SCANS)?
            };
        let first = self.judge(&description, subject.kind(), catalogue)?;
        // A cloud that may be a moved scan is taken as one if that fits the library clearly better.
        let mut bar = first.novelty - SCAN_HANDICAP;
        let mut best = first;
        if best.novelty > 0.0 {
            for scan in subject.as_possible_scans() {
                let answer = self.judge(&scan, ShapeKind::Scan, catalogue)?;
                if answer.novelty < bar {
                    (bar, best) = (answer.novelty, answer);
                }
            }
        }
        if best.taken_as == ShapeKind::Whole {
            best.novelty *= subject.clarity();
        }
        Ok(Classification { unknown: best.novelty > 1.0, ..best })
    }

    fn judge(
        &self,
        description: &Description,
        taken_as: ShapeKind,
        catalogue: &Catalogue,
    ) -> Result<Classification, Error> {
        let Expert { gallery, classifier, .. } = self.expert(description.kind);
        let basis = Basis { gallery, catalogue, shortlist: self.options.shortlist };
        let queries = queries(description);
        let is_mesh = queries[0].gauge.is_of_mesh();
        let head = &classifier.heads[if is_mesh { classifier.heads.len() - 1 } else { 0 }];
        let mut logits = vec![0.0; catalogue.labels.len()];
        for query in &queries {
            let hits = classifier.hits(basis, query, &description.summary)?;
            let found = head.logits(&hits, classifier.landmarks.len(), catalogue);
            logits
                .iter_mut()
                .zip(found)
                .for_each(|(mean, logit)| *mean += logit / queries.len() as f32);
        }
        let best = logits.iter().copied().fold(f32::MIN, f32::max);
        let odds: Vec<_> = logits.iter().map(|logit| (logit - best).exp()).collect();
        let novelty = head.weights.novelty(best);
        Ok(Classification {
            calibrated: head.weights.calibrated && description.kind == taken_as,
            novelty,
            ..Classification::from_odds(&odds, &catalogue.labels, taken_as)
        })
    }
}

fn queries(description: &Description) -> Vec<Query> {
    description
        .rows
        .chunks_exact(description.kind.row_len())
        .map(|row| Query::new(description.kind, row))
        .collect()
}
