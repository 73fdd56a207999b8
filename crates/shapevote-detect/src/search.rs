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
    CHALLENGE_REFERENCES, CHALLENGE_SHARE, CHALLENGE_TESTS, FAIR_CHANCE, FEWEST_REFERENCES,
    FEWEST_TESTS, FINE_RESOLUTION, MOST_ROUNDS, MOST_TEST_FACTOR, QUIET_ROUNDS,
    REFERENCES_PER_TEST, SAME_PLACE, SAME_POSE, SECOND_LOOKS, SIMILAR_SIZE, STRIDE,
    TESTS_PER_INSTANCE,
};
use crate::verify::{Candidate, Verifier};

/// The search for one model.
struct ModelSearch<'a> {
    verifier: Verifier<'a>,
    score: &'a ScoreModel,
    sampled: SampledPoints,
    has_voted: Vec<bool>,
    fewest_tests: usize,
    tested: Vec<Isometry3<f32>>,
    /// The poses that were chosen or promising in any round.
    found: Vec<Isometry3<f32>>,
    /// The rejected poses that had a second look, and how many candidates were considered for one.
    retried: Vec<Isometry3<f32>>,
    considered: usize,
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
        let near_misses: Vec<_> =
            searches.iter_mut().flat_map(|search| search.near_misses(selection)).collect();
        if new.is_empty()
            && near_misses.is_empty()
            && searches.iter().all(|search| search.quiet >= QUIET_ROUNDS)
        {
            break;
        }
        let challenges =
            new.par_iter().flat_map(|held| searches.par_iter().map(move |search| (search, held)));
        let own = |model: usize| searches.iter().find(|search| search.verifier.index == model);
        let retries = near_misses.par_iter().filter_map(|held| Some((own(held.0.index)?, held)));
        let challengers = challenges
            .chain(retries)
            .flat_map_iter(|(search, (holder, held))| search.challenge(holder, held, selection));
        selection.extend(challengers.collect());
    }
    Ok(())
}

impl<'a> ModelSearch<'a> {
    fn new(verifier: Verifier<'a>, score: &'a ScoreModel) -> Self {
        let sampled = SampledPoints::new(&verifier);
        // The scene's origin is the median of its points.
        let spacing = verifier.scene.resolution_at(&nalgebra::Point3::origin()).spacing;
        let factor =
            (FINE_RESOLUTION * spacing / verifier.model.size).powi(2).clamp(1.0, MOST_TEST_FACTOR);
        let has_voted = vec![false; sampled.points.len()];
        Self {
            verifier,
            score,
            sampled,
            has_voted,
            fewest_tests: (FEWEST_TESTS as f32 * factor) as usize,
            tested: Vec::new(),
            found: Vec::new(),
            retried: Vec::new(),
            considered: 0,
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
        let budget = self.fewest_tests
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

    /// The best of this model's new candidates that have a chance, at places that nothing holds.
    fn near_misses(&mut self, selection: &Selection<'_>) -> Vec<(Verifier<'a>, Candidate)> {
        let new =
            std::mem::replace(&mut self.considered, selection.candidates.len())..self.considered;
        let own = new.filter(|&index| selection.candidates[index].model == self.verifier.index);
        let mut own: Vec<_> = own.map(|index| (selection.verdict(index).score, index)).collect();
        own.retain(|&(score, index)| {
            score > FAIR_CHANCE && selection.chosen_rival(index).is_none()
        });
        own.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut chosen = Vec::new();
        for candidate in own.iter().map(|&(_, index)| &selection.candidates[index]) {
            let is_near = |pose: &Isometry3<f32>| {
                (pose.translation.vector - candidate.pose.translation.vector).norm()
                    < SAME_PLACE * self.verifier.model.size
            };
            if self.quiet < QUIET_ROUNDS
                && chosen.len() < SECOND_LOOKS
                && !self.retried.iter().any(is_near)
            {
                self.retried.push(candidate.pose);
                chosen.push((self.verifier, candidate.clone()));
            }
        }
        chosen
    }

    /// Tries this model on the points about a candidate alone, where clutter drowns no votes. Without
    /// this a near twin, or a better pose, that the first votes missed would never be tested.
    fn challenge(
        &self,
        holder: &Verifier<'_>,
        held: &Candidate,
        selection: &Selection<'_>,
    ) -> Vec<Candidate> {
        let (own, other) = (self.verifier.model, holder.model);
        if own.diameter.max(other.diameter) > SIMILAR_SIZE * own.diameter.min(other.diameter) {
            return Vec::new();
        }
        let into_body = Motion::new(&held.pose.inverse());
        let is_own = |owner: usize| selection.candidates[owner].pose == held.pose;
        let is_about = |(surfel, point): &(&Surfel, &u32)| {
            other.field.nearest(&into_body.point(&surfel.position)).is_some()
                && selection.owner(**point).is_none_or(is_own)
        };
        let about = self.sampled.surfels.iter().zip(&self.sampled.points).filter(is_about);
        let surfels: Vec<_> = about.map(|(surfel, _)| *surfel).collect();
        let references: Vec<_> = some_of(&surfels, CHALLENGE_REFERENCES).copied().collect();
        let mut hypotheses = hypotheses(&self.verifier, &surfels, &references);
        let sides = if self.verifier.scene.sensor.is_some() { 1 } else { 2 };
        hypotheses.retain(|it| CHALLENGE_SHARE * sides * it.inliers.len() > surfels.len());
        let mut tested = Vec::from_iter((held.model == self.verifier.index).then_some(held.pose));
        self.verify(&shortlist(
            &self.verifier,
            &hypotheses,
            surfels.len(),
            &mut tested,
            CHALLENGE_TESTS,
        ))
    }

    fn verify(&self, poses: &[Isometry3<f32>]) -> Vec<Candidate> {
        let verify = |pose| self.verifier.settle(self.verifier.refine(pose), self.score);
        poses.par_iter().with_max_len(1).map(verify).collect()
    }
}
