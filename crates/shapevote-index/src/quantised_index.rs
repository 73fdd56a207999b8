use std::borrow::Cow;
use std::ops::Range;

use fearless_simd::{Level, dispatch, i8x32, i32x8, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use crate::products::{BLOCK_ROWS, LANES, PANEL_VECTORS, PRODUCTS_PER_JOB, Panel};
use crate::rows::{VALUES_PER_JOB, count_rows};
use crate::shortlists::{Key, Shortlists};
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
        let (panels, parts) = self.split_work(count);
        let start = |panel: usize| count.min(panel * count.div_ceil(LANES) / panels * LANES);
        let mut rest = found.as_mut_slice();
        let jobs = (0..panels).filter_map(|panel| {
            let (start, end) = (start(panel), start(panel + 1));
            let found = rest.split_off_mut(..(end - start) * each)?;
            (start < end).then(|| (&queries[start * dimensions..end * dimensions], found))
        });
        let search = |(queries, found)| self.search_panel(level, queries, parts, found);
        jobs.collect::<Vec<_>>().into_par_iter().for_each(search);
        Ok(Neighbours { each, found })
    }

    /// Into how many panels the queries are cut, and into how many parts the rows are cut.
    ///
    /// Each part refills the shortlists from nothing, so threads first share out the queries.
    fn split_work(&self, queries: usize) -> (usize, usize) {
        let vectors = queries.div_ceil(LANES).max(1);
        let worthwhile = self.rows.len().saturating_mul(vectors * LANES).div_ceil(PRODUCTS_PER_JOB);
        let threads = rayon::current_num_threads().min(worthwhile);
        let panels = vectors.div_ceil(PANEL_VECTORS).next_multiple_of(threads).min(vectors);
        (panels, threads.div_ceil(panels))
    }

    fn search_panel(&self, level: Level, queries: &[i8], parts: usize, found: &mut [Neighbour]) {
        let (rows, queries_in_turn) = (self.biases.len(), queries.chunks_exact(self.dimensions));
        let k = found.len() / queries_in_turn.len();
        let scan =
            |part| self.scan(level, queries, part * rows / parts..(part + 1) * rows / parts, k);
        let parts: Vec<_> = (0..parts).into_par_iter().map(scan).collect();
        let mut keys = Vec::new();
        for (index, (query, found)) in queries_in_turn.zip(found.chunks_exact_mut(k)).enumerate() {
            keys.clear();
            parts.iter().for_each(|lists| keys.extend_from_slice(lists.keys(index)));
            keys.sort_by_key(|key| key.to_bits());
            let norm = squared_norm(query);
            for (neighbour, &key) in found.iter_mut().zip(&keys) {
                let squared_distance = (Key(key).score() + norm) as f32;
                *neighbour = Neighbour { row: Key(key).row(), squared_distance };
            }
        }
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

#[inline(always)]
fn squared_norm(row: &[i8]) -> i32 {
    row.iter().map(|&x| i32::from(x) * i32::from(x)).sum()
}

#[simd]
fn squared_norms<S: Simd>(simd: S, rows: &[i8], norms: &mut [i32]) {
    for (row, norm) in rows.chunks_exact(rows.len() / norms.len()).zip(norms) {
        let (chunks, rest) = row.as_chunks::<32>();
        let mut sums = i32x8::splat(simd, 0);
        for chunk in chunks {
            let (low, high) = i8x32::from_slice(simd, chunk).widen();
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
        // One dimension makes many ties; the largest cases are big enough to be split.
        for (rows, queries, dimensions, k) in [
            (1, 1, 5, 3),
            (900, 70, 1, 9),
            (500, 20, 70, 500),
            (40_000, 1, 64, 300),
            (3000, 40, 2, 128),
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
