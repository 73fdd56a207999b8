//! The default method: local votes fused with whole-shape and view evidence.

mod classifier;
mod classify;
mod compare;
mod fitting;
mod gallery;
mod head;
mod metric;
mod reranking;
mod ridge;
mod saved;
mod search;
mod weights;

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use shapevote_features::MomentSignature;
use shapevote_geometry::{Progress, ProgressCallback};
use shapevote_index::QuantisedIndex;

use self::classifier::{Basis, Classifier};
use self::compare::Query;
use self::gallery::Gallery;
use self::metric::{Metric, Purpose};
use self::reranking::Neighbourhood;
use crate::catalogue::Catalogue;
use crate::describe::{Description, SIMULATED_SCANS, Subject};
use crate::store::Block;
use crate::{Error, FusionOptions, ShapeKind, Source};

/// Scans that are simulated of a whole query, where the examples are scans.
const QUERY_SCANS: usize = 16;

/// A fit serves until one example has been added for each so many that it was made with.
const FITTED_FOR_EACH_RECENT: usize = 50;

const KINDS: [ShapeKind; 2] = [ShapeKind::Whole, ShapeKind::Scan];

/// An example's descriptions.
#[derive(Clone, PartialEq)]
pub(crate) struct Described {
    pub(crate) signature: MomentSignature,
    /// As a whole and as scans: for each, its summary and its rows.
    kinds: [(Vec<i8>, Block); 2],
}

impl Described {
    pub(crate) fn new(subject: &Subject) -> Result<Self, Error> {
        let (whole, scans) = (subject.as_whole()?, subject.as_scans(SIMULATED_SCANS)?);
        let keep = |Description { summary, rows, .. }| (summary, Block::of(&rows));
        Ok(Self {
            signature: ShapeKind::Whole.signature(&whole.rows),
            kinds: [whole, scans].map(keep),
        })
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
    neighbourhoods: Vec<Neighbourhood>,
    /// Each example's, as a whole.
    signatures: Vec<MomentSignature>,
    /// The experts were fitted to the first so many examples.
    fitted: usize,
}

impl Fusion {
    /// `earlier` is a fit to the first of the examples, under the same options and labels. It is kept
    /// if few have been added.
    pub(crate) fn fit(
        examples: &[&Described],
        catalogue: &Catalogue,
        options: &FusionOptions,
        earlier: Option<&Self>,
        progress: ProgressCallback,
    ) -> Result<Self, Error> {
        options.check()?;
        let signatures: Vec<_> = examples.iter().map(|example| example.signature).collect();
        let mut labelled = signatures.iter().zip(&catalogue.classes).filter(|it| it.1.is_some());
        let are_all_meshes = labelled.all(|(signature, _)| signature.is_of_mesh());
        let earlier = earlier.filter(|earlier| {
            (examples.len() - earlier.fitted) * FITTED_FOR_EACH_RECENT <= earlier.fitted
                && are_all_meshes == (earlier.experts[0].classifier.heads.len() > 1)
        });
        let mut neighbourhoods = earlier.map_or_else(Vec::new, |it| it.neighbourhoods.clone());
        let passes = (examples.len() - neighbourhoods.len()).div_ceil(reranking::EXAMPLES_PER_PASS);
        let (done, total) = (AtomicUsize::new(0), KINDS.len() + passes);
        let step =
            || match progress(Progress { done: done.fetch_add(1, Ordering::Relaxed) + 1, total }) {
                ControlFlow::Continue(()) => Ok(()),
                ControlFlow::Break(()) => Err(Error::Cancelled),
            };
        let expert = |kind: ShapeKind| {
            let parts = || examples.iter().map(|example| &example.kinds[kind as usize]);
            let summaries: Vec<i8> = parts().flat_map(|(summary, _)| summary).copied().collect();
            let summaries = QuantisedIndex::new(summaries, kind.summary_len())?;
            let gallery = Gallery {
                kind,
                summaries,
                records: parts().map(|(_, rows)| rows.clone()).collect(),
            };
            let expert = match earlier {
                Some(earlier) => earlier.expert(kind).over(gallery),
                None => Expert::fit(gallery, catalogue, options, are_all_meshes)?,
            };
            step().map(|()| expert)
        };
        let experts = KINDS.into_par_iter().map(expert).collect::<Result<Vec<_>, _>>()?;
        let Expert { gallery, search_metric, .. } = &experts[0];
        neighbourhoods.extend(Neighbourhood::of_examples(
            neighbourhoods.len(),
            gallery,
            search_metric,
            &step,
        )?);
        let fitted = earlier.map_or(examples.len(), |earlier| earlier.fitted);
        Ok(Self { options: options.clone(), experts, neighbourhoods, signatures, fitted })
    }

    pub(crate) fn described(&self, example: usize) -> Described {
        let kinds = KINDS.map(|kind| {
            let gallery = &self.expert(kind).gallery;
            (gallery.summary(example).to_vec(), gallery.records[example].clone())
        });
        Described { signature: self.signatures[example], kinds }
    }

    fn expert(&self, kind: ShapeKind) -> &Expert {
        &self.experts[kind as usize]
    }
}

impl Expert {
    fn fit(
        gallery: Gallery,
        catalogue: &Catalogue,
        options: &FusionOptions,
        are_all_meshes: bool,
    ) -> Result<Self, Error> {
        let scales = metric::scales(&gallery)?;
        let metric = |purpose, ignored: &[Source]| Metric::new(&gallery, scales, purpose, ignored);
        let without_facets = [&options.ignored[..], &[Source::Facets]].concat();
        let mut metrics = vec![metric(Purpose::Classifying, &without_facets)?];
        if gallery.kind == ShapeKind::Whole && are_all_meshes {
            metrics.push(metric(Purpose::Classifying, &options.ignored)?);
        }
        let search_metric = metric(Purpose::Searching, &options.ignored)?;
        let classifier = fitting::fit(
            Basis { gallery: &gallery, catalogue, shortlist: options.shortlist },
            metrics,
        )?;
        Ok(Self { gallery, search_metric, classifier })
    }

    /// The same fit, for a gallery with more examples.
    fn over(&self, gallery: Gallery) -> Self {
        let classifier =
            Classifier::new(self.classifier.landmarks.clone(), self.classifier.heads.clone());
        Self { gallery, search_metric: self.search_metric.clone(), classifier }
    }
}

fn queries(description: &Description) -> Vec<Query> {
    description
        .rows
        .chunks_exact(description.kind.row_len())
        .map(|row| Query::new(description.kind, row))
        .collect()
}
