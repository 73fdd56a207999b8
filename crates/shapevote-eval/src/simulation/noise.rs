use std::f32::consts::TAU;

use fastrand::Rng;
use shapevote_geometry::DepthImage;

use crate::Error;

/// Pixels over which a ripple's errors are alike: about a structured-light matching window.
const RIPPLE_PIXELS: usize = 8;

/// A depth sensor's faults. The default has none. Lengths are in the scene's unit.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Noise {
    /// The standard deviation of each pixel's own depth error.
    pub speckle: f32,
    /// The standard deviation of an error that neighbouring pixels share.
    pub ripple: f32,
    /// Depths are rounded to multiples of this; 0 leaves them as they are.
    pub step: f32,
    /// The standard deviation, in pixels, of a sideways error that makes outlines ragged.
    pub jitter: f32,
    /// The share of pixels, picked at random, that give no reading.
    pub dropouts: f32,
    /// Surfaces within this angle of edge-on, in degrees, give no reading.
    pub grazing_degrees: f32,
    /// How far beside the camera its projector stands; what that cannot light gives no reading.
    pub baseline: f32,
    /// Whether each depth is averaged with those around it, which rounds off edges and detail.
    pub is_blurred: bool,
    /// The depth at which the errors above hold; they grow with its square, as in triangulation.
    /// With 0 they are the same everywhere.
    pub range: f32,
}

impl Noise {
    /// Independent Gaussian depth errors, and a share of pixels without a reading.
    pub fn white(speckle: f32, dropouts: f32) -> Self {
        Self { speckle, dropouts, ..Self::default() }
    }

    /// Like a first-generation Kinect at one metre, scaled to a scene at `range`.
    pub fn kinect(range: f32) -> Self {
        let [speckle, ripple, step, baseline] =
            [0.0003, 0.0014, 0.0028, 0.075].map(|share| share * range);
        Self {
            speckle,
            ripple,
            step,
            jitter: 0.8,
            dropouts: 0.005,
            grazing_degrees: 12.0,
            baseline,
            is_blurred: true,
            range,
        }
    }

    pub(super) fn apply(&self, image: &DepthImage, seed: u64) -> Result<DepthImage, Error> {
        let Self {
            speckle, ripple, step, jitter, dropouts, grazing_degrees, baseline, range, ..
        } = *self;
        let values = [speckle, ripple, step, jitter, dropouts, grazing_degrees, baseline, range];
        let valid = values.iter().all(|value| value.is_finite() && *value >= 0.0);
        Error::require(valid, "the noise", "finite and not negative")?;
        let (camera, mut random) = (image.camera(), Rng::with_seed(seed));
        let (width, height) = (camera.width(), camera.height());
        let mut depths = if self.is_blurred { blurred(image) } else { image.depths().to_vec() };
        if baseline > 0.0 {
            let disparity = baseline * camera.focal()[0] as f32;
            depths.chunks_mut(width).for_each(|row| cast_shadows(row, disparity));
        }
        let at =
            |column: usize, row: usize| depths[row.min(height - 1) * width + column.min(width - 1)];
        let [rise, across, down] = [(); 3].map(|()| SmoothField::new(width, height, &mut random));
        let steepest = 1.0 / (grazing_degrees.to_radians().tan() * camera.focal()[0] as f32);
        let reading = |pixel: usize| {
            let (column, row) = (pixel % width, pixel / width);
            let x = (column as f32 + 0.5 + jitter * across.at(column, row)) as usize;
            let y = (row as f32 + 0.5 + jitter * down.at(column, row)) as usize;
            let depth = at(x, y);
            let slopes = [at(x.saturating_add(1), y) - depth, at(x, y.saturating_add(1)) - depth];
            let grazed = slopes[0].hypot(slopes[1]) > steepest * depth;
            if depth == 0.0 || grazed || random.f32() < dropouts {
                return 0.0;
            }
            let growth = if range > 0.0 { (depth / range).powi(2) } else { 1.0 };
            let depth =
                depth + growth * (speckle * gaussian(&mut random) + ripple * rise.at(column, row));
            match (step > 0.0, range > 0.0) {
                (false, _) => depth,
                (true, false) => (depth / step).round() * step,
                (true, true) => range * range / step / (range * range / step / depth).round(),
            }
        };
        Ok(DepthImage::new(*camera, (0..width * height).map(reading).collect())?)
    }
}

/// The mean over 5 by 5 pixels, of the depths that no jump separates from the middle one.
fn blurred(image: &DepthImage) -> Vec<f32> {
    /// A jump is a change of depth by this many pixel widths.
    const JUMP: f32 = 12.0;
    let (camera, depths) = (image.camera(), image.depths());
    let (width, jump) = (camera.width(), JUMP / camera.focal()[0] as f32);
    let around = |at: usize, size: usize| at.saturating_sub(2)..size.min(at + 3);
    let mean = |(pixel, &depth): (usize, &f32)| {
        let (mut sum, mut count) = (0.0, 0.0);
        for row in around(pixel / width, camera.height()) {
            for &other in &depths[row * width..][around(pixel % width, width)] {
                let weight = f32::from((other - depth).abs() <= jump * depth);
                (sum, count) = (sum + weight * other, count + weight);
            }
        }
        sum / count
    };
    depths.iter().enumerate().map(mean).collect()
}

/// Clears the pixels of a row that nearer ones hide from a projector to the camera's left.
fn cast_shadows(row: &mut [f32], disparity: f32) {
    let mut lit_up_to = f32::MIN;
    for (column, depth) in row.iter_mut().enumerate().filter(|(_, depth)| **depth > 0.0) {
        let projected = column as f32 + disparity / *depth;
        *depth = if projected < lit_up_to { 0.0 } else { *depth };
        lit_up_to = lit_up_to.max(projected);
    }
}

/// Gaussian values on a coarse lattice, interpolated between.
struct SmoothField {
    columns: usize,
    values: Vec<f32>,
}

impl SmoothField {
    fn new(width: usize, height: usize, random: &mut Rng) -> Self {
        let [columns, rows] = [width, height].map(|side| side / RIPPLE_PIXELS + 2);
        // Interpolation leaves two thirds of the deviation.
        Self { columns, values: (0..columns * rows).map(|_| 1.5 * gaussian(random)).collect() }
    }

    fn at(&self, column: usize, row: usize) -> f32 {
        let [x, y] = [column, row].map(|at| (at % RIPPLE_PIXELS) as f32 / RIPPLE_PIXELS as f32);
        let first = row / RIPPLE_PIXELS * self.columns + column / RIPPLE_PIXELS;
        let along = |start: usize| (1.0 - x) * self.values[start] + x * self.values[start + 1];
        (1.0 - y) * along(first) + y * along(first + self.columns)
    }
}

/// A standard normal value, by Box and Muller's method.
pub(super) fn gaussian(random: &mut Rng) -> f32 {
    (-2.0 * (1.0 - random.f32()).ln()).sqrt() * (TAU * random.f32()).cos()
}
