use nalgebra::{Point3, Vector2, Vector3};

/// A surface as an eye sees it.
pub(super) struct Projection {
    /// Column, row and height toward the eye, all in pixels.
    pub(super) points: Vec<Point3<f32>>,
    /// The length of a pixel, in the surface's unit.
    pub(super) pixel: f32,
}

impl Projection {
    /// Fits the points into `pixels` a side, however the camera is rolled.
    pub(super) fn new(points: &[Point3<f32>], eye: &Point3<f32>, pixels: usize) -> Self {
        let toward = eye.coords.try_normalize(0.0).unwrap_or_else(Vector3::z);
        let across = toward.cross(&Vector3::ith(toward.iamin(), 1.0)).normalize();
        let (down, nearness) = (toward.cross(&across), eye.coords.norm().recip());
        let mut points: Vec<_> = points
            .iter()
            .map(|point| {
                let height = point.coords.dot(&toward);
                let enlarged = (1.0 - height * nearness).max(0.1).recip();
                Point3::new(
                    point.coords.dot(&across) * enlarged,
                    point.coords.dot(&down) * enlarged,
                    height,
                )
            })
            .collect();
        let start = [Vector2::repeat(f32::MAX), Vector2::repeat(f32::MIN)];
        let [low, high] = points.iter().fold(start, |[low, high], point| {
            [low.inf(&point.xy().coords), high.sup(&point.xy().coords)]
        });
        let middle = (low + high) / 2.0;
        let reach = points
            .iter()
            .map(|point| (point.xy().coords - middle).norm_squared())
            .fold(1e-6, f32::max);
        let scale = (pixels as f32 / 2.0 - 3.0) / reach.sqrt();
        let shift = (Vector2::repeat((pixels - 1) as f32 / 2.0) - middle * scale).push(0.0);
        points.iter_mut().for_each(|point| *point = *point * scale + shift);
        Self { points, pixel: scale.recip() }
    }
}
