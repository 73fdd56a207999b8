//! Whether a model and a scan can be in the same unit.

use nalgebra::Point3;
use shapevote_geometry::diameter;

use super::points::{sample_of, spacing_of_all};
use crate::{Detector, Error};

/// A scan that spans less of a model than one part in this many cannot show enough of it.
const MOST_EXTENTS: f64 = 4.0;

/// Nor can a scan with fewer points across the model.
const FEWEST_SPACINGS: f64 = 8.0;

/// Ratios of common units, the commonest mix-up first: m to mm, inch to mm, m to cm, cm to mm.
const FACTORS: [f64; 4] = [1000.0, 25.4, 100.0, 10.0];

/// The range of sizes that a scan can show, in its own unit.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Extent {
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

    /// Fails if a model cannot be in the scan, but would fit it in another unit.
    pub(super) fn check(&self, detector: &Detector) -> Result<(), Error> {
        detector.names.iter().zip(&detector.models).try_for_each(|(name, model)| {
            self.check_one(
                name,
                f64::from(model.diameter) * detector.unit,
                detector.options.model_scale,
            )
        })
    }

    fn check_one(&self, name: &str, size: f64, model_scale: f64) -> Result<(), Error> {
        let (least, across) = (FEWEST_SPACINGS * f64::from(self.spacing), f64::from(self.across));
        if (least..=MOST_EXTENTS * across).contains(&size) {
            return Ok(());
        }
        let factors = FACTORS.map(|factor| if size > across { factor.recip() } else { factor });
        let fits = |factor: &f64| (least..=1.2 * across).contains(&(size * factor));
        factors.into_iter().find(fits).map_or(Ok(()), |factor| {
            Err(Error::UnitMismatch {
                model: name.to_owned(),
                model_size: size,
                scene_size: across,
                model_scale: model_scale * factor,
            })
        })
    }
}
