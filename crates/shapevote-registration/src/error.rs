/// Why two shapes cannot be registered.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The target has no surface to fit to.
    #[error("the target cannot be used: {0}")]
    Target(shapevote_geometry::Error),
    /// The source has no surface to fit.
    #[error("the source cannot be used: {0}")]
    Source(shapevote_geometry::Error),
    /// The first guess has a NaN or an infinity in it.
    #[error("the first guess must be a finite pose")]
    InvalidPose,
    /// At the first guess, next to none of the source is near the target.
    #[error(
        "at the first guess the source is not within {reach:.3e} of the target's surface: \
         give a nearer guess, and check that both are in one unit"
    )]
    NoOverlap {
        /// How far from the target's surface points are matched, in the shapes' unit.
        reach: f64,
    },
}
