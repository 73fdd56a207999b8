use std::path::{Path, PathBuf};

/// Why a library cannot be built, saved, opened or asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Another error, with the file or example that it concerns.
    #[error("{}: {error}", path.display())]
    InFile {
        /// The file, or the example's name.
        path: PathBuf,
        /// What is wrong with it.
        error: Box<Error>,
    },
    /// There is nothing to learn from.
    #[error("a library needs at least one example, and has none")]
    NoExamples,
    /// No example has a label.
    #[error(
        "the library has no labels, so it can search but not classify: train on a folder with one subfolder a label, or on a `path,label` CSV"
    )]
    NoLabels,
    /// The library has no example of this name.
    #[error("the library has no example {0}")]
    NoSuchExample(String),
    /// One set lists a file twice, with different labels.
    #[error("it is listed as both {0:?} and {1:?}: keep one")]
    ConflictingLabels(String, String),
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
    /// An option has an impossible value.
    #[error("{name} must {requirement}")]
    InvalidOption {
        /// The option.
        name: &'static str,
        /// What it must be or do.
        requirement: &'static str,
    },
    /// The library's method cannot do this.
    #[error("{0}")]
    Unsupported(&'static str),
    /// The progress callback asked to stop.
    #[error("cancelled")]
    Cancelled,
    /// The file does not start as a library does.
    #[error("it is not a shapevote library: make one with `shapevote train`")]
    NotALibrary,
    /// The file is of a format version that this release does not know.
    #[error(
        "the library has format version {found}, and this shapevote reads up to {newest}: use a newer shapevote"
    )]
    UnknownVersion {
        /// The file's version.
        found: u32,
        /// The newest that can be read.
        newest: u32,
    },
    /// The file was changed or cut after it was saved.
    #[error("the library is damaged ({0}): copy it or train it again")]
    Damaged(String),
    /// The operating system refused.
    #[error(transparent)]
    System(#[from] std::io::Error),
    /// A shape or a set cannot be read, or the library cannot be written.
    #[error(transparent)]
    Io(#[from] shapevote_io::Error),
    /// A shape has no surface.
    #[error(transparent)]
    Geometry(#[from] shapevote_geometry::Error),
    /// A search among descriptors is past its limits.
    #[error(transparent)]
    Index(#[from] shapevote_index::Error),
    /// The voting method refused a shape or an option.
    #[error(transparent)]
    Ism(#[from] shapevote_ism::Error),
}

impl From<shapevote_features::Error> for Error {
    fn from(error: shapevote_features::Error) -> Self {
        match error {
            shapevote_features::Error::TooFewPoints { found, needed } => {
                Self::TooFewPoints { found, needed }
            }
            shapevote_features::Error::Geometry(error) => Self::Geometry(error),
            other => Self::Ism(other.into()),
        }
    }
}

impl Error {
    /// Names the file, unless the error already does.
    pub(crate) fn in_file(self, path: &Path) -> Self {
        match self {
            Self::InFile { .. } | Self::Io(shapevote_io::Error::InFile { .. }) => self,
            _ => Self::InFile { path: path.to_owned(), error: Box::new(self) },
        }
    }
}
