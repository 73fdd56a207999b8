use std::borrow::Cow;
use std::ops::Range;

use fearless_simd::{Level, dispatch, i32x16, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use crate::products::{BLOCK_ROWS, LANES, Line, PANEL_VECTORS, PRODUCTS_PER_JOB, Panel};
use crate::rows::{VALUES_PER_JOB, count_rows};
use crate::{Error, Neighbour, Neighbours};

/// Exact nearest neighbours among `i8` rows, by a blocked scan.
///
/// The rows are searched where they lie, borrowed or owned: building is one pass that finds their
/// norms. A search takes time in proportion to queries × rows × dimensions, and 16 queries cost
/// little more than one.
///
/// ```
/// use shapevote_index::QuantisedIndex;
///
/// let index = QuantisedIndex::new(vec![0, 0, 10, 0, 0, 10], 2)?;
/// let nearest = index.nearest(&[1, 8], 1)?.as_slice()[0];
/// assert_eq!((nearest.row, nearest.squared_distance), (2, 5.0));
/// # Ok::<(), shapevote_index::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct QuantisedIndex<'a> {
    rows: Cow<'a, [i8]>,
    dimensions: usize,
    /// Each row's squared norm, plus any penalty.
    biases: Vec<i32>,
}

impl<'a> QuantisedIndex<'a> {
    /// Fails if there is no row, or the last one is cut short.
    pub fn new(rows: impl Into<Cow<'a, [i8]>>, dimensions: usize) -> Result<Self, Error> {
        let rows = rows.into();
        let mut biases = vec![0; count_rows(&rows, dimensions)?];
        if biases.is_empty() {
            return Err(Error::Empty);
        }
        let job_rows = 4 * VALUES_PER_JOB / dimensions;
        rows.par_chunks(job_rows * dimensions).zip(biases.par_chunks_mut(job_rows)).for_each(
            |(rows, norms)| dispatch!(Level::new(), simd => squared_norms(simd, rows, norms)),
        );
        Ok(Self { rows, dimensions, biases })
    }

    /// Adds a penalty, of at most 2³⁰, to every squared distance from each row.
    pub(crate) fn penalised(mut self, penalties: &[u32]) -> Self {
        let add = |(bias, &penalty): (&mut i32, &u32)| *bias += penalty.min(1 << 30) as i32;
        self.biases.iter_mut().zip(penalties).for_each(add);
        self
    }

    /// The rows, one after another.
    pub fn rows(&self) -> &[i8] {
        &self.rows
    }

    /// The length of a row.
    pub fn dimensions(&self) -> usize {
        self.dimensions
    }

    /// The `k` nearest rows of each query. Fails if `k` is 0 or the last query is cut short.
    pub fn nearest(&self, queries: &[i8], k: usize) -> Result<Neighbours, Error> {
        self.nearest_at(Level::new(), queries, k)
    }

    fn nearest_at(&self, level: Level, queries: &[i8], k: usize) -> Result<Neighbours, Error> {
        let (rows, dimensions) = (self.biases.len(), self.dimensions);
        let (count, each) = (count_rows(queries, dimensions)?, k.min(rows));
        Error::require(k > 0, "the neighbour count", "at least 1")?;
        Error::limit_results(count, each)?;
        let mut found = vec![Neighbour::default(); count * each];
        let (panel_queries, parts) = self.split_work(count);
        let panels = queries.par_chunks(panel_queries * dimensions);
        panels.zip(found.par_chunks_mut(panel_queries * each)).for_each(|(queries, found)| {
            let part_rows = |part: usize| part * rows / parts..(part + 1) * rows / parts;
            let lists = (0..parts)
                .into_par_iter()
                .map(|part| self.scan(level, queries, part_rows(part), each))
                .reduce_with(Shortlists::merged);
            let targets = queries.chunks_exact(dimensions).zip(found.chunks_exact_mut(each));
            for (mut list, (query, found)) in
                lists.into_iter().flat_map(|all| all.lists).zip(targets)
            {
                keep_least(&mut list, each);
                list.sort_unstable();
                let norm = squared_norm(query);
                for (neighbour, key) in found.iter_mut().zip(list) {
                    let squared_distance = (score_of(key) + norm) as f32;
                    *neighbour = Neighbour { row: key as u32, squared_distance };
                }
            }
        });
        Ok(Neighbours { each, found })
    }

    /// How many queries go in a panel, and into how many parts the rows are cut.
    ///
    /// Each part refills the shortlists from nothing, so threads first share out the queries.
    fn split_work(&self, queries: usize) -> (usize, usize) {
        let vectors = queries.div_ceil(LANES).max(1);
        let worthwhile = self.rows.len().saturating_mul(vectors * LANES).div_ceil(PRODUCTS_PER_JOB);
        let threads = rayon::current_num_threads().min(worthwhile);
        let panels = vectors.div_ceil(PANEL_VECTORS).next_multiple_of(threads).min(vectors);
        (vectors.div_ceil(panels) * LANES, threads.div_ceil(panels))
    }

    fn scan(&self, level: Level, queries: &[i8], rows: Range<usize>, k: usize) -> Shortlists {
        let mut panel = Panel::new(level, queries, self.dimensions);
        let mut lists = Shortlists::new(queries.len() / self.dimensions, k);
        for start in rows.clone().step_by(BLOCK_ROWS) {
            let end = rows.end.min(start + BLOCK_ROWS);
            let block = &self.rows[start * self.dimensions..end * self.dimensions];
            let (products, biases) = (panel.multiply(block), &self.biases[start..end]);
            dispatch!(level, simd => lists.offer(simd, start, biases, products));
        }
        lists
    }
}

/// For each query of a panel, a superset of its `k` best rows so far.
///
/// A row's score is its squared distance without the query's own norm.
struct Shortlists {
    k: usize,
    /// The score in the high half and the row in the low half, so that keys sort as wanted.
    lists: Vec<Vec<i64>>,
    /// The score that a row must beat.
    limits: [Line; PANEL_VECTORS],
}

impl Shortlists {
    fn new(queries: usize, k: usize) -> Self {
        let mut limits = [Line([i32::MIN; LANES]); PANEL_VECTORS];
        limits.iter_mut().flat_map(|line| &mut line.0).take(queries).for_each(|x| *x = i32::MAX);
        Self { k, lists: (0..queries).map(|_| Vec::with_capacity(2 * k)).collect(), limits }
    }

    #[simd]
    fn offer<S: Simd>(&mut self, simd: S, first_row: usize, biases: &[i32], products: &[Line]) {
        let vectors = self.lists.len().div_ceil(LANES);
        // Rows that beat a limit are rare and erratic, so they are noted without a branch.
        let mut hits = [(0, 0_u64); BLOCK_ROWS];
        let mut hit_count = 0;
        for (row, (&bias, lines)) in biases.iter().zip(products.chunks_exact(vectors)).enumerate() {
            let mut queries = 0;
            for (vector, (line, limit)) in lines.iter().zip(&self.limits).enumerate() {
                let products = i32x16::from_slice(simd, &line.0);
                let scores = i32x16::splat(simd, bias) - products - products;
                let beats = scores.simd_lt(i32x16::from_slice(simd, &limit.0));
                queries |= beats.to_bitmask() << (vector * LANES);
            }
            hits[hit_count] = (row, queries);
            hit_count += usize::from(queries != 0);
        }
        for &(row, mut queries) in &hits[..hit_count] {
            while queries != 0 {
                let query = queries.trailing_zeros() as usize;
                queries &= queries - 1;
                let (vector, lane) = (query / LANES, query % LANES);
                let score = biases[row] - 2 * products[row * vectors + vector].0[lane];
                let list = &mut self.lists[query];
                list.push(i64::from(score) << 32 | (first_row + row) as i64);
                if list.len() == 2 * self.k {
                    keep_least(list, self.k);
                    self.limits[vector].0[lane] = score_of(list[self.k - 1]);
                }
            }
        }
    }

    fn merged(mut self, other: Self) -> Self {
        self.lists.iter_mut().zip(other.lists).for_each(|(list, more)| list.extend(more));
        self
    }
}

/// Leaves the `k` least keys, with the greatest of them last.
fn keep_least(keys: &mut Vec<i64>, k: usize) {
    keys.select_nth_unstable(k - 1);
    keys.truncate(k);
}

fn score_of(key: i64) -> i32 {
    (key >> 32) as i32
}

#[inline(always)]
fn squared_norm(row: &[i8]) -> i32 {
    row.iter().map(|&x| i32::from(x) * i32::from(x)).sum()
}

#[simd]
fn squared_norms<S: Simd>(simd: S, rows: &[i8], norms: &mut [i32]) {
    for (row, norm) in rows.chunks_exact(rows.len() / norms.len()).zip(norms) {
        let (chunks, rest) = row.as_chunks::<32>();
        let mut sums = fearless_simd::i32x8::splat(simd, 0);
        for chunk in chunks {
            let (low, high) = fearless_simd::i8x32::from_slice(simd, chunk).widen();
            sums += low.pairwise_dot_product(low) + high.pairwise_dot_product(high);
        }
        *norm = sums.reduce_sum() + squared_norm(rest);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::products::tests::{levels, random_rows};

    #[test]
    fn search_equals_sorting_all_rows_at_every_vector_width_and_thread_count() {
        // One dimension makes many ties; the last two cases are large enough to be split.
        for (rows, queries, dimensions, k) in [
            (1, 1, 5, 3),
            (900, 70, 1, 9),
            (500, 20, 70, 500),
            (40_000, 1, 64, 300),
            (9000, 99, 40, 1),
        ] {
            let index = QuantisedIndex::new(random_rows(rows * dimensions, 3), dimensions).unwrap();
            let queries = random_rows(queries * dimensions, 4);
            let sorted = |query: &[i8]| {
                let square = |(&a, &b): (&i8, &i8)| (i32::from(a) - i32::from(b)).pow(2);
                let distance = |row: &[i8]| row.iter().zip(query).map(square).sum::<i32>();
                let mut all: Vec<_> =
                    index.rows.chunks(dimensions).map(distance).zip(0..).collect();
                all.sort_unstable();
                all.into_iter()
                    .take(k)
                    .map(|(d, row)| Neighbour { row, squared_distance: d as f32 })
            };
            let plain: Vec<_> = queries.chunks(dimensions).flat_map(sorted).collect();
            for threads in [1, 2, 7] {
                let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
                for level in levels() {
                    let found = pool.install(|| index.nearest_at(level, &queries, k)).unwrap();
                    assert_eq!(found.as_slice(), plain, "{level:?}, {threads} threads");
                }
            }
        }
    }
}
