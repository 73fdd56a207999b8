mod by_votes;
mod describe;

use std::ops::ControlFlow;

use nalgebra::Isometry3;
use rayon::prelude::*;
use shapevote_geometry::{Progress, ProgressCallback, Sensor, Shape};
use shapevote_ism::Features;

pub use by_votes::ShotMatches;

use crate::scene::{Points, Scene};
use crate::search::search;
use crate::select::{Selection, Verdict};
use crate::tuning::REJECTIONS;
use crate::verify::{Candidate, Verifier};
use crate::{Check, Detection, Detector, Error, Findings, Rejection, ScoredPose};
use shapevote_registration::stages::REACH;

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
pub struct PreparedScene<'a> {
    detector: &'a Detector,
    shape: &'a Shape,
    points: Points<'a>,
    scene: Scene,
    /// Only for the `seib2015` preset.
    features: Option<Features>,
}

impl<'a> PreparedScene<'a> {
    pub(crate) fn new(
        detector: &'a Detector,
        shape: &'a Shape,
        progress: ProgressCallback<'_>,
    ) -> Result<Self, Error> {
        Error::unless_cancelled(progress, 0, 2)?;
        let mut points = Points::new(shape, detector)?;
        Error::unless_cancelled(progress, 1, 2)?;
        let features = by_votes::scene_features(detector, &mut points, &|_| {
            progress(Progress { done: 1, total: 2 })
        })?;
        let scene = Scene::new(shape, &points, detector);
        Ok(Self { detector, shape, points, scene, features })
    }

    /// Where the scene is taken to be seen from.
    pub fn sensor(&self) -> Sensor {
        self.points.sensor
    }

    /// Finds the instances of all models, and says why the others were not found.
    pub fn detect(&self) -> Result<Findings, Error> {
        self.detect_with_progress(&|_| ControlFlow::Continue(()))
    }

    /// Like [`detect`](Self::detect), with a call before each round, of which most scenes need
    /// only a few. Fails with [`Error::Cancelled`] if the callback breaks.
    pub fn detect_with_progress(&self, progress: ProgressCallback<'_>) -> Result<Findings, Error> {
        if let Some(voter) = &self.detector.shot {
            return self.detect_by_votes(voter, progress);
        }
        let selection = self.select(self.detector.options.least_score, progress)?;
        let polished = |&(index, verdict): &(usize, Verdict)| {
            let candidate = &selection.candidates[index];
            let verifier = self.verifier(candidate.model);
            let is_free = |surfel| {
                selection.owner(verifier.layer.points(surfel)[0]).is_none_or(|owner| owner == index)
            };
            let pose = verifier.polish(candidate, is_free);
            self.describe(
                &Candidate { pose, ..candidate.clone() },
                &verdict,
                &selection.ties(index),
            )
        };
        let mut detections: Vec<_> = selection.chosen.par_iter().map(polished).collect();
        self.keep_wanted(&mut detections);
        let models = (0..self.detector.models.len()).into_par_iter();
        let rejected: Vec<_> =
            models.map(|model| self.rejected(model, &selection, &detections)).collect();
        let (rejections, runners_up): (Vec<_>, Vec<_>) = rejected.into_iter().unzip();
        Ok(Findings {
            detections,
            rejections: rejections.into_iter().flatten().collect(),
            runners_up: runners_up.concat(),
            unusable: self.points.unusable.clone(),
            sensor: self.sensor(),
        })
    }

    /// Every pose that a search by point pairs verifies, as examples for a [`ScoreModel`](crate::ScoreModel).
    pub fn candidates(&self) -> Result<Vec<ScoredPose>, Error> {
        let selection = self.select(0.0, &|_| ControlFlow::Continue(()))?;
        let scored = |&(index, verdict): &(usize, Verdict), is_outdone| ScoredPose {
            model: self.detector.places[selection.candidates[index].model],
            scene_from_model: self.scene_from_model(&selection.candidates[index]),
            score: verdict.score,
            terms: verdict.terms,
            is_outdone,
        };
        let chosen = selection.chosen.iter().map(|it| scored(it, false));
        Ok(chosen.chain(selection.others.iter().map(|it| scored(it, true))).collect())
    }

    fn select(
        &self,
        least_score: f64,
        progress: ProgressCallback<'_>,
    ) -> Result<Selection<'_>, Error> {
        let Detector { models, score, .. } = self.detector;
        let mut selection = Selection::new(models, &self.scene, score);
        let searchable = (0..models.len()).filter(|&model| self.points.is_searchable(model));
        search(
            searchable.map(|model| self.verifier(model)).collect(),
            score,
            &mut selection,
            progress,
        )?;
        selection.close(least_score);
        Ok(selection)
    }

    /// Scores a pose of the named model as it is. Fails if the pose is not finite.
    pub fn score(&self, name: &str, scene_from_model: &Isometry3<f64>) -> Result<Detection, Error> {
        self.score_model(self.detector.index_of(name)?, scene_from_model)
    }

    fn score_model(
        &self,
        model: usize,
        scene_from_model: &Isometry3<f64>,
    ) -> Result<Detection, Error> {
        let candidate = self.verifier(model).judge(&self.body_pose(model, scene_from_model)?);
        Ok(Detection { scene_from_model: *scene_from_model, ..self.describe_alone(&candidate) })
    }

    /// Refines a pose of the named model by ICP, and scores it. Fails if the pose is not finite.
    ///
    /// The pose should put the model within about 8 % of its diameter, or less if it is thin,
    /// and 20° of the object. It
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
        for _ in 0..3 {
            let surfels = verifier.surfels(&verifier.near(&pose), 1000);
            pose = verifier.fitter().refine(&surfels, &pose, [REACH * verifier.model.size; 4]);
        }
        let best = std::cmp::max_by(verifier.refine(&pose), from_near, |a, b| {
            a.comparison.balance.total_cmp(&b.comparison.balance)
        });
        let pose = verifier.polish(&best, |_| true);
        Ok(self.describe_alone(&verifier.corrected(verifier.judge(&pose))))
    }

    fn verifier(&self, model: usize) -> Verifier<'_> {
        Verifier::new(&self.detector.models, model, &self.scene)
    }

    /// Sorts detections, best first, and keeps those that the options ask for.
    fn keep_wanted(&self, detections: &mut Vec<Detection>) {
        let (options, mut counts) = (&self.detector.options, vec![0; self.detector.names.len()]);
        detections.sort_by(|a, b| b.score.total_cmp(&a.score));
        detections.retain(|found| {
            let is_kept = found.score >= options.least_score
                && self.is_in_region(found)
                && options.most_instances.is_none_or(|most| counts[found.model] < most);
            counts[found.model] += usize::from(is_kept);
            is_kept
        });
    }

    fn is_in_region(&self, found: &Detection) -> bool {
        self.detector
            .options
            .region_holds(&found.bounding_box.parent_from_box.translation.vector.into())
    }

    /// A model's best candidate if it has no detection, and its next few at places of their own.
    fn rejected(
        &self,
        model: usize,
        selection: &Selection<'_>,
        detections: &[Detection],
    ) -> (Option<Rejection>, Vec<Rejection>) {
        let is_own = |(index, _): &&(usize, Verdict)| selection.candidates[*index].model == model;
        let rejection = |&(index, verdict): &(usize, Verdict), is_chosen: bool| {
            let candidate = self.describe(&selection.candidates[index], &verdict, &[]);
            let failed = if verdict.score < self.detector.options.least_score {
                self.detector.score.weakest(&verdict.terms)
            } else if is_chosen || !self.is_in_region(&candidate) {
                Check::OutsideRegion
            } else {
                Check::Outdone
            };
            Rejection { candidate, failed }
        };
        let (mut best, mut shown) = (None, Vec::<&(usize, Verdict)>::new());
        if detections.iter().all(|found| found.model != self.detector.places[model]) {
            let chosen = selection
                .chosen
                .iter()
                .filter(is_own)
                .max_by(|a, b| a.1.score.total_cmp(&b.1.score));
            shown.extend(chosen.or(selection.others.iter().find(is_own)));
            best = shown.first().map(|first| rejection(first, chosen.is_some()));
        }
        for other in selection.others.iter().filter(is_own) {
            let is_rival = |it: &&(usize, Verdict)| {
                it.0 == other.0
                    || selection
                        .are_rivals(&selection.candidates[it.0], &selection.candidates[other.0])
            };
            if shown.len() < REJECTIONS
                && !shown.iter().any(is_rival)
                && selection.chosen_rival(other.0).is_none()
            {
                shown.push(other);
            }
        }
        let runners_up = shown[usize::from(best.is_some())..]
            .iter()
            .map(|other| rejection(other, false))
            .collect();
        (best, runners_up)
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
}

impl std::fmt::Debug for PreparedScene<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("PreparedScene")
            .field("points", &self.scene.points.len())
            .field("sensor", &self.sensor())
            .finish_non_exhaustive()
    }
}
