/// Why a shape, camera or option cannot be used.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Nothing is left once invalid points are dropped.
    #[error("the shape has no valid points ({dropped} were NaN, infinite or marked as no reading)")]
    NoPoints {
        /// How many points were invalid.
        dropped: usize,
    },
    /// A mesh was given no triangles.
    #[error("the mesh has no triangles")]
    NoTriangles,
    /// A triangle names a vertex past the end.
    #[error("triangle {triangle} uses vertex {vertex}, but there are only {vertices} vertices")]
    VertexOutOfRange {
        /// The triangle, counted from 0.
        triangle: usize,
        /// The vertex that it names, counted from 0.
        vertex: usize,
        /// How many vertices there are.
        vertices: usize,
    },
    /// A triangle uses a vertex that has no place.
    #[error("triangle {triangle} uses vertex {vertex}, which is NaN, infinite or beyond ±1e15")]
    InvalidVertex {
        /// The triangle, counted from 0.
        triangle: usize,
        /// The vertex that it names, counted from 0.
        vertex: usize,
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
    /// The shape has no surface to work with.
    #[error("the shape is degenerate: {0}")]
    Degenerate(&'static str),
    /// An option or argument has an impossible value.
    #[error("{name} must be {requirement}")]
    InvalidOption {
        /// The option.
        name: &'static str,
        /// The values that it may take.
        requirement: &'static str,
    },
    /// The input is past a stated limit.
    #[error("{found} {what} are more than the limit of {limit}: crop or thin out the input")]
    TooLarge {
        /// What was counted.
        what: &'static str,
        /// How many were asked for.
        found: usize,
        /// The most that are accepted.
        limit: usize,
    },
}

impl Error {
    pub(crate) fn check_limit(what: &'static str, found: usize, limit: usize) -> Result<(), Self> {
        if found <= limit { Ok(()) } else { Err(Self::TooLarge { what, found, limit }) }
    }

    pub(crate) fn check_length(
        what: &'static str,
        found: usize,
        expected: usize,
    ) -> Result<(), Self> {
        if found == expected { Ok(()) } else { Err(Self::LengthMismatch { what, expected, found }) }
    }

    pub(crate) fn check_positive(name: &'static str, value: f64) -> Result<(), Self> {
        if value > 0.0 && value.is_finite() {
            Ok(())
        } else {
            Err(Self::InvalidOption { name, requirement: "a finite number above zero" })
        }
    }
}
