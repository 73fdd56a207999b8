//! Even samples with no randomness, from the golden ratio and its kin (Roberts 2018).

/// 2³² over the golden ratio.
const GOLDEN: u32 = 0x9E37_79B9;

/// 2³² over the plastic number and over its square: the golden ratio of two dimensions.
const PLASTIC: [u32; 2] = [0xC13F_A9A9, 0x91E1_0DA5];

/// A fraction of `length` that, step by step, covers it evenly.
fn pick(step: usize, increment: u32, length: usize) -> usize {
    ((u64::from((step as u32).wrapping_mul(increment)) * length as u64) >> 32) as usize
}

/// Up to `count` items, one from each equal stretch, at offsets that no row length resonates with.
pub(super) fn evenly<T>(items: &[T], count: usize) -> impl Iterator<Item = &T> {
    let count = count.min(items.len());
    (0..count).map(move |at| &items[(at * items.len() + pick(at, GOLDEN, items.len())) / count])
}

/// Up to `count` pairs of items.
pub(super) fn pairs<T>(items: &[T], count: usize) -> impl Iterator<Item = [&T; 2]> {
    (1..=count.min(items.len().saturating_pow(2)))
        .map(move |at| PLASTIC.map(|increment| &items[pick(at, increment, items.len())]))
}
