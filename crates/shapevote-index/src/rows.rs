//! Checks and arithmetic on flat slices of rows.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use crate::Error;

/// The longest row. Squared distances between `i8` rows of this length fit an `i32` with room over.
pub const MAX_DIMENSIONS: usize = 8192;

/// Sums of squares of such values stay finite in `f32`.
const LARGEST_VALUE: f32 = 1e15;

/// Enough values to outweigh handing a job to another thread.
pub(crate) const VALUES_PER_JOB: usize = 1 << 18;

/// How many rows a flat slice holds.
pub(crate) fn count_rows<T>(values: &[T], dimensions: usize) -> Result<usize, Error> {
    let is_supported = (1..=MAX_DIMENSIONS).contains(&dimensions);
    Error::require(is_supported, "the dimension count", "from 1 to 8,192")?;
    if !values.len().is_multiple_of(dimensions) {
        return Err(Error::Ragged { values: values.len(), dimensions });
    }
    let rows = values.len() / dimensions;
    Error::require(u32::try_from(rows).is_ok(), "the row count", "below 2^32")?;
    Ok(rows)
}

/// Like [`count_rows`], and refuses values that have no distance.
pub(crate) fn count_finite_rows(values: &[f32], dimensions: usize) -> Result<usize, Error> {
    let rows = count_rows(values, dimensions)?;
    let is_valid = |row: &[f32]| row.iter().fold(true, |all, x| all & (x.abs() <= LARGEST_VALUE));
    let jobs = values.par_chunks(dimensions).with_min_len(VALUES_PER_JOB / dimensions);
    jobs.position_first(|row| !is_valid(row)).map_or(Ok(rows), |row| Err(Error::NotFinite { row }))
}

/// At most `most` whole rows, evenly spread.
pub(crate) fn spread_rows(
    values: &[f32],
    dimensions: usize,
    most: usize,
) -> impl ExactSizeIterator<Item = &[f32]> + Clone {
    values.chunks_exact(dimensions).step_by((values.len() / dimensions).div_ceil(most).max(1))
}

/// The factor for [`quantise`] that spreads these rows over the range of `i8`.
///
/// One row in a thousand may be clipped, so that a stray one does not coarsen all the others.
/// Fails on broken rows and values that are not finite.
pub fn quantising_scale(rows: &[f32], dimensions: usize) -> Result<f32, Error> {
    count_finite_rows(rows, dimensions)?;
    let peak = |row: &[f32]| row.iter().fold(0.0, |peak: f32, x| peak.max(x.abs()));
    let mut peaks: Vec<f32> = spread_rows(rows, dimensions, 8192).map(peak).collect();
    peaks.sort_unstable_by(|a, b| b.total_cmp(a));
    let peak = peaks.get(peaks.len() / 1000).filter(|&&peak| peak > 1.0 / LARGEST_VALUE);
    Ok(peak.map_or(1.0, |peak| 127.0 / peak))
}

/// Each value times `scale`, rounded and clipped to ±127. NaN becomes 0.
///
/// ```
/// assert_eq!(shapevote_index::quantise(&[0.104, -0.106, 7.0], 100.0), [10, -11, 127]);
/// ```
pub fn quantise(values: &[f32], scale: f32) -> Vec<i8> {
    let mut codes = vec![0; values.len()];
    dispatch!(Level::new(), simd => quantise_into(simd, values, scale, &mut codes));
    codes
}

#[simd]
fn quantise_into<S: Simd>(_: S, values: &[f32], scale: f32, codes: &mut [i8]) {
    // Adding 1.5 × 2²³ leaves the rounded integer in the low bits; unlike a cast, it vectorises.
    const ROUNDER: f32 = 12_582_912.0;
    for (code, value) in codes.iter_mut().zip(values) {
        let scaled = (value * scale).clamp(-127.0, 127.0);
        *code = if scaled.is_nan() { 0 } else { (scaled + ROUNDER).to_bits() as i8 };
    }
}

#[inline(always)]
pub(crate) fn squared_distance<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let mut sums = f32x16::splat(simd, 0.0);
    for (a, b) in a.iter().zip(b) {
        let difference = f32x16::from_slice(simd, a) - f32x16::from_slice(simd, b);
        sums = difference.mul_add(difference, sums);
    }
    a_rest.iter().zip(b_rest).fold(sums.reduce_sum(), |sum, (a, b)| sum + (a - b) * (a - b))
}
