//! Max-trees and min-trees of images and volumes, with attributes and filters.

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {}
