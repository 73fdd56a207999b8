//! Nearest neighbours among descriptors.
//!
//! A set of vectors is one flat slice, row after row, and a dimension count.
//!
//! | to | use |
//! |---|---|
//! | search `f32` descriptors | [`DescriptorIndex`] |
//! | search `i8` rows exactly, with next to no set-up | [`QuantisedIndex`] |
//! | compare all pairs of two sets of `i8` rows | [`dot_products`] |
//! | shorten descriptors, and make `i8` rows of them | [`Projection`], [`quantise`] |
//! | cluster descriptors | [`k_means`] |

mod descriptor_index;
mod error;
mod k_means;
mod neighbours;
mod products;
mod projection;
mod quantised_index;
mod rows;
mod shortlists;

pub use descriptor_index::{DescriptorIndex, IndexParts};
pub use error::Error;
pub use k_means::{Clusters, k_means};
pub use neighbours::{Neighbour, Neighbours};
pub use products::dot_products;
pub use projection::Projection;
pub use quantised_index::QuantisedIndex;
pub use rows::{MAX_DIMENSIONS, quantise, quantising_scale};
