//! The straight lines at which a scan was cut off: a cloud's crop box, or a frame's blank margin.
//!
//! No reading lies beyond one because nothing was looked at there, so it is no object's outline.

use nalgebra::Vector2;

use super::image::RangeImage;

/// A cut through a grid of points is ragged by this many pixels.
const RAGGED: usize = 3;

/// A shorter side of the readings' hull gives no direction to speak of, in pixels.
const SHORTEST: f32 = 16.0;

/// A side of the convex hull of an image's readings, in pixels.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Border {
    start: Vector2<f32>,
    outward: Vector2<f32>,
    /// How much of its line has readings just inside.
    pub(crate) length: f32,
}

impl Border {
    /// Whether a pixel is beyond it, or in its ragged edge.
    #[inline]
    pub(crate) fn cuts_off(&self, pixel: Vector2<f32>) -> bool {
        self.outward.dot(&(pixel - self.start)) > -(RAGGED as f32)
    }
}

pub(super) fn borders(image: &RangeImage) -> Vec<Border> {
    let (width, height) = (image.camera.width(), image.camera.height());
    let ends = image.points.chunks(width).zip(0..).filter_map(|(row, y)| {
        let first = row.iter().position(|point| point.z > 0.0)?;
        let last = row.iter().rposition(|point| point.z > 0.0)?;
        Some([first, last].map(|x| Vector2::new(x, y).cast::<f32>()))
    });
    let ends: Vec<_> = ends.flatten().collect();
    let is_read = |pixel: Vector2<f32>| {
        let [x, y] = [pixel.x, pixel.y].map(|at| (at + 1.5) as usize).map(|at| at.wrapping_sub(1));
        x < width && y < height && image.points[y * width + x].z > 0.0
    };
    let border = |side: &[Vector2<f32>]| {
        let (start, along) = (side[0], (side[1] - side[0]).try_normalize(SHORTEST)?);
        let (outward, reach) = (Vector2::new(along.y, -along.x), (width + height) as i32);
        let places = (-reach..reach).map(|step| start + along * step as f32);
        let is_lined = |at: &Vector2<f32>| (0..RAGGED).any(|it| is_read(at - outward * it as f32));
        Some(Border { start, outward, length: places.filter(is_lined).count() as f32 })
    };
    let chains = [half_hull(ends.iter()), half_hull(ends.iter().rev())];
    chains.iter().flat_map(|chain| chain.windows(2).filter_map(border)).collect()
}

/// Andrew's (1979) monotone chain, over sorted points.
fn half_hull<'a>(points: impl Iterator<Item = &'a Vector2<f32>>) -> Vec<Vector2<f32>> {
    let mut chain: Vec<Vector2<f32>> = Vec::new();
    for &point in points {
        while matches!(chain[..], [.., a, b] if (b - a).perp(&(point - a)) <= 0.0) {
            chain.pop();
        }
        chain.push(point);
    }
    chain
}
