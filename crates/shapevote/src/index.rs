//! Nearest neighbours among descriptors.

pub use shapevote_index::{
    Clusters, DescriptorIndex, Error, IndexParts, MAX_DIMENSIONS, Neighbour, Neighbours,
    Projection, QuantisedIndex, dot_products, k_means, quantise, quantising_scale,
};
