/// Why a model cannot be trained, rebuilt or asked.
#[derive(Debug, thiserror::Error)]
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
    /// Two arrays that belong together differ in length.
    #[error("expected {expected} {what}, but got {found}")]
    LengthMismatch {
        /// What the array holds.
        what: &'static str,
        /// The length that would fit.
        expected: usize,
        /// The length given.
        found: usize,
    },
    /// Training was given nothing.
    #[error("the training set is empty: at least one example is needed")]
    NoExamples,
    /// Nothing could be described.
    #[error(
        "the shape is degenerate: no keypoint has five neighbours that span a surface \
         (it is a point or a line, or has too few points for the radius)"
    )]
    NoFeatures,
    /// The shape cannot be sampled.
    #[error(transparent)]
    Geometry(#[from] shapevote_geometry::Error),
    /// The shape cannot be described.
    #[error(transparent)]
    Features(#[from] shapevote_features::Error),
    /// The descriptors cannot be searched.
    #[error(transparent)]
    Index(#[from] shapevote_index::Error),
}

impl Error {
    pub(crate) fn require(
        holds: bool,
        name: &'static str,
        requirement: &'static str,
    ) -> Result<(), Self> {
        holds.then_some(()).ok_or(Self::InvalidOption { name, requirement })
    }

    pub(crate) fn require_length(name: &'static str, length: f32) -> Result<(), Self> {
        Self::require((1e-30..=1e30).contains(&length), name, "a length from 1e-30 to 1e30")
    }

    pub(crate) fn require_count(
        what: &'static str,
        found: usize,
        expected: usize,
    ) -> Result<(), Self> {
        (found == expected).then_some(()).ok_or(Self::LengthMismatch { what, expected, found })
    }
}
