//! Refining one pose of one model, and weighing the evidence for it.

mod ground;
mod score;
mod sight;
mod support;

use nalgebra::{Isometry3, Point3};

use ground::Ground;
pub(crate) use sight::Sight;
use support::Support;

use crate::model::Model;
use crate::scene::{Layer, Scene};
use shapevote_registration::stages::Batch;
use shapevote_registration::stages::Fitter;
use shapevote_registration::stages::{Motion, some_of};

/// What a right pose may be off by: deviations of the scan's noise, point spacings (a sensor's
/// slow errors grow with them), and diameters (for the model's own error).
const NOISE_DEVIATIONS: f32 = 1.5;
const SPACINGS: f32 = 1.4;
const MODEL_ERROR: f32 = 0.006;

/// With a wider tolerance, in diameters, anything would fit.
const WIDEST_TOLERANCE: f32 = 0.04;

/// Surfels that ICP uses while there are many poses to try; they fix a pose to a tenth of the noise.
const FITTED_SURFELS: usize = 400;

/// One scan shows about this share of a whole shape's surface.
const USUAL_SHARE: f32 = 0.45;

/// A verified pose.
#[derive(Debug, Clone)]
pub(crate) struct Candidate {
    pub(crate) model: usize,
    /// Of the model's body in the scene.
    pub(crate) pose: Isometry3<f32>,
    pub(crate) tolerance: f32,
    pub(crate) support: Support,
    pub(crate) sight: Option<Sight>,
    /// The explained area over the model's.
    pub(crate) explained_share: f32,
    /// That share for one scan with nothing in the way.
    pub(crate) usual_share: f32,
    pub(crate) constraint: f32,
    pub(crate) diameter: f32,
    pub(crate) has_flat_face: bool,
    pub(crate) stands: bool,
    /// Whether a different pose, which a near symmetry gives, fits as well.
    pub(crate) has_rival: bool,
}

/// One model in one scene.
#[derive(Clone, Copy)]
pub(crate) struct Verifier<'a> {
    pub(crate) index: usize,
    pub(crate) model: &'a Model,
    pub(crate) scene: &'a Scene,
    pub(crate) layer: &'a Layer,
}

impl<'a> Verifier<'a> {
    pub(crate) fn new(models: &'a [Model], index: usize, scene: &'a Scene) -> Self {
        Self { index, model: &models[index], scene, layer: scene.layer(index) }
    }

    pub(crate) fn fitter(&self) -> Fitter<'a> {
        self.model.fitter(self.scene.sides())
    }

    /// The surfels, and rims if the model has use for them, within reach of its surface.
    pub(crate) fn near(&self, pose: &Isometry3<f32>) -> Vec<u32> {
        let mut near = self.model.field.gather(&self.layer.tree, pose);
        if !self.model.has_flat_face() {
            near.retain(|&index| !self.layer.is_rim(index));
        }
        near
    }

    /// At most `most` of the surfels at `indices`.
    pub(crate) fn surfels(&self, indices: &[u32], most: usize) -> Vec<Batch> {
        Batch::pack(some_of(indices, most).map(|&index| self.layer.surfel(index)))
    }

    fn tolerance(&self, near: &[u32], pose: &Isometry3<f32>) -> f32 {
        let roughness =
            some_of(near, 64).filter_map(|&at| self.layer.patches.roughness.get(at as usize));
        let mut roughness: Vec<f32> = roughness.copied().collect();
        roughness.sort_unstable_by(f32::total_cmp);
        // The smoother patches show the noise; the others show curvature too.
        let noise = roughness.get(roughness.len() / 4).unwrap_or(&0.0);
        let spacing = self.scene.spacing_at(&Point3::from(pose.translation.vector));
        let parts =
            [NOISE_DEVIATIONS * noise, SPACINGS * spacing, MODEL_ERROR * self.model.diameter];
        nalgebra::Vector3::from(parts).norm().min(WIDEST_TOLERANCE * self.model.diameter)
    }

    /// The evidence for a pose as it is.
    pub(crate) fn judge(&self, pose: &Isometry3<f32>) -> Candidate {
        let near = self.near(pose);
        let tolerance =
            self.widened(self.tolerance(&near, pose), &self.surfels(&near, FITTED_SURFELS), pose);
        self.weigh(&near, pose, tolerance)
    }

    /// Refines a pose that is within about 4 % of the diameter, and judges it.
    pub(crate) fn refine(&self, pose: &Isometry3<f32>) -> Candidate {
        let near = self.near(pose);
        let tolerance = self.tolerance(&near, pose);
        let surfels = self.surfels(&near, FITTED_SURFELS);
        let gates =
            [0.05, 0.04, 0.03, 0.025].map(|gate| (gate * self.model.diameter).max(1.5 * tolerance));
        let pose = self.fitter().refine(&surfels, pose, gates);
        let pose = self.fitter().refine(
            &surfels,
            &pose,
            [1.5 * self.widened(tolerance, &surfels, &pose); 3],
        );
        self.weigh(&near, &pose, self.widened(tolerance, &surfels, &pose))
    }

    /// Models differ from their objects, and sensors warp, by amounts that only the fit shows. A
    /// loose fit is given room for that, and pays for it in its score.
    fn widened(&self, tolerance: f32, surfels: &[Batch], pose: &Isometry3<f32>) -> f32 {
        /// The median of a normal error's size is 0.67 deviations, so this is 2.7 of them.
        const MEDIANS: f32 = 4.0;
        let widest = (1.3 * tolerance)
            .clamp(0.025 * self.model.diameter, WIDEST_TOLERANCE * self.model.diameter);
        let (into_body, sides) = (Motion::new(&pose.inverse()), self.scene.sides());
        let contacts = self.model.field.matching(surfels, &into_body, sides).into_iter();
        let mut gaps: Vec<f32> =
            contacts.map(|at| at.squared_gap).filter(|gap| *gap < widest * widest).collect();
        if gaps.is_empty() {
            return tolerance;
        }
        let middle = gaps.len() / 2;
        (MEDIANS * gaps.select_nth_unstable_by(middle, f32::total_cmp).1.sqrt())
            .min(widest)
            .max(tolerance)
    }

    /// Refines a good pose on all the surfels that are `free`.
    pub(crate) fn polish(
        &self,
        candidate: &Candidate,
        free: impl Fn(u32) -> bool,
    ) -> Isometry3<f32> {
        let mut near = self.near(&candidate.pose);
        near.retain(|&index| free(index));
        let gates = [1.5, 1.5, 1.2, 1.0, 1.0].map(|gate| gate * candidate.tolerance);
        self.fitter().refine(&self.surfels(&near, 10 * FITTED_SURFELS), &candidate.pose, gates)
    }

    /// Tries the poses that the model's near symmetries make hard to tell from the candidate's.
    pub(crate) fn best_lookalike(&self, candidate: Candidate) -> Candidate {
        let motions = &self.model.symmetries.near;
        if motions.is_empty() {
            return candidate;
        }
        let (near, tolerance) = (self.near(&candidate.pose), candidate.tolerance);
        let surfels = self.surfels(&near, FITTED_SURFELS);
        let try_motion = |motion: &Isometry3<f32>| {
            let gates = [2.5, 1.5, 1.5].map(|gate| gate * tolerance);
            self.weigh(
                &near,
                &self.fitter().refine(&surfels, &(candidate.pose * motion), gates),
                tolerance,
            )
        };
        let mut all: Vec<_> = motions.iter().map(try_motion).collect();
        all.push(candidate);
        all.sort_by(|a, b| a.balance().total_cmp(&b.balance()));
        let best = all.pop().expect("the candidate is among them");
        let has_rival = all.iter().any(|other| {
            other.balance() > best.balance() - best.balance_noise()
                && !self.model.poses_agree(&best.pose, &other.pose, 0.15)
        });
        Candidate { has_rival, ..self.refine(&best.pose) }
    }

    fn weigh(&self, near: &[u32], pose: &Isometry3<f32>, tolerance: f32) -> Candidate {
        let (model, ground) = (self.model, Ground::new(self, near, pose, tolerance));
        let off_ground: Vec<_> = near
            .iter()
            .copied()
            .filter(|&at| !ground.holds(&self.layer.surfel(at).position))
            .collect();
        let (near, support) =
            (&off_ground, Support::new(self, &off_ground, pose, &ground, tolerance));
        let free = model.symmetries.roundness.free_motions();
        Candidate {
            model: self.index,
            pose: *pose,
            tolerance,
            diameter: model.diameter,
            has_flat_face: model.has_flat_face(),
            stands: ground.is_stood_on,
            explained_share: (support.area / model.area).min(1.0),
            usual_share: if model.is_partial { 1.0 } else { USUAL_SHARE },
            constraint: self.fitter().constraint(
                &self.surfels(near, FITTED_SURFELS),
                pose,
                tolerance,
                free,
            ),
            support,
            sight: self
                .scene
                .view
                .as_ref()
                .map(|view| Sight::new(view, model, pose, &ground, tolerance)),
            has_rival: false,
        }
    }
}
