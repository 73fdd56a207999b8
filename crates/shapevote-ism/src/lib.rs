//! Implicit shape models: Hough voting, mean shift and pose averaging.

mod error;
mod rotation;
mod space;

pub use error::Error;
pub use rotation::mean_rotation;
pub use space::{HoughBins, Maximum, MeanShift};
