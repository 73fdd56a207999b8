//! Axes that turn with a shape. Their signs, and the order of equal ones, are left open.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;
use nalgebra::{Matrix3, Point3, Rotation3, Unit, Vector3};
use shapevote_geometry::PointBlock;

/// Where two principal axes spread within this share of each other, as across a hexagonal nut,
/// the faces decide between them.
const TIE_BREAK: f32 = 0.015;

/// Keeps a flat shape from being stretched without bound, in units of the shape's size.
const LEAST_SPREAD: f32 = 0.02;

/// Climbs from each start before the best is chosen, and from that one after.
const ROUGH_STEPS: usize = 4;
const FINE_STEPS: usize = 10;

/// Three axes, as columns, with the widest spread first.
pub(super) struct Frame {
    pub(super) axes: Matrix3<f32>,
    /// The standard deviation along each.
    spreads: Vector3<f32>,
}

/// The principal axes, which suit organic shapes, and the axes that most of the surface faces
/// along, which suit made ones.
pub(super) fn principal_and_facing(points: &[Point3<f32>], normals: &[Vector3<f32>]) -> [Frame; 2] {
    let moments = points.iter().map(|point| point.coords * point.coords.transpose());
    let covariance = moments.sum::<Matrix3<f32>>() / points.len() as f32;
    let facing = Frame::sorted(
        &facing_axes(&covariance.symmetric_eigen().eigenvectors, normals),
        &covariance,
    );
    let nudge = Matrix3::from_diagonal(&Vector3::new(2.0 * TIE_BREAK, TIE_BREAK, 0.0));
    let nudged = covariance + facing.axes * nudge * facing.axes.transpose();
    [Frame::sorted(&nudged.symmetric_eigen().eigenvectors, &covariance), facing]
}

impl Frame {
    fn sorted(axes: &Matrix3<f32>, covariance: &Matrix3<f32>) -> Self {
        let variances = (axes.transpose() * covariance * axes).diagonal();
        let mut order = [0, 1, 2];
        order.sort_by(|&a, &b| variances[b].total_cmp(&variances[a]));
        Self {
            axes: Matrix3::from_columns(&order.map(|axis| axes.column(axis))),
            spreads: order.map(|axis| variances[axis].max(0.0).sqrt()).into(),
        }
    }

    /// Maps the shape into this frame, with `reach` spreads at ±1.
    ///
    /// Stretching goes only half way to equal spreads, so that proportions count, but not too much.
    pub(super) fn cube_from_shape(&self, reach: f32) -> Matrix3<f32> {
        let even = (1.0_f32 / 3.0).sqrt();
        let scales =
            self.spreads.map(|spread| ((spread + LEAST_SPREAD) * even).sqrt().recip() / reach);
        Matrix3::from_diagonal(&scales) * self.axes.transpose()
    }
}

/// Maximises Σ (normal · axis)⁸ from `start` and nine turns of it. A lower power cannot tell the
/// turns of a hexagon apart.
fn facing_axes(start: &Matrix3<f32>, normals: &[Vector3<f32>]) -> Matrix3<f32> {
    let padding = std::iter::repeat_n(
        [0.0; 3],
        normals.len().next_multiple_of(PointBlock::LEN) - normals.len(),
    );
    let normals = PointBlock::pack(normals.iter().map(|&normal| normal.into()).chain(padding));
    let climb = |start: Matrix3<f32>, steps: usize| {
        (0..steps).fold((0.0, start), |(_, axes), _| {
            let pull = dispatch!(Level::new(), simd => pull(simd, &normals, &axes));
            // A little of the old axes holds still those that no normal pulls at.
            (
                pull.dot(&axes),
                nearest_orthogonal(pull + axes * (1e-3 * pull.norm())).unwrap_or(axes),
            )
        })
    };
    let turns = (0..3).flat_map(|axis| (1..4).map(move |step| (axis, step))).map(|(axis, step)| {
        let axis = Unit::new_unchecked(Vector3::ith(axis, 1.0));
        start * Rotation3::from_axis_angle(&axis, step as f32 * std::f32::consts::FRAC_PI_8)
    });
    let rough = turns.map(|turned| climb(turned, ROUGH_STEPS));
    let best = rough
        .fold(climb(*start, ROUGH_STEPS), |best, next| if next.0 > best.0 { next } else { best });
    climb(best.1, FINE_STEPS).1
}

/// The gradient's direction: for each axis, Σ (normal · axis)⁷ normal.
#[simd]
fn pull<S: Simd>(simd: S, normals: &[PointBlock], axes: &Matrix3<f32>) -> Matrix3<f32> {
    let mut pull = Matrix3::zeros();
    for (mut pull, axis) in pull.column_iter_mut().zip(axes.column_iter()) {
        let mut sums = [f32x16::splat(simd, 0.0); 3];
        for &PointBlock([x, y, z]) in normals {
            let normal: [f32x16<S>; 3] = [x.simd_into(simd), y.simd_into(simd), z.simd_into(simd)];
            let cosine = normal[0] * axis[0] + normal[1] * axis[1] + normal[2] * axis[2];
            // The floor keeps the power out of the slow, denormal range.
            let square = (cosine * cosine).max(1e-4);
            let weight = square * square * square * cosine;
            for (sum, component) in sums.iter_mut().zip(normal) {
                *sum += weight * component;
            }
        }
        for (pull, sum) in pull.iter_mut().zip(sums) {
            *pull = sum.reduce_sum();
        }
    }
    pull
}

fn nearest_orthogonal(matrix: Matrix3<f32>) -> Option<Matrix3<f32>> {
    let svd = matrix.cast::<f64>().try_svd(true, true, 1e-12, 100)?;
    Some((svd.u? * svd.v_t?).cast())
}
