use std::borrow::Cow;

use nalgebra::{Isometry3, Quaternion, UnitQuaternion};
use shapevote_geometry::OrientedBox;
use shapevote_index::{DescriptorIndex, IndexParts};

use super::{Learned, ShapeModel};
use crate::Error;
use crate::features::{Keypoint, Placement, check_bounds};

const KEYPOINT_VALUES: usize = 7;
const EXAMPLE_VALUES: usize = 15;

/// A [`ShapeModel`] as flat arrays, to save it. They hold its [examples](ShapeModel::examples) too.
#[derive(Debug, Clone, PartialEq)]
pub struct ModelParts<'a> {
    /// The descriptors or codewords, and what speeds up their search.
    pub index: IndexParts<'a>,
    /// Each feature's codeword; empty without a codebook.
    pub codewords: Cow<'a, [u32]>,
    /// Seven values a feature: its position, and its frame as a quaternion (x, y, z, w).
    pub keypoints: Cow<'a, [f32]>,
    /// Each example's class.
    pub classes: Cow<'a, [u32]>,
    /// How many features each example has.
    pub feature_counts: Cow<'a, [u32]>,
    /// Fifteen values an example: its features' origin (3) and unit, its box's centre (3),
    /// quaternion (4) and extents (3), and its class's variance.
    pub examples: Cow<'a, [f64]>,
}

impl ShapeModel {
    /// The model as flat arrays; the large ones are borrowed.
    pub fn parts(&self) -> ModelParts<'_> {
        let keypoint = |keypoint: &Keypoint| {
            let (at, turn) = (keypoint.position, keypoint.shape_from_frame);
            [at.x, at.y, at.z, turn.i, turn.j, turn.k, turn.w]
        };
        let example = |example: &Learned| {
            let OrientedBox { parent_from_box, extents } = example.bounds;
            [
                example.placement.origin.coords.as_slice(),
                &[example.placement.unit],
                parent_from_box.translation.vector.as_slice(),
                parent_from_box.rotation.coords.as_slice(),
                extents.as_slice(),
                &[example.variance.into()],
            ]
            .concat()
        };
        ModelParts {
            index: self.index.parts(),
            codewords: self.codewords.as_slice().into(),
            keypoints: self.keypoints.iter().flat_map(keypoint).collect(),
            classes: self.examples.iter().map(|example| example.class).collect(),
            feature_counts: self.examples.iter().map(|x| x.features.len() as u32).collect(),
            examples: self.examples.iter().flat_map(example).collect(),
        }
    }

    /// Rebuilds a model in one pass over its parts; owned descriptors are not copied.
    ///
    /// Fails if the arrays do not fit each other, or hold an impossible value.
    pub fn from_parts(parts: ModelParts) -> Result<Self, Error> {
        let ModelParts { index, codewords, keypoints, classes, feature_counts, examples } = parts;
        let index = DescriptorIndex::from_parts(index)?;
        let rows = index.rows().len() / index.dimensions();
        let features = if codewords.is_empty() { rows } else { codewords.len() };
        let is_known = |&codeword: &u32| (codeword as usize) < rows;
        Error::require(codewords.iter().all(is_known), "each codeword", "a row of the index")?;
        Error::require_count("keypoint values", keypoints.len(), KEYPOINT_VALUES * features)?;
        Error::require_count("feature counts", feature_counts.len(), classes.len())?;
        Error::require_count("example values", examples.len(), EXAMPLE_VALUES * classes.len())?;
        Error::require(!feature_counts.contains(&0), "each feature count", "at least 1")?;
        let counted = feature_counts.iter().fold(0_usize, |sum, &n| sum.saturating_add(n as usize));
        Error::require_count("features in the examples", counted, features)?;

        let keypoints = (keypoints.as_chunks::<KEYPOINT_VALUES>().0.iter())
            .map(|&[x, y, z, i, j, k, w]| Keypoint::new([x, y, z].into(), rotation([i, j, k, w])))
            .collect::<Result<_, _>>()?;
        let mut learned: Vec<Learned> = Vec::with_capacity(classes.len());
        let values = examples.as_chunks::<EXAMPLE_VALUES>().0;
        for ((&class, &count), values) in classes.iter().zip(&*feature_counts).zip(values) {
            let [ox, oy, oz, unit, x, y, z, i, j, k, w, length, width, height, variance] = *values;
            let bounds = OrientedBox {
                parent_from_box: Isometry3::from_parts([x, y, z].into(), rotation([i, j, k, w])),
                extents: [length, width, height].into(),
            };
            check_bounds(&bounds)?;
            let variance = variance as f32;
            Error::require(variance.is_normal() && variance > 0.0, "each variance", "above zero")?;
            let placement = Placement::new([ox, oy, oz].into(), unit)?;
            let first = learned.last().map_or(0, |last| last.features.end);
            let features = first..first + count as usize;
            learned.push(Learned { class, variance, features, placement, bounds });
        }
        Ok(Self::assemble(index, codewords.into_owned(), keypoints, learned))
    }
}

/// Keeps the bits as they were saved; the caller checks the length.
fn rotation<T: nalgebra::RealField>(coordinates: [T; 4]) -> UnitQuaternion<T> {
    UnitQuaternion::new_unchecked(Quaternion::from(coordinates))
}
