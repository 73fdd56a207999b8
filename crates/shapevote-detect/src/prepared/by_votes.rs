//! The search of the `seib2015` preset.

use shapevote_ism::{Activation, Hypothesis, VotingOptions};

use super::PreparedScene;
use crate::shot::ShotVoter;
use crate::{Check, Detection, Error, Findings, Rejection};

/// A scene's SHOT features matched to the models', to vote with under any settings.
#[derive(Debug, Clone)]
pub struct ShotMatches<'a> {
    scan: &'a PreparedScene<'a>,
    voter: &'a ShotVoter,
    /// None if the scene has no feature.
    activation: Option<Activation<'a>>,
}

impl PreparedScene<'_> {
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
        Ok(self
            .activation
            .as_ref()
            .map_or(Ok(Vec::new()), |activation| activation.hypotheses(options))?)
    }

    /// The maxima that reach the detector's least score, as detections.
    pub fn findings(&self, options: &VotingOptions) -> Result<Findings, Error> {
        let (scan, detector) = (self.scan, self.scan.detector);
        let (mut detections, mut best) =
            (Vec::new(), vec![None::<Detection>; detector.names.len()]);
        for maximum in self.maxima(options)? {
            let (model, pose) = (maximum.class as usize, &maximum.scene_from_example);
            let score = self.voter.score(&maximum, options.neighbours);
            if score >= detector.options.least_score || best[model].is_none() {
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
        let rejections = missing.map(rejection).collect();
        Ok(Findings {
            detections,
            rejections,
            runners_up: Vec::new(),
            unusable: scan.points.unusable.clone(),
            sensor: scan.sensor(),
        })
    }
}
