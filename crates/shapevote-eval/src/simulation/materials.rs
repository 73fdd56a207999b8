//! Faults that come from what objects are made of: shine, glare and translucency.

use fastrand::Rng;
use nalgebra::Point2;

use super::field::SmoothField;
use super::picture::Picture;
use crate::Noise;

/// The range of a blotch's width in pixels. One width is drawn for a scan.
const BLOTCH_PIXELS: std::ops::Range<usize> = 3..10;

/// Likewise for a blemish.
const BLEMISH_PIXELS: std::ops::Range<usize> = 6..24;

/// The deviation, in degrees, of the angle at which a shiny surface fades from place to place.
const FADING_DEGREES: f32 = 3.0;

/// For each pixel, whether shine or glare takes its reading.
pub(super) fn lost_readings(picture: &Picture, noise: &Noise, random: &mut Rng) -> Vec<bool> {
    let mut lost = vec![false; picture.depths.len()];
    if noise.blotches == 0.0 && noise.shiny_degrees == 0.0 {
        return lost;
    }
    let field = SmoothField::new(&picture.camera, random.usize(BLOTCH_PIXELS), random);
    let glare = |pixel| {
        let (column, row) = picture.place(pixel);
        (field.at(column, row), pixel)
    };
    let mut pixels: Vec<_> =
        (0..lost.len()).filter(|&pixel| picture.owners[pixel].is_some()).map(glare).collect();
    pixels.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let blotched = (noise.blotches * pixels.len() as f32) as usize;
    for (rank, (glare, pixel)) in pixels.into_iter().enumerate() {
        let limit = noise.shiny_degrees - FADING_DEGREES * glare;
        lost[pixel] = rank < blotched
            || noise.shiny_degrees > 0.0 && slant(picture, pixel).is_none_or(|slant| slant > limit);
    }
    lost
}

/// The degrees from facing the camera; none if the object is a single pixel wide here.
fn slant(picture: &Picture, pixel: usize) -> Option<f32> {
    let point = |pixel: usize| {
        let (column, row) = picture.place(pixel);
        let depth = f64::from(picture.depths[pixel]);
        picture.camera.unproject(&Point2::new(column as f64, row as f64), depth).coords
    };
    let here = point(pixel);
    let tangent = |stride: usize| {
        let sides = [pixel.wrapping_sub(stride), pixel + stride].into_iter();
        sides
            .filter(|&side| picture.owners.get(side) == Some(&picture.owners[pixel]))
            .map(|side| point(side) - here)
            .min_by(|a, b| a.norm_squared().total_cmp(&b.norm_squared()))
    };
    let angle = tangent(1)?.cross(&tangent(picture.camera.width())?).angle(&here).to_degrees();
    Some(angle.min(180.0 - angle) as f32)
}

/// Moves each object's depths back by its own amount, from half of `most` to all of it.
pub(super) fn sink(picture: &mut Picture, most: f32, random: &mut Rng) {
    let count = picture.owners.iter().flatten().max().map_or(0, |last| last + 1);
    let biases: Vec<_> = (0..count).map(|_| most * (1.0 + random.f32()) / 2.0).collect();
    for (depth, owner) in picture.depths.iter_mut().zip(&picture.owners) {
        *depth += owner.map_or(0.0, |owner| biases[owner as usize]);
    }
}

/// Adds smooth errors to the objects, which are about `depth` in one place of ten and small elsewhere.
pub(super) fn blemish(picture: &mut Picture, depth: f32, random: &mut Rng) {
    /// A tenth of normal values is farther out than this.
    const TENTH: f32 = 1.64;
    if depth == 0.0 {
        return;
    }
    let field = SmoothField::new(&picture.camera, random.usize(BLEMISH_PIXELS), random);
    for pixel in (0..picture.depths.len()).filter(|&pixel| picture.owners[pixel].is_some()) {
        let (column, row) = picture.place(pixel);
        picture.depths[pixel] += depth * (field.at(column, row) / TENTH).powi(3);
    }
}
