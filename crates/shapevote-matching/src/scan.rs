//! Vectorised passes over one row. Ties go to the lowest column at every vector width.

use fearless_simd::{f64x8, prelude::*};

/// Rows are padded to a multiple of this.
pub(crate) const LANES: usize = 8;

/// The least value that each lane has seen, and its column.
struct Least<S: Simd> {
    values: f64x8<S>,
    columns: f64x8<S>,
    next_columns: f64x8<S>,
}

impl<S: Simd> Least<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        let columns = f64x8::load_array(simd, [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
        Self { values: f64x8::splat(simd, f64::INFINITY), columns, next_columns: columns }
    }

    #[inline(always)]
    fn offer(&mut self, values: f64x8<S>) {
        self.columns = values.simd_lt(self.values).select(self.next_columns, self.columns);
        self.values = self.values.min(values);
        self.next_columns += LANES as f64;
    }

    #[inline(always)]
    fn overall(&self) -> (usize, f64) {
        let value = self.values.reduce_min();
        let column = self.values.simd_eq(value).select(self.columns, self.next_columns);
        (column.reduce_min() as u32 as usize, value)
    }
}

#[inline(always)]
fn reduced<S: Simd>(simd: S, costs: &[f64; LANES], prices: &[f64; LANES]) -> f64x8<S> {
    f64x8::load_array_ref(simd, costs) - f64x8::load_array_ref(simd, prices)
}

/// The column with the least `cost − price`, and that value.
#[inline(always)]
pub(crate) fn cheapest<S: Simd>(simd: S, costs: &[f64], prices: &[f64]) -> (usize, f64) {
    let mut least = Least::new(simd);
    for (costs, prices) in costs.as_chunks().0.iter().zip(prices.as_chunks().0) {
        least.offer(reduced(simd, costs, prices));
    }
    least.overall()
}

/// As [`cheapest`], and the least value among the other columns.
#[inline(always)]
pub(crate) fn two_cheapest<S: Simd>(simd: S, costs: &[f64], prices: &[f64]) -> (usize, [f64; 2]) {
    let mut least = Least::new(simd);
    let mut second = least.values;
    for (costs, prices) in costs.as_chunks().0.iter().zip(prices.as_chunks().0) {
        let values = reduced(simd, costs, prices);
        second = second.min(values.max(least.values));
        least.offer(values);
    }
    let (column, value) = least.overall();
    let others = least.columns.simd_eq(column as f64).select(second, least.values);
    (column, [value, others.reduce_min()])
}

/// Lowers each distance to `cost − price + offset`; gives the nearest column and its distance.
#[inline(always)]
pub(crate) fn relax<S: Simd>(
    simd: S,
    costs: &[f64],
    prices: &[f64],
    offset: f64,
    distances: &mut [f64],
) -> (usize, f64) {
    let mut least = Least::new(simd);
    let blocks = costs.as_chunks().0.iter().zip(prices.as_chunks().0);
    for ((costs, prices), distances) in blocks.zip(distances.as_chunks_mut().0) {
        let through_row = reduced(simd, costs, prices) + offset;
        let lowered = through_row.min(f64x8::load_array_ref(simd, distances));
        lowered.store_array(distances);
        least.offer(lowered);
    }
    least.overall()
}

/// Every vector width that this machine runs.
#[cfg(test)]
pub(crate) fn levels() -> Vec<fearless_simd::Level> {
    use fearless_simd::Level;
    #[allow(unused_mut)]
    let mut levels = vec![Level::baseline(), Level::new()];
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    {
        levels.extend(Level::new().as_sse4_2().map(Level::Sse4_2));
        levels.extend(Level::new().as_avx2().map(Level::Avx2));
    }
    levels
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;

    #[test]
    fn scans_equal_a_sort_at_every_width() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let length = LANES * rng.usize(1..6);
            let mut draw = || (0..length).map(|_| f64::from(rng.u8(..20))).collect::<Vec<_>>();
            let (costs, prices, distances) = (draw(), draw(), draw());
            let ranked = |values: &[f64]| {
                let mut ranked: Vec<_> = values.iter().copied().enumerate().collect();
                ranked.sort_by(|a, b| a.1.total_cmp(&b.1));
                ranked
            };
            let reduced: Vec<_> = costs.iter().zip(&prices).map(|(c, p)| c - p).collect();
            let lowered: Vec<_> =
                reduced.iter().zip(&distances).map(|(r, d)| (r + 9.0).min(*d)).collect();
            let best = ranked(&reduced);
            for level in levels() {
                assert_eq!(dispatch!(level, simd => cheapest(simd, &costs, &prices)), best[0]);
                let two = dispatch!(level, simd => two_cheapest(simd, &costs, &prices));
                assert_eq!(two, (best[0].0, [best[0].1, best[1].1]));
                let mut found = distances.clone();
                let nearest =
                    dispatch!(level, simd => relax(simd, &costs, &prices, 9.0, &mut found));
                assert_eq!((nearest, &found), (ranked(&lowered)[0], &lowered));
            }
        }
    }
}
