//! The trained model: a pool of features, and what each votes for.

mod parts;
mod spread;

use std::borrow::Borrow;
use std::ops::Range;

use nalgebra::Point3;
pub use parts::ModelParts;
use shapevote_geometry::OrientedBox;
use shapevote_index::{DescriptorIndex, k_means};

use crate::features::{Keypoint, Placement};
use crate::{Activation, ClassScore, Error, Example, Features, Hypothesis, VotingOptions};

/// An implicit shape model: all features of all examples, ready to vote.
///
/// Classes are numbers of the caller's choice. See the [crate's example](crate).
#[derive(Debug, Clone, PartialEq)]
pub struct ShapeModel {
    /// The features' descriptors, or with a codebook its codewords.
    pub(crate) index: DescriptorIndex,
    /// The codeword of each feature; empty without a codebook.
    codewords: Vec<u32>,
    /// All features, sorted by codeword; empty without a codebook.
    by_codeword: Vec<u32>,
    pub(crate) keypoints: Vec<Keypoint>,
    pub(crate) examples: Vec<Learned>,
}

/// What the model keeps of an example, beside its features.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Learned {
    pub(crate) class: u32,
    /// The paper's σ²: the variance of the distances between its class's descriptors.
    pub(crate) variance: f32,
    pub(crate) features: Range<usize>,
    pub(crate) placement: Placement,
    pub(crate) bounds: OrientedBox,
}

impl Learned {
    /// The box's centre, in the coordinates of the features.
    pub(crate) fn centre(&self) -> Point3<f32> {
        self.placement.to_local(&self.bounds.parent_from_box.translation.vector.into())
    }
}

impl ShapeModel {
    /// Learns `(class, example)` pairs, owned or borrowed, in time proportional to their features.
    ///
    /// Fails if there is none, their descriptors differ in length, or one is not finite.
    pub fn train<E: Borrow<Example>>(
        examples: impl IntoIterator<Item = (u32, E)>,
    ) -> Result<Self, Error> {
        let (mut descriptors, mut keypoints, mut learned) = (Vec::new(), Vec::new(), Vec::new());
        let mut dimensions = None;
        for (class, example) in examples {
            let Example { features, bounds } = example.borrow();
            let expected = *dimensions.get_or_insert(features.dimensions());
            Error::require_count("values in a descriptor", features.dimensions(), expected)?;
            learned.push(Learned {
                class,
                variance: 1.0,
                features: keypoints.len()..keypoints.len() + features.len(),
                placement: features.placement,
                bounds: *bounds,
            });
            descriptors.extend_from_slice(&features.descriptors);
            keypoints.extend_from_slice(&features.keypoints);
        }
        let index = DescriptorIndex::new(descriptors, dimensions.ok_or(Error::NoExamples)?)?;
        spread::set_variances(&mut learned, &index);
        Ok(Self::assemble(index, Vec::new(), keypoints, learned))
    }

    fn assemble(
        index: DescriptorIndex,
        codewords: Vec<u32>,
        keypoints: Vec<Keypoint>,
        examples: Vec<Learned>,
    ) -> Self {
        let mut by_codeword: Vec<u32> = (0..codewords.len() as u32).collect();
        by_codeword.sort_by_key(|&feature| codewords[feature as usize]);
        Self { index, codewords, by_codeword, keypoints, examples }
    }

    /// The model with its descriptors clustered by k-means into this `share` of their number.
    ///
    /// An activated codeword casts the votes of all its features. The model gets smaller and
    /// usually less accurate. Fails unless `share` is above 0 and at most 1.
    pub fn with_codebook(&self, share: f64, seed: u64) -> Result<Self, Error> {
        Error::require(
            share > 0.0 && share <= 1.0,
            "the codebook's share",
            "above 0 and at most 1",
        )?;
        let dimensions = self.index.dimensions();
        let size = (share * self.pool_size() as f64).ceil() as usize;
        let clusters = k_means(self.index.rows(), dimensions, size, seed)?;
        let features = 0..self.keypoints.len();
        let codewords =
            features.map(|feature| clusters.assignments[self.row_of(feature)]).collect();
        let index = DescriptorIndex::new(clusters.centres, dimensions)?;
        Ok(Self::assemble(index, codewords, self.keypoints.clone(), self.examples.clone()))
    }

    /// Every class, by the score of its best maximum, best first.
    ///
    /// Fails if an option is impossible, or the descriptors are not of the model's kind.
    pub fn classify(
        &self,
        features: &Features,
        options: &VotingOptions,
    ) -> Result<Vec<ClassScore>, Error> {
        self.activate(features, options.neighbours)?.ranking(options)
    }

    /// Every maximum of every class, with its pose and votes, best first.
    ///
    /// Fails if an option is impossible, or the descriptors are not of the model's kind.
    pub fn detect(
        &self,
        features: &Features,
        options: &VotingOptions,
    ) -> Result<Vec<Hypothesis>, Error> {
        self.activate(features, options.neighbours)?.hypotheses(options)
    }

    /// Matches each feature with its `neighbours` nearest, once, to vote under several options.
    ///
    /// Fails if `neighbours` is 0, or the descriptors are not of the model's kind.
    pub fn activate<'a>(
        &'a self,
        features: &'a Features,
        neighbours: usize,
    ) -> Result<Activation<'a>, Error> {
        Error::require_count(
            "values in a descriptor",
            features.dimensions(),
            self.index.dimensions(),
        )?;
        let matches = self.index.nearest(&features.descriptors, neighbours)?;
        Ok(Activation { model: self, features, neighbours, matches })
    }

    /// How many descriptors are searched: all features, or the codewords.
    pub fn pool_size(&self) -> usize {
        self.index.rows().len() / self.index.dimensions()
    }

    /// Copies of the `(class, example)` pairs that it was trained on, in order.
    ///
    /// Training on some of them, and on new ones, removes and adds examples without describing
    /// the others again. Under a codebook, each descriptor is its codeword.
    pub fn examples(&self) -> impl ExactSizeIterator<Item = (u32, Example)> {
        let dimensions = self.index.dimensions();
        self.examples.iter().map(move |learned| {
            let row =
                |feature| &self.index.rows()[self.row_of(feature) * dimensions..][..dimensions];
            let features = Features {
                keypoints: self.keypoints[learned.features.clone()].to_vec(),
                descriptors: learned.features.clone().map(row).collect::<Vec<_>>().concat(),
                placement: learned.placement,
                skipped: 0,
            };
            (learned.class, Example { features, bounds: learned.bounds })
        })
    }

    fn row_of(&self, feature: usize) -> usize {
        self.codewords.get(feature).map_or(feature, |&codeword| codeword as usize)
    }

    /// The features that vote when this row of the index is activated.
    pub(crate) fn features_of<'a>(&'a self, row: &'a u32) -> &'a [u32] {
        if self.codewords.is_empty() {
            return std::slice::from_ref(row);
        }
        let before =
            |row: u32| self.by_codeword.partition_point(|&f| self.codewords[f as usize] < row);
        &self.by_codeword[before(*row)..before(row + 1)]
    }

    pub(crate) fn example_of(&self, feature: usize) -> usize {
        self.examples.partition_point(|example| example.features.end <= feature)
    }
}
