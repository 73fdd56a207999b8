use crate::Error;

/// How much a vote counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Weighting {
    /// Every vote counts 1.
    Uniform,
    /// A Gaussian of the descriptors' distance, as wide as the distances within the class.
    Likelihood,
}

/// Where votes are gathered.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum VotingSpace {
    /// By [`MeanShift`](crate::MeanShift).
    Continuous,
    /// In [`HoughBins`](crate::HoughBins).
    Discrete,
}

/// How a trained model votes. None of this needs training again.
///
/// Lengths are in the unit of the features' positions. For those of a
/// [`ShapeDescriber`](crate::ShapeDescriber), that is the shape's radius.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct VotingOptions {
    /// How many stored features, or codewords, each feature activates: the paper's k.
    pub neighbours: usize,
    /// How much a vote counts.
    pub weighting: Weighting,
    /// Where votes are gathered.
    pub space: VotingSpace,
    /// The kernel's reach in the continuous space.
    pub bandwidth: f32,
    /// How many votes a grid cell needs to seed a climb in the continuous space.
    pub least_votes: usize,
    /// The edge of a bin in the discrete space.
    pub bin_size: f32,
}

impl VotingOptions {
    /// The paper's settings for whole shapes: k = 5, uniform weights, a bandwidth of 0.5.
    pub fn seib2015() -> Self {
        Self {
            neighbours: 5,
            weighting: Weighting::Uniform,
            space: VotingSpace::Continuous,
            bandwidth: 0.5,
            least_votes: 1,
            bin_size: 1.0,
        }
    }

    /// The paper's settings for a scene of this radius: k = 1, likelihood weights, a bandwidth of
    /// 0.2 radii. Its SHOT radius there is 0.03 radii.
    pub fn seib2015_scene(radius: f32) -> Self {
        Self {
            neighbours: 1,
            weighting: Weighting::Likelihood,
            bandwidth: 0.2 * radius,
            bin_size: 0.4 * radius,
            ..Self::seib2015()
        }
    }

    /// Fails if an option that the voting would use is impossible, and names it.
    pub fn check(&self) -> Result<(), Error> {
        Error::require(self.neighbours > 0, "the neighbour count", "at least 1")?;
        match self.space {
            VotingSpace::Continuous => Error::require_length("the bandwidth", self.bandwidth),
            VotingSpace::Discrete => Error::require_length("the bin size", self.bin_size),
        }
    }
}

impl Default for VotingOptions {
    fn default() -> Self {
        Self::seib2015()
    }
}
