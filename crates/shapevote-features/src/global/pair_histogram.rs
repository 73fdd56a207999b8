//! How often parts of a surface are parallel, square or in one plane, from close by to far apart.
//! It tells made things from grown ones, and tubes from sheets, whatever their outline.

use nalgebra::{Point3, Vector3};
use shapevote_geometry::PointTree;

use super::bins::{between, hellinger};

/// What a normal's sign means.
#[derive(Clone, Copy, PartialEq)]
enum Signs {
    /// Nothing: only the line that it lies on counts.
    Arbitrary,
    /// It faces out of the shape, so hollows differ from bumps.
    Outward,
}

/// The bins of one histogram, and how its pairs are drawn.
pub(super) struct Layout {
    /// Each shell is twice as far out as the last, from this share of the shape's size.
    first_shell: f32,
    shells: usize,
    /// Where the cosine between the normals is cut.
    mutual_cuts: &'static [f32],
    /// Where the cosine between a normal and the line to the other point is cut.
    slope_cuts: &'static [f32],
    signs: Signs,
    /// Random pairs are nearly all far apart, so some are drawn within this many places.
    reaches: &'static [u32],
    pairs_each: usize,
}

/// Finest near parallel, square and flat.
pub(super) const FACETS: Layout = Layout {
    first_shell: 0.03,
    shells: 8,
    mutual_cuts: &[0.05, 0.5, 0.85, 0.97, 0.998],
    slope_cuts: &[0.03, 0.3, 0.7],
    signs: Signs::Arbitrary,
    reaches: &[16, 256, u32::MAX],
    pairs_each: 16_384,
};

pub(super) const SCAN_SURFACE: Layout = Layout {
    first_shell: 0.07,
    shells: 5,
    mutual_cuts: &[0.2, 0.7, 0.94],
    slope_cuts: &[-0.45, -0.12, 0.12, 0.45],
    signs: Signs::Outward,
    reaches: &[16, 96, 512],
    pairs_each: 2048,
};

pub(super) const SCAN_EDGES: Layout = Layout {
    first_shell: 0.08,
    shells: 6,
    mutual_cuts: &[-0.8, 0.0, 0.8],
    slope_cuts: &[-0.65, 0.0, 0.65],
    signs: Signs::Outward,
    reaches: &[48, u32::MAX],
    pairs_each: 3072,
};

impl Layout {
    /// Unordered pairs of slopes.
    const fn slopes(&self) -> usize {
        (self.slope_cuts.len() + 1) * (self.slope_cuts.len() + 2) / 2
    }

    const fn shell_len(&self) -> usize {
        (self.mutual_cuts.len() + 1) * self.slopes()
    }

    pub(super) const fn len(&self) -> usize {
        self.shells * self.shell_len()
    }

    /// Inlined, so that the cuts are constants.
    #[inline(always)]
    pub(super) fn describe(&self, points: &[Point3<f32>], normals: &[Vector3<f32>]) -> Vec<f32> {
        // In a tree's order, points that follow each other are close.
        let tree = PointTree::new(points);
        let oriented: Vec<_> = tree
            .order()
            .iter()
            .map(|&index| (points[index as usize], normals[index as usize]))
            .collect();
        let bin = |cuts: &[f32], cosine: f32| {
            let cosine = if self.signs == Signs::Arbitrary { cosine.abs() } else { cosine };
            cuts.iter().filter(|&&cut| cosine > cut).count()
        };
        let (mut histogram, mut rng) = (vec![0.0; self.len()], fastrand::Rng::with_seed(0));
        let (count, pairs) = (oriented.len(), self.pairs_each);
        for reach in
            self.reaches.iter().map(|&reach| reach.min(count as u32)).filter(|&reach| reach > 0)
        {
            for a in (0..pairs).map(|pair| (pair as u64 * count as u64 / pairs as u64) as usize) {
                let b = a + 1 + rng.u32(..reach) as usize;
                let ((from, own), (to, other)) =
                    (oriented[a], oriented[if b < count { b } else { b - count }]);
                let distance = (to - from).norm().max(1e-9);
                let way = (to - from) * distance.recip();
                let slopes =
                    [bin(self.slope_cuts, way.dot(&own)), bin(self.slope_cuts, -way.dot(&other))];
                let (low, high) = (slopes[0].min(slopes[1]), slopes[0].max(slopes[1]));
                let angles = bin(self.mutual_cuts, own.dot(&other)) * self.slopes()
                    + high * (high + 1) / 2
                    + low;
                for (shell, share) in between(octaves(distance / self.first_shell), self.shells) {
                    histogram[shell * self.shell_len() + angles] += share;
                }
            }
        }
        // Half way to equal shells.
        for shell in histogram.chunks_exact_mut(self.shell_len()) {
            let scale = (shell.iter().sum::<f32>() + 20.0).sqrt().recip();
            shell.iter_mut().for_each(|bin| *bin *= scale);
        }
        hellinger(&mut histogram);
        histogram
    }
}

/// The binary logarithm at powers of two, and a straight line between them: a float's own bits.
#[inline(always)]
fn octaves(ratio: f32) -> f32 {
    (ratio.to_bits().cast_signed() - 1.0_f32.to_bits().cast_signed()) as f32 / (1 << 23) as f32
}
