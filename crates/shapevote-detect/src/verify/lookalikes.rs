//! The poses that a model's near symmetries make hard to tell from a candidate's.

use nalgebra::Isometry3;
use shapevote_registration::stages::Motion;

use super::{Candidate, Verifier};
use crate::score::ScoreModel;
use crate::tuning::{
    FAIR_CHANCE, FITTED_SURFELS, LOOKALIKE_AGREEMENT, OTHER_POSE, RENDERED_LOOKALIKES, SLIM_CHANCE,
};

/// Chance changes the surfels that a pose fits by about this share.
const CHANCE: f32 = 0.03;

/// A lookalike with this share of the best balance may overtake it, once both are corrected.
const CONTENDER: f32 = 0.75;

impl Verifier<'_> {
    /// The best pose about a refined one: corrected, or turned by a near symmetry. It is marked if
    /// another fits as well.
    pub(crate) fn settle(&self, first: Candidate, score: &ScoreModel) -> Candidate {
        let chance = |it: &Candidate| score.probability(&it.comparison.weigh(|_| true).0);
        let is_turned =
            |a: &Candidate, b: &Candidate| !self.model.poses_agree(&a.pose, &b.pose, OTHER_POSE);
        let by_balance =
            |a: &Candidate, b: &Candidate| b.comparison.balance.total_cmp(&a.comparison.balance);
        let has_lookalikes = !self.model.symmetries.near.is_empty()
            && first.comparison.agreement() >= LOOKALIKE_AGREEMENT;
        let mut all = vec![first];
        // A pose may need a flip and then a roll.
        for _ in (0..2).filter(|_| has_lookalikes) {
            let start = all[0].clone();
            let poses = self.lookalikes(&start, chance(&start) > FAIR_CHANCE);
            all.extend(poses.iter().map(|pose| self.judge(pose)));
            all.sort_by(by_balance);
            if !is_turned(&start, &all[0]) {
                break;
            }
        }
        let best = all.remove(0);
        all.retain(|other| is_turned(&best, other));
        if chance(&best) < SLIM_CHANCE {
            return best;
        }
        let least = CONTENDER * best.comparison.balance;
        let contender = all.into_iter().next().filter(|other| other.comparison.balance > least);
        let mut all: Vec<_> =
            [best].into_iter().chain(contender).map(|it| self.corrected(it)).collect();
        all.sort_by(by_balance);
        let best = all.remove(0);
        let least = best.comparison.balance - best.comparison.doubt();
        Candidate { has_rival: all.iter().any(|other| other.comparison.balance > least), ..best }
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
