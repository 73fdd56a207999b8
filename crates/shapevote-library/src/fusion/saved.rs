//! The default method's part of a saved library.

use serde::{Deserialize, Serialize};
use shapevote_index::QuantisedIndex;

use super::classifier::MOST_LANDMARKS;
use super::gallery::RowId;
use super::head::Head;
use super::{Classifier, Expert, Fusion, Gallery, KINDS, Metric, Neighbourhood};
use crate::catalogue::Catalogue;
use crate::describe::{SIMULATED_SCANS, signature_from, values_of};
use crate::store::{self, Block, Blocks};
use crate::{Error, FusionOptions, ShapeKind};

/// What goes into the header.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedFusion {
    fitted_examples: usize,
    experts: [SavedExpert; 2],
}

#[derive(Serialize, Deserialize)]
struct SavedExpert {
    search_metric: Metric,
    landmarks: Vec<RowId>,
    heads: Vec<Head>,
}

fn name(kind: ShapeKind, part: &str) -> String {
    format!("{}.{part}", if kind == ShapeKind::Scan { "scan" } else { "whole" })
}

impl Fusion {
    pub(crate) fn to_saved(&self, blocks: &mut Blocks) -> SavedFusion {
        let words: Vec<u32> = self.neighbourhoods.iter().flat_map(|it| it.to_words()).collect();
        blocks.put("neighbourhoods", [Block::of(&words)]);
        let signatures: Vec<_> = self.signatures.iter().copied().map(values_of).collect();
        blocks.put("signatures", [Block::of(&signatures)]);
        let experts = KINDS.map(|kind| {
            let Expert { gallery, search_metric, classifier } = self.expert(kind);
            let Classifier { landmarks, heads, .. } = classifier;
            blocks.put(&name(kind, "summaries"), [Block::of(gallery.summaries.rows())]);
            blocks.put(
                &name(kind, "coefficients"),
                heads.iter().map(|it| Block::of(&it.coefficients)),
            );
            blocks.put(&name(kind, "rows"), gallery.records.iter().cloned());
            SavedExpert {
                search_metric: search_metric.clone(),
                landmarks: landmarks.clone(),
                heads: heads.clone(),
            }
        });
        SavedFusion { fitted_examples: self.fitted, experts }
    }

    pub(crate) fn from_saved(
        saved: SavedFusion,
        options: FusionOptions,
        blocks: &Blocks,
        catalogue: &Catalogue,
    ) -> Result<Self, Error> {
        options.check()?;
        let (count, fitted) = (catalogue.examples.len(), saved.fitted_examples);
        let words: Vec<u32> = blocks.values("neighbourhoods")?;
        let neighbourhoods: Vec<_> =
            words.as_chunks().0.iter().map_while(Neighbourhood::from_words).collect();
        let signatures: Vec<_> =
            blocks.values("signatures")?.into_iter().map(signature_from).collect();
        store::require(
            [neighbourhoods.len(), signatures.len()] == [count; 2] && fitted <= count,
            "nearest examples or sizes",
        )?;
        let experts = KINDS
            .into_iter()
            .zip(saved.experts)
            .map(|(kind, saved)| saved.restore(kind, blocks, catalogue));
        Ok(Self {
            options,
            experts: experts.collect::<Result<_, _>>()?,
            neighbourhoods,
            signatures,
            fitted,
        })
    }
}

impl SavedExpert {
    fn restore(
        self,
        kind: ShapeKind,
        blocks: &Blocks,
        catalogue: &Catalogue,
    ) -> Result<Expert, Error> {
        let Self { search_metric, landmarks, mut heads } = self;
        let count = catalogue.examples.len();
        let summaries: Vec<i8> = blocks.values(&name(kind, "summaries"))?;
        let coefficients = blocks.list(&name(kind, "coefficients"), heads.len())?;
        for (head, block) in heads.iter_mut().zip(coefficients) {
            head.coefficients = block.values()?;
        }
        let records = blocks.list(&name(kind, "rows"), count)?.to_vec();
        let most_rows = if kind == ShapeKind::Scan { SIMULATED_SCANS } else { 1 };
        let is_rows = |record: &Block| {
            record.len().is_multiple_of(kind.row_len())
                && (1..=most_rows).contains(&(record.len() / kind.row_len()))
        };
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
