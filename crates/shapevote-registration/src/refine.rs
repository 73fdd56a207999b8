//! ICP between two whole shapes, run until it converges.

use nalgebra::{Isometry3, Point3, Translation3, Vector3};
use shapevote_geometry::Shape;
use shapevote_geometry::quantile;

use crate::field::{Contact, Field, REACH};
use crate::free_motion::Freedom;
use crate::icp::Fitter;
use crate::lanes::Batch;
use crate::surface::Surface;
use crate::surfel::{Motion, Sides, Surfel, some_of};
use crate::{Error, FreeMotion};

/// Samples of the source that are fitted; more would barely lower the error.
const MOST_SURFELS: usize = 10_000;

/// Fewer matches than this cannot hold six motions against noise.
const FEWEST_MATCHES: usize = 12;

/// Steps at one gate. A pose that the surface holds settles in under ten.
const MOST_STEPS: usize = 40;

/// A pose has settled when a step moves its points by less than this share of the gate.
const SETTLED: f64 = 2e-3;

/// The last gate in median distances: Tukey's 4.685 standard deviations of Gaussian noise.
const GATE_IN_MEDIANS: f32 = 6.95;

/// The narrowest gate, in sample steps: a sample's plane departs less from a curved surface.
const LEAST_GATE: f32 = 0.25;

/// One scan is turned inside out if that gives this many times the overlap.
const INSIDE_OUT: f64 = 2.0;

/// Point-to-plane ICP (Chen and Medioni 1992) onto one target, with Tukey's weights.
///
/// It improves a first guess that puts the source within about 8 % of the target's diameter of its
/// place, and less on thin shapes. The shapes may be meshes, clouds or depth images, whole or partial,
/// in any one unit and at any distance from the origin. Each is resolved to about 1 % of its own
/// diameter, so crop a large scene to the object first.
///
/// ```
/// use nalgebra::{Isometry3, Vector3};
/// use shapevote_eval::Part;
/// use shapevote_registration::Icp;
///
/// let bracket = Part::AngleBracket.mesh();
/// let truth = Isometry3::new(Vector3::new(2.0, -1.0, 1.5), Vector3::z() * 0.1);
/// let icp = Icp::new(&bracket.transformed(&truth, 1.0)?.into())?;
///
/// let fit = icp.refine(&bracket.into(), &Isometry3::identity())?;
/// assert!(fit.converged && fit.overlap > 0.95 && fit.unconstrained.is_empty());
/// assert!((fit.target_from_source.translation.vector - truth.translation.vector).norm() < 0.01);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct Icp {
    /// The target's surface, about `centre` and in multiples of `diameter`.
    field: Field,
    centre: Point3<f64>,
    diameter: f64,
    step: f32,
    size: f32,
    is_partial: bool,
}

/// A refined pose, and how well it fits. Lengths and places are the target's.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Fit {
    /// Maps the source's coordinates to the target's.
    pub target_from_source: Isometry3<f64>,
    /// The share of the source's surface that is inliers.
    pub overlap: f64,
    /// Surface this near to the target's, and facing alike, is an inlier. It follows the noise, so
    /// a wrong pose shows in a large value.
    pub inlier_distance: f64,
    /// The root mean square distance of the inliers from the target's surface. They are local
    /// means, so it is less than the noise of a dense scan's single points.
    pub rms: f64,
    /// Whether the pose stopped moving. That alone does not make it right.
    pub converged: bool,
    /// How many steps were taken.
    pub iterations: usize,
    /// The motions that the inliers do not resist. Along them the first guess is kept.
    pub unconstrained: Vec<FreeMotion>,
}

impl Icp {
    /// Prepares a target, once for any number of sources.
    ///
    /// Takes some tens of milliseconds and at most about 15 MB. Fails if it has no surface.
    pub fn new(target: &Shape) -> Result<Self, Error> {
        let Surface { samples, step, size, diameter, centre, is_partial, .. } =
            Surface::new(target).map_err(Error::Target)?;
        Ok(Self {
            field: Field::new(samples, step, size),
            centre,
            diameter,
            step,
            size,
            is_partial,
        })
    }

    /// The pose near `target_from_source` at which the source lies best on the target.
    ///
    /// Sampling the source takes some tens of milliseconds, and a step then one look-up for each of
    /// at most 10,000 samples. Fails if the source has no surface, or the guess is not finite or
    /// leaves the shapes apart.
    pub fn refine(
        &self,
        source: &Shape,
        target_from_source: &Isometry3<f64>,
    ) -> Result<Fit, Error> {
        if !target_from_source.to_homogeneous().iter().all(|entry| entry.is_finite()) {
            return Err(Error::InvalidPose);
        }
        let source = Surface::new(source).map_err(Error::Source)?;
        // The guess is applied in f64, so that f32 holds only small offsets and a small correction.
        let placed = |sample: &Surfel| {
            let place = source.centre + sample.position.coords.cast() * source.diameter;
            Surfel {
                position: ((target_from_source * place - self.centre) / self.diameter)
                    .cast()
                    .into(),
                normal: (target_from_source * sample.normal.cast::<f64>()).cast(),
            }
        };
        let surfels: Vec<_> = some_of(&source.samples, MOST_SURFELS).map(placed).collect();
        let mut fit = self.converge(&surfels, target_from_source);
        // Which side of one scan is the outside may have been a guess.
        let overlap = fit.as_ref().map_or(0.0, |fit| fit.overlap);
        if (self.is_partial || source.is_partial) && INSIDE_OUT * overlap < 1.0 {
            let flipped: Vec<_> = surfels.iter().map(Surfel::flipped).collect();
            let other = self.converge(&flipped, target_from_source);
            fit = other.filter(|other| other.overlap > INSIDE_OUT * overlap).or(fit);
        }
        fit.ok_or(Error::NoOverlap { reach: f64::from(REACH * self.size) * self.diameter })
    }

    /// Lets the pose settle at each gate, and halves the gate until it reaches the noise.
    fn converge(&self, surfels: &[Surfel], guess: &Isometry3<f64>) -> Option<Fit> {
        let batches = Batch::pack(surfels);
        let (mut correction, mut gate, mut iterations) =
            (Isometry3::identity(), REACH * self.size, 0);
        let mut inliers = self.inliers(surfels, &batches, &correction, gate)?;
        let converged = loop {
            let steps = self.settle(&batches, &inliers.freedom(), &mut correction, gate);
            iterations += steps.unwrap_or(MOST_STEPS);
            inliers = self.inliers(surfels, &batches, &correction, gate)?;
            let least = (GATE_IN_MEDIANS * inliers.median_gap()).max(LEAST_GATE * self.step);
            if least > 0.8 * gate {
                break steps.is_some();
            }
            gate = least.max(gate / 2.0);
        };
        let from_centre = Translation3::from(self.centre);
        correction.translation.vector *= self.diameter;
        let mut target_from_source = from_centre * correction * (from_centre.inverse() * guess);
        target_from_source.rotation.renormalize();
        let (freedom, count) = (inliers.freedom(), inliers.pairs.len() as f64);
        let squares: f64 = inliers.squared_gaps.iter().copied().map(f64::from).sum();
        let pivot = Isometry3::from(self.centre + freedom.centre.coords * self.diameter);
        let span = 4.0 * freedom.lever as f32;
        Some(Fit {
            target_from_source,
            overlap: count / surfels.len() as f64,
            inlier_distance: f64::from(gate) * self.diameter,
            rms: (squares / count).sqrt() * self.diameter,
            converged,
            iterations,
            unconstrained: (freedom.twists().iter())
                .map(|twist| twist.free_motion(span, self.diameter, &pivot))
                .collect(),
        })
    }

    /// Steps until the pose stands still, and says how many steps that took if it does.
    fn settle(
        &self,
        batches: &[Batch],
        freedom: &Freedom,
        correction: &mut Isometry3<f64>,
        gate: f32,
    ) -> Option<usize> {
        let fitter = Fitter { field: &self.field, diameter: self.size, sides: Sides::Known };
        (1..=MOST_STEPS).find(|_| {
            let next = fitter.refine(batches, &correction.inverse().cast(), [gate]).inverse();
            let (step, travel) = freedom.constrained(&(next.cast() * correction.inverse()));
            *correction = step * *correction;
            travel < SETTLED * f64::from(gate)
        })
    }

    fn inliers(
        &self,
        surfels: &[Surfel],
        batches: &[Batch],
        correction: &Isometry3<f64>,
        gate: f32,
    ) -> Option<Inliers> {
        let motion = Motion::new(&correction.cast());
        let contacts = self.field.matching(batches, &motion, Sides::Known);
        let inlier = |(surfel, contact): (&Surfel, Contact)| {
            let normal = self.field.samples()[contact.sample].normal;
            ((motion.surfel(surfel), normal), contact.squared_gap)
        };
        let near =
            surfels.iter().zip(contacts).filter(|(_, found)| found.squared_gap < gate * gate);
        let (pairs, squared_gaps): (Vec<_>, _) = near.map(inlier).unzip();
        (pairs.len() >= FEWEST_MATCHES).then_some(Inliers { pairs, squared_gaps })
    }
}

struct Inliers {
    /// Each moved surfel, with the target's normal there.
    pairs: Vec<(Surfel, Vector3<f32>)>,
    squared_gaps: Vec<f32>,
}

impl Inliers {
    fn freedom(&self) -> Freedom {
        Freedom::new(&self.pairs)
    }

    fn median_gap(&self) -> f32 {
        quantile(&mut self.squared_gaps.clone(), 0.5).unwrap_or(0.0).sqrt()
    }
}
