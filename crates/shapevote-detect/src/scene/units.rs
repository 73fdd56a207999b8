//! Whether a scan can show a model of a given size, and if not, whether their units differ.

use nalgebra::Point3;
use shapevote_geometry::{PointTree, Shape, diameter, stratified_indices};
use shapevote_registration::stages::quantile;

use super::points::{sample_of, spacing_of_all};
use crate::Cause;

/// With fewer points across a model than this where the scan is densest, no shape can be told.
const FEWEST_SPACINGS: f64 = 15.0;

/// With fewer than this at the scan's usual spacing too, a wrong unit is the likely cause.
const WRONG_UNIT_SPACINGS: f64 = 8.0;

/// A close-up shows more of a model than one part in this many. A model in millimetres is larger
/// against a cloud in inches.
const MOST_CLOUD_WIDTHS: f64 = 6.0;

/// Depths do not come in inches, so a depth image may be more of a close-up.
const MOST_IMAGE_WIDTHS: f64 = 20.0;

/// Ratios of common units, each with minus the logarithm of how often it is the mix-up in a cloud
/// and in a depth image: m to mm, inch to mm, cm to mm, m to cm, and m to tenths of a mm.
const FACTORS: [(f64, [f64; 2]); 5] = [
    (1000.0, [0.0, 0.0]),
    (25.4, [0.5, 1.5]),
    (10.0, [0.5, 0.0]),
    (100.0, [1.0, 1.0]),
    (10_000.0, [3.0, 1.0]),
];

/// A model is usually this share of its scene's width, give or take a factor of e.
const USUAL_SHARE: f64 = 0.25;

/// The range of sizes that a scan can show, in its own unit.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Extent {
    /// The median distance between neighbours.
    pub(crate) spacing: f32,
    pub(crate) across: f32,
}

impl Extent {
    pub(super) fn of(points: &[Point3<f32>]) -> Self {
        let mut sample = sample_of(points);
        let spacing = spacing_of_all(&sample, points.len());
        // The origin is the median, so this leaves out strays.
        sample.sort_unstable_by_key(|point| point.coords.norm_squared().to_bits());
        sample.truncate(sample.len() - sample.len() / 100);
        Self { spacing, across: diameter(&sample) }
    }

    /// Why the scan cannot show a model of this diameter, if it cannot. `finest` gives the spacing
    /// where the scan is densest, and is asked only if the median is too coarse.
    pub(super) fn obstacle(
        &self,
        size: f64,
        scene: &Shape,
        finest: impl Fn() -> f32,
    ) -> Option<Cause> {
        let (usual, scene_size) = (f64::from(self.spacing), f64::from(self.across));
        let is_image = matches!(scene, Shape::Depth(_));
        let unit_factor = |spacing: f64, power: i32| {
            let fits = |(factor, _): &(f64, f64)| {
                (WRONG_UNIT_SPACINGS * spacing..=1.2 * scene_size).contains(&(size * factor))
            };
            let surprise = |&(factor, rarity): &(f64, f64)| {
                rarity + 0.5 * (size * factor / (USUAL_SHARE * scene_size)).ln().powi(2)
            };
            let factors =
                FACTORS.map(|(factor, rarity)| (factor.powi(power), rarity[usize::from(is_image)]));
            let fitting = factors.into_iter().filter(fits);
            fitting.min_by(|a, b| surprise(a).total_cmp(&surprise(b))).map(|(factor, _)| factor)
        };
        if size > scene_size * if is_image { MOST_IMAGE_WIDTHS } else { MOST_CLOUD_WIDTHS } {
            return Some(Cause::TooLarge { size, scene_size, unit_factor: unit_factor(usual, -1) });
        }
        if size >= FEWEST_SPACINGS * usual {
            return None;
        }
        let spacing = f64::from(finest()).min(usual);
        (size < FEWEST_SPACINGS * spacing).then(|| Cause::TooSmall {
            size,
            spacing,
            unit_factor: unit_factor(spacing, 1),
        })
    }

    /// The model's size and the factor that it lacks, if a wrong unit is the likely cause. A model
    /// that is only a little too small may well be too far from the sensor.
    pub(super) fn unit_mismatch(&self, cause: &Cause) -> Option<(f64, f64)> {
        let size = match *cause {
            Cause::TooSmall { size, .. }
                if size < WRONG_UNIT_SPACINGS * f64::from(self.spacing) =>
            {
                size
            }
            Cause::TooLarge { size, .. } => size,
            _ => return None,
        };
        Some((size, cause.unit_factor()?))
    }
}

/// The distance between points where a scan is densest, which is at its nearest ranges.
pub(super) fn finest_spacing(points: &[Point3<f32>]) -> f32 {
    /// Of a VGA frame, this keeps some 30 points of an object that is 25 pixels wide.
    const SAMPLE: usize = 16_384;
    /// The point and enough around it that chance makes no place seem much denser than it is.
    const NEIGHBOURS: usize = 17;
    /// The share of the points that may be denser still.
    const DENSER: f32 = 0.001;
    let sample: Vec<_> = stratified_indices(points.len(), SAMPLE).map(|at| points[at]).collect();
    let Ok(graph) = PointTree::new(&sample).neighbour_graph(NEIGHBOURS) else { return 0.0 };
    let spacing = |(index, point): (usize, &Point3<f32>)| {
        let around = graph.neighbours(index);
        let disc = (sample[*around.last()? as usize] - point).norm_squared() * std::f32::consts::PI;
        Some(disc / around.len() as f32).filter(|area| area.is_normal())
    };
    let mut areas: Vec<f32> = sample.iter().enumerate().filter_map(spacing).collect();
    let area = quantile(&mut areas, DENSER).unwrap_or(0.0);
    (area * sample.len() as f32 / points.len() as f32).sqrt()
}
