use std::collections::BTreeMap;

use crate::{Attribute, Run};

/// The attribute that gives the entropy of a component's histogram of levels, in bits.
///
/// Smaller histograms are merged into larger ones, so even 16-bit and float images take only a
/// few steps a node.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Entropy {
    /// The bits of the node's own level, which none of its descendants has.
    own_level: u64,
    own_count: usize,
    /// The number of the descendants' pixels at each level.
    counts: BTreeMap<u64, usize>,
    /// The sum of `n log n` over `counts`.
    weighted: f64,
    area: usize,
}

fn n_log_n(count: usize) -> f64 {
    if count < 2 { 0.0 } else { count as f64 * (count as f64).log2() }
}

impl Attribute for Entropy {
    type Value = f64;

    #[inline]
    fn add(&mut self, run: &Run) {
        self.own_level = run.level.to_bits();
        self.own_count += run.x.len();
        self.area += run.x.len();
    }

    fn merge(&mut self, mut child: Self) {
        self.area += child.area;
        if child.counts.len() > self.counts.len() {
            std::mem::swap(&mut self.counts, &mut child.counts);
            self.weighted = child.weighted;
        }
        for (level, more) in child.counts.into_iter().chain([(child.own_level, child.own_count)]) {
            let count = self.counts.entry(level).or_default();
            self.weighted += n_log_n(*count + more) - n_log_n(*count);
            *count += more;
        }
    }

    fn value(&self) -> f64 {
        let spread = n_log_n(self.area) - n_log_n(self.own_count) - self.weighted;
        spread.max(0.0) / self.area.max(1) as f64
    }
}
