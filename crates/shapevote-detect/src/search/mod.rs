//! The search, in rounds: what one round explains no longer votes in the next, which brings out
//! the objects that show less.

mod compete;
mod propose;

use nalgebra::Isometry3;
use rayon::prelude::*;
use shapevote_geometry::{Progress, ProgressCallback};

pub(crate) use compete::Standings;
use propose::{Ballots, leads, shortlist, verify};

use crate::Error;
use crate::model::Model;
use crate::scene::Scene;
use crate::verify::{Candidate, Verifier};
use shapevote_registration::stages::{Surfel, some_of};

/// One ballot in this many is a reference in each round, a different one each time.
const STRIDE: usize = 10;

/// Where few ballots are left, more of them are references, up to this many.
const FEWEST_REFERENCES: usize = 100;

/// The search ends after this many rounds in a row that find nothing new.
const QUIET_ROUNDS: usize = 2;
const MOST_ROUNDS: usize = 12;

/// A round fully tests this many leads, and one more for every so many references.
const FEWEST_TESTS: usize = 4;
const REFERENCES_PER_TEST: usize = 40;

/// Where a model has been found, more are likely: each instance adds this many tests.
const TESTS_PER_INSTANCE: usize = 3;

/// Models that differ by less than this factor in size could be taken for each other.
const SIMILAR_SIZE: f32 = 1.3;

/// All that was tested, and what stands.
pub(crate) struct Outcome {
    pub(crate) pool: Vec<Candidate>,
    pub(crate) standings: Standings,
}

/// The search for one model.
struct Hunt<'a> {
    verifier: Verifier<'a>,
    ballots: Ballots,
    has_voted: Vec<bool>,
    tested: Vec<Isometry3<f32>>,
}

pub(crate) fn search(
    models: &[Model],
    scene: &Scene,
    progress: ProgressCallback<'_>,
) -> Result<Outcome, Error> {
    let start = |index| Hunt::new(Verifier::new(models, index, scene));
    let mut hunts: Vec<_> = (0..models.len()).into_par_iter().map(start).collect();
    let (mut pool, mut standings) = (Vec::<Candidate>::new(), Standings::new(scene));
    let (mut challenged, mut quiet) = (Vec::<(usize, Isometry3<f32>)>::new(), 0);
    let mut most_hopefuls = 0;
    for round in 0..MOST_ROUNDS {
        if progress(Progress { done: round, total: MOST_ROUNDS }).is_break() {
            return Err(Error::Cancelled);
        }
        let tested: Vec<_> = hunts
            .par_iter_mut()
            .flat_map_iter(|hunt| hunt.round(round, &pool, &standings))
            .collect();
        pool.extend(tested);
        standings.hold(scene, &pool);
        let is_new = |candidate: &&Candidate| {
            !challenged.iter().any(|(model, pose)| {
                *model == candidate.model && models[*model].poses_agree(pose, &candidate.pose, 0.05)
            })
        };
        let new: Vec<_> =
            standings.winners.iter().map(|(index, _)| &pool[*index]).filter(is_new).collect();
        quiet =
            if new.is_empty() && standings.hopefuls.len() <= most_hopefuls { quiet + 1 } else { 0 };
        most_hopefuls = most_hopefuls.max(standings.hopefuls.len());
        if quiet == QUIET_ROUNDS {
            break;
        }
        challenged.extend(new.iter().map(|winner| (winner.model, winner.pose)));
        let challengers: Vec<_> = (new.par_iter())
            .flat_map(|winner| {
                hunts
                    .par_iter()
                    .flat_map_iter(|hunt| hunt.challenge(&hunts[winner.model].verifier, winner))
            })
            .collect();
        if !challengers.is_empty() {
            pool.extend(challengers);
            standings.hold(scene, &pool);
        }
    }
    Ok(Outcome { pool, standings })
}

impl<'a> Hunt<'a> {
    fn new(verifier: Verifier<'a>) -> Self {
        let ballots = Ballots::new(&verifier);
        Self { verifier, has_voted: vec![false; ballots.points.len()], ballots, tested: Vec::new() }
    }

    fn round(&mut self, round: usize, pool: &[Candidate], standings: &Standings) -> Vec<Candidate> {
        let Ballots { surfels, points } = &self.ballots;
        let free: Vec<_> =
            (0..points.len()).filter(|&at| standings.owner(points[at]).is_none()).collect();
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
        let leads = leads(&self.verifier, &partners, &references);
        let own = |found: &[(usize, _)]| {
            found.iter().filter(|(index, _)| pool[*index].model == self.verifier.index).count()
        };
        let instances = own(&standings.winners).max(own(&standings.hopefuls));
        let budget = FEWEST_TESTS
            + TESTS_PER_INSTANCE * instances.saturating_sub(1)
            + references.len() / REFERENCES_PER_TEST;
        verify(
            &self.verifier,
            &shortlist(&self.verifier, &leads, partners.len(), &mut self.tested, budget),
        )
    }

    /// Tries this model on a winner's points alone. A winner's points no longer vote, so without
    /// this a near twin, or a better pose, that the first votes missed would never be tested.
    fn challenge(&self, holder: &Verifier<'_>, winner: &Candidate) -> Vec<Candidate> {
        const REFERENCES: usize = 16;
        let (own, other) = (self.verifier.model, holder.model);
        if own.diameter.max(other.diameter) > SIMILAR_SIZE * own.diameter.min(other.diameter) {
            return Vec::new();
        }
        let into_body = shapevote_registration::stages::Motion::new(&winner.pose.inverse());
        let lies_on_winner = |surfel: &&Surfel| {
            let contact = other.field.nearest(&into_body.point(&surfel.position));
            contact.is_some_and(|contact| contact.squared_gap < (2.0 * winner.tolerance).powi(2))
        };
        let surfels: Vec<_> = self.ballots.surfels.iter().filter(lies_on_winner).copied().collect();
        let references: Vec<_> = some_of(&surfels, REFERENCES).copied().collect();
        let mut leads = leads(&self.verifier, &surfels, &references);
        let sides = if self.verifier.scene.view.is_some() { 1 } else { 2 };
        leads.retain(|lead| 10 * sides * lead.explained.len() > 7 * surfels.len());
        let mut tested =
            Vec::from_iter((winner.model == self.verifier.index).then_some(winner.pose));
        verify(&self.verifier, &shortlist(&self.verifier, &leads, surfels.len(), &mut tested, 2))
    }
}
