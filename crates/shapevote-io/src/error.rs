use std::path::{Path, PathBuf};

/// Why a file could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Any other error, with the file that it concerns. See [`Error::without_path`].
    #[error("{}: {error}", path.display())]
    InFile {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        error: Box<Error>,
    },
    /// The operating system refused.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The data ends before all that its header promises.
    #[error("the file is truncated: {0}; copy or export it again")]
    Truncated(String),
    /// The data breaks its format's rules.
    #[error("{0}")]
    Malformed(String),
    /// A line of text breaks its format's rules, or can be read in more than one way.
    #[error("line {line}: {problem}")]
    Line {
        /// The line, counted from 1.
        line: usize,
        /// What is wrong with it.
        problem: String,
    },
    /// The file is in order, but holds no points or triangles.
    #[error("the file holds no geometry: {0}")]
    NoGeometry(String),
    /// The format, or a part of it, is not read.
    #[error("{0}")]
    Unsupported(String),
    /// A depth image came without its camera.
    #[error(
        "a depth image needs its camera: put a JSON file of the same name beside it, or name one \
         (--camera), that holds {{\"cam_K\": [fx, 0, cx, 0, fy, cy, 0, 0, 1], \"depth_scale\": 1}}"
    )]
    NoCamera,
    /// Neither the camera file nor the options say what a pixel's value stands for.
    #[error(
        "its camera file has no depth_scale, the depth that a pixel value of 1 stands for: add it, \
         or give one (--depth-scale), such as 0.001 for metres from millimetres"
    )]
    NoDepthScale,
    /// A camera file lists cameras by image number or size, and none was picked.
    #[error(
        "the camera file holds several cameras, and nothing tells which is meant: BOP's are for \
         images named by number, such as 000003.png"
    )]
    SeveralCameras,
    /// The file is within the limits, but the system refused the memory for it.
    #[error(
        "there is not enough memory to read it ({} MB more were refused): crop or thin it out, or \
         free some memory",
        bytes.div_ceil(1_000_000)
    )]
    OutOfMemory {
        /// The size of the block that was refused.
        bytes: usize,
    },
    /// An argument has an impossible value.
    #[error("{0}")]
    InvalidArgument(String),
    /// The content makes no valid shape, or is past a stated limit.
    #[error(transparent)]
    Geometry(#[from] shapevote_geometry::Error),
}

impl Error {
    /// The error itself, without the [`InFile`](Self::InFile) around it.
    pub fn without_path(&self) -> &Self {
        match self {
            Self::InFile { error, .. } => error.without_path(),
            other => other,
        }
    }

    /// For a format that this build leaves out.
    pub(crate) fn needs_feature(feature: &str) -> Self {
        Self::Unsupported(format!(
            "this build cannot read the format: turn on the cargo feature `{feature}`"
        ))
    }

    /// Refuses a count that is past its limit, before anything is allocated for it.
    pub(crate) fn check_limit(what: &'static str, found: usize, limit: usize) -> Result<(), Self> {
        if found > limit {
            return Err(shapevote_geometry::Error::TooLarge { what, found, limit }.into());
        }
        Ok(())
    }
}

/// Runs `work`, and names `path` in its error.
pub(crate) fn in_file<T>(path: &Path, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    work().map_err(|error| Error::InFile { path: path.to_owned(), error: Box::new(error) })
}

/// Runs another crate's decoder, and turns its panic on damaged data into an error.
#[cfg(any(feature = "step", feature = "laz", feature = "e57"))]
pub(crate) fn contained<T>(decode: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(decode)).unwrap_or_else(|_| {
        Err(Error::Malformed("its data is damaged, and cannot be decoded".into()))
    })
}

/// A piece of a file as a message can show it: short, quoted, and with no control characters.
pub(crate) fn quoted(text: impl AsRef<[u8]>) -> String {
    const LONGEST: usize = 40;
    let text = text.as_ref();
    let shown = String::from_utf8_lossy(&text[..text.len().min(LONGEST)]);
    let shown = shown.replace(char::is_control, " ");
    format!("`{shown}{}`", if text.len() > LONGEST { "…" } else { "" })
}
