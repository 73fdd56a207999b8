//! The scan as its sensor saw it: the nearest reading in each direction.
//!
//! Directions map to pixels by Lambert's equal-area projection, which takes any field of view.

use fearless_simd::{Level, dispatch, f32x16, prelude::*, u32x16};
use fearless_simd_macros::simd;
use nalgebra::{Point3, Vector2, Vector3};
use rayon::prelude::*;
use shapevote_geometry::{PointBlock, stratified_indices};

use super::points::{SAMPLE, spacing_of_all};
use shapevote_registration::stages::tangents;
use shapevote_registration::stages::{LANES, Vectors};

/// A pixel's side in ray spacings: wide enough that few pixels stay empty.
const PIXEL_RAYS: f32 = 1.15;

/// No test needs pixels finer than this share of the smallest model, and they cost memory.
const FINEST_PIXEL: f32 = 0.004;

/// The most pixels for each point, which bounds memory where a few directions are far off.
const MOST_PIXELS: f32 = 4.0;

#[derive(Debug, Clone)]
pub(crate) struct View {
    pub(crate) sensor: Point3<f32>,
    /// The angle between neighbouring rays.
    pub(crate) pitch: f32,
    /// The angle across a pixel.
    pub(crate) pixel: f32,
    /// The image's two axes, and the mean direction of view.
    axes: [Vector3<f32>; 3],
    low: Vector2<f32>,
    size: [usize; 2],
    readings: Vec<Reading>,
}

/// Distances from the sensor; infinite where it got none.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Reading {
    pub(crate) range: f32,
    /// The least among this pixel and the eight around it.
    pub(crate) nearest: f32,
}

impl View {
    pub(super) fn new(points: &[Point3<f32>], scale: f32, sensor: Point3<f32>) -> Self {
        let ray = |index: usize| points[index] * scale - sensor;
        let rays: Vec<_> = stratified_indices(points.len(), SAMPLE).map(ray).collect();
        let directions: Vec<Point3<f32>> =
            rays.iter().filter_map(|ray| Some(ray.try_normalize(0.0)?.into())).collect();
        let sum: Vector3<f32> = directions.iter().map(|direction| direction.coords).sum();
        let ahead = sum.try_normalize(1e-6).unwrap_or_else(Vector3::z);
        let [across, down] = tangents(&ahead);
        let axes = [across, down, ahead];
        let places =
            || rays.iter().map(|ray| project(&axes, ray).0).filter(|at| at.sum().is_finite());
        let low = places().fold(Vector2::repeat(2.0), |low, at| low.inf(&at));
        let span = (places().fold(low, |high, at| high.sup(&at)) - low).add_scalar(1e-6);
        // The sample misses the outermost points.
        let (low, span) = (low - 0.02 * span, 1.04 * span);
        let pitch = spacing_of_all(&directions, points.len());
        let typical_range = (Point3::origin() - sensor).norm().max(1.0);
        // Sides stay within the integers that an `f32` holds.
        let budget = (MOST_PIXELS * points.len() as f32).min(1e8);
        let pixel = (PIXEL_RAYS * pitch)
            .max(FINEST_PIXEL / typical_range)
            .max((span.product() / budget).sqrt())
            .max(span.max() / budget.min(1e6));
        let size = [span.x, span.y].map(|side| (side / pixel) as usize + 1);
        let mut view = Self { sensor, pitch, pixel, axes, low, size, readings: Vec::new() };
        let ranges = dispatch!(Level::new(), simd => view.ranges(simd, points, scale));
        view.readings = with_nearest(&ranges[..ranges.len() - 1], size[0]);
        view
    }

    /// The least range in each pixel, and one more for all that is outside.
    #[simd]
    fn ranges<S: Simd>(&self, simd: S, points: &[Point3<f32>], scale: f32) -> Vec<f32> {
        let mut least = vec![f32::INFINITY; self.size[0] * self.size[1] + 1];
        for points in points.chunks(LANES) {
            let mut block = PointBlock([[f32::NAN; LANES]; 3]);
            for (lane, point) in points.iter().enumerate() {
                [block.0[0][lane], block.0[1][lane], block.0[2][lane]] = (*point).into();
            }
            let (pixels, ranges) = self.locate(simd, Vectors::load(simd, &block).times(scale));
            for (pixel, range) in pixels.into_iter().zip(<[f32; LANES]>::from(ranges)) {
                least[pixel as usize] = lesser(least[pixel as usize], range);
            }
        }
        least
    }

    /// The reading toward a point, and the point's own range; none outside the field of view.
    #[inline(always)]
    pub(crate) fn toward(&self, point: &Point3<f32>) -> Option<(Reading, f32)> {
        let (place, range) = project(&self.axes, &(point - self.sensor));
        let at = (place - self.low) * self.pixel.recip();
        // A negative index wraps to a large one.
        let [x, y] = [at.x as i32 as usize, at.y as i32 as usize];
        ((x < self.size[0]) & (y < self.size[1]))
            .then(|| (self.readings[y * self.size[0] + x], range))
    }

    /// For sixteen points, the readings' `range` and `nearest`, and their own ranges. Outside the
    /// field of view the readings are 0, as if something covered the lens.
    #[inline(always)]
    pub(crate) fn toward_each<S: Simd>(&self, simd: S, points: Vectors<S>) -> [f32x16<S>; 3] {
        let (pixels, own) = self.locate(simd, points);
        let (mut ranges, mut nearest) = ([0.0; LANES], [0.0; LANES]);
        for lane in 0..LANES {
            let reading = self.readings[pixels[lane] as usize];
            (ranges[lane], nearest[lane]) = (reading.range, reading.nearest);
        }
        [ranges.simd_into(simd), nearest.simd_into(simd), own]
    }

    /// Points outside the field of view get the pixel after the last.
    #[inline(always)]
    fn locate<S: Simd>(&self, simd: S, points: Vectors<S>) -> ([u32; LANES], f32x16<S>) {
        let rays = points.minus(Vectors::splat(simd, &self.sensor.coords));
        let (ranges, [across, down, ahead]) = (rays.dot(rays).sqrt(), &self.axes);
        let stretch = (f32x16::splat(simd, 2.0) / (ranges * (ranges + rays.along(ahead)))).sqrt();
        let x = (rays.along(across) * stretch - self.low.x) * self.pixel.recip();
        let y = (rays.along(down) * stretch - self.low.y) * self.pixel.recip();
        let [width, height] = self.size;
        let is_inside =
            x.simd_ge(0.0) & y.simd_ge(0.0) & x.simd_lt(width as f32) & y.simd_lt(height as f32);
        let pixels = y.to_int::<u32x16<S>>() * width as u32 + x.to_int::<u32x16<S>>();
        (is_inside.select(pixels, u32x16::splat(simd, (width * height) as u32)).into(), ranges)
    }
}

#[inline(always)]
fn project([across, down, ahead]: &[Vector3<f32>; 3], ray: &Vector3<f32>) -> (Vector2<f32>, f32) {
    let range = ray.norm();
    (
        Vector2::new(across.dot(ray), down.dot(ray))
            * (2.0 / (range * (range + ahead.dot(ray)))).sqrt(),
        range,
    )
}

/// Unlike `f32::min`, this is one instruction.
#[inline(always)]
fn lesser(a: f32, b: f32) -> f32 {
    if b < a { b } else { a }
}

fn with_nearest(ranges: &[f32], width: usize) -> Vec<Reading> {
    let rows: Vec<&[f32]> = ranges.chunks(width).collect();
    let mut readings = vec![Reading { range: 0.0, nearest: 0.0 }; ranges.len() + 1];
    let fill = |columns: &mut Vec<f32>, (y, readings): (usize, &mut [Reading])| {
        let (above, below) = (rows[y.saturating_sub(1)], rows[(y + 1).min(rows.len() - 1)]);
        for (((least, &a), &b), &c) in columns[1..].iter_mut().zip(above).zip(rows[y]).zip(below) {
            *least = lesser(lesser(a, b), c);
        }
        for ((reading, &range), around) in readings.iter_mut().zip(rows[y]).zip(columns.windows(3))
        {
            *reading = Reading { range, nearest: lesser(lesser(around[0], around[1]), around[2]) };
        }
    };
    (readings[..ranges.len()].par_chunks_mut(width).enumerate().with_min_len(32))
        .for_each_init(|| vec![f32::INFINITY; width + 2], fill);
    readings
}
