use fastrand::Rng;
use shapevote_geometry::{Camera, DepthImage};

use super::field::{SmoothField, gaussian};
use super::picture::Picture;
use super::{edges, materials};
use crate::Error;

/// Pixels over which a ripple's errors are alike: about a structured-light matching window.
const RIPPLE_PIXELS: usize = 8;

/// The radius of the blur, unless another is given.
const BLUR_PIXELS: usize = 2;

/// The largest setting in pixels. The cost of blur and of faults at edges grows with its square.
const MOST_PIXELS: f32 = 64.0;

/// A depth sensor's faults. The default has none. Lengths are in the scene's unit.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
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
    /// The pixels over which ripple and jitter are alike; 0 stands for 8.
    pub ripple_pixels: usize,
    /// Blurs with this radius, which also rounds off contacts and steps of under 12 pixel widths.
    /// With 0, `is_blurred` decides, and the radius is 2.
    pub blur_pixels: usize,
    /// The standard deviation of a depth error that changes slowly over the whole image.
    pub warp: f32,
    /// Like `baseline`, on the other side: a second projector or camera.
    pub second_baseline: f32,
    /// The share of pixels at depth edges that read somewhere between the two surfaces.
    pub flying: f32,
    /// The pixels by which near surfaces grow at depth edges; if negative, they shrink.
    pub fattening: f32,
    /// The mean width, in pixels, of a ragged band without readings along depth edges.
    pub edge_gap: f32,
    /// The share of the objects' pixels that give no reading, in small patches as under glare.
    pub blotches: f32,
    /// Objects, unlike furniture, give no reading beyond this angle from facing the camera, in
    /// degrees. With 0 they are matt.
    pub shiny_degrees: f32,
    /// Each object reads too deep by its own amount, from half of this to all of it.
    pub translucency: f32,
    /// The depth of a typical blemish: a patch of an object that reads too near or too far, as print,
    /// reflections and dents make it. A few are several times as deep.
    pub blemishes: f32,
    /// Near surfaces that are narrower than twice this many pixels are missed, and corners rounded.
    pub least_detail: f32,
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
            ..Self::default()
        }
    }

    fn check(&self) -> Result<(), Error> {
        let lengths = [self.speckle, self.ripple, self.step, self.range, self.warp];
        let shadows = [self.baseline, self.second_baseline, self.grazing_degrees];
        let materials = [self.blotches, self.shiny_degrees, self.translucency, self.blemishes];
        let others = [self.jitter, self.dropouts, self.flying, self.edge_gap, self.least_detail];
        let values = [&lengths[..], &shadows, &materials, &others].concat();
        let valid = values.iter().all(|value| value.is_finite() && *value >= 0.0);
        Error::require(valid, "the noise", "finite and not negative")?;
        let [ripple, blur] = [self.ripple_pixels, self.blur_pixels].map(|pixels| pixels as f32);
        let widths = [ripple, blur, self.fattening.abs(), self.edge_gap, self.least_detail];
        let valid = widths.iter().all(|width| *width <= MOST_PIXELS);
        Error::require(valid, "the noise's widths", "at most 64 pixels")
    }

    pub(super) fn apply(&self, mut picture: Picture, seed: u64) -> Result<DepthImage, Error> {
        self.check()?;
        // These faults draw from a stream of their own, so turning one on keeps the depth errors.
        let mut random = Rng::with_seed(!seed);
        let mut lost = materials::lost_readings(&picture, self, &mut random);
        materials::sink(&mut picture, self.translucency, &mut random);
        materials::blemish(&mut picture, self.blemishes, &mut random);
        // Shrinking and then growing is a morphological opening.
        edges::fatten(&mut picture, -self.least_detail, &mut random);
        edges::fatten(&mut picture, self.least_detail + self.fattening, &mut random);
        edges::mark_gaps(&picture, self.edge_gap, &mut lost, &mut random);
        let flying = edges::flying_pixels(&picture, self.flying, &mut random);
        let camera = picture.camera;
        let mut lit = match (self.blur_pixels, self.is_blurred) {
            (0, false) => picture.depths,
            (0, true) => blurred(&picture, BLUR_PIXELS),
            (radius, _) => blurred(&picture, radius),
        };
        self.cast_shadows(&mut lit, &camera);
        let mut depths = self.measure(&lit, &camera, seed, &mut random);
        for (pixel, depth) in flying.into_iter().filter(|(pixel, _)| lit[*pixel] > 0.0) {
            depths[pixel] = depth;
        }
        depths.iter_mut().zip(lost).filter(|(_, lost)| *lost).for_each(|(depth, _)| *depth = 0.0);
        Ok(DepthImage::new(camera, depths)?)
    }

    /// Clears the pixels that nearer ones hide from either projector.
    pub(super) fn cast_shadows(&self, depths: &mut [f32], camera: &Camera) {
        let focal = camera.focal()[0] as f32;
        for row in depths.chunks_mut(camera.width()) {
            if self.baseline > 0.0 {
                shade_row(row.iter_mut(), self.baseline * focal);
            }
            if self.second_baseline > 0.0 {
                shade_row(row.iter_mut().rev(), self.second_baseline * focal);
            }
        }
    }

    /// The readings of the lit surfaces, with errors in depth and sideways.
    fn measure(&self, depths: &[f32], camera: &Camera, seed: u64, warping: &mut Rng) -> Vec<f32> {
        let Self { speckle, ripple, step, jitter, dropouts, grazing_degrees, range, .. } = *self;
        let (width, height, mut random) = (camera.width(), camera.height(), Rng::with_seed(seed));
        let pitch = if self.ripple_pixels == 0 { RIPPLE_PIXELS } else { self.ripple_pixels };
        let warp = SmoothField::new(camera, width.max(height).div_ceil(2), warping);
        let at =
            |column: usize, row: usize| depths[row.min(height - 1) * width + column.min(width - 1)];
        let [rise, across, down] = [(); 3].map(|()| SmoothField::new(camera, pitch, &mut random));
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
            let depth = depth + growth * self.warp * warp.at(column, row);
            match (step > 0.0, range > 0.0) {
                (false, _) => depth,
                (true, false) => (depth / step).round() * step,
                (true, true) => range * range / step / (range * range / step / depth).round(),
            }
        };
        (0..width * height).map(reading).collect()
    }
}

/// The mean over a square, of the depths that no jump separates from the middle one.
fn blurred(picture: &Picture, radius: usize) -> Vec<f32> {
    /// A jump is a change of depth by this many pixel widths.
    const JUMP: f32 = 12.0;
    let (camera, depths) = (&picture.camera, &picture.depths);
    let (width, jump) = (camera.width(), JUMP / camera.focal()[0] as f32);
    let around = |at: usize, size: usize| at.saturating_sub(radius)..size.min(at + radius + 1);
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

/// Clears the pixels of a row that nearer ones hide from a projector beside its start.
fn shade_row<'a>(row: impl Iterator<Item = &'a mut f32>, disparity: f32) {
    let mut lit_up_to = f32::MIN;
    for (column, depth) in row.enumerate().filter(|(_, depth)| **depth > 0.0) {
        let projected = column as f32 + disparity / *depth;
        *depth = if projected < lit_up_to { 0.0 } else { *depth };
        lit_up_to = lit_up_to.max(projected);
    }
}
