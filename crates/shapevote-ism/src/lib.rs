//! Implicit shape models: Hough voting, mean shift and pose averaging.
//!
//! This is the method of Seib, Link and Paulus (2015). Every feature of every example is kept,
//! with the way from it to its example's centre. A new shape's features look up their nearest
//! stored ones, and each of those votes for a centre in its class's voting space. The densest
//! cluster of votes names the class, and its votes give the pose.
//!
//! ```
//! use shapevote_eval::Family;
//! use shapevote_ism::{ShapeDescriber, ShapeModel, VotingOptions};
//!
//! let describer = ShapeDescriber::new();
//! let [first, second] = [0, 1].map(|class| describer.example(&Family::ALL[class].member(1).into()));
//! let model = ShapeModel::train([(0, first?), (1, second?)])?;
//!
//! let features = describer.describe(&Family::ALL[1].member(2).into())?;
//! assert_eq!(model.classify(&features, &VotingOptions::seib2015())?[0].class, 1);
//! # Ok::<(), shapevote_ism::Error>(())
//! ```
//!
//! [`Features::new`] takes any other descriptor. [`MeanShift`], [`HoughBins`] and
//! [`mean_rotation`] work alone, on slices.

mod describer;
mod error;
mod features;
mod model;
mod options;
mod rotation;
mod space;
mod voting;

pub use describer::{ShapeDescriber, ShapeOptions};
pub use error::Error;
pub use features::{Example, Features};
pub use model::{ModelParts, ShapeModel};
pub use options::{VotingOptions, VotingSpace, Weighting};
pub use rotation::mean_rotation;
pub use space::{HoughBins, Maximum, MeanShift};
pub use voting::{Activation, ClassScore, Hypothesis, Vote};
