/// Why an image or a request was refused.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A slice does not have the length that its use calls for.
    #[error("{found} {what} were given where {expected} are needed: check the size")]
    WrongLength {
        /// What the slice holds.
        what: &'static str,
        /// The length that is needed.
        expected: usize,
        /// Its length.
        found: usize,
    },
    /// The image has more than [`MAX_PIXELS`](crate::MAX_PIXELS).
    #[error("the image is over the limit of {} pixels: crop or shrink it", crate::MAX_PIXELS)]
    TooLarge,
    /// The limits between a spectrum's bins are out of order, or too many.
    #[error("the limits between bins must rise, and number at most 1,000 on each axis")]
    InvalidBins,
}

pub(crate) fn check_length(what: &'static str, found: usize, expected: usize) -> Result<(), Error> {
    if found == expected { Ok(()) } else { Err(Error::WrongLength { what, expected, found }) }
}
