//! The search, in rounds: what one round explains does not vote in the next, which brings out the
//! objects that show less.

use nalgebra::Isometry3;
use rayon::prelude::*;
use shapevote_geometry::ProgressCallback;
use shapevote_registration::stages::{Motion, Surfel, some_of};

use crate::Error;
use crate::propose::{SampledPoints, hypotheses, shortlist};
use crate::score::ScoreModel;
use crate::select::Selection;
use crate::tuning::{
    FEWEST_REFERENCES, FEWEST_TESTS, MOST_ROUNDS, QUIET_ROUNDS, REFERENCES_PER_TEST, SAME_POSE,
    SIMILAR_SIZE, STRIDE, TESTS_PER_INSTANCE,
};
use crate::verify::{Candidate, Verifier};

/// The search for one model.
struct ModelSearch<'a> {
    verifier: Verifier<'a>,
    score: &'a ScoreModel,
    sampled: SampledPoints,
    has_voted: Vec<bool>,
    tested: Vec<Isometry3<f32>>,
    /// The poses that were chosen or promising in any round.
    found: Vec<Isometry3<f32>>,
    /// Rounds since the last new one.
    quiet: usize,
}

/// Adds candidates for each verifier's model to the selection.
pub(crate) fn search(
    verifiers: Vec<Verifier<'_>>,
    score: &ScoreModel,
    selection: &mut Selection<'_>,
    progress: ProgressCallback<'_>,
) -> Result<(), Error> {
    let mut searches: Vec<_> =
        verifiers.into_par_iter().map(|verifier| ModelSearch::new(verifier, score)).collect();
    for round in 0..MOST_ROUNDS {
        Error::unless_cancelled(progress, round, MOST_ROUNDS)?;
        let active = searches.par_iter_mut().filter(|search| search.quiet < QUIET_ROUNDS);
        let candidates = active.flat_map_iter(|search| search.round(round, selection)).collect();
        selection.extend(candidates);
        let new: Vec<_> =
            searches.iter_mut().flat_map(|search| search.take_note(selection)).collect();
        if searches.iter().all(|search| search.quiet >= QUIET_ROUNDS) {
            break;
        }
        let challengers = new.par_iter().flat_map(|(holder, candidate)| {
            searches.par_iter().flat_map_iter(|search| search.challenge(holder, candidate))
        });
        selection.extend(challengers.collect());
    }
    Ok(())
}

impl<'a> ModelSearch<'a> {
    fn new(verifier: Verifier<'a>, score: &'a ScoreModel) -> Self {
        let sampled = SampledPoints::new(&verifier);
        let has_voted = vec![false; sampled.points.len()];
        Self {
            verifier,
            score,
            sampled,
            has_voted,
            tested: Vec::new(),
            found: Vec::new(),
            quiet: 0,
        }
    }

    fn round(&mut self, round: usize, selection: &Selection<'_>) -> Vec<Candidate> {
        let SampledPoints { surfels, points } = &self.sampled;
        let free: Vec<_> =
            (0..points.len()).filter(|&at| selection.owner(points[at]).is_none()).collect();
        let mut fresh: Vec<_> = free.iter().copied().filter(|&at| !self.has_voted[at]).collect();
        let count = (free.len() / STRIDE).max(FEWEST_REFERENCES).min(fresh.len());
        // One at random from each run, as a fixed stride would fall into step with the grid.
        let (mut random, all) = (fastrand::Rng::with_seed(round as u64), fresh.len());
        fresh = (0..count)
            .map(|run| fresh[random.usize(run * all / count..(run + 1) * all / count)])
            .collect();
        fresh.iter().for_each(|&at| self.has_voted[at] = true);
        let [partners, references] =
            [&free, &fresh].map(|at| at.iter().map(|&at| surfels[at]).collect::<Vec<_>>());
        let hypotheses = hypotheses(&self.verifier, &partners, &references);
        let budget = FEWEST_TESTS
            + TESTS_PER_INSTANCE * self.found.len().saturating_sub(1)
            + references.len() / REFERENCES_PER_TEST;
        let poses =
            shortlist(&self.verifier, &hypotheses, partners.len(), &mut self.tested, budget);
        self.verify(&poses)
    }

    /// This model's instances that are new in the selection.
    fn take_note(&mut self, selection: &Selection<'_>) -> Vec<(Verifier<'a>, Candidate)> {
        let standing = selection.chosen.iter().map(|(index, _)| index).chain(&selection.promising);
        let mut new = Vec::new();
        for candidate in standing.map(|&index| &selection.candidates[index]) {
            let is_known =
                |pose| self.verifier.model.poses_agree(pose, &candidate.pose, 2.0 * SAME_POSE);
            if candidate.model == self.verifier.index && !self.found.iter().any(is_known) {
                self.found.push(candidate.pose);
                new.push((self.verifier, candidate.clone()));
            }
        }
        self.quiet = if new.is_empty() { self.quiet + 1 } else { 0 };
        new
    }

    /// Tries this model on a detection's points alone. They do not vote again, so without this a
    /// near twin, or a better pose, that the first votes missed would never be tested.
    fn challenge(&self, holder: &Verifier<'_>, held: &Candidate) -> Vec<Candidate> {
        const REFERENCES: usize = 16;
        const TESTS: usize = 2;
        let (own, other) = (self.verifier.model, holder.model);
        if own.diameter.max(other.diameter) > SIMILAR_SIZE * own.diameter.min(other.diameter) {
            return Vec::new();
        }
        let (into_body, reach) = (
            Motion::new(&held.pose.inverse()),
            2.0 * held.comparison.tolerance + holder.layer.size,
        );
        let lies_on_it = |surfel: &&Surfel| {
            let contact = other.field.nearest(&into_body.point(&surfel.position));
            contact.is_some_and(|contact| contact.squared_gap < reach * reach)
        };
        let surfels: Vec<_> = self.sampled.surfels.iter().filter(lies_on_it).copied().collect();
        let references: Vec<_> = some_of(&surfels, REFERENCES).copied().collect();
        let mut hypotheses = hypotheses(&self.verifier, &surfels, &references);
        let sides = if self.verifier.scene.sensor.is_some() { 1 } else { 2 };
        hypotheses.retain(|it| 2 * sides * it.inliers.len() > surfels.len());
        let mut tested = Vec::from_iter((held.model == self.verifier.index).then_some(held.pose));
        self.verify(&shortlist(&self.verifier, &hypotheses, surfels.len(), &mut tested, TESTS))
    }

    fn verify(&self, poses: &[Isometry3<f32>]) -> Vec<Candidate> {
        let verify = |pose| self.verifier.best_lookalike(self.verifier.refine(pose), self.score);
        poses.par_iter().with_max_len(1).map(verify).collect()
    }
}
