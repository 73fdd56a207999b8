//! Max-trees and min-trees of images and volumes, with attributes and filters.

pub use shapevote_maxtree::Error;
