//! Tells a scan of a scene from one of an object. Descriptors cannot: a wall that the field of view
//! cuts off has the very shape of a plate.

use shapevote_geometry::{DepthImage, Shape};
use shapevote_segment::segment;

use super::Subject;
use crate::Error;

/// From nearer than so many times its size, a scan spans over 38°: a camera's whole view, and more
/// than an object takes up in it.
const WIDE: f32 = 5.0;

/// Sensors leave up to this share of an image blank at its sides.
const MARGIN: f32 = 0.03;

/// An image is cut off if its readings reach this share of its border, and full from that share on.
const CUT_OFF: f32 = 0.15;
const FULL: f32 = 0.9;

/// Planes that are less of a scan are an object's faces.
const LEAST_SUPPORT: f32 = 0.35;

pub(crate) fn is_uncut(shape: &Shape, subject: &Subject) -> Result<bool, Error> {
    let is_wide = subject.eyes.iter().any(|eye| eye.coords.norm() < WIDE);
    let objects_on_supports = || {
        let found = segment(shape)?;
        let share: f32 = found.planes.iter().map(|plane| plane.share).sum();
        Ok::<_, Error>((share > LEAST_SUPPORT).then_some(found.objects.len()))
    };
    Ok(match shape {
        Shape::Depth(image) if border_share(image) > if is_wide { CUT_OFF } else { FULL } => true,
        // One thing on a plane that is seen whole may be a flange's hub.
        Shape::Depth(_) => is_wide && objects_on_supports()? > Some(1),
        _ => is_wide && objects_on_supports()?.is_some(),
    })
}

/// The share of the image's border that has a reading within the margin.
fn border_share(image: &DepthImage) -> f32 {
    let (width, height) = (image.camera().width(), image.camera().height());
    let reached = |along: usize, across: usize, pixel: &dyn Fn(usize, usize) -> usize| {
        let inward = 0..=(MARGIN * across as f32) as usize;
        let is_read = |at: usize, depth: usize| image.depths()[pixel(at, depth)] > 0.0;
        let sides = |at| {
            [
                inward.clone().any(|it| is_read(at, it)),
                inward.clone().any(|it| is_read(at, across - 1 - it)),
            ]
        };
        (0..along).flat_map(sides).filter(|&is_reached| is_reached).count()
    };
    let count = reached(width, height, &|x, y| y * width + x)
        + reached(height, width, &|y, x| y * width + x);
    count as f32 / (2 * (width + height)) as f32
}
