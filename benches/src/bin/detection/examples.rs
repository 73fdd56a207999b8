//! The poses that a search verifies in a trial, each labelled by the truth.

use std::path::Path;

use anyhow::Result;
use shapevote::detect::{
    Detector, DetectorOptions, ScoreExample, ScoreModel, ScoredPose, Terms, Viewpoint,
};
use shapevote::geometry::{PointTree, diameter, stratified_indices};
use shapevote::nalgebra::{Isometry3, Point3};
use shapevote::{PointCloud, Shape};

use crate::trials::{Trial, trial};

/// A pose is right if it moves the model's points less than the first share of its size on average,
/// and wrong if by more than the second. Those between teach nothing, and are left out.
const RIGHT_AND_WRONG: [f64; 2] = [0.06, 0.12];

/// A pose with nearly all its surface within this share of the size from the object's, as a box that
/// is turned over has, is right if it fits the scan as well as the true one does, and else left out.
const TWIN: f32 = 0.045;

/// Chance changes the agreement of a pose by this much.
const CHANCE: f32 = 0.01;

/// A pose that a better one outdoes is only reported if the search misses that one, so it counts
/// less. So does a hopeless one, of which a scan has hundreds.
const OUTDONE_WEIGHT: f32 = 0.05;
const HOPELESS: f64 = 0.003;

/// One trial in this many is searched with no viewpoint.
const BLIND: u64 = 13;

/// What a search of one trial teaches.
pub(crate) struct Lesson {
    pub(crate) kind: &'static str,
    /// Each example, and the pose that it is of.
    pub(crate) examples: Vec<(ScoreExample, ScoredPose)>,
    /// Objects that are at least half unoccluded, and how many of them got a likely pose.
    pub(crate) objects: usize,
    pub(crate) found: usize,
}

/// Searches a trial with this score. A trial whose models or scene are refused teaches nothing.
pub(crate) fn lesson(data: &Path, seed: u64, score: &ScoreModel) -> Result<Lesson> {
    let Trial { kind, models, scene, objects } = trial(data, seed)?;
    let (mut options, is_blind) = (DetectorOptions::default(), seed.is_multiple_of(BLIND));
    options.viewpoint = if is_blind { Viewpoint::Unknown } else { Viewpoint::Automatic };
    let kind = if is_blind { "no viewpoint" } else { kind };
    let mut lesson = Lesson { kind, examples: Vec::new(), objects: 0, found: 0 };
    let named = models.iter().enumerate().map(|(index, model)| (index.to_string(), model.clone()));
    let Ok(detector) = Detector::with_options(named, &options) else { return Ok(lesson) };
    let detector = detector.with_score(score.clone());
    let Ok(scan) = detector.prepare(&scene) else { return Ok(lesson) };
    let surfaces = models.iter().map(Surface::new).collect::<Result<Vec<_>>>()?;
    let mut truths = Vec::new();
    for object in &objects {
        let Ok(mut exact) = scan.refine(&object.model.to_string(), &object.scene_from_model) else {
            continue;
        };
        exact.scene_from_model = object.scene_from_model;
        truths.push((
            object,
            detector.equivalent_poses(&exact, 90)?,
            false,
            agreement(&exact.evidence.terms),
        ));
    }
    for pose in scan.candidates()? {
        let (surface, mut label) = (&surfaces[pose.model], Some(false));
        for (_, poses, is_found, best) in truths.iter_mut().filter(|it| it.0.model == pose.model) {
            match surface.label(
                poses,
                &pose.scene_from_model,
                agreement(&pose.terms) > *best - CHANCE,
            ) {
                Some(true) => {
                    *is_found |= !pose.is_outdone && pose.score >= options.least_score;
                    label = Some(true);
                }
                None => label = label.filter(|&is_right| is_right),
                Some(false) => {}
            }
        }
        lesson.examples.extend(label.map(|is_right| (example(&pose, is_right), pose)));
    }
    truths.retain(|it| it.0.unoccluded >= 0.5);
    (lesson.objects, lesson.found) = (truths.len(), truths.iter().filter(|it| it.2).count());
    Ok(lesson)
}

pub(crate) fn example(pose: &ScoredPose, is_right: bool) -> ScoreExample {
    let is_minor = pose.is_outdone || (pose.score < HOPELESS && !is_right);
    ScoreExample {
        terms: pose.terms,
        is_right,
        weight: if is_minor { OUTDONE_WEIGHT } else { 1.0 },
    }
}

fn agreement(terms: &Terms) -> f32 {
    terms.iter().find(|(name, _)| *name == "agreement").map_or(0.0, |(_, value)| value)
}

/// A model's points, to measure poses by.
struct Surface {
    cloud: PointCloud,
    tree: PointTree,
    probes: Vec<Point3<f64>>,
    /// The diameter, or less for a thin shape, so that the next rod in a row is a wrong pose.
    size: f64,
}

impl Surface {
    fn new(model: &Shape) -> Result<Self> {
        let cloud = match model {
            Shape::Mesh(mesh) => mesh.sample(12_000, 0)?,
            Shape::Cloud(cloud) => cloud.clone(),
            Shape::Depth(image) => image.to_cloud()?,
        };
        let girth = if let Shape::Mesh(mesh) = model { mesh.area().sqrt() } else { f64::MAX };
        let probes =
            stratified_indices(cloud.len(), 200).map(|at| cloud.to_world(&cloud.points()[at]));
        Ok(Self {
            tree: PointTree::new(cloud.points()),
            probes: probes.collect(),
            size: girth.min(diameter(cloud.points()).into()),
            cloud,
        })
    }

    /// Whether a pose is right, given the true one and those that look the same; none if in doubt.
    fn label(
        &self,
        truths: &[Isometry3<f64>],
        found: &Isometry3<f64>,
        fits_as_well: bool,
    ) -> Option<bool> {
        let few = || self.probes.iter().step_by(10);
        let error = |truth: &Isometry3<f64>| {
            let motion = truth.inv_mul(found);
            few().map(|point| (motion * point - point).norm()).sum::<f64>() / few().count() as f64
        };
        let least = truths.iter().map(error).fold(f64::MAX, f64::min) / self.size;
        let motion = truths[0].inv_mul(found);
        let is_off = |point: &&Point3<f64>| {
            self.tree
                .nearest(&self.cloud.to_local(&(motion * *point)), TWIN * self.size as f32)
                .is_none()
        };
        let is_twin = || self.probes.iter().filter(is_off).nth(self.probes.len() / 100).is_none();
        match least {
            _ if least < RIGHT_AND_WRONG[0] => Some(true),
            _ if is_twin() => fits_as_well.then_some(true),
            _ if least < RIGHT_AND_WRONG[1] => None,
            _ => Some(false),
        }
    }
}
