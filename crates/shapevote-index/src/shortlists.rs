//! The best rows so far for each query of a panel.
//!
//! A row's score is its squared distance without the query's own norm.

use fearless_simd::{f64x8, i32x16, prelude::*};
use fearless_simd_macros::simd;

use crate::products::{BLOCK_ROWS, LANES, Line, PANEL_VECTORS};

const KEY_LANES: usize = 8;
/// Up to this length, shifting a whole sorted list in vectors beats selecting from an unsorted one.
const LONGEST_SORTED: usize = 128;

/// A score in the high half and a row in the low half, so that keys sort as wanted.
///
/// The bits are those of a positive normal `f64`, whose minimum is one instruction on every
/// processor, which that of a 64-bit integer is not.
#[derive(Clone, Copy)]
pub(crate) struct Key(pub(crate) f64);

impl Key {
    /// Scores lie from −2²⁷ to under 2³⁰ + 2²⁹.
    const OFFSET: i32 = 1 << 28;
    const UNUSED: Self = Self(f64::MAX);

    fn new(score: i32, row: usize) -> Self {
        Self(f64::from_bits(((score + Self::OFFSET) as u64) << 32 | row as u64))
    }

    pub(crate) fn score(self) -> i32 {
        (self.0.to_bits() >> 32) as i32 - Self::OFFSET
    }

    pub(crate) fn row(self) -> u32 {
        self.0.to_bits() as u32
    }
}

pub(crate) struct Shortlists {
    k: usize,
    /// Each query's list, from `first` on, which is the start of a cache line.
    keys: Vec<f64>,
    first: usize,
    stride: usize,
    /// How full each list is, if they are too long to be kept sorted.
    lengths: Vec<usize>,
    /// The score that a row must beat.
    limits: [Line; PANEL_VECTORS],
}

impl Shortlists {
    pub(crate) fn new(queries: usize, k: usize) -> Self {
        let stride = if k <= LONGEST_SORTED { k.next_multiple_of(KEY_LANES) } else { 2 * k };
        let keys = vec![Key::UNUSED.0; queries * stride + KEY_LANES];
        let first = keys.as_ptr().align_offset(size_of::<Line>()).min(KEY_LANES);
        let mut limits = [Line([i32::MIN; LANES]); PANEL_VECTORS];
        limits.iter_mut().flat_map(|line| &mut line.0).take(queries).for_each(|x| *x = i32::MAX);
        Self { k, keys, first, stride, lengths: vec![0; queries], limits }
    }

    /// Keys of this query that include those of its `k` best rows, padded with worse ones.
    pub(crate) fn keys(&self, query: usize) -> &[f64] {
        let length = self.lengths[query].max(self.k);
        &self.keys[self.first + query * self.stride..][..length]
    }

    /// Takes in a block of rows, given their biases and their products with the queries.
    #[simd]
    pub(crate) fn offer<S: Simd>(
        &mut self,
        simd: S,
        first_row: usize,
        biases: &[i32],
        products: &[Line],
    ) {
        let vectors = self.lengths.len().div_ceil(LANES);
        let mut hits = [(0, 0); BLOCK_ROWS];
        let count = match vectors {
            1 => self.find_hits::<S, 1>(simd, biases, products, &mut hits),
            2 => self.find_hits::<S, 2>(simd, biases, products, &mut hits),
            3 => self.find_hits::<S, 3>(simd, biases, products, &mut hits),
            _ => self.find_hits::<S, PANEL_VECTORS>(simd, biases, products, &mut hits),
        };
        for &(row, mut queries) in &hits[..count] {
            while queries != 0 {
                let query = queries.trailing_zeros() as usize;
                queries &= queries - 1;
                let (vector, lane) = (query / LANES, query % LANES);
                let score = biases[row] - 2 * products[row * vectors + vector].0[lane];
                if let Some(kth) = self.insert(simd, query, Key::new(score, first_row + row)) {
                    self.limits[vector].0[lane] = kth.score();
                }
            }
        }
    }

    /// Lists the rows that beat a limit, each with a bit for those queries, and counts them.
    ///
    /// Such rows are rare and erratic, so they are noted without a branch.
    #[inline(always)]
    fn find_hits<S: Simd, const VECTORS: usize>(
        &self,
        simd: S,
        biases: &[i32],
        products: &[Line],
        hits: &mut [(usize, u64); BLOCK_ROWS],
    ) -> usize {
        let (limits, mut count) = (self.limits, 0);
        for (row, (&bias, lines)) in
            biases.iter().zip(products.as_chunks::<VECTORS>().0).enumerate()
        {
            let mut queries = 0;
            for (vector, (line, limit)) in lines.iter().zip(&limits).enumerate() {
                let products = i32x16::from_slice(simd, &line.0);
                let scores = i32x16::splat(simd, bias) - products - products;
                let beats = scores.simd_lt(i32x16::from_slice(simd, &limit.0));
                queries |= beats.to_bitmask() << (vector * LANES);
            }
            hits[count] = (row, queries);
            count += usize::from(queries != 0);
        }
        count
    }

    /// Adds a key to a list, and gives the list's `k`th key if that is known.
    #[inline(always)]
    fn insert<S: Simd>(&mut self, simd: S, query: usize, key: Key) -> Option<Key> {
        let list = &mut self.keys[self.first + query * self.stride..][..self.stride];
        if self.k <= LONGEST_SORTED {
            let mut previous = f64x8::splat(simd, 0.0);
            for keys in list.as_chunks_mut::<KEY_LANES>().0 {
                let here = f64x8::from_slice(simd, keys);
                here.min(key.0).max(previous.slide::<{ KEY_LANES - 1 }>(here)).store_slice(keys);
                previous = here;
            }
            return Some(Key(list[self.k - 1]));
        }
        let length = &mut self.lengths[query];
        list[*length] = key.0;
        *length += 1;
        (*length == list.len()).then(|| {
            *length = self.k;
            Key(*list.select_nth_unstable_by_key(self.k - 1, |key| key.to_bits()).1)
        })
    }
}
