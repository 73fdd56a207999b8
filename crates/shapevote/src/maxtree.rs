//! Max-trees and min-trees of images and volumes, with attributes and filters.

pub use shapevote_maxtree::{
    Area, Attribute, BoundingBox, ComponentTree, Connectivity, Entropy, Error, Image, MAX_PIXELS,
    Moments, NO_NODE, NodePixels, PatternSpectrum, Pixel, Rule, Run,
};
