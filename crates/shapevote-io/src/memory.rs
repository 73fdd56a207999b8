//! Memory for large results.

/// Smaller blocks hold too few whole huge pages, of 2 MiB each, to gain by them.
const LEAST_FOR_HUGE_PAGES: usize = 8 << 20;

/// `count` zeros, in memory that is not touched until it is written, by whichever thread.
pub(crate) fn zeros<T: Default + Clone>(count: usize) -> Vec<T> {
    let items = vec![T::default(); count];
    let size = size_of_val(items.as_slice());
    if size >= LEAST_FOR_HUGE_PAGES {
        // On Linux, faulting small pages in takes twice as long as reading a cached file.
        kevy_madvise::advise_hugepage(items.as_ptr().cast(), size);
    }
    items
}
