//! How good a scan is, measured from the scan: its spacing and noise at each range.

use nalgebra::{Point3, Vector3};
use shapevote_registration::stages::quantile;

use super::image::RangeImage;

/// Noise is measured between pixels this far apart. A camera's errors are shared by neighbours, so
/// only the longest lag shows them whole.
const LAGS: [usize; 3] = [1, 2, 6];

/// Real noise grows by less than this from one lag to the next; more is the surface's own shape.
const MOST_GROWTH: f32 = 3.5;

/// Pixels along a tile, of which every second is looked at.
const TILE: usize = 8;
const MOST_TILES: usize = 2000;

/// A band of ranges spans at least this factor, and this many tiles.
const BAND: f32 = 1.12;
const FEWEST_TILES: usize = 16;

/// The spacing and noise of a scan at one place.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Resolution {
    /// Between points, on a surface that faces the sensor.
    pub(crate) spacing: f32,
    /// The deviation along the normal that adjacent points show.
    pub(crate) grain: f32,
    /// That which points two pixels apart show, as across a depth edge.
    pub(crate) step_noise: f32,
    /// The whole deviation.
    pub(crate) noise: f32,
}

#[derive(Debug, Clone)]
pub(crate) struct SensorModel {
    /// By depth: the band's middle, and its spacing and three deviations over the depth.
    bands: Vec<(f32, [f32; 4])>,
}

impl SensorModel {
    /// `point` gives the scan's points by index.
    pub(crate) fn new(image: &RangeImage, point: impl Fn(u32) -> Point3<f32>) -> Self {
        let (width, height, border) = (image.camera.width(), image.camera.height(), LAGS[2]);
        let step = TILE.max(((width * height / MOST_TILES) as f32).sqrt() as usize);
        let starts = |side: usize| (border..side.saturating_sub(border + TILE)).step_by(step);
        let corners = starts(height).flat_map(|y| starts(width).map(move |x| y * width + x));
        let mut tiles: Vec<_> = corners.filter_map(|at| measure_tile(image, &point, at)).collect();
        tiles.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut bands, mut rest) = (Vec::new(), tiles.as_slice());
        while let Some(first) = rest.first() {
            let count = rest.partition_point(|tile| tile.0 < BAND * first.0).max(FEWEST_TILES);
            let band;
            (band, rest) =
                rest.split_at(if count + FEWEST_TILES > rest.len() { rest.len() } else { count });
            // The smoother tiles show the noise; the others show edges and curvature too.
            let smoothest = |measure: usize| {
                let mut values: Vec<f32> = band.iter().map(|tile| tile.1[measure]).collect();
                quantile(&mut values, 0.4).unwrap_or(0.0)
            };
            bands.push((band[band.len() / 2].0, [0, 1, 2, 3].map(smoothest)));
        }
        // The top of a pile has no smooth tile, but is read as well as the floor just behind it.
        for near in 0..bands.len() {
            let (depth, mut own) = bands[near];
            for (_, other) in bands[near..].iter().take_while(|band| band.0 < BAND.powi(3) * depth)
            {
                (1..4).for_each(|lag| own[lag] = own[lag].min(other[lag]));
            }
            (2..4).for_each(|lag| own[lag] = own[lag].min(MOST_GROWTH * own[lag - 1]));
            bands[near].1 = own;
        }
        if bands.is_empty() {
            bands.push((1.0, [image.pixel_size(1.0), 0.0, 0.0, 0.0]));
        }
        Self { bands }
    }

    /// Interpolated between the bands on either side.
    pub(crate) fn at(&self, depth: f32) -> Resolution {
        let next = self.bands.partition_point(|band| band.0 < depth);
        let (near, far) =
            (self.bands[next.saturating_sub(1)], self.bands[next.min(self.bands.len() - 1)]);
        let share = if far.0 > near.0 { (depth - near.0) / (far.0 - near.0) } else { 0.0 };
        let [spacing, grain, step_noise, noise] =
            [0, 1, 2, 3].map(|at| depth.abs() * (near.1[at] + share * (far.1[at] - near.1[at])));
        Resolution { spacing, grain, step_noise, noise }
    }
}

/// A tile's depth, and its spacing and deviations over that; none if it is mostly empty.
fn measure_tile(
    image: &RangeImage,
    point: impl Fn(u32) -> Point3<f32>,
    corner: usize,
) -> Option<(f32, [f32; 4])> {
    /// The lowest three quarters of normal errors have this share of the deviation.
    const TRIMMED: f32 = 0.607;
    let width = image.camera.width();
    let pixels = (0..TILE * TILE).map(|at| corner + at / TILE * width + at % TILE);
    let depth = image.points[corner + TILE / 2 * (width + 1)].z;
    let read = pixels.clone().filter(|&pixel| image.points[pixel].z > 0.0).count();
    if depth == 0.0 || 4 * read < 3 * TILE * TILE {
        return None;
    }
    let measured = pixels.filter(|&pixel| image.is_measured(pixel)).count().max(1);
    let sparsity = (read as f32 / measured as f32).sqrt();
    let mut measures = [image.pixel_size(1.0) * sparsity; 4];
    for (measure, lag) in measures[1..].iter_mut().zip(LAGS) {
        let lag = lag.max(sparsity.round() as usize).min(LAGS[2]);
        let deviation = |pixel: usize| {
            let cross = [pixel, pixel - lag, pixel + lag, pixel - lag * width, pixel + lag * width];
            cross.iter().all(|&at| image.points[at].z > 0.0).then_some(())?;
            let [own, left, right, up, down] = cross.map(|at| point(image.index(at)));
            let normal: Vector3<f32> = (right - left).cross(&(down - up)).try_normalize(0.0)?;
            let height = normal.dot(&((own - left) + (own - right) + (own - up) + (own - down)));
            // The variance of four times one error less four others is twenty times their own.
            Some(height * height / 20.0)
        };
        let half = TILE / 2;
        let places = (0..half * half).map(|at| corner + 2 * (at / half * width + at % half));
        let mut squares: Vec<f32> = places.filter_map(deviation).collect();
        if 2 * squares.len() < half * half {
            return None;
        }
        squares.sort_unstable_by(f32::total_cmp);
        squares.truncate(squares.len() * 3 / 4);
        *measure = (squares.iter().sum::<f32>() / squares.len() as f32).sqrt() / (TRIMMED * depth);
    }
    Some((depth, measures))
}
