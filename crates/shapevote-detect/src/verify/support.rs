//! The plane that a posed model rests on: a rival for its points, and a floor that it cannot enter.

use nalgebra::{Point3, Vector3};
use shapevote_registration::stages::{Surfel, some_of, tangents};

use super::surface::Fit;
use super::window::{Covered, Window};
use crate::model::Model;
use crate::score::Terms;

/// Points around the model that the plane is found among, by this many trials (Fischler and Bolles
/// 1981).
const POINTS: usize = 192;
const TRIALS: usize = 32;

/// Nothing is seen behind a support, so a point behind a plane counts as this many against it.
const BEHIND: f32 = 4.0;

/// A plane with a smaller share of the points is chance.
const LEAST_SHARE: f32 = 0.1;

/// A model more tolerances than this over the plane may well lie on something else.
const NEAR: f32 = 7.0;

/// Samples that the model's lowest point and feet are taken from.
const SAMPLES: usize = 600;

/// In the camera's frame, facing it.
pub(super) struct SupportPlane {
    plane: Surfel,
    thickness: f32,
}

impl SupportPlane {
    pub(super) fn find(window: &Window, fit: &Fit) -> Option<Self> {
        let mut random = fastrand::Rng::with_seed(0);
        let mut around = || {
            let from = window.covered.get(random.usize(..window.covered.len().max(1)))?;
            let (way, length) =
                (nalgebra::Vector2::new(random.f32() - 0.5, random.f32() - 0.5), random.f32());
            let way = way / way.amax().max(1e-6);
            // Out to the outline, and then up to the reach beyond it.
            let mut last = from;
            while let Some(next) = window.at(window.beside(last.pixel, way * 4.0)) {
                last = next;
            }
            let pixel =
                window.beside(last.pixel, way * (4.0 + length * (window.reach as f32 - 4.0)));
            Some(window.scan[pixel]).filter(|point| point.z > 0.0 && window.insets[pixel] == 0)
        };
        let points: Vec<_> = (0..POINTS).filter_map(|_| around()).collect();
        let thickness = fit.expected;
        let merit = |plane: &Surfel| -> f32 {
            let vote = |height: f32| {
                f32::from(height.abs() < thickness) - BEHIND * f32::from(height < -2.0 * thickness)
            };
            points.iter().map(|point| vote(plane.height_of(point))).sum()
        };
        let trials = points
            .as_chunks::<3>()
            .0
            .iter()
            .take(TRIALS)
            .filter_map(|[a, b, c]| facing(a, (b - a).cross(&(c - a))));
        let best = trials.map(|plane| (merit(&plane), plane)).max_by(|a, b| a.0.total_cmp(&b.0))?.1;
        let on = |plane: Surfel| {
            points.iter().filter(move |point| plane.height_of(point).abs() < thickness)
        };
        let plane = fitted(on(best).copied())?.0;
        let share = on(plane).count() as f32 / POINTS as f32;
        (share > LEAST_SHARE).then_some(Self { plane, thickness })
    }

    pub(super) fn holds(&self, point: &Point3<f32>) -> bool {
        self.plane.height_of(point).abs() < self.thickness
    }

    /// Whether a run of pixels, outward from the model's point `from`, comes down to the plane with
    /// nothing behind it. A plane that is level with the model, across a gap, is the next part's top.
    pub(super) fn lies_beyond(
        &self,
        from: &Point3<f32>,
        run: impl Iterator<Item = Point3<f32>>,
    ) -> bool {
        let (mut is_met, is_level) = (false, self.holds(from));
        for point in run.take_while(|point| point.z >= 0.0) {
            let is_blank = point.z == 0.0;
            if (is_blank && is_level && !is_met)
                || (!is_blank && self.plane.height_of(&point) < -2.0 * self.thickness)
            {
                return false;
            }
            is_met |= !is_blank && self.holds(&point);
        }
        is_met
    }

    /// Fills in the other terms of the support, once its share is in. `confirmed` is an even sample of the confirmed pixels.
    pub(super) fn measure(
        &self,
        window: &Window,
        model: &Model,
        fit: &Fit,
        confirmed: &[&Covered],
        terms: &mut Terms,
    ) {
        let held = confirmed.iter().filter(|at| self.holds(&window.scan[at.pixel as usize]));
        terms.on_support = terms.support * held.count() as f32 / (confirmed.len() as f32 + 1.0);
        let body_from_camera = window.camera_from_body.inverse();
        let plane = Surfel {
            position: body_from_camera * self.plane.position,
            normal: body_from_camera * self.plane.normal,
        };
        let samples = || some_of(model.field.samples(), SAMPLES).map(|sample| sample.position);
        let lowest = samples().map(|at| plane.height_of(&at)).fold(f32::MAX, f32::min);
        terms.sunk = terms.support * (-lowest / fit.tolerance).max(0.0);
        let feet: Vec<_> =
            samples().filter(|at| plane.height_of(at) < lowest + fit.tolerance).collect();
        let [across, along] = tangents(&plane.normal);
        let ways = [across, along, (across + along).normalize(), (across - along).normalize()];
        let reach = |way: Vector3<f32>| {
            feet.iter().map(|foot| foot.coords.dot(&way)).fold(f32::MIN, f32::max)
        };
        // How far the feet reach beyond the centre, whichever way the model might topple.
        let stance =
            ways.into_iter().map(|way| reach(way).min(reach(-way))).fold(f32::MAX, f32::min);
        terms.contact = 1.0 / (1.0 + (lowest / fit.tolerance).powi(2));
        let is_near = (lowest / fit.tolerance).abs() < NEAR;
        terms.hovers = f32::from(is_near) * terms.support * (1.0 - terms.contact) / terms.excuse();
        terms.floats = terms.support.powi(4) * f32::from(lowest > 0.0) * (1.0 - terms.contact);
        terms.stance = terms.contact * (stance / model.size + 0.02).clamp(0.0, 0.2);
    }
}

fn facing(position: &Point3<f32>, normal: Vector3<f32>) -> Option<Surfel> {
    let normal = normal.try_normalize(0.0)?;
    Some(Surfel { position: *position, normal: normal * -normal.dot(&position.coords).signum() })
}

/// The least-squares plane of some points, and their deviation from it.
pub(super) fn fitted(points: impl Iterator<Item = Point3<f32>> + Clone) -> Option<(Surfel, f32)> {
    let (plane, deviation) = Surfel::fit(points)?;
    Some((facing(&plane.position, plane.normal)?, deviation))
}
