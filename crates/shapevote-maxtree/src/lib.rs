//! Max-trees and min-trees of images and volumes, with attributes and filters.
//!
//! Threshold an image at every level: the connected components that appear nest in one another,
//! and the max-tree is that nesting (Salembier, Oliveras and Garrido 1998). Removing nodes from it
//! filters the image without moving any edge.
//!
//! ```
//! use shapevote_maxtree::{Area, ComponentTree, Connectivity, Image, Rule};
//!
//! let pixels: [u8; 12] = [
//!     0, 5, 5, 0, //
//!     0, 5, 7, 0, //
//!     9, 0, 0, 0,
//! ];
//! let tree = ComponentTree::max_tree(&Image::new(&pixels, [4, 3])?, Connectivity::Sides);
//! assert_eq!(tree.levels(), [0, 5, 7, 9]);
//! assert_eq!(tree.parents(), [0, 0, 1, 0]);
//!
//! let areas = tree.measure(Area::default());
//! let without_specks = tree.filter(Rule::Direct, |node| areas[node] > 1);
//! assert_eq!(without_specks, [0, 5, 5, 0, 0, 5, 5, 0, 0, 0, 0, 0]);
//! # Ok::<(), shapevote_maxtree::Error>(())
//! ```

mod attribute;
mod build;
mod entropy;
mod error;
mod filter;
mod image;
mod merge;
mod moments;
mod node_pixels;
mod pixel;
mod rows;
mod spectrum;
mod tree;

pub use attribute::{Area, Attribute, BoundingBox, Run};
pub use entropy::Entropy;
pub use error::Error;
pub use filter::Rule;
pub use image::{Connectivity, Image, MAX_PIXELS};
pub use moments::Moments;
pub use node_pixels::NodePixels;
pub use pixel::Pixel;
pub use spectrum::PatternSpectrum;
pub use tree::{ComponentTree, NO_NODE};
