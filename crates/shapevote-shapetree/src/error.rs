use crate::ShapeTree;

/// Why a shape tree could not be built or compared.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An option is out of its range.
    #[error("{name} must be {requirement}")]
    InvalidOption {
        /// The option.
        name: &'static str,
        /// Its range.
        requirement: &'static str,
    },
    /// Every pixel is empty.
    #[error(
        "the depth image has no reading: check its depth scale, and that the object is in view"
    )]
    NoReading,
    /// The tree would have more than [`ShapeTree::MAX_COMPONENTS`].
    #[error(
        "the image has {0} peak components, and at most {most} can be matched: use the default \
         options, fewer levels or a larger least area",
        most = ShapeTree::MAX_COMPONENTS
    )]
    TooManyComponents(usize),
    /// A descriptor is NaN or infinite.
    #[error("a descriptor is not finite: check the camera, the unit and the descriptors' weights")]
    NotFinite,
    /// Two trees were not described in the same way.
    #[error("the trees have different descriptors: build them with the same options")]
    DifferentDescriptors,
    /// There is no tree to classify by, or to take a percentile from.
    #[error("there are no examples: give at least one")]
    NoExamples,
    /// The progress callback asked to stop.
    #[error("the comparison was cancelled")]
    Cancelled,
    /// From the geometry.
    #[error(transparent)]
    Geometry(#[from] shapevote_geometry::Error),
    /// From the max-tree.
    #[error(transparent)]
    MaxTree(#[from] shapevote_maxtree::Error),
    /// From the matching.
    #[error(transparent)]
    Matching(#[from] shapevote_matching::Error),
}

pub(crate) fn require(
    holds: bool,
    name: &'static str,
    requirement: &'static str,
) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::InvalidOption { name, requirement }) }
}
