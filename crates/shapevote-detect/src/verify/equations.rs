//! One step of point-to-plane ICP over a window's pixels, with three scales beside the pose.

use nalgebra::{Isometry3, SMatrix, SVector};
use shapevote_registration::stages::{Surfel, some_of};

use super::outline::Sighting;
use super::surface::{Fit, READABLE};
use super::window::Window;
use crate::model::Model;
use crate::score::Terms;

const PIXELS: usize = 400;

/// Neighbouring pixels share errors, so all together are worth about this many readings, and a whole
/// outline this many.
const INDEPENDENT: f32 = 60.0;
const INDEPENDENT_EDGES: f32 = 30.0;

/// A reading this many tolerances off has no say.
const GATE: f32 = 2.5;

/// How far the pose, in sizes, and each stretch are expected to be off before the scan is seen.
const POSE_DEVIATION: f32 = 0.1;
const STRETCH_DEVIATION: f32 = 0.25;
const RIGID: f32 = 1e-5;

/// The variance that noise alone leaves, as a share of the squared expected residual.
const NOISE: f32 = 0.1;

/// A turn, a shift in sizes, and the stretches along the body's axes.
type Step = SVector<f32, 9>;

/// The normal equations in the body frame, with residuals in multiples of the expected one.
pub(super) struct Equations {
    body_from_camera: Isometry3<f32>,
    size: f32,
    expected: f32,
    matrix: SMatrix<f32, 9, 9>,
    gradient: Step,
    squares: f32,
    /// The sum of the squared weights.
    count: f32,
}

impl Equations {
    pub(super) fn of_surface(window: &Window, model: &Model, fit: &Fit) -> Self {
        let mut equations = Self {
            body_from_camera: window.camera_from_body.inverse(),
            size: model.size,
            expected: fit.expected,
            matrix: SMatrix::zeros(),
            gradient: Step::zeros(),
            squares: 0.0,
            count: 0.0,
        };
        for covered in some_of(&window.covered, PIXELS).filter(|at| at.facing > READABLE) {
            let weight = 1.0 - (covered.residual / (GATE * fit.tolerance)).powi(2);
            if weight > 0.0 {
                equations.add(&covered.surfel(), covered.residual, weight);
                equations.squares += (weight * covered.residual / fit.expected).powi(2);
                equations.count += weight * weight;
            }
        }
        equations
    }

    /// `surfel` is the model's, in the camera's frame.
    #[inline]
    fn add(&mut self, surfel: &Surfel, residual: f32, weight: f32) {
        let point = (self.body_from_camera * surfel.position).coords;
        let normal = self.body_from_camera * surfel.normal;
        let parts = [point.cross(&normal), normal * self.size, point.component_mul(&normal)];
        let row = Step::from_fn(|at, _| weight * parts[at / 3][at % 3] / self.expected);
        self.matrix += row * row.transpose();
        self.gradient += row * (weight * residual / self.expected);
    }

    /// Of one row, as far as the fit shows it, and widened for the errors that rows share.
    fn variance(&self) -> f32 {
        (self.squares + 1.0) / (self.count + 1.0) * self.count / INDEPENDENT
    }

    /// The step, and the squared residuals that it leaves.
    fn solve(&self, stretch: f32) -> Option<(Step, f32)> {
        let deviation = |at: usize| if at < 6 { POSE_DEVIATION } else { stretch };
        let prior = Step::from_fn(|at, _| self.variance() / deviation(at).powi(2));
        let solver = (self.matrix + SMatrix::from_diagonal(&prior)).cast::<f64>().cholesky()?;
        let step = solver.solve(&self.gradient.cast()).cast::<f32>();
        let left = self.squares - 2.0 * step.dot(&self.gradient) + step.dot(&(self.matrix * step));
        Some((step, left.max(0.0) + 1.0))
    }

    /// Weighs the rival that a part of another size is: the same shape, stretched along its axes.
    pub(super) fn measure_stretch(&self, terms: &mut Terms) {
        let solved = self.solve(RIGID).zip(self.solve(STRETCH_DEVIATION));
        let Some(((_, rigid), (step, stretched))) = solved else { return };
        terms.stretch = step.fixed_rows::<3>(6).amax();
        terms.stretch_gain = rigid / stretched - 1.0;
        let left = stretched / (self.count + 1.0);
        terms.stretched_misfit = left.sqrt();
        terms.stretch_explains =
            terms.stretch_gain * left / ((left - NOISE).max(0.0) + 0.3 * NOISE);
        terms.plain_stretch = terms.stretch / (terms.stretched_misfit + 0.05);
    }

    /// The motion of the body that also draws its outline to the scan's edges. ICP from the scan to
    /// the model cannot: it is blind to a model that juts out into free space.
    pub(super) fn correction(mut self, edges: &[Sighting]) -> Isometry3<f32> {
        let scale = (self.variance() * INDEPENDENT_EDGES).sqrt() * self.expected;
        for edge in edges {
            self.add(&edge.surfel, edge.offset, scale * edge.weight);
        }
        let step = self.solve(RIGID).map_or(Step::zeros(), |(step, _)| step);
        Isometry3::new(step.fixed_rows::<3>(3) * self.size, step.fixed_rows::<3>(0).into())
    }
}
