//! Where the silhouette ends or the surface hides something.

use nalgebra::{Vector2, Vector3};

use super::surface::{EDGE_STEP, Sample, Surface};

/// Chords are followed this far, in radii of the view.
const LONGEST_CHORD: f32 = 1.5;

/// A chord goes on over slopes a little steeper than those that make an edge.
const CHORD_STEP: f32 = 1.5 * EDGE_STEP;

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub(super) pixel: Vector2<f32>,
    pub(super) point: Vector3<f32>,
    /// The way out, in the image.
    pub(super) across: Vector2<f32>,
    /// The same way in space, square to the line of sight.
    pub(super) outward: Vector3<f32>,
    /// The root of the chord inward to the opposite edge, from 0 to 1; thin parts spread out so.
    pub(super) thickness: f32,
    /// The same outward, to the next reading.
    pub(super) gap: f32,
}

impl Edge {
    /// The edge at a pixel, if there is one.
    pub(super) fn at(surface: &Surface, pixel: usize) -> Option<Self> {
        let here = surface.sample(pixel)?;
        let across = way_out(pixel, surface.width, |other| {
            let drop = |other: &Sample| other.point.z - here.point.z;
            surface.sample(other).is_none_or(|other| drop(other) > EDGE_STEP * here.footprint)
        })?;
        let reach = (LONGEST_CHORD / here.footprint) as usize;
        let ray = |way: Vector2<f32>| {
            (1..reach).map(move |step| surface.at(here.pixel + way * step as f32))
        };
        let mut depth = here.point.z;
        let opposite_edge = ray(-across).position(|sample| {
            sample.is_none_or(|sample| {
                let before = std::mem::replace(&mut depth, sample.point.z);
                depth - before > CHORD_STEP * here.footprint
            })
        });
        let next_reading = ray(across).skip(1).position(|sample| sample.is_some()).map(|at| at + 1);
        let [thickness, gap] = [opposite_edge, next_reading]
            .map(|end| end.map_or(1.0, |end| ((end + 1) as f32 / reach as f32).sqrt()));
        let outward = across.push(0.0) * here.sight.z - Vector3::z() * across.dot(&here.sight.xy());
        let outward = outward.try_normalize(0.0).unwrap_or_default();
        Some(Self { pixel: here.pixel, point: here.point, across, outward, thickness, gap })
    }
}

/// The direction out of a region, by Sobel's weights, if one of the pixel's sides is on its border.
#[inline]
pub(super) fn way_out(
    pixel: usize,
    width: usize,
    is_outside: impl Fn(usize) -> bool,
) -> Option<Vector2<f32>> {
    if ![pixel - 1, pixel + 1, pixel - width, pixel + width].into_iter().any(&is_outside) {
        return None;
    }
    let side = |middle: usize, along: usize| {
        let outside = |pixel| f32::from(is_outside(pixel));
        outside(middle - along) + 2.0 * outside(middle) + outside(middle + along)
    };
    let x = side(pixel + 1, width) - side(pixel - 1, width);
    let y = side(pixel + width, 1) - side(pixel - width, 1);
    // On a line one pixel thick, the two ways out cancel.
    let either = if is_outside(pixel + 1) { Vector2::x() } else { Vector2::y() };
    Some(Vector2::new(x, y).try_normalize(0.0).unwrap_or(either))
}
