use std::sync::atomic::{AtomicUsize, Ordering};

use fearless_simd::Level;
use rayon::prelude::*;
use shapevote_geometry::{Progress, ProgressCallback};
use shapevote_matching::{Goal, Metric, assign, assign_greedily, match_trees};

use crate::similarity::similarities;
use crate::{Cutoff, Error, Matcher, ShapeTree, ShapeTreeOptions};

/// Pairs of components that a percentile is taken from; its rank is then good to about 0.2 %.
const PERCENTILE_SAMPLE: usize = 50_000;

/// How alike two trees are, and why.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Comparison {
    /// By the chosen metric; with the default, 0 is the same shape and 1 is nothing in common.
    pub distance: f64,
    /// The total similarity of the pairs, from which any [`Metric`] follows.
    pub similarity: f64,
    /// The matched components that are similar at all: one of the first tree, one of the second.
    pub pairs: Vec<(usize, usize)>,
}

/// Measures distances between shape trees.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct TreeComparer {
    matcher: Matcher,
    metric: Metric,
    radius: f32,
}

impl Default for TreeComparer {
    fn default() -> Self {
        Self::with_options(&[], &ShapeTreeOptions::default())
            .expect("the defaults need no examples")
    }
}

impl TreeComparer {
    /// A comparer with the default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// A comparer that takes a [`Cutoff::Percentile`] from `examples`; a radius needs none.
    ///
    /// Fails if an option is out of range, or a percentile has no examples or unlike ones.
    pub fn with_options(examples: &[ShapeTree], options: &ShapeTreeOptions) -> Result<Self, Error> {
        options.check()?;
        let radius = match options.cutoff {
            Cutoff::Radius(radius) => radius,
            Cutoff::Percentile(percent) => percentile(examples, percent, options.seed)?,
        };
        Ok(Self { matcher: options.matcher, metric: options.metric, radius })
    }

    /// The distance between descriptors at which similarity ends.
    pub fn radius(&self) -> f32 {
        self.radius
    }

    /// Matches two trees. Fails if they were built with different descriptors.
    pub fn compare(&self, first: &ShapeTree, second: &ShapeTree) -> Result<Comparison, Error> {
        check_alike(first, second)?;
        let size = [first, second].map(|tree| tree.components().len());
        let similarities = similarities(Level::new(), [first, second], self.radius);
        let mut matching = match self.matcher {
            Matcher::Tree => match_trees(&first.structure, &second.structure, &similarities),
            Matcher::Optimal => assign(&similarities, size, Goal::Maximise),
            Matcher::Greedy => assign_greedily(&similarities, size, Goal::Maximise),
        }?;
        matching.pairs.retain(|&(row, column)| similarities[row * size[1] + column] > 0.0);
        let distance = self.metric.distance(matching.total, [first.weight(), second.weight()]);
        Ok(Comparison { distance, similarity: matching.total, pairs: matching.pairs })
    }

    /// The distance from each tree to each, as symmetric rows; a step of progress is a row.
    ///
    /// Fails as [`compare`](Self::compare) does, or if `progress` cancels.
    pub fn distances(
        &self,
        trees: &[ShapeTree],
        progress: ProgressCallback,
    ) -> Result<Vec<Vec<f64>>, Error> {
        let finished = AtomicUsize::new(0);
        let to_earlier = |(index, tree)| {
            let distance = |earlier| Ok(self.compare(earlier, tree)?.distance);
            let row: Result<Vec<_>, Error> = trees[..index].par_iter().map(distance).collect();
            let done = finished.fetch_add(1, Ordering::Relaxed) + 1;
            let go_on = progress(Progress { done, total: trees.len() }).is_continue();
            if go_on { row } else { Err(Error::Cancelled) }
        };
        let mut rows =
            trees.par_iter().enumerate().map(to_earlier).collect::<Result<Vec<_>, _>>()?;
        for index in 0..rows.len() {
            let (row, later) = rows[index..].split_at_mut(1);
            row[0].push(0.0);
            row[0].extend(later.iter().map(|later| later[index]));
        }
        Ok(rows)
    }
}

fn check_alike(first: &ShapeTree, second: &ShapeTree) -> Result<(), Error> {
    if first.described_by == second.described_by {
        Ok(())
    } else {
        Err(Error::DifferentDescriptors)
    }
}

fn percentile(examples: &[ShapeTree], percent: f32, seed: u64) -> Result<f32, Error> {
    let first = examples.first().ok_or(Error::NoExamples)?;
    examples.iter().try_for_each(|other| check_alike(first, other))?;
    let components: Vec<_> = examples
        .iter()
        .flat_map(|tree| (0..tree.components().len()).map(move |at| (&tree.descriptors, at)))
        .collect();
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut squared_distance = |_| {
        let [a, b] = [(); 2].map(|()| components[rng.usize(..components.len())]);
        a.0.row(a.1).zip(b.0.row(b.1)).map(|(u, v)| (u - v).powi(2)).sum::<f32>()
    };
    let mut sample: Vec<_> = (0..PERCENTILE_SAMPLE).map(&mut squared_distance).collect();
    let rank = (percent / 100.0 * (PERCENTILE_SAMPLE - 1) as f32) as usize;
    let squared = *sample.select_nth_unstable_by(rank, f32::total_cmp).1;
    // At a radius of 0, equal components would not be similar.
    Ok(squared.clamp(f32::MIN_POSITIVE, f32::MAX).sqrt())
}
