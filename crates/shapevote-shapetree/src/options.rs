use shapevote_matching::Metric;

use crate::error::require;
use crate::{Descriptor, Error, ShapeTree};

/// Whether an object's size counts.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Units {
    /// Each image's depths are normalised to the same number of levels; areas are in pixels.
    Relative {
        /// How many.
        levels: usize,
    },
    /// Levels have one height in every image; areas are in the square of the depths' unit.
    Physical {
        /// The height, in the depths' unit.
        level_height: f32,
    },
}

/// How much a component counts; a pair's similarity is multiplied by its lesser weight.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Weighting {
    /// Each counts as 1.
    Equal,
    /// The root has a fixed share of 1, and the others divide the rest by the roots of their areas.
    BySize {
        /// Between 0 and 1. Slices change with the viewpoint far more than the whole view does.
        root_share: f32,
    },
}

/// How the components of two trees are paired.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Matcher {
    /// Parents go with parents.
    Tree,
    /// The best total, whatever the structure.
    Optimal,
    /// The most similar free pair, again and again.
    Greedy,
}

impl Matcher {
    /// All three.
    pub const ALL: [Self; 3] = [Self::Tree, Self::Optimal, Self::Greedy];
}

/// The distance `r` between descriptors at which the similarity `1 − distance / r` reaches 0.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Cutoff {
    /// This distance. How far apart two images are then depends on those two alone.
    Radius(f32),
    /// This percentile, from 0 to 100, of the distances between all the examples' components.
    Percentile(f32),
}

/// How shape trees are built and compared.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct ShapeTreeOptions {
    /// The spacing of the depth levels, and the unit of [`Descriptor::Area`].
    pub units: Units,
    /// An image is shrunk by a whole factor until its silhouette has about this many pixels.
    pub working_pixels: Option<usize>,
    /// Components under this share of the silhouette are dropped, and this share of the pixels at
    /// each end of the depth range does not stretch the levels.
    pub least_area: f32,
    /// What is measured of each component, each with the factor that it is multiplied by.
    pub descriptors: Vec<(Descriptor, f32)>,
    /// How much each component counts.
    pub weighting: Weighting,
    /// How components are paired.
    pub matcher: Matcher,
    /// How the total similarity becomes a distance.
    pub metric: Metric,
    /// Where similarity ends.
    pub cutoff: Cutoff,
    /// For the sample from which a percentile is taken.
    pub seed: u64,
}

impl Default for ShapeTreeOptions {
    /// Chosen on training classes of the Princeton Shape Benchmark. The weights give every
    /// descriptor the same spread there, as the benchmark `shape_trees tune` prints them.
    fn default() -> Self {
        Self {
            units: Units::Relative { levels: 8 },
            working_pixels: Some(16_000),
            least_area: 0.002,
            descriptors: vec![
                (Descriptor::Level, 0.10),
                (Descriptor::Extents, 0.14),
                (Descriptor::Position, 0.10),
                (Descriptor::Curvatures, 0.33),
                (Descriptor::Chords, 0.17),
                (Descriptor::Limbs, 0.17),
                (Descriptor::EdgePlaces, 0.16),
                (Descriptor::SurfacePairs, 0.26),
                (Descriptor::OutlinePairs, 0.36),
                (Descriptor::EdgePairs, 0.30),
                (Descriptor::PointSpectrum, 0.23),
                (Descriptor::SlopeSpectrum, 0.25),
                (Descriptor::EdgeSpectrum, 0.12),
            ],
            weighting: Weighting::BySize { root_share: 0.75 },
            matcher: Matcher::Optimal,
            metric: Metric::D4,
            cutoff: Cutoff::Radius(1.0),
            seed: 0,
        }
    }
}

impl ShapeTreeOptions {
    /// The method of Bracci et al. (2017), with the three descriptors that did best there.
    ///
    /// The paper gives no number of levels, and tries every matcher, metric and cutoff.
    pub fn bracci2017() -> Self {
        use Descriptor::{Elongation, NormalisedEntropy, RelativeArea};
        Self {
            units: Units::Relative { levels: 24 },
            working_pixels: None,
            least_area: 0.0,
            descriptors: vec![(RelativeArea, 1.0), (NormalisedEntropy, 1.0), (Elongation, 1.0)],
            weighting: Weighting::Equal,
            matcher: Matcher::Optimal,
            metric: Metric::D4,
            cutoff: Cutoff::Percentile(30.0),
            seed: 0,
        }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        match self.units {
            Units::Relative { levels } => {
                let fits = (1..=ShapeTree::MAX_COMPONENTS).contains(&levels);
                require(fits, "the number of levels", "from 1 to 8,192")
            }
            Units::Physical { level_height } => {
                require(is_positive(level_height), "the level height", "positive and finite")
            }
        }?;
        match self.cutoff {
            Cutoff::Radius(radius) => {
                require(is_positive(radius), "the cutoff radius", "positive and finite")
            }
            Cutoff::Percentile(percent) => {
                require((0.0..=100.0).contains(&percent), "the percentile", "from 0 to 100")
            }
        }?;
        check_descriptors(&self.descriptors)?;
        require(self.working_pixels != Some(0), "the working pixels", "at least 1")?;
        if let Weighting::BySize { root_share } = self.weighting {
            require(root_share > 0.0 && root_share < 1.0, "the root's share", "between 0 and 1")?;
        }
        require((0.0..0.5).contains(&self.least_area), "the least area", "from 0 to under 0.5")
    }
}

pub(crate) fn check_descriptors(descriptors: &[(Descriptor, f32)]) -> Result<(), Error> {
    require((1..=64).contains(&descriptors.len()), "the number of descriptors", "from 1 to 64")?;
    let all_positive = descriptors.iter().all(|descriptor| is_positive(descriptor.1));
    require(all_positive, "each descriptor's weight", "positive and finite")
}

fn is_positive(value: f32) -> bool {
    value.is_normal() && value > 0.0
}
