//! The readings as points with normals, centred and scaled to a root mean square radius of 1.

use nalgebra::{Point2, Vector2, Vector3};

use crate::peaks::Peaks;

/// A step in depth of this many pixel widths is an edge, not a slope.
pub(super) const EDGE_STEP: f32 = 5.0;

/// No real view has lengths or weights beyond this factor of the usual; it keeps sums finite.
const EXTREME: f64 = 1e3;

pub(super) struct Surface {
    /// One for each pixel.
    samples: Vec<Option<Sample>>,
    pub(super) width: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub(super) pixel: Vector2<f32>,
    pub(super) point: Vector3<f32>,
    /// The direction away from the sensor.
    pub(super) sight: Vector3<f32>,
    /// Toward the sensor.
    pub(super) normal: Vector3<f32>,
    /// The side of the pixel, at its depth.
    pub(super) footprint: f32,
    /// The area of the pixel, about 1 on average, so that near parts do not count for more.
    pub(super) weight: f32,
}

impl Surface {
    pub(super) fn new(peaks: &Peaks, readings: &[u32]) -> Self {
        let (camera, width) = (peaks.image.camera(), peaks.width());
        let place = |pixel: u32| Point2::new(pixel % width as u32, pixel / width as u32);
        // Stray readings would otherwise set the scale.
        let [near, far] = peaks.depth_range;
        let unproject = |&pixel: &u32| {
            let depth = f64::from(peaks.image.depths()[pixel as usize]);
            camera
                .unproject(
                    &place(pixel).cast(),
                    depth.clamp(near - (far - near), far + (far - near)),
                )
                .coords
        };
        let points: Vec<_> = readings.iter().map(unproject).collect();
        let total: f64 = points.iter().map(|p| p.z * p.z).sum();
        let centre = points.iter().map(|p| p * p.z * p.z).sum::<Vector3<f64>>() / total;
        let scatter: f64 = points.iter().map(|p| (p - centre).norm_squared() * p.z * p.z).sum();
        let focal = (camera.focal()[0] * camera.focal()[1]).sqrt();
        let radius = (scatter / total).sqrt().max(centre.z / focal);

        let mut surface = Self { samples: vec![None; peaks.levels.len()], width };
        for (&pixel, point) in readings.iter().zip(&points) {
            let sight = point.normalize().cast();
            surface.samples[pixel as usize] = Some(Sample {
                pixel: place(pixel).coords.cast(),
                point: (point - centre).map(|at| (at / radius).clamp(-EXTREME, EXTREME) as f32),
                sight,
                normal: -sight,
                footprint: (point.z / focal / radius).clamp(EXTREME.recip(), EXTREME) as f32,
                weight: (point.z / centre.z).powi(2).clamp(EXTREME.recip(), EXTREME) as f32,
            });
        }
        for pixel in readings.iter().map(|&pixel| pixel as usize) {
            surface.samples[pixel] = surface.samples[pixel].map(|sample| {
                let [across, down] = [0, 1].map(|axis| surface.tangent(pixel, &sample, axis));
                Sample {
                    normal: down.cross(&across).try_normalize(0.0).unwrap_or(sample.normal),
                    ..sample
                }
            });
        }
        surface
    }

    pub(super) fn sample(&self, pixel: usize) -> Option<&Sample> {
        self.samples.get(pixel)?.as_ref()
    }

    /// The sample nearest to a place in the image, or outside it.
    #[inline]
    pub(super) fn at(&self, place: Vector2<f32>) -> Option<&Sample> {
        // What lies left of the image or above it lands on the empty border.
        let [x, y] = [place.x, place.y].map(|at| (at + 0.5) as u32 as usize);
        self.sample(y.saturating_mul(self.width).saturating_add(x.min(self.width - 1)))
    }

    /// A difference along an image axis that crosses no edge, if there is one.
    fn tangent(&self, pixel: usize, here: &Sample, axis: usize) -> Vector3<f32> {
        let stride = [1, self.width][axis];
        let forward = self.sample(pixel + stride).map(|next| next.point - here.point);
        let backward = self.sample(pixel - stride).map(|last| here.point - last.point);
        let is_smooth = |step: &Vector3<f32>| step.z.abs() < EDGE_STEP * here.footprint;
        match (forward, backward) {
            (Some(a), Some(b)) if is_smooth(&a) && is_smooth(&b) => a + b,
            (Some(a), Some(b)) if a.z.abs() < b.z.abs() => a,
            (Some(_), Some(b)) => b,
            (a, b) => a.or(b).filter(is_smooth).unwrap_or(Vector3::ith(axis, 1.0)),
        }
    }
}
