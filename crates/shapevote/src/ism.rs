//! Implicit shape models: Hough voting, mean shift and pose averaging.

pub use shapevote_ism::{Error, HoughBins, Maximum, MeanShift, mean_rotation};
