use shapevote_geometry::{Progress, ProgressCallback};

/// Why a detector cannot be built, or a scene searched.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A detector was given no model.
    #[error("a detector needs at least one model")]
    NoModels,
    /// A model has no surface to search for, and it is the one asked for or no other has one.
    #[error("the model {model} cannot be used: {cause}")]
    Model {
        /// The model's name.
        model: String,
        /// What is wrong with it.
        cause: shapevote_geometry::Error,
    },
    /// No model has the name that was asked for.
    #[error("the detector has no model named {0}")]
    UnknownModel(String),
    /// Several models have the name that was asked for.
    #[error("several of the detector's models are named {0}: give each a name of its own")]
    AmbiguousModel(String),
    /// No model can be in the scene at its size, but this one could in another common unit.
    #[error(
        "{model} is {} across but the scene is {} across: their units seem to differ, \
         so set the model scale to {}",
        rounded(*model_size), rounded(*scene_size), rounded(*model_scale)
    )]
    UnitMismatch {
        /// The model's name.
        model: String,
        /// Its diameter, after the model scale that was used.
        model_size: f64,
        /// The scene's diameter, without strays.
        scene_size: f64,
        /// The model scale at which it would fit.
        model_scale: f64,
    },
    /// An option or argument has an impossible value.
    #[error("{name} must be {requirement}")]
    InvalidOption {
        /// The option.
        name: &'static str,
        /// The values that it may take.
        requirement: &'static str,
    },
    /// The progress callback asked to stop.
    #[error("the search was cancelled")]
    Cancelled,
    /// The scene cannot be used.
    #[error(transparent)]
    Scene(#[from] shapevote_geometry::Error),
    /// The implicit shape model failed.
    #[error(transparent)]
    Voting(#[from] shapevote_ism::Error),
}

impl Error {
    /// Tells the callback how far a job has come, and fails if it asks to stop.
    pub(crate) fn unless_cancelled(
        progress: ProgressCallback<'_>,
        done: usize,
        total: usize,
    ) -> Result<(), Self> {
        if progress(Progress { done, total }).is_break() { Err(Self::Cancelled) } else { Ok(()) }
    }

    pub(crate) fn require(
        holds: bool,
        name: &'static str,
        requirement: &'static str,
    ) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self::InvalidOption { name, requirement }) }
    }
}

/// To three significant digits.
pub(crate) fn rounded(value: f64) -> f64 {
    format!("{value:.2e}").parse().unwrap_or(value)
}
