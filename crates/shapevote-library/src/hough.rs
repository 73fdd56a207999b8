//! The paper's method behind a library.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use shapevote_geometry::Shape;
use shapevote_index::IndexParts;
use shapevote_ism::{Example, ModelParts, ShapeDescriber, ShapeModel};

use crate::catalogue::Catalogue;
use crate::store::{self, Block, Blocks};
use crate::{Classification, Error, HoughOptions, ShapeKind};

#[derive(Clone)]
pub(crate) struct Hough {
    pub(crate) options: HoughOptions,
    describer: ShapeDescriber,
    model: Arc<ShapeModel>,
}

/// What goes into the header.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedHough {
    scale: f32,
}

impl Hough {
    pub(crate) fn fit<'a>(
        examples: impl Iterator<Item = &'a Example>,
        catalogue: &Catalogue,
        options: &HoughOptions,
    ) -> Result<Self, Error> {
        let classes = catalogue.classes.iter().map(|class| class.map(|class| class as u32));
        let classes = classes.collect::<Option<Vec<_>>>().ok_or(Error::Unsupported("Hough voting needs a label for every example: the default method takes unlabelled ones"))?;
        let mut model = ShapeModel::train(classes.into_iter().zip(examples))?;
        if let Some(share) = options.codebook {
            model = model.with_codebook(share, options.shape.seed)?;
        }
        Self::new(model, options)
    }

    fn new(model: ShapeModel, options: &HoughOptions) -> Result<Self, Error> {
        Ok(Self {
            options: *options,
            describer: ShapeDescriber::with_options(&options.shape)?,
            model: Arc::new(model),
        })
    }

    pub(crate) fn examples(&self) -> Result<impl Iterator<Item = Example>, Error> {
        if self.options.codebook.is_some() {
            return Err(Error::Unsupported(
                "a library with a codebook has lost its examples' own features, so it cannot be changed: train it again",
            ));
        }
        Ok(self.model.examples().map(|(_, example)| example))
    }

    pub(crate) fn classify(
        &self,
        shape: &Shape,
        catalogue: &Catalogue,
    ) -> Result<Classification, Error> {
        let mut odds = vec![0.0; catalogue.labels.len()];
        for found in self.model.classify(&self.describer.describe(shape)?, &self.options.voting)? {
            odds[found.class as usize] = found.score;
        }
        Ok(Classification::from_odds(&odds, &catalogue.labels, ShapeKind::Whole))
    }

    pub(crate) fn to_saved(&self, blocks: &mut Blocks) -> SavedHough {
        let ModelParts { index, codewords, keypoints, classes, feature_counts, examples } =
            self.model.parts();
        blocks.put("descriptors", [Block::of(&index.rows)]);
        blocks.put("mean", [Block::of(&index.mean)]);
        blocks.put("axes", [Block::of(&index.axes)]);
        blocks.put("codes", [Block::of(&index.codes)]);
        blocks.put("penalties", [Block::of(&index.penalties)]);
        blocks.put("codewords", [Block::of(&codewords)]);
        blocks.put("keypoints", [Block::of(&keypoints)]);
        blocks.put("classes", [Block::of(&classes)]);
        blocks.put("feature_counts", [Block::of(&feature_counts)]);
        blocks.put("examples", [Block::of(&examples)]);
        SavedHough { scale: index.scale }
    }

    pub(crate) fn from_saved(
        saved: &SavedHough,
        options: &HoughOptions,
        blocks: &Blocks,
        catalogue: &Catalogue,
    ) -> Result<Self, Error> {
        let parts = ModelParts {
            index: IndexParts {
                rows: blocks.values("descriptors")?.into(),
                mean: blocks.values("mean")?.into(),
                axes: blocks.values("axes")?.into(),
                codes: blocks.values("codes")?.into(),
                penalties: blocks.values("penalties")?.into(),
                scale: saved.scale,
            },
            codewords: blocks.values("codewords")?.into(),
            keypoints: blocks.values("keypoints")?.into(),
            classes: blocks.values("classes")?.into(),
            feature_counts: blocks.values("feature_counts")?.into(),
            examples: blocks.values("examples")?.into(),
        };
        let classes = parts.classes.iter().map(|&class| Some(class as usize));
        store::require(classes.eq(catalogue.classes.iter().copied()), "classes")?;
        Self::new(ShapeModel::from_parts(parts)?, options)
    }
}
