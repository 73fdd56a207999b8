//! A verified pose as the caller wants it: in the scene's coordinates, with its points.

use nalgebra::{Isometry3, Point3, Translation3};
use rayon::prelude::*;
use shapevote_geometry::Shape;

use shapevote_registration::stages::Motion;

use super::PreparedScene;
use crate::select::Verdict;
use crate::tuning::OTHER_POSE;
use crate::verify::{Candidate, Verifier};
use crate::{Alternative, Detection, Evidence, Terms, ViewEvidence};

/// A model stands firmly if its feet reach this many sizes around its centre.
const FIRM_STANCE: f32 = 0.04;

impl PreparedScene<'_> {
    pub(super) fn describe_alone(&self, candidate: &Candidate) -> Detection {
        self.describe(candidate, &Verdict::new(candidate, &self.detector.score, |_| false), &[])
    }

    /// `ties` are the candidates that fit its points equally well.
    pub(super) fn describe(
        &self,
        candidate: &Candidate,
        verdict: &Verdict,
        ties: &[&Candidate],
    ) -> Detection {
        let (detector, verifier) = (self.detector, self.verifier(candidate.model));
        let (model, place) = (verifier.model, detector.places[candidate.model]);
        let scene_from_model = self.scene_from_model(candidate);
        let surfels = verifier.surfels(&verifier.near(&candidate.pose), 2000);
        let spacing = self.scene.resolution_at(&candidate.pose.translation.vector.into()).spacing;
        let gate = (1.5 * candidate.comparison.tolerance).max(2.0 * spacing);
        let free = verifier.fitter().free_motions(&surfels, &candidate.pose, gate);
        let (points, residual) = self.points_on(&verifier, candidate);
        let mut alternatives: Vec<Alternative> = Vec::new();
        for tie in ties.iter().filter(|tie| tie.model != candidate.model) {
            let model = detector.places[tie.model];
            if alternatives.iter().all(|other| other.model != model) {
                let name = detector.names[model].clone();
                alternatives.push(Alternative {
                    name,
                    model,
                    scene_from_model: self.scene_from_model(tie),
                });
            }
        }
        let is_other = |tie: &&Candidate| {
            tie.model != candidate.model
                || !model.poses_agree(&tie.pose, &candidate.pose, OTHER_POSE)
        };
        let scene_from_body = scene_from_model * model.model_from_body;
        Detection {
            name: detector.names[place].clone(),
            model: place,
            score: verdict.score,
            scene_from_model,
            model_scale: detector.options.model_scale,
            bounding_box: model.bounding_box.transformed(&scene_from_model),
            visible: verdict.terms.visible.into(),
            residual: f64::from(residual) * detector.unit,
            points,
            symmetry: detector.symmetry_of(candidate.model),
            ambiguous: candidate.has_rival
                || candidate.comparison.is_joined(&verdict.terms)
                || ties.iter().any(is_other)
                || free.len() > model.symmetries.roundness.free_motions(),
            alternatives,
            unconstrained: free
                .iter()
                .map(|twist| twist.free_motion(model.diameter, detector.unit, &scene_from_body))
                .collect(),
            evidence: self.evidence(verdict.terms),
        }
    }

    pub(super) fn scene_from_model(&self, candidate: &Candidate) -> Isometry3<f64> {
        let scene_from_body =
            Translation3::from(self.points.cloud.origin()) * self.detector.widened(&candidate.pose);
        scene_from_body * self.detector.models[candidate.model].model_from_body.inverse()
    }

    fn evidence(&self, terms: Terms) -> Evidence {
        Evidence {
            coverage: terms.coverage.into(),
            constraint: terms.constraint.into(),
            misfit: (terms.misfit * terms.girth).into(),
            overrun: terms.overrun.into(),
            near_misses: (terms.inside + terms.buried).into(),
            inside: terms.inside.into(),
            stands: terms.stance > FIRM_STANCE,
            view: self.scene.sensor.map(|_| ViewEvidence {
                outline: terms.outline.into(),
                flush: terms.flush.into(),
                seen_through: terms.seen_through.into(),
                blank: terms.blank.into(),
                buried: terms.buried.into(),
            }),
            terms,
        }
    }

    /// The caller's indices of the points on the model, and their root mean square distance.
    fn points_on(&self, verifier: &Verifier<'_>, candidate: &Candidate) -> (Vec<u32>, f32) {
        let tolerance = candidate.comparison.tolerance;
        let on_model: Vec<_> = if let Shape::Mesh(mesh) = self.shape {
            let (into_body, scale) =
                (Motion::new(&candidate.pose.inverse()), self.detector.unit.recip() as f32);
            let if_on = |(index, vertex): (usize, &Point3<f32>)| {
                let gap =
                    verifier.model.field.nearest(&into_body.point(&(vertex * scale)))?.squared_gap;
                (gap < tolerance * tolerance).then_some((index as u32, gap))
            };
            mesh.vertices().par_iter().enumerate().filter_map(if_on).collect()
        } else {
            let in_input =
                |(index, gap)| (self.points.cloud.input_index(index as usize) as u32, gap);
            verifier.points_on(candidate).into_iter().map(in_input).collect()
        };
        let squares: f32 = on_model.iter().map(|(_, gap)| gap).sum();
        let mut points: Vec<_> = on_model.into_iter().map(|(index, _)| index).collect();
        points.sort_unstable();
        let residual =
            if points.is_empty() { tolerance } else { (squares / points.len() as f32).sqrt() };
        (points, residual)
    }
}
