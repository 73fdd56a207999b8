use fearless_simd::{Level, dispatch, f32x8, prelude::*};
use fearless_simd_macros::simd;
use nalgebra::{Point3, Vector3};
use rayon::prelude::*;

use super::Maximum;
use super::cells::{Cell, Cells, Entry};
use crate::Error;

const LANES: usize = 8;
/// A climb ends at a step this short, in bandwidths: far below the scatter of any real votes.
const LEAST_STEP: f32 = 1e-3;
/// Climbs take a few steps; the cap bounds a crawl along a ridge.
const MOST_STEPS: usize = 200;
/// Up to this many votes, weighing them all costs less than looking up the near ones.
const FEW_VOTES: usize = 512;
/// Enough climbs to outweigh handing a job to another thread.
const SEEDS_PER_JOB: usize = 128;

/// The continuous voting space: weighted mean shift (Cheng 1995; Comaniciu and Meer 2002).
///
/// The kernel is `exp(-d² / 2h²)` within the bandwidth `h`, and zero beyond.
///
/// ```
/// use shapevote_ism::MeanShift;
///
/// let votes = [[0.9, 0.0, 0.0].into(), [1.1, 0.0, 0.0].into(), [5.0, 0.0, 0.0].into()];
/// let maxima = MeanShift::new(0.5)?.maxima(&votes, &[1.0; 3])?;
/// assert!((maxima[0].position.x - 1.0).abs() < 1e-3);
/// assert_eq!((&maxima[0].votes[..], &maxima[1].votes[..]), (&[0, 1][..], &[2][..]));
/// # Ok::<(), shapevote_ism::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct MeanShift {
    bandwidth: f32,
    least_votes: usize,
}

impl MeanShift {
    /// Fails unless the bandwidth is finite and above zero.
    pub fn new(bandwidth: f32) -> Result<Self, Error> {
        Error::require_length("the bandwidth", bandwidth)?;
        Ok(Self { bandwidth, least_votes: 1 })
    }

    /// Starts climbs only from grid cells, a bandwidth wide, with this many votes; 1 by default.
    #[must_use]
    pub fn with_least_votes(self, least_votes: usize) -> Self {
        Self { least_votes, ..self }
    }

    /// The density's maxima, best first, without those within a bandwidth of a better one.
    ///
    /// Votes that are not finite or have no weight are left out. Time and memory follow the votes,
    /// however far apart they are. Fails if the slices differ in length.
    pub fn maxima(&self, votes: &[Point3<f32>], weights: &[f32]) -> Result<Vec<Maximum>, Error> {
        let cells = Cells::new(votes, weights, self.bandwidth)?;
        let (modes, scores) = self.climb_from_seeds(&cells);
        let mode_cells = Cells::new(&modes, &scores, self.bandwidth)?;
        let mut ranked = mode_cells.votes(0..mode_cells.len()).to_vec();
        ranked.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let mut suppressed = vec![false; modes.len()];
        ranked.retain(|mode| {
            let stands = !suppressed[mode.index as usize];
            if stands {
                let duplicates = self.within(&mode_cells, mode.position);
                duplicates.for_each(|duplicate| suppressed[duplicate as usize] = true);
            }
            stands
        });
        let maximum = |&Entry { position, weight: score, .. }| Maximum {
            position,
            score,
            votes: self.within(&cells, position).collect(),
        };
        Ok(ranked.par_iter().with_min_len(SEEDS_PER_JOB).map(maximum).collect())
    }

    /// The score of the best maximum, or 0 without one. It spares collecting each one's votes.
    pub(crate) fn best_score(&self, votes: &[Point3<f32>], weights: &[f32]) -> Result<f32, Error> {
        let (_, scores) = self.climb_from_seeds(&Cells::new(votes, weights, self.bandwidth)?);
        Ok(scores.into_iter().fold(0.0, f32::max))
    }

    /// The mode that each seed leads to, and the density there.
    fn climb_from_seeds(&self, cells: &Cells) -> (Vec<Point3<f32>>, Vec<f32>) {
        let level = Level::new();
        (0..cells.len())
            .into_par_iter()
            .with_min_len(SEEDS_PER_JOB)
            .filter(|&cell| cells.votes(cell..cell + 1).len() >= self.least_votes)
            .map_init(Window::default, |window, cell| {
                dispatch!(level, simd => self.climb(simd, cells, window, cells.centroid(cell).0))
            })
            .unzip()
    }

    fn within(&self, cells: &Cells, centre: Point3<f32>) -> impl Iterator<Item = u32> {
        let near = cells.around(cells.cell_of(&centre)).flat_map(|run| cells.votes(run));
        near.filter(move |vote| ((vote.position - centre) / self.bandwidth).norm_squared() <= 1.0)
            .map(|vote| vote.index)
    }

    /// Follows the gradient from a seed; gives the mode and the density there.
    #[simd]
    fn climb<S: Simd>(
        &self,
        simd: S,
        cells: &Cells,
        window: &mut Window,
        mut position: Point3<f32>,
    ) -> (Point3<f32>, f32) {
        let mut steps = 0;
        loop {
            window.cover(cells, &position);
            let (shift, density) = window.weigh(simd, &position, self.bandwidth);
            steps += 1;
            let moves = shift.norm_squared() > LEAST_STEP * LEAST_STEP;
            if !moves || steps == MOST_STEPS {
                return (position, density);
            }
            position += shift * self.bandwidth;
        }
    }
}

/// The votes that can reach a climber, as x, y, z and weight in whole vectors.
#[derive(Default)]
struct Window {
    centre: Option<Cell>,
    blocks: Vec<[[f32; LANES]; 4]>,
}

impl Window {
    fn cover(&mut self, cells: &Cells, position: &Point3<f32>) {
        let all = cells.votes(0..cells.len());
        if all.len() > FEW_VOTES {
            let cell = cells.cell_of(position);
            if self.centre.replace(cell) != Some(cell) {
                self.fill(cells.around(cell).flat_map(|run| cells.votes(run)));
            }
        } else if self.blocks.is_empty() {
            self.fill(all.iter());
        }
    }

    fn fill<'a>(&mut self, votes: impl Iterator<Item = &'a Entry>) {
        self.blocks.clear();
        for (slot, &Entry { position: at, weight, .. }) in votes.enumerate() {
            if slot % LANES == 0 {
                self.blocks.push(Default::default());
            }
            let block = &mut self.blocks[slot / LANES];
            for (column, value) in block.iter_mut().zip([at.x, at.y, at.z, weight]) {
                column[slot % LANES] = value;
            }
        }
    }

    /// The mean shift at `position`, in bandwidths, and the density there.
    #[inline(always)]
    fn weigh<S: Simd>(
        &self,
        simd: S,
        position: &Point3<f32>,
        bandwidth: f32,
    ) -> (Vector3<f32>, f32) {
        let zero = f32x8::splat(simd, 0.0);
        let scale = bandwidth.recip();
        let (mut sum_x, mut sum_y, mut sum_z, mut density) = (zero, zero, zero, zero);
        for [x, y, z, weight] in &self.blocks {
            let x = (f32x8::from_slice(simd, x) - position.x) * scale;
            let y = (f32x8::from_slice(simd, y) - position.y) * scale;
            let z = (f32x8::from_slice(simd, z) - position.z) * scale;
            let squared = x.mul_add(x, y.mul_add(y, z * z));
            let inside = squared.simd_le(1.0);
            let weight = gaussian(squared) * f32x8::from_slice(simd, weight);
            sum_x += inside.select(x * weight, zero);
            sum_y += inside.select(y * weight, zero);
            sum_z += inside.select(z * weight, zero);
            density += inside.select(weight, zero);
        }
        let density = density.reduce_sum();
        let sum = Vector3::new(sum_x.reduce_sum(), sum_y.reduce_sum(), sum_z.reduce_sum());
        (sum / density, density)
    }
}

/// `exp(-squared / 2)` on [0, 1] by its series, to 2e-6.
#[inline(always)]
fn gaussian<S: Simd>(squared: f32x8<S>) -> f32x8<S> {
    let x = squared * -0.5;
    let mut sum = x.mul_add(1.0 / 720.0, 1.0 / 120.0);
    for coefficient in [1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        sum = sum.mul_add(x, coefficient);
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn climbs_end_where_the_plain_shift_vanishes_at_every_vector_width() {
        let best = Level::new();
        let mut levels = vec![Level::baseline(), best];
        #[cfg(target_arch = "x86_64")]
        levels.extend(best.as_avx2().map(Level::Avx2));
        let (space, mut random) = (MeanShift::new(0.4).unwrap(), fastrand::Rng::with_seed(1));
        for count in [FEW_VOTES / 3, 3 * FEW_VOTES] {
            let mut vote = |_| (Point3::from([(); 3].map(|()| 2.0 * random.f32())), random.f32());
            let (votes, weights): (Vec<_>, Vec<_>) = (0..count).map(&mut vote).unzip();
            let cells = Cells::new(&votes, &weights, 0.4).unwrap();
            for (&seed, &level) in votes[..60].iter().zip(levels.iter().cycle()) {
                let window = &mut Window::default();
                let (mode, score) =
                    dispatch!(level, simd => space.climb(simd, &cells, window, seed));
                let (mut pull, mut density) = (Vector3::zeros(), 0.0);
                for (vote, weight) in votes.iter().zip(&weights) {
                    let offset = (vote - mode) / 0.4;
                    if offset.norm() <= 1.0 {
                        let weight = weight * (-offset.norm_squared() / 2.0).exp();
                        (pull, density) = (pull + offset * weight, density + weight);
                    }
                }
                assert!((score / density - 1.0).abs() < 1e-5, "{level:?}");
                assert!(pull.norm() / density < 1.01 * LEAST_STEP, "{level:?}");
            }
        }
    }
}
