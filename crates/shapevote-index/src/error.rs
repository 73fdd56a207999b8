/// Why vectors cannot be indexed or searched.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is nothing to index or to fit to.
    #[error("there are no descriptors: at least one is needed")]
    Empty,
    /// A flat slice ends in the middle of a row.
    #[error("{values} values do not make whole rows of {dimensions}: check the dimension count")]
    Ragged {
        /// The slice's length.
        values: usize,
        /// The length of a row.
        dimensions: usize,
    },
    /// A value has no usable distance to others.
    #[error("descriptor {row} holds a value that is NaN, infinite or beyond ±1e15: leave it out")]
    NotFinite {
        /// The first such row, counted from 0.
        row: usize,
    },
    /// An argument has an impossible value.
    #[error("{name} must be {requirement}")]
    InvalidOption {
        /// The argument.
        name: &'static str,
        /// The values that it may take.
        requirement: &'static str,
    },
    /// The answer would not fit in memory.
    #[error("{queries} queries with {each} results each are too many at once: ask in batches")]
    TooManyResults {
        /// How many queries were given.
        queries: usize,
        /// How many results each would get.
        each: usize,
    },
}

impl Error {
    pub(crate) fn require(
        holds: bool,
        name: &'static str,
        requirement: &'static str,
    ) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self::InvalidOption { name, requirement }) }
    }

    /// One call gives at most 2³⁰ results.
    pub(crate) fn limit_results(queries: usize, each: usize) -> Result<(), Self> {
        let fits = queries.saturating_mul(each) <= 1 << 30;
        if fits { Ok(()) } else { Err(Self::TooManyResults { queries, each }) }
    }
}
