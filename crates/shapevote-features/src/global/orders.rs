//! Turning and mirroring a shape only reorders the bins of its histograms.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// Every order of a histogram's bins that a change of frame can bring about.
#[derive(Debug)]
pub struct BinOrders(Vec<Vec<u16>>);

/// One of the 48 turns and mirrorings of a cube.
#[derive(Clone, Copy)]
pub(super) struct CubeSymmetry {
    axes: [usize; 3],
    flips: usize,
}

impl CubeSymmetry {
    /// The first eight only flip axes.
    pub(super) fn all() -> impl Iterator<Item = Self> {
        let orders = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
        orders.into_iter().flat_map(|axes| (0..8).map(move |flips| Self { axes, flips }))
    }

    pub(super) fn apply(self, vector: [i8; 3]) -> [i8; 3] {
        [0, 1, 2].map(|axis| vector[self.axes[axis]] * (1 - 2 * (self.flips >> axis & 1) as i8))
    }
}

impl BinOrders {
    /// `bins` says what each bin stands for, and each of `changes` maps that to another bin's.
    pub(super) fn new<Bin: Copy + Eq + Hash>(
        bins: &[Bin],
        changes: impl Iterator<Item = impl Fn(Bin) -> Bin>,
    ) -> Self {
        let places: FxHashMap<Bin, u16> = bins.iter().copied().zip(0..).collect();
        Self(changes.map(|change| bins.iter().map(|&bin| places[&change(bin)]).collect()).collect())
    }

    /// The histogram in each order, one after another. It must have the descriptor's width.
    pub fn all_of<T: Copy + Default>(&self, histogram: &[T]) -> Vec<T> {
        let mut reordered = Vec::with_capacity(self.0.len() * histogram.len());
        for order in &self.0 {
            reordered.extend(
                order
                    .iter()
                    .map(|&bin| histogram.get(usize::from(bin)).copied().unwrap_or_default()),
            );
        }
        reordered
    }

    /// For orders from [`CubeSymmetry::all`]: the part of a histogram that no flip of an axis changes.
    pub(super) fn without_signs<'a>(&'a self, histogram: &'a [f32]) -> impl Iterator<Item = f32> {
        (0..histogram.len()).filter_map(|bin| {
            let twins = || self.0[..8].iter().map(|order| usize::from(order[bin]));
            twins().all(|twin| twin >= bin).then(|| {
                let repeats = twins().filter(|&twin| twin == bin).count();
                twins().map(|twin| histogram[twin]).sum::<f32>() / (8.0 * repeats as f32).sqrt()
            })
        })
    }
}
