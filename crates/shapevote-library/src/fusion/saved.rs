//! The default method's part of a saved library.

use serde::{Deserialize, Serialize};
use shapevote_index::QuantisedIndex;

use super::classifier::MOST_LANDMARKS;
use super::gallery::RowId;
use super::head::Head;
use super::{Classifier, Company, Expert, Fusion, Gallery, KINDS, Metric};
use crate::catalogue::Catalogue;
use crate::describe::SIMULATED_SCANS;
use crate::store::{self, Block, Blocks};
use crate::{Error, FusionOptions, ShapeKind};

/// What goes into the header. The blocks are the companies, the gauges, and for each kind of row
/// the summaries, each head's coefficients, and one record an example.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedFusion {
    options: FusionOptions,
    experts: [SavedExpert; 2],
}

#[derive(Serialize, Deserialize)]
struct SavedExpert {
    search_metric: Metric,
    landmarks: Vec<RowId>,
    heads: Vec<Head>,
}

impl Fusion {
    pub(crate) fn to_saved(&self) -> (SavedFusion, Vec<Block>) {
        let companies: Vec<u32> =
            self.companies.iter().flat_map(|company| company.to_words()).collect();
        let mut blocks = vec![Block::of(&companies), Block::of(&self.gauges)];
        let experts = KINDS.map(|kind| {
            let Expert { gallery, search_metric, classifier } = self.expert(kind);
            blocks.push(Block::of(gallery.summaries.rows()));
            blocks.extend(classifier.heads.iter().map(|head| Block::of(&head.coefficients)));
            blocks.extend_from_slice(&gallery.records);
            SavedExpert {
                search_metric: search_metric.clone(),
                landmarks: classifier.landmarks.clone(),
                heads: classifier.heads.clone(),
            }
        });
        (SavedFusion { options: self.options.clone(), experts }, blocks)
    }

    pub(crate) fn from_saved(
        saved: SavedFusion,
        blocks: &mut Blocks,
        catalogue: &Catalogue,
    ) -> Result<Self, Error> {
        saved.options.check()?;
        let words: Vec<u32> = blocks.next()?.values()?;
        let companies: Vec<_> = words.as_chunks().0.iter().map_while(Company::from_words).collect();
        let gauges: Vec<_> = blocks.next()?.values()?;
        store::require(
            [companies.len(), gauges.len()] == [catalogue.examples.len(); 2],
            "nearest examples or sizes",
        )?;
        let experts = KINDS
            .into_iter()
            .zip(saved.experts)
            .map(|(kind, saved)| saved.restore(kind, blocks, catalogue));
        Ok(Self {
            options: saved.options,
            experts: experts.collect::<Result<_, _>>()?,
            companies,
            gauges,
        })
    }
}

impl SavedExpert {
    fn restore(
        self,
        kind: ShapeKind,
        blocks: &mut Blocks,
        catalogue: &Catalogue,
    ) -> Result<Expert, Error> {
        let Self { search_metric, landmarks, mut heads } = self;
        let count = catalogue.examples.len();
        let summaries: Vec<i8> = blocks.next()?.values()?;
        for head in &mut heads {
            head.coefficients = blocks.next()?.values()?;
        }
        let records: Vec<_> = (0..count).map(|_| blocks.next()).collect::<Result<_, _>>()?;
        let most_rows = if kind == ShapeKind::Scan { SIMULATED_SCANS } else { 1 };
        let is_rows =
            |record: &Block| [kind.row_len(), most_rows * kind.row_len()].contains(&record.len());
        store::require(
            summaries.len() == count * kind.summary_len() && records.iter().all(is_rows),
            "descriptions",
        )?;

        let gallery = Gallery {
            kind,
            summaries: QuantisedIndex::new(summaries, kind.summary_len())?,
            records,
        };
        let exists =
            |&RowId(example, row): &RowId| example < count && row < gallery.row_count(example);
        store::require(
            landmarks.len() <= MOST_LANDMARKS && landmarks.iter().all(exists),
            "landmarks",
        )?;
        let is_sound = |head: &Head| head.is_sound(landmarks.len(), catalogue.labels.len());
        store::require(
            search_metric.is_sound() && !heads.is_empty() && heads.iter().all(is_sound),
            "fitted values",
        )?;
        Ok(Expert { gallery, search_metric, classifier: Classifier::new(landmarks, heads) })
    }
}
