use rayon::prelude::*;
use shapevote_geometry::DepthImage;

use crate::{Error, ShapeTree, ShapeTreeOptions, TreeBuilder, TreeComparer};

/// An example, and how far a query is from it.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct NearView {
    /// Its place among the examples.
    pub example: usize,
    /// Its label.
    pub label: String,
    /// The distance between the two shape trees.
    pub distance: f64,
}

/// Labels a depth image by the nearest of some labelled ones.
///
/// ```
/// use shapevote_geometry::{Camera, DepthImage};
/// use shapevote_shapetree::ViewClassifier;
///
/// let plate = |size: [usize; 2]| {
///     DepthImage::new(Camera::centred(size, 100.0)?, vec![2.0; size[0] * size[1]])
/// };
/// let classifier = ViewClassifier::new([("tile", plate([30, 30])?), ("strip", plate([60, 6])?)])?;
/// assert_eq!(classifier.classify(&plate([9, 70])?)?.label, "strip");
/// # Ok::<(), shapevote_shapetree::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct ViewClassifier {
    builder: TreeBuilder,
    comparer: TreeComparer,
    labels: Vec<String>,
    trees: Vec<ShapeTree>,
}

impl ViewClassifier {
    /// A classifier with the default options. Fails with no example, or one with no reading.
    pub fn new<L: Into<String>>(
        examples: impl IntoIterator<Item = (L, DepthImage)>,
    ) -> Result<Self, Error> {
        Self::with_options(examples, &ShapeTreeOptions::default())
    }

    /// Only a few images are held at a time, so `examples` may render or read them as it goes.
    ///
    /// Fails with no example, or as [`TreeBuilder`] does.
    pub fn with_options<L: Into<String>>(
        examples: impl IntoIterator<Item = (L, DepthImage)>,
        options: &ShapeTreeOptions,
    ) -> Result<Self, Error> {
        let builder = TreeBuilder::with_options(options)?;
        let (mut labels, mut trees) = (Vec::new(), Vec::new());
        let mut examples =
            examples.into_iter().map(|(label, image)| (label.into(), image)).peekable();
        while examples.peek().is_some() {
            let batch = examples.by_ref().take(4 * rayon::current_num_threads());
            let (names, images): (Vec<String>, Vec<_>) = batch.unzip();
            let built: Vec<_> = images.par_iter().map(|image| builder.build(image)).collect();
            trees.extend(built.into_iter().collect::<Result<Vec<_>, _>>()?);
            labels.extend(names);
        }
        if trees.is_empty() {
            return Err(Error::NoExamples);
        }
        Ok(Self { builder, comparer: TreeComparer::with_options(&trees, options)?, labels, trees })
    }

    /// The nearest example. Fails as [`TreeBuilder::build`] does.
    pub fn classify(&self, image: &DepthImage) -> Result<NearView, Error> {
        self.nearest(image, 1)?.pop().ok_or(Error::NoExamples)
    }

    /// Up to `count` examples, the nearest first. Fails as [`TreeBuilder::build`] does.
    pub fn nearest(&self, image: &DepthImage, count: usize) -> Result<Vec<NearView>, Error> {
        let query = self.builder.build(image)?;
        let distance =
            |(example, tree)| Ok((example, self.comparer.compare(&query, tree)?.distance));
        let mut ranked: Vec<_> =
            self.trees.par_iter().enumerate().map(distance).collect::<Result<_, Error>>()?;
        ranked.sort_by(|a, b| a.1.total_cmp(&b.1));
        let view = |(example, distance): (usize, f64)| NearView {
            example,
            label: self.labels[example].clone(),
            distance,
        };
        Ok(ranked.into_iter().take(count).map(view).collect())
    }
}
