//! The similarity of every component of one tree to every component of another.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};

use crate::ShapeTree;

const LANES: usize = 16;

/// Rows worked on together: enough sums under way to hide the latency of each.
const ROWS: usize = 4;

/// Descriptors in blocks of [`LANES`] components, dimension by dimension.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Packed {
    blocks: Vec<[f32; LANES]>,
    dimensions: usize,
}

impl Packed {
    pub(crate) fn new(values: &[f32], rows: usize) -> Self {
        let dimensions = values.len() / rows;
        let mut blocks = vec![[0.0; LANES]; rows.div_ceil(LANES) * dimensions];
        for (row, values) in values.chunks_exact(dimensions).enumerate() {
            for (lanes, &value) in blocks[row / LANES * dimensions..].iter_mut().zip(values) {
                lanes[row % LANES] = value;
            }
        }
        Self { blocks, dimensions }
    }

    #[inline(always)]
    fn block_of(&self, row: usize) -> &[[f32; LANES]] {
        &self.blocks[row / LANES * self.dimensions..][..self.dimensions]
    }

    pub(crate) fn row(&self, row: usize) -> impl Iterator<Item = f32> {
        self.block_of(row).iter().map(move |lanes| lanes[row % LANES])
    }
}

/// `max(1 − distance / radius, 0)` times the lesser weight, with a row for each of `first`'s.
pub(crate) fn similarities(level: Level, trees: [&ShapeTree; 2], radius: f32) -> Vec<f32> {
    dispatch!(level, simd => fill(simd, trees, radius.recip()))
}

#[inline(always)]
fn fill<S: Simd>(simd: S, [first, second]: [&ShapeTree; 2], per_radius: f32) -> Vec<f32> {
    let (rows, columns) = (first.components().len(), second.components().len());
    let mut matrix = vec![0.0; rows * columns + LANES];
    let mut weights = vec![0.0; columns.next_multiple_of(LANES)];
    weights.iter_mut().zip(second.components()).for_each(|(weight, c)| *weight = c.weight);
    for (group, components) in first.components().chunks(ROWS).enumerate() {
        let ours = first.descriptors.block_of(group * ROWS);
        // Backwards, so that what a row's last vector spills into the next row is overwritten.
        for (block, weights) in weights.as_chunks().0.iter().enumerate().rev() {
            let mut sums = [f32x16::splat(simd, 0.0); ROWS];
            for (ours, theirs) in ours.iter().zip(second.descriptors.block_of(block * LANES)) {
                let ours = ours.as_chunks::<ROWS>().0[group % (LANES / ROWS)];
                for (sum, value) in sums.iter_mut().zip(ours) {
                    let difference = f32x16::load_array_ref(simd, theirs) - value;
                    *sum = difference.mul_add(difference, *sum);
                }
            }
            for (row, (sum, component)) in (group * ROWS..).zip(sums.iter().zip(components)) {
                let similarity = (sum.sqrt() * -per_radius + 1.0).max(0.0);
                let weight = f32x16::load_array_ref(simd, weights).min(component.weight);
                let start = row * columns + block * LANES;
                (similarity * weight).store_slice(&mut matrix[start..][..LANES]);
            }
        }
    }
    matrix.truncate(rows * columns);
    matrix
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Component;

    #[test]
    fn similarities_equal_the_formula_at_every_width() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut random_tree = || {
            let component = |weight| Component {
                parent: 0,
                level: 0,
                relative_area: 1.0,
                centroid: [0.0; 2],
                weight,
            };
            let components: Vec<_> = (0..rng.usize(1..40)).map(|_| component(rng.f32())).collect();
            let values: Vec<_> = (0..components.len() * 5).map(|_| rng.f32()).collect();
            ShapeTree::new(components, &[], &values).unwrap()
        };
        #[allow(unused_mut)]
        let mut levels = vec![Level::baseline(), Level::new()];
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        levels.extend(Level::new().as_avx2().map(Level::Avx2));
        for &level in levels.iter().cycle().take(150) {
            let (a, b) = (random_tree(), random_tree());
            for (at, found) in similarities(level, [&a, &b], 0.9).into_iter().enumerate() {
                let (row, column) = (at / b.components().len(), at % b.components().len());
                let pairs = a.descriptors.row(row).zip(b.descriptors.row(column));
                let distance = pairs.map(|(u, v)| (u - v).powi(2)).sum::<f32>().sqrt();
                let weight = a.components()[row].weight.min(b.components()[column].weight);
                assert!((found - (1.0 - distance / 0.9).max(0.0) * weight).abs() < 1e-6);
            }
        }
    }
}
