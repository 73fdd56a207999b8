//! Soft binning and scaling of histograms.

/// The two of `count` bins around `position`, which is clamped to them, each with its share.
#[inline(always)]
pub(super) fn between(position: f32, count: usize) -> [(usize, f32); 2] {
    let position = position.clamp(0.0, count as f32 - 1.0);
    let low = (position as u32 as usize).min(count - 2);
    let share = position - low as f32;
    [(low, 1.0 - share), (low + 1, share)]
}

/// The two of `count` bins on a circle around an angle of −1 to 1 turns, each with its share.
#[inline(always)]
pub(super) fn around(turns: f32, count: usize) -> [(usize, f32); 2] {
    let position = (turns + 1.0) * count as f32;
    let low = position as u32;
    let share = position - low as f32;
    [(low as usize % count, 1.0 - share), ((low as usize + 1) % count, share)]
}

/// The angle of (x, y) as 0 to 1 turns, to a quarter of a degree, and exact at multiples of 45°.
#[inline(always)]
pub(super) fn turns(x: f32, y: f32) -> f32 {
    let slope = x.abs().min(y.abs()) / x.abs().max(y.abs()).max(f32::MIN_POSITIVE);
    let octant = slope * (1.0 + 0.348 * (1.0 - slope)) / 8.0;
    let quadrant = if y.abs() > x.abs() { 0.25 - octant } else { octant };
    let half = if x < 0.0 { 0.5 - quadrant } else { quadrant };
    if y < 0.0 { 1.0 - half } else { half }
}

/// Takes the square roots of a histogram's shares. The result has unit length, and Euclidean
/// distances between such results are Hellinger's, in which a few full bins do not drown the rest.
pub(super) fn hellinger(histogram: &mut [f32]) {
    let scale = histogram.iter().sum::<f32>().max(f32::MIN_POSITIVE).recip();
    histogram.iter_mut().for_each(|bin| *bin = (*bin * scale).sqrt());
}

/// The mean of rows of `width` values, and then twice their standard deviation.
pub(super) fn mean_and_spread(rows: &[f32], width: usize) -> Vec<f32> {
    let share = width as f32 / rows.len() as f32;
    let mut pooled = vec![0.0; 2 * width];
    let (means, squares) = pooled.split_at_mut(width);
    for row in rows.chunks_exact(width) {
        for ((mean, square), value) in means.iter_mut().zip(&mut *squares).zip(row) {
            *mean += share * value;
            *square += share * value * value;
        }
    }
    for (square, mean) in squares.iter_mut().zip(means) {
        *square = 2.0 * (*square - *mean * *mean).max(0.0).sqrt();
    }
    pooled
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn angles_agree_with_the_arctangent() {
        for degrees in 1..360 {
            let (y, x) = (degrees as f32).to_radians().sin_cos();
            assert!((turns(3.0 * x, 3.0 * y) * 360.0 - degrees as f32).abs() < 0.25);
        }
    }

    #[test]
    fn shares_go_to_the_nearest_bins_and_wrap_on_a_circle() {
        assert_eq!(between(1.25, 4), [(1, 0.75), (2, 0.25)]);
        assert_eq!(between(9.0, 4), [(2, 0.0), (3, 1.0)]);
        assert_eq!(around(-0.0625, 4), [(3, 0.25), (0, 0.75)]);
    }
}
