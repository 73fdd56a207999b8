//! Voting spaces: from weighted votes to the places where they gather.

mod cells;
mod hough;
mod mean_shift;

pub use hough::HoughBins;
pub use mean_shift::MeanShift;
use nalgebra::Point3;

/// A place where votes gather.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Maximum {
    /// Where it is.
    pub position: Point3<f32>,
    /// The kernel density there, or the weight in its bin. A lone vote scores its own weight.
    pub score: f32,
    /// The votes within the bandwidth, or in the bin, as indices into the input.
    pub votes: Vec<u32>,
}
