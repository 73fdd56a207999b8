/// Why a scene cannot be simulated or a result scored.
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
    /// A file of scenes with known poses cannot be read.
    #[error("{}: {problem}", path.display())]
    Truth {
        /// The file.
        path: std::path::PathBuf,
        /// What is wrong, and where.
        problem: String,
    },
    /// A shape cannot be used.
    #[error(transparent)]
    Geometry(#[from] shapevote_geometry::Error),
}

impl Error {
    pub(crate) fn require(
        holds: bool,
        name: &'static str,
        requirement: &'static str,
    ) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self::InvalidOption { name, requirement }) }
    }
}
