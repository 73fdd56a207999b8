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
    /// No keypoint has the five neighbours that a frame needs, as the points are too far apart.
    #[error(
        "{name} of {} is too small for points that are {} apart: it must hold five neighbours, \
         and does well from five times their spacing",
        rounded(*radius), rounded(*spacing)
    )]
    #[non_exhaustive]
    RadiusTooSmall {
        /// Which radius it is.
        name: &'static str,
        /// Its length.
        radius: f32,
        /// The typical distance between neighbouring points.
        spacing: f32,
    },
    /// A cloud is too small, or all in one place.
    #[error(
        "the shape is degenerate: it has {found} distinct points, and a surface needs at least {needed}"
    )]
    TooFewPoints {
        /// Its distinct points.
        found: usize,
        /// The fewest that are accepted.
        needed: usize,
    },
    /// A shape has no surface.
    #[error(transparent)]
    Geometry(#[from] shapevote_geometry::Error),
}

/// To three significant digits.
fn rounded(value: f32) -> f32 {
    format!("{value:.2e}").parse().unwrap_or(value)
}
