//! Descriptors of whole shapes and of single views, which no pose or scale changes.
//!
//! Saved libraries and embeddings hold these values, so a change to them raises [`DESCRIPTOR_VERSION`].

mod bins;
mod contexts;
mod depth_hog;
mod descriptor;
mod frames;
mod heights;
mod moments;
mod normal_grid;
mod orders;
mod pair_histogram;
mod projection;
mod simulate;
mod strays;
mod surface;
mod triangulation;
mod view;
mod viewpoint;
mod whole;

pub use descriptor::Descriptor;
pub use moments::MomentSignature;
pub use orders::BinOrders;
pub use simulate::ViewSimulator;
pub use surface::NormalisedSurface;
pub use view::ViewDescriptors;
pub use whole::{EMBEDDING_LEN, ShapeDescriptors};

/// Descriptors and embeddings can be compared only with those of the same version.
pub const DESCRIPTOR_VERSION: u32 = 1;
