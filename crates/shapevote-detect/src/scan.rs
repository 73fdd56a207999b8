use std::ops::ControlFlow;

use nalgebra::{Isometry3, Point3, Translation3};
use rayon::prelude::*;
use shapevote_geometry::{ProgressCallback, Sensor, Shape};

use crate::icp::Twist;
use crate::model::REACH;
use crate::scene::{Points, Scene};
use crate::search::{Outcome, search};
use crate::surfel::Motion;
use crate::verify::{Candidate, Verifier};
use crate::{Check, Detection, Detector, Error, Evidence, Findings, FreeMotion, Rejection};

/// A scene that a detector has prepared: to search, or to refine and score poses in.
///
/// ```
/// use nalgebra::Isometry3;
/// use shapevote_detect::Detector;
/// use shapevote_eval::{Part, Scanner, Stage};
///
/// let bracket = Part::AngleBracket.mesh();
/// let mut stage = Stage::table([200.0, 150.0], 1)?;
/// stage.add_object(0, &bracket.clone().into(), Isometry3::identity());
/// let simulated = stage.scan(&Scanner::above(300.0, 20.0, 30.0)?)?;
/// let guess = Isometry3::translation(3.0, 2.0, 2.0) * simulated.objects[0].scene_from_model;
///
/// let (detector, scene) = (Detector::new([("bracket", bracket)])?, simulated.image.into());
/// let scan = detector.prepare(&scene)?;
/// assert!(scan.score("bracket", &guess)?.score < 0.5);
/// assert!(scan.refine("bracket", &guess)?.score > 0.8);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Scan<'a> {
    detector: &'a Detector,
    shape: &'a Shape,
    points: Points<'a>,
    scene: Scene,
}

impl<'a> Scan<'a> {
    pub(crate) fn new(detector: &'a Detector, shape: &'a Shape) -> Result<Self, Error> {
        let Detector { names, models, unit, options, .. } = detector;
        let points = Points::new(shape, options.viewpoint, *unit)?;
        for (name, model) in names.iter().zip(models) {
            points.extent.check(name, f64::from(model.diameter) * unit, options.model_scale)?;
        }
        let scene = Scene::new(&points, models, *unit, options);
        Ok(Self { detector, shape, points, scene })
    }

    /// Where the scene is taken to be seen from.
    pub fn sensor(&self) -> Sensor {
        self.points.sensor
    }

    /// Finds the instances of all models, and says why the others were not found.
    pub fn search(&self) -> Result<Findings, Error> {
        self.search_with_progress(&|_| ControlFlow::Continue(()))
    }

    /// Like [`search`](Self::search), with a call before each round, of which most scenes need
    /// only a few. Fails with [`Error::Cancelled`] if the callback breaks.
    pub fn search_with_progress(&self, progress: ProgressCallback<'_>) -> Result<Findings, Error> {
        let Detector { models, options, .. } = self.detector;
        let hints = vec![Vec::new(); models.len()];
        let mut outcome = search(models, &self.scene, hints, progress)?;
        outcome.standings.admit(&self.scene, &outcome.pool, options.least_score);
        let Outcome { pool, standings } = &outcome;
        let polished = |(index, evidence): &(usize, Evidence)| {
            let (candidate, layer) = (&pool[*index], self.scene.layer(pool[*index].model));
            let is_free = |surfel| {
                standings.owner(layer.points(surfel)[0]).is_none_or(|owner| owner == *index)
            };
            let pose = self.verifier(candidate.model).polish(candidate, is_free);
            self.describe(&Candidate { pose, ..candidate.clone() }, *evidence)
        };
        let mut detections: Vec<_> = standings.winners.par_iter().map(polished).collect();
        detections.sort_by(|a, b| b.score.total_cmp(&a.score));
        let mut counts = vec![0; models.len()];
        detections.retain(|found| {
            let is_kept = found.score >= options.least_score
                && self.is_in_region(found)
                && options.most_instances.is_none_or(|most| counts[found.model] < most);
            counts[found.model] += usize::from(is_kept);
            is_kept
        });
        let missing = (0..models.len()).into_par_iter().filter(|&model| counts[model] == 0);
        let rejections = missing.filter_map(|model| self.best_rejected(model, &outcome)).collect();
        Ok(Findings { detections, rejections, sensor: self.sensor() })
    }

    /// Scores a pose of the named model as it is. Fails if the pose is not finite.
    pub fn score(&self, name: &str, scene_from_model: &Isometry3<f64>) -> Result<Detection, Error> {
        let model = self.detector.index_of(name)?;
        let candidate = self.verifier(model).judge(&self.body_pose(model, scene_from_model)?);
        Ok(Detection { scene_from_model: *scene_from_model, ..self.describe_alone(&candidate) })
    }

    /// Refines a pose of the named model by ICP, and scores it. Fails if the pose is not finite.
    ///
    /// The pose should put the model within about 8 % of its diameter and 20° of the object. It
    /// stays as it is along the motions that the scene leaves [`unconstrained`](Detection::unconstrained).
    pub fn refine(
        &self,
        name: &str,
        scene_from_model: &Isometry3<f64>,
    ) -> Result<Detection, Error> {
        let model = self.detector.index_of(name)?;
        let (verifier, mut pose) = (self.verifier(model), self.body_pose(model, scene_from_model)?);
        // A wide gate reaches farther, but can draw a good pose to the part beneath.
        let from_near = verifier.refine(&pose);
        for _ in 0..2 {
            let surfels = verifier.surfels(&verifier.near(&pose), 1000);
            pose = verifier.fitter().refine(&surfels, &pose, [REACH * verifier.model.diameter; 5]);
        }
        let best = std::cmp::max_by(verifier.refine(&pose), from_near, |a, b| {
            a.merit().total_cmp(&b.merit())
        });
        let pose = verifier.polish(&best, |_| true);
        Ok(self.describe_alone(&verifier.judge(&pose)))
    }

    fn verifier(&self, model: usize) -> Verifier<'_> {
        Verifier::new(&self.detector.models, model, &self.scene)
    }

    fn is_in_region(&self, found: &Detection) -> bool {
        self.detector
            .options
            .region_holds(&found.bounding_box.parent_from_box.translation.vector.into())
    }

    fn best_rejected(
        &self,
        model: usize,
        Outcome { pool, standings }: &Outcome,
    ) -> Option<Rejection> {
        let (candidate, evidence) = (pool.iter().filter(|candidate| candidate.model == model))
            .map(|candidate| (candidate, standings.evidence(&self.scene, candidate)))
            .max_by(|a, b| a.1.score().total_cmp(&b.1.score()))?;
        let candidate = self.describe(candidate, evidence);
        let failed = if candidate.score < self.detector.options.least_score {
            evidence.weakest()
        } else if self.is_in_region(&candidate) {
            Check::Outdone
        } else {
            Check::OutsideRegion
        };
        Some(Rejection { candidate, failed })
    }

    fn body_pose(
        &self,
        model: usize,
        scene_from_model: &Isometry3<f64>,
    ) -> Result<Isometry3<f32>, Error> {
        let mut pose = scene_from_model * self.detector.models[model].model_from_body;
        pose.translation.vector =
            (pose.translation.vector - self.points.cloud.origin().coords) / self.detector.unit;
        let is_rigid =
            pose.translation.vector.norm() < 1e15 && (pose.rotation.norm() - 1.0).abs() < 1e-3;
        Error::require(is_rigid, "the pose", "a finite rigid motion")?;
        Ok(pose.cast())
    }

    fn describe_alone(&self, candidate: &Candidate) -> Detection {
        self.describe(candidate, candidate.evidence(|_| false))
    }

    fn describe(&self, candidate: &Candidate, evidence: Evidence) -> Detection {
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
            name: detector.names[candidate.model].clone(),
            model: candidate.model,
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
        let (cloud, mut points, mut squares) = (&self.points.cloud, Vec::new(), 0.0);
        let mut add_if_on = |index: usize, point: &Point3<f32>| {
            let contact = verifier.model.field.nearest(&into_body.point(&(point * scale)));
            if let Some(contact) =
                contact.filter(|contact| contact.squared_gap < candidate.tolerance.powi(2))
            {
                points.push(index as u32);
                squares += contact.squared_gap;
            }
        };
        if let Shape::Mesh(mesh) = self.shape {
            mesh.vertices().iter().enumerate().for_each(|(index, vertex)| add_if_on(index, vertex));
        } else {
            let cells = near.iter().filter(|&&index| !verifier.layer.is_rim(index));
            for &point in cells.flat_map(|&cell| verifier.layer.points(cell)) {
                add_if_on(cloud.input_index(point as usize), &cloud.points()[point as usize]);
            }
        }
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

impl std::fmt::Debug for Scan<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Scan")
            .field("points", &self.scene.point_count)
            .field("sensor", &self.sensor())
            .finish_non_exhaustive()
    }
}
