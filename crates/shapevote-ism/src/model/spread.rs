use nalgebra::DVectorView;
use rayon::prelude::*;
use shapevote_index::DescriptorIndex;

use super::Learned;

/// This many pairs give the variance to about 2 %.
const MOST_PAIRS: usize = 8192;

/// Gives each example the variance of the distances within its class (equations 5 and 6).
pub(super) fn set_variances(examples: &mut [Learned], index: &DescriptorIndex) {
    let mut by_class: Vec<_> = examples.iter_mut().collect();
    by_class.sort_by_key(|example| example.class);
    by_class.par_chunk_by_mut(|a, b| a.class == b.class).for_each(|class| {
        let rows: Vec<_> = class.iter().flat_map(|example| example.features.clone()).collect();
        // With all descriptors alike, there is no spread to measure against.
        let variance = Some(distance_variance(&rows, index)).filter(|x| x.is_normal());
        class.iter_mut().for_each(|example| example.variance = variance.unwrap_or(1.0));
    });
}

fn distance_variance(rows: &[usize], index: &DescriptorIndex) -> f32 {
    let (count, dimensions) = (rows.len(), index.dimensions());
    let descriptor =
        |place: usize| DVectorView::from(&index.rows()[rows[place] * dimensions..][..dimensions]);
    let mut random = fastrand::Rng::with_seed(0);
    let mut draw = || random.u64(..count as u64) as usize;
    let pairs: Vec<_> = if count.saturating_mul(count) <= MOST_PAIRS {
        (0..count * count).map(|pair| (pair / count, pair % count)).collect()
    } else {
        (0..MOST_PAIRS).map(|_| (draw(), draw())).collect()
    };
    let distance = |&(a, b): &(usize, usize)| f64::from((descriptor(a) - descriptor(b)).norm());
    let distances = nalgebra::DVector::from_iterator(pairs.len(), pairs.iter().map(distance));
    (distances.variance() * pairs.len() as f64 / (pairs.len() - 1) as f64) as f32
}
