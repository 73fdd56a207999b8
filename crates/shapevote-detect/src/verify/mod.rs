//! Refining one pose of one model, and gathering the evidence for it at the sensor's resolution.

mod compare;
mod equations;
mod lookalikes;
mod outline;
mod support;
mod surface;
#[cfg(test)]
mod tests;
mod visibility;
mod window;

use nalgebra::{Isometry3, Point3, Vector3};
use shapevote_geometry::Camera;
use shapevote_registration::stages::{Batch, Fitter, Motion, quantile, some_of};

pub(crate) use compare::Comparison;
use visibility::Visibility;

use crate::model::Model;
use crate::scene::{Layer, RangeImage, Scene, View, looking};
use crate::tuning::{
    FINE_GATES, FITTED_SURFELS, LEAST_CORRECTION, MOST_CORRECTIONS, ROUGH_TOLERANCE,
};

/// A verified pose.
#[derive(Debug, Clone)]
pub(crate) struct Candidate {
    pub(crate) model: usize,
    /// Of the model's body in the scene.
    pub(crate) pose: Isometry3<f32>,
    pub(crate) comparison: Comparison,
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

    /// The cells and edges within reach of the model's surface.
    pub(crate) fn near(&self, pose: &Isometry3<f32>) -> Vec<u32> {
        let mut near = self.model.field.gather(&self.layer.tree, pose);
        // With no image, edges are guessed from flat patches, and only a flat face has those.
        if self.scene.view.is_none() && !self.model.has_flat_face() {
            near.retain(|&index| !self.layer.is_edge(index));
        }
        near
    }

    /// About `most` of the surfels at `indices`. Edges are few, and fix what the cells leave open,
    /// so they have a share of their own.
    pub(crate) fn surfels(&self, indices: &[u32], most: usize) -> Vec<Batch> {
        let (edges, cells): (Vec<u32>, Vec<u32>) =
            indices.iter().partition(|&&at| self.layer.is_edge(at));
        let chosen = some_of(&cells, most).chain(some_of(&edges, most / 3));
        Batch::pack(chosen.map(|&index| self.layer.surfel(index)))
    }

    /// The scan's points on the posed model, each with its squared distance.
    pub(crate) fn points_on(&self, candidate: &Candidate) -> Vec<(u32, f32)> {
        let (into_body, tolerance) =
            (Motion::new(&candidate.pose.inverse()), candidate.comparison.tolerance);
        let cells = self.near(&candidate.pose).into_iter().filter(|&at| !self.layer.is_edge(at));
        let if_on = |&index: &u32| {
            let point = into_body.point(&self.scene.points[index as usize]);
            let gap = self.model.field.nearest(&point)?.squared_gap;
            (gap < tolerance * tolerance).then_some((index, gap))
        };
        cells.flat_map(|cell| self.layer.points(cell)).filter_map(if_on).collect()
    }

    /// The evidence for a pose as it is.
    pub(crate) fn judge(&self, pose: &Isometry3<f32>) -> Candidate {
        let comparison = match &self.scene.view {
            Some(view) => Comparison::new(view, self.model, pose),
            None => (self.local_view(pose))
                .and_then(|view| Comparison::new(&view, self.model, pose))
                .map(Comparison::with_no_view),
        };
        Candidate {
            model: self.index,
            pose: *pose,
            comparison: comparison.unwrap_or_default(),
            has_rival: false,
        }
    }

    /// The points around a pose as an image: from the sensor, or else from the side of the model
    /// that the scan shows most of.
    fn local_view(&self, pose: &Isometry3<f32>) -> Option<View> {
        /// The camera's distance and the width of what it shows, in the model's radii.
        const DISTANCE: f32 = 8.0;
        const WIDTH: f32 = 2.8;
        /// A pixel's width in point spacings, wide enough for points that lie at random.
        const PIXEL: f32 = 1.2;
        /// The most pixels across, which bounds the memory for a long wire.
        const MOST_SIDE: f32 = 1200.0;
        let (Self { model, scene, layer, .. }, centre) =
            (self, Point3::from(pose.translation.vector));
        let toward =
            scene.sensor.map_or_else(|| pose * self.seen_side(pose), |sensor| sensor - centre);
        let distance = scene.sensor.map_or(DISTANCE * model.radius, |_| toward.norm());
        let toward = toward.try_normalize(0.0).unwrap_or_else(Vector3::z);
        let spacing = scene.resolution_at(&centre).spacing;
        let pixel = (PIXEL * spacing)
            .clamp(model.size / 200.0, model.size / 12.0)
            .max(WIDTH * model.radius / MOST_SIDE);
        let side = (WIDTH * model.radius / pixel) as usize + 16;
        let mut cells = Vec::new();
        layer.tree.within(&centre, 0.55 * side as f32 * pixel, &mut cells);
        let indices =
            cells.iter().filter(|&&at| !layer.is_edge(at)).flat_map(|&at| layer.points(at));
        let point = |index: u32| scene.points[index as usize];
        let mut image = RangeImage::project(
            Camera::centred([side; 2], (distance / pixel).into()).ok()?,
            looking(&(centre + toward * distance), &-toward),
            indices.map(|&index| (index, point(index))),
            spacing,
        );
        image.hide_far_side();
        Some(View::new(image, point))
    }

    /// The sum of the model's normals where the scan lies on it.
    fn seen_side(&self, pose: &Isometry3<f32>) -> Vector3<f32> {
        let (field, mut cells) = (&self.model.field, self.near(pose));
        cells.retain(|&index| !self.layer.is_edge(index));
        let surfels = self.surfels(&cells, FITTED_SURFELS);
        let contacts = field.matching(&surfels, &Motion::new(&pose.inverse()), self.scene.sides());
        let reach = (0.5 * ROUGH_TOLERANCE * self.model.size).powi(2);
        let touching = contacts.iter().filter(|contact| contact.squared_gap < reach);
        touching.map(|contact| field.samples()[contact.sample].normal).sum()
    }

    /// ICP from within about 4 % of the size, with gates that close in on the scan's own errors.
    fn fitted(&self, surfels: &[Batch], pose: &Isometry3<f32>) -> Isometry3<f32> {
        let (size, resolution) =
            (self.model.size, self.scene.resolution_at(&pose.translation.vector.into()));
        let least = (4.0 * resolution.noise).max(resolution.spacing).max(0.006 * size);
        let gates = FINE_GATES.map(|gate| (gate * size).max(least));
        let pose = self.fitter().refine(surfels, pose, gates);
        let contacts =
            self.model.field.matching(surfels, &Motion::new(&pose.inverse()), self.scene.sides());
        let mut gaps: Vec<f32> = contacts
            .iter()
            .map(|at| at.squared_gap)
            .filter(|&gap| gap < (1.5 * gates[3]).powi(2))
            .collect();
        // Tukey's gate of 4.7 deviations is seven times the median.
        let gate = quantile(&mut gaps, 0.5).map_or(least, |median| 7.0 * median.sqrt());
        self.fitter().refine(surfels, &pose, [gate.min(FINE_GATES[0] * size).max(least); 3])
    }

    /// Refines a pose, and judges it.
    pub(crate) fn refine(&self, pose: &Isometry3<f32>) -> Candidate {
        let fit = |pose: &Isometry3<f32>| {
            self.fitted(&self.surfels(&self.near(pose), FITTED_SURFELS), pose)
        };
        let mut pose = fit(pose);
        if self.model.is_slender() {
            pose =
                fit(&self.slid(&pose, &self.model.end_probes, (0.005 * self.model.diameter, 12)));
        }
        self.judge(&pose)
    }

    /// Follows a candidate's corrections, by render and compare, while they fit better.
    pub(crate) fn corrected(&self, mut best: Candidate) -> Candidate {
        for _ in 0..MOST_CORRECTIONS {
            let pose = best.pose * best.comparison.correction;
            if self.model.poses_agree(&pose, &best.pose, LEAST_CORRECTION) {
                break;
            }
            let next = self.judge(&pose);
            if !next.comparison.fits_better_than(&best.comparison) {
                break;
            }
            best = next;
        }
        best
    }

    /// From 1 toward 0 as the sensor contradicts a rough pose; a quick stand-in for [`judge`](Self::judge).
    pub(crate) fn consistency(&self, pose: &Isometry3<f32>) -> f32 {
        self.scene.view.as_ref().map_or(1.0, |view| {
            Visibility::new(&view.image, &self.model.probes, pose, self.rough_tolerance(pose))
                .consistency()
        })
    }

    /// The pose moved along the model's length to where the sensor confirms most of the probes.
    pub(crate) fn slid(
        &self,
        pose: &Isometry3<f32>,
        probes: &[Batch],
        steps: (f32, i32),
    ) -> Isometry3<f32> {
        let Some(view) = &self.scene.view else { return *pose };
        visibility::slid(&view.image, probes, pose, self.rough_tolerance(pose), steps)
    }

    fn rough_tolerance(&self, pose: &Isometry3<f32>) -> f32 {
        let resolution = self.scene.resolution_at(&pose.translation.vector.into());
        (0.5 * ROUGH_TOLERANCE * self.model.size)
            .hypot(3.0 * resolution.noise)
            .max(0.7 * resolution.spacing)
    }

    /// Refines a good pose on all the surfels that are `free`.
    pub(crate) fn polish(
        &self,
        candidate: &Candidate,
        free: impl Fn(u32) -> bool,
    ) -> Isometry3<f32> {
        let mut near = self.near(&candidate.pose);
        near.retain(|&index| free(index));
        let spacing = self.scene.resolution_at(&candidate.pose.translation.vector.into()).spacing;
        let gates = [2.0, 2.0, 1.7, 1.5, 1.5]
            .map(|gate| (gate * candidate.comparison.tolerance).max(spacing));
        self.fitter().refine(&self.surfels(&near, 10 * FITTED_SURFELS), &candidate.pose, gates)
    }
}
