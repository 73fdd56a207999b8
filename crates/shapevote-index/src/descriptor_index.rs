use std::borrow::Cow;

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use crate::projection::{sample_mean, subtract};
use crate::rows::{count_finite_rows, count_rows, spread_rows, squared_distance};
use crate::{Error, Neighbour, Neighbours, Projection, QuantisedIndex, quantise, quantising_scale};

/// The length of the short copies. On SHOT, fewer axes cost more in checks than they save.
const AXES: usize = 96;
/// Near rows also agree in what shortening leaves out, so only part of that counts against a row.
const LEFT_OUT_SHARE: f32 = 0.35;
/// The first shortlist's length, with which nearly all SHOT queries settle.
const SHORTLIST_BASE: usize = 24;
const SHORTLIST_PER_NEIGHBOUR: usize = 4;
/// Checks beyond `k` before the scan's error is trusted.
const LEAST_SPARE_CHECKS: usize = 7;
/// Checking stops when a nearer row would need the scan to be off by this many deviations.
const MARGIN: f64 = 2.5;
/// The scan ranks poorly for a query beyond the rows' range, so many more rows come close.
const CLIPPED_MARGIN: f64 = 4.0;
/// The margin is doubled for a deviation that rests on only this many checks.
const DOUBTED_CHECKS: f64 = 4.0;
/// Fewer rows are scanned whole in less time than finding their axes would take.
const LEAST_ROWS_TO_REDUCE: usize = 4096;
/// Shortening to less of the variance than this costs more in checks than it saves in the scan.
const LEAST_VARIANCE_KEPT: f32 = 0.75;
/// Candidates checked between looks at the stopping rule; their memory is fetched side by side.
const CHECKS_AT_ONCE: usize = 4;
/// How much longer a shortlist gets when it proves too short.
const SHORTLIST_GROWTH: usize = 6;
/// Shortlist entries held at one time, which bounds a search's memory.
const MOST_CANDIDATES: usize = 1 << 22;
/// Rows shortened at one time, which bounds the memory of building.
const ROWS_PER_JOB: usize = 1024;

/// Nearest neighbours among `f32` descriptors, by Euclidean distance.
///
/// A scan of short `i8` copies of the rows ranks candidates, which are then measured exactly until
/// the rest cannot plausibly be nearer, judging by how far off the scan has been for this query.
/// So at least 99 % of the true neighbours are found, and data that shortens badly costs time
/// rather than recall. Every distance given is exact.
///
/// ```
/// use shapevote_index::DescriptorIndex;
///
/// let index = DescriptorIndex::new(vec![0.0, 0.0, 1.0, 0.0, 0.0, 1.0], 2)?;
/// let found = index.nearest(&[0.9, 0.1, 0.2, 0.7], 2)?;
/// let rows: Vec<_> = found.iter().map(|nearest| [nearest[0].row, nearest[1].row]).collect();
/// assert_eq!(rows, [[1, 0], [2, 0]]);
/// # Ok::<(), shapevote_index::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct DescriptorIndex {
    rows: Vec<f32>,
    shortening: Shortening,
    scale: f32,
    penalties: Vec<u32>,
    codes: QuantisedIndex<'static>,
}

/// A [`DescriptorIndex`] as flat arrays, to save it.
#[derive(Debug, Clone, PartialEq)]
pub struct IndexParts<'a> {
    /// The descriptors.
    pub rows: Cow<'a, [f32]>,
    /// Their mean, whose length is the dimension count.
    pub mean: Cow<'a, [f32]>,
    /// Their principal axes; empty if the copies are not shortened.
    pub axes: Cow<'a, [f32]>,
    /// The factor by which the copies were quantised.
    pub scale: f32,
    /// The quantised copies.
    pub codes: Cow<'a, [i8]>,
    /// For each row, what the scan adds for the part that shortening left out.
    pub penalties: Cow<'a, [u32]>,
}

impl DescriptorIndex {
    /// Indexes the rows, in time proportional to their size.
    ///
    /// Fails if there is none, the last is cut short, or a value is not finite.
    pub fn new(rows: Vec<f32>, dimensions: usize) -> Result<Self, Error> {
        if count_finite_rows(&rows, dimensions)? == 0 {
            return Err(Error::Empty);
        }
        let shortening = Shortening::fit(&rows, dimensions)?;
        Self::with_shortening(rows, shortening)
    }

    /// An index of other rows that are spread like these, which saves finding their axes.
    pub(crate) fn refilled(self, rows: Vec<f32>) -> Result<Self, Error> {
        Self::with_shortening(rows, self.shortening)
    }

    fn with_shortening(rows: Vec<f32>, shortening: Shortening) -> Result<Self, Error> {
        let (mean, short) = (shortening.mean(), shortening.dimensions());
        let sample = shortening.apply(&sample_of(&rows, mean.len()))?;
        let scale = quantising_scale(&sample, short)?;
        let count = rows.len() / mean.len();
        let (mut codes, mut penalties) = (vec![0; count * short], vec![0; count]);
        (rows.par_chunks(ROWS_PER_JOB * mean.len()))
            .zip(codes.par_chunks_mut(ROWS_PER_JOB * short))
            .zip(penalties.par_chunks_mut(ROWS_PER_JOB))
            .try_for_each(|((rows, codes), penalties)| {
                let shortened = shortening.apply(rows)?;
                codes.copy_from_slice(&quantise(&shortened, scale));
                for (penalty, [whole, kept]) in
                    penalties.iter_mut().zip(shortening.energies(rows, &shortened))
                {
                    *penalty = (LEFT_OUT_SHARE * (whole - kept) * scale * scale) as u32;
                }
                Ok(())
            })?;
        let codes = QuantisedIndex::new(codes, short)?.penalised(&penalties);
        Ok(Self { rows, shortening, scale, penalties, codes })
    }

    /// The index as flat arrays, borrowed.
    pub fn parts(&self) -> IndexParts<'_> {
        let axes = match &self.shortening {
            Shortening::Centred(_) => &[],
            Shortening::Projected(projection) => projection.axes(),
        };
        IndexParts {
            rows: self.rows().into(),
            mean: self.shortening.mean().into(),
            axes: axes.into(),
            scale: self.scale,
            codes: self.codes.rows().into(),
            penalties: self.penalties.as_slice().into(),
        }
    }

    /// Rebuilds an index in one pass over its parts; owned ones are not copied.
    ///
    /// Fails if their lengths do not fit each other, or a value is not finite.
    pub fn from_parts(parts: IndexParts) -> Result<Self, Error> {
        let IndexParts { rows, mean, axes, scale, codes, penalties } = parts;
        let count = count_finite_rows(&rows, mean.len())?;
        let shortening = if axes.is_empty() {
            count_finite_rows(&mean, mean.len())?;
            Shortening::Centred(mean.into_owned())
        } else {
            Shortening::Projected(Projection::from_parts(mean.into_owned(), axes.into_owned())?)
        };
        let short = shortening.dimensions();
        let fits = count_rows(&codes, short)? == count && penalties.len() == count;
        Error::require(fits, "the codes and penalties", "as many as the rows")?;
        Error::require(scale > 0.0 && scale.is_finite(), "the scale", "finite and above zero")?;
        let codes = QuantisedIndex::new(codes.into_owned(), short)?.penalised(&penalties);
        let (rows, penalties) = (rows.into_owned(), penalties.into_owned());
        Ok(Self { rows, shortening, scale, penalties, codes })
    }

    /// The rows, one after another.
    pub fn rows(&self) -> &[f32] {
        &self.rows
    }

    /// The length of a row.
    pub fn dimensions(&self) -> usize {
        self.shortening.mean().len()
    }

    /// The `k` nearest rows of each query. Ask for many queries at once: 16 cost little more than 1.
    ///
    /// Fails if `k` is 0, the last query is cut short, or a value is not finite.
    pub fn nearest(&self, queries: &[f32], k: usize) -> Result<Neighbours, Error> {
        let (dimensions, short) = (self.dimensions(), self.codes.dimensions());
        let rows = self.penalties.len();
        let (count, each) = (count_finite_rows(queries, dimensions)?, k.min(rows));
        Error::require(k > 0, "the neighbour count", "at least 1")?;
        Error::limit_results(count, each)?;
        let codes = quantise(&self.shortening.apply(queries)?, self.scale);
        let mut found = vec![Neighbour::default(); count * each];
        let mut open: Vec<_> = found.chunks_exact_mut(each).enumerate().collect();
        let mut shortlist = SHORTLIST_BASE + SHORTLIST_PER_NEIGHBOUR * each;
        let level = Level::new();
        while !open.is_empty() {
            let mut settled = Vec::with_capacity(open.len());
            for batch in open.chunks_mut(MOST_CANDIDATES.div_ceil(shortlist)) {
                let code = |query: usize| &codes[query * short..][..short];
                let batch_codes: Vec<_> = batch.iter().map(|(query, _)| code(*query)).collect();
                let candidates = self.codes.nearest(&batch_codes.concat(), shortlist)?;
                let lists = candidates.found.par_chunks_exact(candidates.each);
                let jobs = batch.par_iter_mut().zip(lists).with_min_len(16);
                settled.par_extend(jobs.map_init(Vec::new, |checked, ((query, found), list)| {
                    let is_clipped = code(*query).iter().any(|x| x.abs() == i8::MAX);
                    let margin = if is_clipped { CLIPPED_MARGIN } else { MARGIN };
                    let query = &queries[*query * dimensions..][..dimensions];
                    dispatch!(level, simd => self.check(simd, query, list, margin, checked, found))
                }));
            }
            let mut settled = settled.into_iter();
            open.retain(|_| settled.next() == Some(false) && shortlist < rows);
            shortlist *= SHORTLIST_GROWTH;
        }
        Ok(Neighbours { each, found })
    }

    /// Measures candidates in turn and keeps the best. Tells whether no later row can matter.
    #[simd]
    fn check<S: Simd>(
        &self,
        simd: S,
        query: &[f32],
        candidates: &[Neighbour],
        margin: f64,
        checked: &mut Vec<Neighbour>,
        found: &mut [Neighbour],
    ) -> bool {
        let (k, unit) = (found.len(), f64::from(self.scale).powi(-2));
        let order = |a: &Neighbour, b: &Neighbour| {
            a.squared_distance.total_cmp(&b.squared_distance).then(a.row.cmp(&b.row))
        };
        let (mut count, mut sum, mut squares) = (0.0, 0.0, 0.0);
        let mut is_settled = false;
        checked.clear();
        for group in candidates.chunks(CHECKS_AT_ONCE.max(k / 4)) {
            let mut estimate = 0.0;
            for candidate in group {
                let row = &self.rows[candidate.row as usize * query.len()..][..query.len()];
                let squared_distance = squared_distance(simd, query, row);
                checked.push(Neighbour { row: candidate.row, squared_distance });
                estimate = f64::from(candidate.squared_distance) * unit;
                let error = f64::from(squared_distance) - estimate;
                (count, sum, squares) = (count + 1.0, sum + error, squares + error * error);
            }
            if count as usize >= k + LEAST_SPARE_CHECKS {
                checked.select_nth_unstable_by(k - 1, order);
                checked.truncate(k);
                let (mean, worst) = (sum / count, f64::from(checked[k - 1].squared_distance));
                let deviation = (squares / count - mean * mean).max(0.0).sqrt();
                let margin = margin * (1.0 + DOUBTED_CHECKS / count);
                is_settled = estimate + mean - margin * deviation >= worst * (1.0 - 1e-6);
                if is_settled {
                    break;
                }
            }
        }
        checked.sort_unstable_by(order);
        found.copy_from_slice(&checked[..k]);
        is_settled
    }
}

/// How a row is made ready for quantising.
#[derive(Debug, Clone, PartialEq)]
enum Shortening {
    Centred(Vec<f32>),
    Projected(Projection),
}

impl Shortening {
    fn fit(rows: &[f32], dimensions: usize) -> Result<Self, Error> {
        if dimensions > AXES && rows.len() / dimensions >= LEAST_ROWS_TO_REDUCE {
            let projected = Self::Projected(Projection::fit(rows, dimensions, AXES)?);
            let sample = sample_of(rows, dimensions);
            let energies = projected.energies(&sample, &projected.apply(&sample)?);
            let [whole, kept] =
                [0, 1].map(|part| energies.iter().map(|row| row[part]).sum::<f32>());
            if kept >= LEAST_VARIANCE_KEPT * whole {
                return Ok(projected);
            }
        }
        Ok(Self::Centred(sample_mean(rows, dimensions)))
    }

    fn mean(&self) -> &[f32] {
        match self {
            Self::Centred(mean) => mean,
            Self::Projected(projection) => projection.mean(),
        }
    }

    fn dimensions(&self) -> usize {
        match self {
            Self::Centred(mean) => mean.len(),
            Self::Projected(projection) => projection.output_dimensions(),
        }
    }

    fn apply(&self, rows: &[f32]) -> Result<Vec<f32>, Error> {
        match self {
            Self::Centred(mean) => {
                let mut centred = rows.to_vec();
                subtract(&mut centred, mean);
                Ok(centred)
            }
            Self::Projected(projection) => projection.project(rows),
        }
    }

    /// Each row's squared distance from the mean, before and after shortening.
    fn energies(&self, rows: &[f32], shortened: &[f32]) -> Vec<[f32; 2]> {
        let (mean, zero) = (self.mean(), vec![0.0; self.dimensions()]);
        let pairs = rows.chunks_exact(mean.len()).zip(shortened.chunks_exact(zero.len()));
        let level = Level::new();
        let distance = |a, b| dispatch!(level, simd => squared_distance(simd, a, b));
        pairs.map(|(row, short)| [distance(row, mean), distance(short, &zero)]).collect()
    }
}

fn sample_of(rows: &[f32], dimensions: usize) -> Vec<f32> {
    spread_rows(rows, dimensions, 2048).collect::<Vec<_>>().concat()
}
