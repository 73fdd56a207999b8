//! A verified pose as the caller wants it: in the scene's coordinates, with its points.

use nalgebra::{Isometry3, Point3, Translation3};
use rayon::prelude::*;
use shapevote_geometry::Shape;

use super::PreparedScene;
use crate::verify::{Candidate, Verifier};
use crate::{Detection, Evidence, FreeMotion};
use shapevote_registration::stages::Motion;
use shapevote_registration::stages::Twist;

impl PreparedScene<'_> {
    pub(super) fn describe_alone(&self, candidate: &Candidate) -> Detection {
        self.describe(candidate, candidate.evidence(|_| false))
    }

    pub(super) fn describe(&self, candidate: &Candidate, evidence: Evidence) -> Detection {
        let (detector, verifier) = (self.detector, self.verifier(candidate.model));
        let (model, near) = (verifier.model, verifier.near(&candidate.pose));
        let scene_from_body =
            Translation3::from(self.points.cloud.origin()) * detector.widened(&candidate.pose);
        let scene_from_model = scene_from_body * model.model_from_body.inverse();
        let free = verifier.fitter().free_motions(
            &verifier.surfels(&near, 2000),
            &candidate.pose,
            candidate.tolerance,
        );
        let (points, residual) = self.points_on(&verifier, candidate, &near);
        let visible = candidate
            .sight
            .map_or(candidate.explained_share, |sight| sight.confirmed_surface / model.area);
        Detection {
            name: detector.names[detector.places[candidate.model]].clone(),
            model: detector.places[candidate.model],
            score: evidence.score(),
            scene_from_model,
            model_scale: detector.options.model_scale,
            bounding_box: model.bounding_box.transformed(&scene_from_model),
            visible: f64::from(visible).min(1.0),
            residual: f64::from(residual) * detector.unit,
            points,
            symmetry: detector.symmetry_of(candidate.model),
            ambiguous: candidate.has_rival
                || free.len() > model.symmetries.roundness.free_motions(),
            unconstrained: free
                .iter()
                .map(|twist| self.free_motion(twist, model.diameter, &scene_from_body))
                .collect(),
            evidence,
        }
    }

    /// The caller's indices of the points on the model, and their root mean square distance.
    fn points_on(
        &self,
        verifier: &Verifier<'_>,
        candidate: &Candidate,
        near: &[u32],
    ) -> (Vec<u32>, f32) {
        let (into_body, scale) =
            (Motion::new(&candidate.pose.inverse()), self.detector.unit.recip() as f32);
        let cloud = &self.points.cloud;
        let if_on = |index: usize, point: &Point3<f32>| {
            let gap = verifier.model.field.nearest(&into_body.point(&(point * scale)))?.squared_gap;
            (gap < candidate.tolerance.powi(2)).then_some((index as u32, gap))
        };
        let on_model: Vec<_> = if let Shape::Mesh(mesh) = self.shape {
            mesh.vertices()
                .par_iter()
                .enumerate()
                .filter_map(|(index, at)| if_on(index, at))
                .collect()
        } else {
            let cells =
                near.par_iter().with_min_len(256).filter(|&&index| !verifier.layer.is_rim(index));
            let points = cells
                .flat_map_iter(|&cell| verifier.layer.points(cell))
                .map(|&point| point as usize);
            points
                .filter_map(|point| if_on(cloud.input_index(point), &cloud.points()[point]))
                .collect()
        };
        let squares: f32 = on_model.iter().map(|(_, gap)| gap).sum();
        let mut points: Vec<_> = on_model.into_iter().map(|(index, _)| index).collect();
        points.sort_unstable();
        let residual = if points.is_empty() {
            candidate.support.residual
        } else {
            (squares / points.len() as f32).sqrt()
        };
        (points, residual)
    }

    fn free_motion(
        &self,
        twist: &Twist,
        diameter: f32,
        scene_from_body: &Isometry3<f64>,
    ) -> FreeMotion {
        let [turn, shift] = [twist.turn, twist.shift].map(|vector| vector.cast::<f64>());
        // A turn about an axis over a diameter away is, for the model, a slide.
        if shift.norm() > turn.norm() * f64::from(diameter) {
            return FreeMotion::Slide { direction: scene_from_body * shift.normalize() };
        }
        let through = Point3::from(turn.cross(&shift) * self.detector.unit / turn.norm_squared());
        FreeMotion::Turn {
            axis: scene_from_body * turn.normalize(),
            through: scene_from_body * through,
        }
    }
}
