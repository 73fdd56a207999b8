//! Lens distortion, which is taken out of an image when it is read.

use nalgebra::{Point2, Vector2};
use rayon::prelude::*;
use shapevote_geometry::Camera;

/// Neighbouring depths that differ by more than this many pixel widths lie across an edge. It lets
/// a surface slope by about 70°.
const STEEPEST: f64 = 4.0;

/// Steps in which a model is followed outward, to find where it turns back.
const RADIUS_STEPS: usize = 1024;

/// From where a pinhole would show a point to where the lens does, both at a depth of 1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Lens {
    /// Brown and Conrady's model with OpenCV's coefficients: k1, k2, p1, p2, k3, k4, k5, k6.
    BrownConrady([f64; 8]),
    /// RealSense's variant, whose tangential terms take the radially distorted point.
    ModifiedBrownConrady([f64; 8]),
    /// The equidistant model of Kannala and Brandt (2006): k1 to k4.
    Fisheye([f64; 4]),
}

/// 1 + c₁x + c₂x² + …
fn series(coefficients: &[f64], x: f64) -> f64 {
    1.0 + coefficients.iter().rev().fold(0.0, |sum, coefficient| (sum + coefficient) * x)
}

impl Lens {
    /// By how much a point moves outward, at this distance from the axis.
    fn stretch(&self, radius: f64) -> f64 {
        match *self {
            Self::BrownConrady([k1, k2, _, _, k3, k4, k5, k6])
            | Self::ModifiedBrownConrady([k1, k2, _, _, k3, k4, k5, k6]) => {
                series(&[k1, k2, k3], radius * radius) / series(&[k4, k5, k6], radius * radius)
            }
            Self::Fisheye(_) if radius == 0.0 => 1.0,
            Self::Fisheye(k) => radius.atan() * series(&k, radius.atan().powi(2)) / radius,
        }
    }

    fn distort(&self, point: Vector2<f64>) -> Vector2<f64> {
        let stretched = point * self.stretch(point.norm());
        let (at, p1, p2) = match *self {
            Self::BrownConrady([_, _, p1, p2, ..]) => (point, p1, p2),
            Self::ModifiedBrownConrady([_, _, p1, p2, ..]) => (stretched, p1, p2),
            Self::Fisheye(_) => return stretched,
        };
        let tangential = Vector2::new(p2, p1);
        stretched + tangential * point.norm_squared() + at * 2.0 * tangential.dot(&at)
    }

    /// The radius, up to `most`, beyond which a fitted polynomial would show points a second time.
    fn reach(&self, most: f64) -> f64 {
        let radius = |step: usize| most * step as f64 / RADIUS_STEPS as f64;
        let distorted = |step: usize| radius(step) * self.stretch(radius(step));
        let turn = (0..RADIUS_STEPS).find(|&step| distorted(step + 1) <= distorted(step));
        turn.map_or(f64::INFINITY, radius)
    }

    /// The depths that `camera` would have taken with no distortion.
    pub(super) fn undistort(&self, camera: &Camera, depths: &[f32]) -> Vec<f32> {
        let (width, height) = (camera.width(), camera.height());
        let ray = |x: usize, y: usize| {
            camera.unproject(&Point2::new(x as f64, y as f64), 1.0).coords.xy()
        };
        let corners = [ray(0, 0), ray(width, 0), ray(0, height), ray(width, height)];
        let reach = self.reach(corners.iter().map(Vector2::norm).fold(0.0, f64::max));
        let depth = |pixel: usize| match ray(pixel % width, pixel / width) {
            ray if ray.norm() > reach => 0.0,
            ray => sample(camera, depths, camera.project(&self.distort(ray).push(1.0).into())),
        };
        (0..depths.len()).into_par_iter().map(depth).collect()
    }
}

/// Interpolates on a surface, and takes the nearest pixel at an edge, so that no point is invented.
fn sample(camera: &Camera, depths: &[f32], place: Point2<f64>) -> f32 {
    let at = |x: f64, y: f64| {
        let is_inside =
            (0.0..camera.width() as f64).contains(&x) && (0.0..camera.height() as f64).contains(&y);
        if is_inside { depths[y as usize * camera.width() + x as usize] } else { 0.0 }
    };
    let (x, y) = (place.x.floor(), place.y.floor());
    let around = [at(x, y), at(x + 1.0, y), at(x, y + 1.0), at(x + 1.0, y + 1.0)].map(f64::from);
    let nearest = around.into_iter().fold(f64::INFINITY, f64::min);
    let farthest = nearest * (1.0 + STEEPEST / camera.focal()[0]);
    if !around.iter().all(|&depth| depth > 0.0 && depth <= farthest) {
        return at(place.x.round(), place.y.round());
    }
    let mix = |from: f64, to: f64, share: f64| from + (to - from) * share;
    let [top, bottom] = [0, 2].map(|left| mix(around[left], around[left + 1], place.x - x));
    mix(top, bottom, place.y - y) as f32
}
