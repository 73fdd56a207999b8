//! Shape trees of depth images, and distances between them (Bracci et al. 2017).
//!
//! Slicing a depth image at evenly spaced depths gives nested *peak components*, with the
//! silhouette at the root. Each is described by a few numbers, and two images are as alike as the
//! best one-to-one matching of their components. An image should show one object, with no reading
//! elsewhere.
//!
//! ```
//! use shapevote_geometry::{Camera, DepthImage};
//! use shapevote_shapetree::{TreeBuilder, TreeComparer};
//!
//! let dome = |[width, height]: [f32; 2]| {
//!     let depth = |pixel: usize| {
//!         let [x, y] = [pixel % 64, pixel / 64].map(|at| at as f32 - 31.5);
//!         let squared = (x / width).powi(2) + (y / height).powi(2);
//!         if squared < 1.0 { 5.0 + squared } else { 0.0 }
//!     };
//!     let image = DepthImage::new(Camera::centred([64, 64], 100.0)?, (0..4096).map(depth).collect())?;
//!     TreeBuilder::new().build(&image)
//! };
//! let (lying, upright, round) = (dome([30.0, 10.0])?, dome([11.0, 30.0])?, dome([25.0, 25.0])?);
//!
//! let comparer = TreeComparer::new();
//! assert!(comparer.compare(&lying, &upright)?.distance < comparer.compare(&lying, &round)?.distance);
//! # Ok::<(), shapevote_shapetree::Error>(())
//! ```

mod builder;
mod classifier;
mod comparer;
mod describe;
mod descriptor;
mod error;
mod options;
mod peaks;
mod similarity;
mod tree;

pub use builder::TreeBuilder;
pub use classifier::{NearView, ViewClassifier};
pub use comparer::{Comparison, TreeComparer};
pub use descriptor::Descriptor;
pub use error::Error;
pub use options::{Cutoff, Matcher, ShapeTreeOptions, Units, Weighting};
pub use tree::{Component, ShapeTree};
