//! The integer kernel: dot products of a panel of queries with a block of rows.
//!
//! Queries lie across the vector lanes and each row is broadcast to them. Rows therefore need no
//! special layout, and no sum crosses lanes. Every instruction set gives the same integers.

use fearless_simd::{Level, dispatch, i16x32, i32x16, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use crate::Error;
use crate::rows::count_rows;

/// Queries in one vector.
pub(crate) const LANES: usize = 16;
/// Vectors in a panel. With `TILE_ROWS`, their sums take 24 of AVX-512's 32 registers.
pub(crate) const PANEL_VECTORS: usize = 4;
const PANEL_QUERIES: usize = PANEL_VECTORS * LANES;
const TILE_ROWS: usize = 6;
/// A block's rows and products stay in the first-level cache.
pub(crate) const BLOCK_ROWS: usize = 8 * TILE_ROWS;
/// About 30 µs of work: enough to outweigh handing a job to another thread.
pub(crate) const PRODUCTS_PER_JOB: usize = 1 << 24;

/// One 32-bit word for each query of a vector, on a cache line of its own.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(crate) struct Line(pub(crate) [i32; LANES]);

/// Up to 64 queries, packed for the instruction set, with the kernel's scratch memory.
pub(crate) struct Panel {
    level: Level,
    dimensions: usize,
    vectors: usize,
    /// For each step along the dimensions, one line a vector: four `i8` or two `i16` a query.
    steps: Vec<Line>,
    /// What the sums start from.
    starts: [Line; PANEL_VECTORS],
    /// The current block in the kernel's element type, with slack for the last tile and step.
    block: Vec<u8>,
    products: Vec<Line>,
}

impl Panel {
    pub(crate) fn new(level: Level, queries: &[i8], dimensions: usize) -> Self {
        let vectors = (queries.len() / dimensions).div_ceil(LANES);
        let per_step = if has_byte_products(level) { 4 } else { 2 };
        let mut steps = vec![Line::default(); dimensions.div_ceil(per_step) * vectors];
        let mut starts = [Line::default(); PANEL_VECTORS];
        for (index, query) in queries.chunks_exact(dimensions).enumerate() {
            let (vector, lane) = (index / LANES, index % LANES);
            let slots = steps.chunks_exact_mut(vectors).map(|step| &mut step[vector].0[lane]);
            if per_step == 4 {
                pack::<4>(query, slots);
                // The instruction wants unsigned rows, so 128 is added to them. This takes it back.
                starts[vector].0[lane] = -128 * query.iter().map(|&x| i32::from(x)).sum::<i32>();
            } else {
                pack::<2>(query, slots);
            }
        }
        let block = vec![0; (BLOCK_ROWS * dimensions + per_step) * 4 / per_step];
        let products = vec![Line::default(); BLOCK_ROWS * vectors];
        Self { level, dimensions, vectors, steps, starts, block, products }
    }

    pub(crate) fn vectors(&self) -> usize {
        self.vectors
    }

    /// For each of up to [`BLOCK_ROWS`] rows, one line of products for each vector of queries.
    pub(crate) fn multiply(&mut self, rows: &[i8]) -> &[Line] {
        let count = rows.len() / self.dimensions;
        #[cfg(target_arch = "x86_64")]
        if let Some(avx512) = self.level.as_avx512() {
            match self.vectors {
                1 => multiply_bytes::<1>(avx512, self, rows),
                2 => multiply_bytes::<2>(avx512, self, rows),
                3 => multiply_bytes::<3>(avx512, self, rows),
                _ => multiply_bytes::<PANEL_VECTORS>(avx512, self, rows),
            }
            return &self.products[..count * self.vectors];
        }
        dispatch!(self.level, simd => multiply_widened(simd, self, rows));
        &self.products[..count * self.vectors]
    }
}

/// Whether one instruction sums four byte products (AVX-512 VNNI).
fn has_byte_products(level: Level) -> bool {
    match level {
        #[cfg(target_arch = "x86_64")]
        Level::Avx512(_) => true,
        _ => false,
    }
}

/// Puts `N` values into each word, the first in the lowest bits, and zeros after the last.
fn pack<'a, const N: usize>(query: &[i8], slots: impl Iterator<Item = &'a mut i32>) {
    let word = |values: &[i8]| {
        let push = |word: i32, &x: &i8| word << (32 / N) | i32::from(x) & ((1 << (32 / N)) - 1);
        values.iter().rfold(0, push)
    };
    let (whole, rest) = query.as_chunks::<N>();
    let words = whole.iter().map(|values| word(values)).chain([word(rest)]);
    slots.zip(words).for_each(|(slot, word)| *slot = word);
}

/// A tile's rows as words. A last word may reach into the next row, where the queries hold zeros.
#[inline(always)]
fn tile_words(tile: &[u8], row_bytes: usize, steps: usize) -> [&[[u8; 4]]; TILE_ROWS] {
    let mut rows: [&[[u8; 4]]; TILE_ROWS] = [&[]; TILE_ROWS];
    for (index, row) in rows.iter_mut().enumerate() {
        *row = &tile[index * row_bytes..].as_chunks().0[..steps];
    }
    rows
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    fn multiply_bytes<const VECTORS: usize>(avx512: Avx512, panel: &mut Panel, rows: &[i8]) {
        use std::arch::x86_64::{__m512i, _mm512_dpbusd_epi32, _mm512_set1_epi32};

        for (unsigned, &value) in panel.block.iter_mut().zip(rows) {
            *unsigned = value.cast_unsigned() ^ 0x80;
        }
        let load = |line: &Line| __m512i::from(i32x16::from_slice(avx512, &line.0));
        let steps = panel.steps.as_chunks::<VECTORS>().0;
        let tiles = panel.products.as_chunks_mut::<VECTORS>().0.as_chunks_mut::<TILE_ROWS>().0;
        for (start, tile) in (0..rows.len()).step_by(TILE_ROWS * panel.dimensions).zip(tiles) {
            let words = tile_words(&panel.block[start..], panel.dimensions, steps.len());
            let mut sums = [[_mm512_set1_epi32(0); VECTORS]; TILE_ROWS];
            for sums in &mut sums {
                for (sum, start) in sums.iter_mut().zip(&panel.starts) {
                    *sum = load(start);
                }
            }
            for (step, queries) in steps.iter().enumerate() {
                for (sums, words) in sums.iter_mut().zip(words) {
                    let row = _mm512_set1_epi32(i32::from_le_bytes(words[step]));
                    for (sum, queries) in sums.iter_mut().zip(queries) {
                        *sum = _mm512_dpbusd_epi32(*sum, row, load(queries));
                    }
                }
            }
            for (lines, sums) in tile.iter_mut().zip(sums) {
                for (line, sum) in lines.iter_mut().zip(sums) {
                    i32x16::simd_from(avx512, sum).store_slice(&mut line.0);
                }
            }
        }
    }
);

/// The portable kernel, on 16-bit values: AVX2's byte products would saturate.
#[simd]
fn multiply_widened<S: Simd>(simd: S, panel: &mut Panel, rows: &[i8]) {
    for (wide, &value) in panel.block.as_chunks_mut().0.iter_mut().zip(rows) {
        *wide = i16::from(value).to_le_bytes();
    }
    let (vectors, dimensions) = (panel.vectors, panel.dimensions);
    let tiles = panel.products.chunks_exact_mut(TILE_ROWS * vectors);
    for (start, tile) in (0..rows.len()).step_by(TILE_ROWS * dimensions).zip(tiles) {
        let steps = dimensions.div_ceil(2);
        let words = tile_words(&panel.block[2 * start..], 2 * dimensions, steps);
        for vector in 0..vectors {
            let mut sums = [i32x16::splat(simd, 0); TILE_ROWS];
            for step in 0..steps {
                let line = &panel.steps[step * vectors + vector];
                let queries: i16x32<S> = i32x16::from_slice(simd, &line.0).bitcast();
                for (sum, words) in sums.iter_mut().zip(words) {
                    let row = i32x16::splat(simd, i32::from_le_bytes(words[step]));
                    *sum += queries.pairwise_dot_product(row.bitcast::<i16x32<S>>());
                }
            }
            for (row, sum) in sums.into_iter().enumerate() {
                sum.store_slice(&mut tile[row * vectors + vector].0);
            }
        }
    }
}

/// The dot product of every row of `a` with every row of `b`: for each row of `a`, those with `b`.
///
/// It is fastest when `b` has a multiple of 16 rows, and `b` is the set that is copied, so pass
/// the larger one as `a`. Fails on broken rows, or if there would be over 2³⁰ products.
///
/// ```
/// let products = shapevote_index::dot_products(&[1, 2, 3, 4], &[1, 0, 0, 1, -1, -1], 2)?;
/// assert_eq!(products, [1, 2, -3, 3, 4, -7]);
/// # Ok::<(), shapevote_index::Error>(())
/// ```
pub fn dot_products(a: &[i8], b: &[i8], dimensions: usize) -> Result<Vec<i32>, Error> {
    dot_products_at(Level::new(), a, b, dimensions)
}

fn dot_products_at(level: Level, a: &[i8], b: &[i8], dimensions: usize) -> Result<Vec<i32>, Error> {
    let (height, width) = (count_rows(a, dimensions)?, count_rows(b, dimensions)?);
    Error::limit_results(height, width)?;
    let mut products = vec![0; height * width];
    if products.is_empty() {
        return Ok(products);
    }
    // Each job packs `b` anew, which takes as long as multiplying about 100 rows.
    let job_rows = (PRODUCTS_PER_JOB / b.len()).max(16 * BLOCK_ROWS);
    let fill = |(a, products): (&[i8], &mut [i32])| {
        for (index, queries) in b.chunks(PANEL_QUERIES * dimensions).enumerate() {
            let mut panel = Panel::new(level, queries, dimensions);
            let vectors = panel.vectors();
            let mut targets = products.chunks_exact_mut(width);
            for block in a.chunks(BLOCK_ROWS * dimensions) {
                for (lines, target) in panel.multiply(block).chunks(vectors).zip(&mut targets) {
                    let (whole, rest) = target[index * PANEL_QUERIES..].as_chunks_mut();
                    whole.iter_mut().zip(lines).for_each(|(target, line)| *target = line.0);
                    if let Some(line) = lines.get(whole.len()) {
                        rest.copy_from_slice(&line.0[..rest.len()]);
                    }
                }
            }
        }
    };
    let jobs = a.par_chunks(job_rows * dimensions).zip(products.par_chunks_mut(job_rows * width));
    jobs.for_each(fill);
    Ok(products)
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    /// Every instruction set that this machine runs.
    pub(crate) fn levels() -> Vec<Level> {
        let best = Level::new();
        let mut levels = vec![Level::baseline(), best];
        #[cfg(target_arch = "x86_64")]
        levels.extend(
            [best.as_sse4_2().map(Level::Sse4_2), best.as_avx2().map(Level::Avx2)].iter().flatten(),
        );
        levels
    }

    pub(crate) fn random_rows(values: usize, seed: u64) -> Vec<i8> {
        let mut random = fastrand::Rng::with_seed(seed);
        (0..values).map(|_| random.i8(..)).collect()
    }

    #[test]
    fn products_equal_plain_sums_at_every_vector_width() {
        for (height, width, dimensions) in
            [(1, 1, 1), (7, 17, 3), (49, 40, 33), (100, 131, 64), (5, 0, 2), (2000, 300, 32)]
        {
            let (a, b) = (random_rows(height * dimensions, 1), random_rows(width * dimensions, 2));
            let dot = |a: &[i8], b: &[i8]| -> i32 {
                a.iter().zip(b).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum()
            };
            let plain: Vec<_> = (a.chunks(dimensions))
                .flat_map(|a| b.chunks(dimensions).map(move |b| dot(a, b)))
                .collect();
            for level in levels() {
                assert_eq!(dot_products_at(level, &a, &b, dimensions).unwrap(), plain, "{level:?}");
            }
        }
    }

    #[test]
    fn the_largest_values_do_not_saturate() {
        let row = [i8::MIN; crate::MAX_DIMENSIONS];
        for level in levels() {
            assert_eq!(dot_products_at(level, &row, &row, row.len()).unwrap(), [1 << 27]);
        }
    }
}
