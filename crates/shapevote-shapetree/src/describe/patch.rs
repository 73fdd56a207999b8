//! Samples of one component's surface, edges and outline, and its principal axes.

use std::array::from_fn;

use nalgebra::{Matrix3, Rotation2, Vector2, Vector3};
use shapevote_maxtree::{Moments, NodePixels};

use super::edges::{Edge, way_out};
use super::sampling::evenly;
use super::surface::{Sample, Surface};
use crate::peaks::Peaks;

/// Points of a component that stand for it: about ten to each bin or wave.
const SAMPLES: usize = 512;

/// Added to a spread in space before dividing by it, so that noise on a plane stays small.
const LEAST_SPREAD: f32 = 0.05;

/// What all components of an image draw on.
pub(super) struct Whole<'a> {
    peaks: &'a Peaks,
    pixels: NodePixels,
    /// One for each pixel.
    edges: Vec<Option<Edge>>,
    pub(super) surface: Surface,
    pub(super) frame: Frame,
}

pub(super) struct Patch<'a> {
    pub(super) samples: Vec<&'a Sample>,
    pub(super) edges: Vec<&'a Edge>,
    /// Pixels, and the way out at each.
    pub(super) outline: Vec<[Vector2<f32>; 2]>,
    pub(super) frame: Frame,
    pub(super) flat_frame: FlatFrame,
}

impl<'a> Whole<'a> {
    pub(super) fn new(peaks: &'a Peaks) -> Self {
        let pixels = peaks.tree.node_pixels();
        let surface = Surface::new(peaks, pixels.component(0));
        let edges = (0..peaks.levels.len()).map(|pixel| Edge::at(&surface, pixel)).collect();
        let frame = Frame::of(&samples_among(&surface, pixels.component(0)));
        Self { peaks, pixels, edges, surface, frame }
    }

    pub(super) fn patch(&self, node: usize, moments: &Moments) -> Patch<'_> {
        let pixels = self.pixels.component(node);
        let every = || pixels.iter().map(|&pixel| pixel as usize);
        let level = self.peaks.tree.levels()[node];
        let on_outline = |pixel| {
            let way = way_out(pixel, self.surface.width, |other| self.peaks.levels[other] < level)?;
            Some([self.surface.sample(pixel)?.pixel, way])
        };
        let samples = samples_among(&self.surface, pixels);
        Patch {
            edges: every().filter_map(|pixel| self.edges[pixel].as_ref()).collect(),
            outline: every().filter_map(on_outline).collect(),
            frame: Frame::of(&samples),
            flat_frame: FlatFrame::of(moments),
            samples,
        }
    }
}

fn samples_among<'a>(surface: &'a Surface, pixels: &[u32]) -> Vec<&'a Sample> {
    evenly(pixels, SAMPLES).filter_map(|&pixel| surface.sample(pixel as usize)).collect()
}

/// Principal axes in space, the longest first. Their signs are arbitrary.
pub(super) struct Frame {
    pub(super) centre: Vector3<f32>,
    pub(super) axes: [Vector3<f32>; 3],
    pub(super) spreads: [f32; 3],
}

impl Frame {
    fn of(samples: &[&Sample]) -> Self {
        /// Far more than a 3x3 matrix needs; with no limit, NaN would never return.
        const ITERATIONS: usize = 100;
        let total: f32 = samples.iter().map(|s| s.weight).sum();
        let centre = samples.iter().map(|s| s.point * s.weight).sum::<Vector3<f32>>() / total;
        let scatter = |s: &&Sample| (s.point - centre) * (s.point - centre).transpose() * s.weight;
        let covariance =
            samples.iter().map(scatter).sum::<Matrix3<f32>>().cast::<f64>() / f64::from(total);
        let (variances, axes) = covariance
            .try_symmetric_eigen(f64::EPSILON, ITERATIONS)
            .map_or((covariance.diagonal(), Matrix3::identity()), |it| {
                (it.eigenvalues, it.eigenvectors)
            });
        let mut order = [0, 1, 2];
        order.sort_by(|&a, &b| variances[b].total_cmp(&variances[a]));
        Self {
            centre,
            axes: order.map(|axis| axes.column(axis).map(|value| value as f32)),
            spreads: order.map(|axis| variances[axis].max(0.0).sqrt() as f32),
        }
    }

    pub(super) fn along(&self, point: &Vector3<f32>) -> [f32; 3] {
        self.axes.map(|axis| axis.dot(&(point - self.centre)))
    }

    /// A point's place along each axis, in spreads.
    pub(super) fn standardised(&self, point: &Vector3<f32>) -> [f32; 3] {
        let along = self.along(point);
        from_fn(|axis| along[axis] / (self.spreads[axis] + LEAST_SPREAD))
    }
}

/// The same in the image, in pixels.
pub(super) struct FlatFrame {
    centre: Vector2<f32>,
    pub(super) axes_from_image: Rotation2<f32>,
    pub(super) spreads: Vector2<f32>,
}

impl FlatFrame {
    fn of(moments: &Moments) -> Self {
        let ([x, y, _], [[xx, xy, _], [_, yy, _], _]) = (moments.centroid(), moments.covariance());
        let (mean, half_difference) = (xx.midpoint(yy), ((xx - yy) / 2.0).hypot(xy));
        let variances = Vector2::new(mean + half_difference, mean - half_difference);
        Self {
            centre: Vector2::new(x, y).cast(),
            axes_from_image: Rotation2::new((-0.5 * (2.0 * xy).atan2(xx - yy)) as f32),
            spreads: variances.map(|variance| variance.sqrt() as f32),
        }
    }

    pub(super) fn standardised(&self, pixel: &Vector2<f32>) -> Vector2<f32> {
        (self.axes_from_image * (pixel - self.centre)).component_div(&self.spreads)
    }
}
