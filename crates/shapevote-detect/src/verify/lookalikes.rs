//! The poses that a model's near symmetries make hard to tell from a candidate's.

use nalgebra::Isometry3;
use shapevote_registration::stages::Motion;

use super::{Candidate, Verifier};
use crate::score::ScoreModel;
use crate::tuning::{
    FAIR_CHANCE, FITTED_SURFELS, LOOKALIKE_AGREEMENT, OTHER_POSE, RENDERED_LOOKALIKES,
};

/// Chance changes the surfels that a pose fits by about this share.
const CHANCE: f32 = 0.03;

impl Verifier<'_> {
    /// The best of them, marked if another fits as well.
    pub(crate) fn best_lookalike(&self, mut best: Candidate, score: &ScoreModel) -> Candidate {
        if self.model.symmetries.near.is_empty()
            || best.comparison.agreement() < LOOKALIKE_AGREEMENT
        {
            return best;
        }
        let mut losers = Vec::new();
        // A pose may need a flip and then a roll.
        for _ in 0..2 {
            let is_fair = score.probability(&best.comparison.weigh(|_| false).0) > FAIR_CHANCE;
            let start = best.pose;
            for pose in self.lookalikes(&best, is_fair) {
                let other = self.judge(&pose);
                let loser = if other.balance() > best.balance() {
                    std::mem::replace(&mut best, other)
                } else {
                    other
                };
                losers.push((loser.balance(), loser.pose));
            }
            if self.model.poses_agree(&start, &best.pose, OTHER_POSE) {
                break;
            }
        }
        let least = best.balance() - best.comparison.doubt();
        let is_rival = |(balance, pose): &(f32, Isometry3<f32>)| {
            *balance > least && !self.model.poses_agree(&best.pose, pose, OTHER_POSE)
        };
        Candidate { has_rival: losers.iter().any(is_rival), ..best }
    }

    /// Those that are worth rendering: all that fit about as many surfels as a fair candidate, or
    /// the one that fits plainly more than a poor one.
    fn lookalikes(&self, candidate: &Candidate, is_fair: bool) -> Vec<Isometry3<f32>> {
        let surfels = self.surfels(
            &self.near(&candidate.pose),
            if is_fair { FITTED_SURFELS } else { FITTED_SURFELS / 3 },
        );
        let reach = (1.5 * candidate.comparison.tolerance).powi(2);
        let closeness = |pose: &Isometry3<f32>| -> f32 {
            let contacts = self.model.field.matching(
                &surfels,
                &Motion::new(&pose.inverse()),
                self.scene.sides(),
            );
            contacts.iter().map(|contact| (1.0 - contact.squared_gap / reach).max(0.0)).sum()
        };
        let (margin, most) =
            if is_fair { (-2.0 * CHANCE, RENDERED_LOOKALIKES) } else { (CHANCE, 1) };
        let least = (1.0 + margin) * closeness(&candidate.pose);
        let poses = self
            .model
            .symmetries
            .near
            .iter()
            .map(|motion| self.fitted(&surfels, &(candidate.pose * motion)));
        let mut poses: Vec<_> =
            poses.map(|pose| (closeness(&pose), pose)).filter(|it| it.0 > least).collect();
        poses.sort_by(|a, b| b.0.total_cmp(&a.0));
        poses.into_iter().take(most).map(|(_, pose)| pose).collect()
    }
}
