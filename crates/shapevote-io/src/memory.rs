//! Memory for large results.

/// Smaller blocks hold too few whole huge pages, of 2 MiB each, to gain by them.
const LEAST_FOR_HUGE_PAGES: usize = 8 << 20;

/// `count` zeros, in memory that is not touched until it is written, by whichever thread.
pub(crate) fn zeros<T: Default + Clone>(count: usize) -> Vec<T> {
    with_huge_pages(vec![T::default(); count])
}

/// An empty list with room for `count` items, if the system grants it.
pub(crate) fn room_for<T>(count: usize) -> Vec<T> {
    let mut items = Vec::new();
    // The count is a guess, and a list that is refused its room still grows as far as it must.
    items.try_reserve_exact(count).ok();
    with_huge_pages(items)
}

/// On Linux, faulting small pages in takes twice as long as reading a cached file.
fn with_huge_pages<T>(items: Vec<T>) -> Vec<T> {
    let size = items.capacity() * size_of::<T>();
    if size >= LEAST_FOR_HUGE_PAGES {
        kevy_madvise::advise_hugepage(items.as_ptr().cast(), size);
    }
    items
}
