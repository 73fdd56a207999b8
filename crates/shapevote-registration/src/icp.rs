//! Point-to-plane ICP (Chen and Medioni 1992), from the scene's surfels to the model's surface.
//!
//! Matching in that direction uses only surface that was seen, with or without a viewpoint.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;
use nalgebra::{Isometry3, Matrix6, Vector3, Vector6};

use crate::field::Field;
use crate::lanes::Batch;
use crate::surfel::{Motion, Sides};

/// Added to the normal equations, relative to their weight. It holds the pose still along motions
/// that the surface does not constrain, and barely slows the others.
const DAMPING: f64 = 2e-3;

/// A motion is free if it lifts points off the surface by under 4.5 % of their travel; the facets
/// of a CAD cylinder cause about half of that.
const FREE: f64 = 2e-3;

/// Turns are measured by the travel of a point this many diameters out, about the typical radius.
pub const LEVER: f32 = 0.3;

/// Fits a model's surface to surfels.
#[derive(Clone, Copy)]
pub struct Fitter<'a> {
    /// The model's surface.
    pub field: &'a Field,
    /// The model's diameter, by which turns are compared with shifts.
    pub diameter: f32,
    /// Whether the surfels' normals point outward.
    pub sides: Sides,
}

/// An instantaneous rigid motion in the model's frame: a point `p` moves by `turn × p + shift`.
#[derive(Debug, Clone, Copy)]
pub struct Twist {
    /// The axis times the angle.
    pub turn: Vector3<f32>,
    /// How the origin moves.
    pub shift: Vector3<f32>,
}

impl Fitter<'_> {
    /// One step for each gate: the distance beyond which a surfel has no say. A step costs one
    /// look-up a surfel.
    pub fn refine(
        &self,
        surfels: &[Batch],
        scene_from_model: &Isometry3<f32>,
        gates: impl IntoIterator<Item = f32>,
    ) -> Isometry3<f32> {
        let mut model_from_scene = scene_from_model.inverse();
        for gate in gates {
            let (matrix, gradient) = self.equations(surfels, &model_from_scene, gate);
            let Some(solver) = (matrix + Matrix6::identity() * DAMPING).cholesky() else { break };
            let Twist { turn, shift } = self.twist(&-solver.solve(&gradient));
            model_from_scene = Isometry3::new(shift, turn) * model_from_scene;
        }
        model_from_scene.rotation.renormalize();
        model_from_scene.inverse()
    }

    /// A basis of the motions that keep the surfels on the surface, the freest first.
    pub fn free_motions(
        &self,
        surfels: &[Batch],
        scene_from_model: &Isometry3<f32>,
        gate: f32,
    ) -> Vec<Twist> {
        let matrix = self.equations(surfels, &scene_from_model.inverse(), gate).0;
        let Some(eigen) = matrix.try_symmetric_eigen(1e-12, 500) else { return Vec::new() };
        let mut free: Vec<_> = (0..6).filter(|&index| eigen.eigenvalues[index] < FREE).collect();
        free.sort_by(|&a, &b| eigen.eigenvalues[a].total_cmp(&eigen.eigenvalues[b]));
        free.iter().map(|&index| self.twist(&eigen.eigenvectors.column(index).into())).collect()
    }

    /// How firmly the surfels hold the pose: the geometric mean of the stiffness of its three
    /// softest motions, after the `skipped` ones that the model's symmetry leaves free.
    pub fn constraint(
        &self,
        surfels: &[Batch],
        scene_from_model: &Isometry3<f32>,
        gate: f32,
        skipped: usize,
    ) -> f32 {
        let matrix = self.equations(surfels, &scene_from_model.inverse(), gate).0;
        let eigen = matrix.try_symmetric_eigen(1e-9, 500);
        let mut stiffness: [f64; 6] = eigen.map_or([0.0; 6], |eigen| eigen.eigenvalues.into());
        stiffness.sort_by(f64::total_cmp);
        stiffness[skipped..skipped + 3].iter().map(|value| value + FREE).product::<f64>().cbrt()
            as f32
    }

    fn twist(&self, scaled: &Vector6<f64>) -> Twist {
        let [turn, shift] = [0, 3].map(|start| scaled.fixed_rows::<3>(start).map(|x| x as f32));
        Twist { turn: turn / (LEVER * self.diameter), shift }
    }

    /// The normal equations under Tukey's weights, divided by the total weight.
    fn equations(
        &self,
        batches: &[Batch],
        model_from_scene: &Isometry3<f32>,
        gate: f32,
    ) -> (Matrix6<f64>, Vector6<f64>) {
        let motion = Motion::new(model_from_scene);
        let (sums, total) =
            dispatch!(Level::new(), simd => self.sums(simd, batches, &motion, gate));
        let mean = |a: usize, b: usize| f64::from(sums[a.min(b)][a.max(b)] / (total + 1e-6));
        (Matrix6::from_fn(mean), Vector6::from_fn(|row, _| mean(row, 6)))
    }

    /// The upper triangle of the weighted products of the Jacobian and the residual.
    #[simd]
    fn sums<S: Simd>(
        &self,
        simd: S,
        batches: &[Batch],
        motion: &Motion,
        gate: f32,
    ) -> ([[f32; 7]; 6], f32) {
        let (per_lever, per_gate) = ((LEVER * self.diameter).recip(), (gate * gate).recip());
        let zero = f32x16::splat(simd, 0.0);
        let (mut sums, mut total) = ([[zero; 7]; 6], zero);
        for batch in batches {
            let found = self.field.contacts(simd, batch, motion, self.sides);
            let counts = found.squared_gaps.simd_lt(gate * gate);
            let weight = counts.select(found.squared_gaps * -per_gate + 1.0, zero);
            let ([a, b, c], [x, y, z]) =
                (found.positions.cross(found.normals).times(per_lever).0, found.normals.0);
            let mut row = [a, b, c, x, y, z, found.heights];
            for entry in &mut row {
                *entry = counts.select(*entry * weight, zero);
            }
            for first in 0..6 {
                for second in first..7 {
                    sums[first][second] += row[first] * row[second];
                }
            }
            total += weight * weight;
        }
        let mut reduced = [[0.0; 7]; 6];
        for first in 0..6 {
            for second in first..7 {
                reduced[first][second] = sums[first][second].reduce_sum();
            }
        }
        (reduced, total.reduce_sum())
    }
}

#[cfg(test)]
mod tests {
    use shapevote_eval::Part;

    use super::*;
    use crate::lanes::levels;
    use crate::surface::Surface;
    use crate::surfel::Surfel;

    #[test]
    fn the_normal_equations_match_plain_sums_at_every_vector_width() {
        let surface = Surface::new(&Part::AngleBracket.mesh().into()).unwrap();
        // Not a whole number of batches, so that the last has unused lanes.
        let surfels: Vec<Surfel> = surface.samples.iter().step_by(7).take(1001).copied().collect();
        let field = Field::new(surface.samples, surface.step, surface.size);
        let motion = Motion::new(&Isometry3::new(Vector3::x() * 0.02, Vector3::y() * 0.1));
        let (batches, gate) = (Batch::pack(&surfels), 0.03);
        for sides in [Sides::Known, Sides::Unknown] {
            let (mut plain, mut plain_total) = ([[0.0; 7]; 6], 0.0);
            let contacts = surfels.iter().zip(field.matching(&batches, &motion, sides));
            for (surfel, contact) in contacts.filter(|(_, at)| at.squared_gap < gate * gate) {
                let (at, sample) =
                    (motion.point(&surfel.position), field.samples()[contact.sample]);
                let (turn, shift) = (at.coords.cross(&sample.normal) / LEVER, sample.normal);
                let row =
                    [turn.x, turn.y, turn.z, shift.x, shift.y, shift.z, sample.height_of(&at)];
                let weight = (1.0 - contact.squared_gap / (gate * gate)).powi(2);
                for (first, second) in (0..6).flat_map(|a| (a..7).map(move |b| (a, b))) {
                    plain[first][second] += weight * row[first] * row[second];
                }
                plain_total += weight;
            }
            assert!(plain_total > 100.0);
            let fitter = Fitter { field: &field, diameter: 1.0, sides };
            for level in levels() {
                let (sums, total) =
                    dispatch!(level, simd => fitter.sums(simd, &batches, &motion, gate));
                assert!((total - plain_total).abs() < 1e-2);
                for (sum, plain) in sums.as_flattened().iter().zip(plain.as_flattened()) {
                    assert!((sum - plain).abs() < 1e-2, "{sum} {plain}");
                }
            }
        }
    }
}
