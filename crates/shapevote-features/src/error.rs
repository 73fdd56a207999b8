/// Why a shape cannot be described.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An option or argument has an impossible value.
    #[error("{name} must be {requirement}")]
    InvalidOption {
        /// The option.
        name: &'static str,
        /// The values that it may take.
        requirement: &'static str,
    },
    /// Some or all points have no normal.
    #[error(
        "every point needs a normal: estimate them first, as `PointCloud::ensure_normals` does"
    )]
    MissingNormals,
}
