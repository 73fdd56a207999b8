//! Memory for large results: a refusal by the system is an error, not an abort.

use crate::Error;

/// A machine that cannot spare this much cannot print an error either.
const LEAST_CHECKED: usize = 1 << 20;

/// Fails unless the system grants room for `count` more items of `size` bytes.
///
/// It comes before allocations that cannot report failure, such as those of other crates.
pub(crate) fn check(count: usize, size: usize) -> Result<(), Error> {
    let bytes = count.saturating_mul(size);
    if bytes >= LEAST_CHECKED {
        let mut trial = Vec::<u8>::new();
        reserve(&mut trial, bytes)?;
        // The optimiser would take an unused allocation to succeed.
        std::hint::black_box(trial);
    }
    Ok(())
}

/// `count` zeros, in memory that is not touched until it is written, by whichever thread.
pub(crate) fn zeros<T: Default + Clone>(count: usize) -> Result<Vec<T>, Error> {
    check(count, size_of::<T>())?;
    Ok(vec![T::default(); count])
}

/// Makes room for `count` more items.
pub(crate) fn reserve<T>(items: &mut Vec<T>, count: usize) -> Result<(), Error> {
    let bytes = items.len().saturating_add(count).saturating_mul(size_of::<T>());
    items.try_reserve(count).map_err(|_| Error::OutOfMemory { bytes })
}

#[cfg(test)]
mod tests {
    #[test]
    fn more_than_any_machine_has_is_an_error() {
        let error = super::zeros::<[f64; 3]>(usize::MAX / 100).unwrap_err();
        assert!(error.to_string().contains("not enough memory"));
    }
}
