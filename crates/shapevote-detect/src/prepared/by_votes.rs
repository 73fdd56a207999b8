//! The search of the `seib2015` preset.

use std::ops::ControlFlow;

use shapevote_geometry::ProgressCallback;
use shapevote_ism::{Activation, Features, Hypothesis, VotingOptions};

use super::PreparedScene;
use crate::scene::Points;
use crate::shot::{ShotVoter, radius_as_cause};
use crate::{Check, Detection, Detector, Error, Findings, Rejection};

/// Matching, voting, and describing the maxima.
const STAGES: usize = 3;

/// A scene's SHOT features matched to the models', to vote with under any settings.
#[derive(Debug, Clone)]
pub struct ShotMatches<'a> {
    scan: &'a PreparedScene<'a>,
    voter: &'a ShotVoter,
    /// None if the scene has no feature.
    activation: Option<Activation<'a>>,
}

/// The scene's features, if the detector votes with them and the scene has any. If the SHOT radius
/// is why it has none, every model is left out with that cause.
pub(super) fn scene_features(
    detector: &Detector,
    points: &mut Points<'_>,
    progress: ProgressCallback<'_>,
) -> Result<Option<Features>, Error> {
    let Some(voter) = &detector.shot else { return Ok(None) };
    match voter.describe(&points.cloud, points.sensor.place(), progress) {
        Ok(features) => Ok(Some(features)),
        Err(Error::Cancelled) => Err(Error::Cancelled),
        Err(error) => {
            if let Some(cause) = radius_as_cause(&error) {
                for model in 0..detector.models.len() {
                    points.leave_out(model, cause.clone(), detector);
                }
            }
            Ok(None)
        }
    }
}

impl PreparedScene<'_> {
    /// The preset's search, with a call before the matching, the voting and each detection.
    pub(super) fn detect_by_votes(
        &self,
        voter: &ShotVoter,
        progress: ProgressCallback<'_>,
    ) -> Result<Findings, Error> {
        Error::unless_cancelled(progress, 0, STAGES)?;
        self.shot_matches(voter.options.neighbours)?.findings_with(&voter.options, progress)
    }

    /// Matches each of the scene's features to its nearest `neighbours`, for studying the votes.
    ///
    /// Fails unless the detector's method is [`Seib2015`](crate::Method::Seib2015).
    pub fn shot_matches(&self, neighbours: usize) -> Result<ShotMatches<'_>, Error> {
        let requirement = "seib2015, for SHOT matches";
        let voter = self
            .detector
            .shot
            .as_ref()
            .ok_or(Error::InvalidOption { name: "the method", requirement })?;
        let activation =
            self.features.as_ref().map(|features| voter.activate(features, neighbours));
        Ok(ShotMatches { scan: self, voter, activation: activation.transpose()? })
    }
}

impl ShotMatches<'_> {
    /// The settings that the detector votes with.
    pub fn options(&self) -> VotingOptions {
        self.voter.options
    }

    /// Every maximum of every model's voting space, with its votes, best first.
    pub fn maxima(&self, options: &VotingOptions) -> Result<Vec<Hypothesis>, Error> {
        let mut maxima = self.maxima_of_usable(options)?;
        // Each class has one example, so both count the models.
        for maximum in &mut maxima {
            let place = self.scan.detector.places[maximum.class as usize];
            (maximum.class, maximum.example) = (place as u32, place);
            maximum.votes.iter_mut().for_each(|vote| vote.example = place);
        }
        Ok(maxima)
    }

    /// Classes are indices into the detector's usable models.
    fn maxima_of_usable(&self, options: &VotingOptions) -> Result<Vec<Hypothesis>, Error> {
        let Some(activation) = &self.activation else { return Ok(Vec::new()) };
        let mut maxima = activation.hypotheses(options)?;
        maxima.retain(|maximum| self.scan.points.is_searchable(maximum.class as usize));
        Ok(maxima)
    }

    /// The maxima that reach the detector's least score, as detections.
    pub fn findings(&self, options: &VotingOptions) -> Result<Findings, Error> {
        self.findings_with(options, &|_| ControlFlow::Continue(()))
    }

    fn findings_with(
        &self,
        options: &VotingOptions,
        progress: ProgressCallback<'_>,
    ) -> Result<Findings, Error> {
        Error::unless_cancelled(progress, 1, STAGES)?;
        let (scan, detector) = (self.scan, self.scan.detector);
        let (mut detections, mut best) =
            (Vec::new(), vec![None::<Detection>; detector.models.len()]);
        for maximum in self.maxima_of_usable(options)? {
            let (model, pose) = (maximum.class as usize, &maximum.scene_from_example);
            let score = self.voter.score(&maximum, options.neighbours);
            if score >= detector.options.least_score || best[model].is_none() {
                Error::unless_cancelled(progress, 2, STAGES)?;
                let found = Detection { score, ..scan.score_model(model, pose)? };
                best[model].get_or_insert_with(|| found.clone());
                detections.push(found);
            }
        }
        scan.keep_wanted(&mut detections);
        let missing = best
            .into_iter()
            .flatten()
            .filter(|best| detections.iter().all(|found| found.model != best.model));
        let rejection = |candidate: Detection| {
            let is_weak = candidate.score < detector.options.least_score;
            Rejection {
                candidate,
                failed: if is_weak { Check::TooFewVotes } else { Check::OutsideRegion },
            }
        };
        let mut rejections: Vec<_> = missing.map(rejection).collect();
        rejections.sort_by(|a, b| b.candidate.score.total_cmp(&a.candidate.score));
        Ok(Findings {
            detections,
            rejections,
            runners_up: Vec::new(),
            unusable: scan.points.unusable.clone(),
            sensor: scan.sensor(),
        })
    }
}
