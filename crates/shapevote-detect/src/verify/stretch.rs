//! The rival that a part of another size is: the same shape, stretched along its own axes.

use nalgebra::{SMatrix, SVector};
use shapevote_registration::stages::some_of;

use super::surface::{Fit, READABLE};
use super::window::Window;
use crate::model::Model;
use crate::score::Terms;

const PIXELS: usize = 400;

/// Neighbouring pixels share errors, so all together are worth about this many readings.
const INDEPENDENT: f32 = 60.0;

/// How far the pose, in sizes, and each stretch are expected to be off before the scan is seen.
const POSE_DEVIATION: f32 = 0.1;
const STRETCH_DEVIATION: f32 = 0.25;

/// The variance that noise alone leaves, as a share of the squared expected residual.
const NOISE: f32 = 0.1;

/// One step of point-to-plane ICP with three scales beside the pose; fills in what it finds.
pub(super) fn measure(window: &Window, model: &Model, fit: &Fit, terms: &mut Terms) {
    let body_from_camera = window.camera_from_body.inverse();
    let (mut matrix, mut gradient) = (SMatrix::<f32, 9, 9>::zeros(), SVector::<f32, 9>::zeros());
    let (mut squares, mut count) = (0.0, 0.0);
    for covered in some_of(&window.covered, PIXELS).filter(|at| at.facing > READABLE) {
        let weight = (1.0 - (covered.residual / (2.5 * fit.tolerance)).powi(2)).max(0.0);
        if weight > 0.0 {
            let (point, normal) =
                (body_from_camera * covered.point, body_from_camera * covered.normal);
            let parts = [
                point.coords.cross(&normal),
                normal * model.size,
                point.coords.component_mul(&normal),
            ];
            let row =
                SVector::<f32, 9>::from_fn(|at, _| weight * parts[at / 3][at % 3] / fit.expected);
            let residual = weight * covered.residual / fit.expected;
            matrix += row * row.transpose();
            gradient += row * residual;
            (squares, count) = (squares + residual * residual, count + weight * weight);
        }
    }
    // The variance of a reading, as far as the fit shows it.
    let variance = (squares + 1.0) / (count + 1.0) * count / INDEPENDENT;
    let solve = |stretch: f32| {
        let prior = SVector::from_fn(|at, _| {
            variance / if at < 6 { POSE_DEVIATION } else { stretch }.powi(2)
        });
        let step = (matrix + SMatrix::from_diagonal(&prior))
            .cast::<f64>()
            .cholesky()?
            .solve(&gradient.cast())
            .cast::<f32>();
        Some((
            step,
            (squares - 2.0 * step.dot(&gradient) + step.dot(&(matrix * step))).max(0.0) + 1.0,
        ))
    };
    let Some(((_, rigid), (step, stretched))) = solve(1e-5).zip(solve(STRETCH_DEVIATION)) else {
        return;
    };
    terms.stretch = step.fixed_rows::<3>(6).amax();
    terms.stretch_gain = rigid / stretched - 1.0;
    let left = stretched / (count + 1.0);
    terms.stretched_misfit = left.sqrt();
    terms.stretch_explains = terms.stretch_gain * left / ((left - NOISE).max(0.0) + 0.3 * NOISE);
    terms.plain_stretch = terms.stretch / (terms.stretched_misfit + 0.05);
}
