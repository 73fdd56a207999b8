//! Candidates compete for the scan's points: each point belongs to one object at most.

use crate::Evidence;
use crate::options::LIKELY;
use crate::scene::Scene;
use crate::verify::Candidate;

/// Objects that touch share some cells; a candidate that shares more than this is a second
/// explanation of the same points.
const MOST_SHARED: f32 = 0.3;

/// The best case from which a flat part keeps the search going, and excuses its neighbours.
const HOPEFUL: f64 = 0.95;

const NOBODY: u32 = u32::MAX;

/// The candidates that stand, and the points that they own.
#[derive(Debug, Clone)]
pub(crate) struct Standings {
    /// Indices into the pool, each with its evidence given the others.
    pub(crate) winners: Vec<(usize, Evidence)>,
    owners: Vec<u32>,
    /// The candidates that could win, the most meritorious first, of the first `entered` of the pool.
    entrants: Vec<(usize, f32)>,
    entered: usize,
    /// Flat parts that fit very well, and won their points before anything was held against them.
    pub(super) hopefuls: Vec<(usize, Evidence)>,
}

impl Standings {
    pub(super) fn new(scene: &Scene) -> Self {
        Self {
            winners: Vec::new(),
            owners: vec![NOBODY; scene.point_count],
            entrants: Vec::new(),
            entered: 0,
            hopefuls: Vec::new(),
        }
    }

    pub(crate) fn owner(&self, point: u32) -> Option<usize> {
        Some(self.owners[point as usize])
            .filter(|&owner| owner != NOBODY)
            .map(|owner| owner as usize)
    }

    /// Holds the competition afresh, if the pool has grown by a candidate that could win.
    ///
    /// Flat parts that touch run on into each other. So spill is first forgiven, and then held
    /// against a winner only where no other winner explains it.
    pub(super) fn hold(&mut self, scene: &Scene, pool: &[Candidate]) {
        let (known, new) = (self.entrants.len(), self.entered..pool.len());
        self.entered = pool.len();
        self.entrants.extend(
            new.filter(|&index| pool[index].best_case() >= LIKELY)
                .map(|index| (index, pool[index].merit())),
        );
        if self.entrants.len() == known {
            return;
        }
        self.entrants.sort_by(|a, b| b.1.total_cmp(&a.1));
        let entrants = self.entrants.clone();
        let mut is_out = vec![false; pool.len()];
        for pass in 0.. {
            for (index, _) in std::mem::take(&mut self.winners) {
                self.assign(scene, &pool[index], index as u32, NOBODY);
            }
            for &(index, _) in entrants.iter().filter(|(index, _)| !is_out[*index]) {
                if !self.is_outdone(scene, &pool[index]) {
                    self.assign(scene, &pool[index], NOBODY, index as u32);
                    self.winners.push((index, pool[index].evidence(|_| false)));
                }
            }
            if pass == 0 {
                self.note_hopefuls(scene, pool);
            }
            let mut is_settled = true;
            for rank in 0..self.winners.len() {
                let index = self.winners[rank].0;
                let mut evidence = self.evidence(scene, &pool[index]);
                // In a tray of parts, one that is missed must not bring down its neighbours in turn.
                let kept = self.hopefuls.iter().find(|(hopeful, _)| *hopeful == index);
                if let Some((_, kept)) = kept.filter(|(_, kept)| kept.score() > evidence.score()) {
                    evidence = *kept;
                }
                self.winners[rank].1 = evidence;
                is_out[index] = evidence.score() < LIKELY;
                is_settled &= !is_out[index];
            }
            if is_settled {
                return;
            }
        }
    }

    fn note_hopefuls(&mut self, scene: &Scene, pool: &[Candidate]) {
        let is_hopeful = |candidate: &Candidate| {
            candidate.has_flat_face && candidate.sight.is_some() && candidate.best_case() >= HOPEFUL
        };
        let hopefuls: Vec<_> = self
            .winners
            .iter()
            .map(|(index, _)| *index)
            .filter(|&index| is_hopeful(&pool[index]))
            .collect();
        let evidence = |&index: &usize| {
            let owner = |cell| self.owner(scene.layer(pool[index].model).points(cell)[0]);
            (
                index,
                pool[index]
                    .evidence(|cell| owner(cell).is_some_and(|owner| hopefuls.contains(&owner))),
            )
        };
        self.hopefuls = hopefuls.iter().map(evidence).collect();
    }

    /// Adds unlikely candidates, down to `least_score`, on points that are still free. They change
    /// nothing for the likely ones, so a least score only ever filters.
    pub(crate) fn admit(&mut self, scene: &Scene, pool: &[Candidate], least_score: f64) {
        if least_score >= LIKELY {
            return;
        }
        let mut entrants: Vec<_> =
            (0..pool.len()).map(|index| (index, self.evidence(scene, &pool[index]))).collect();
        entrants.retain(|(index, evidence)| {
            evidence.score() >= least_score && !pool[*index].support.explained.is_empty()
        });
        entrants.sort_by(|a, b| b.1.score().total_cmp(&a.1.score()));
        for (index, evidence) in entrants {
            if !self.is_outdone(scene, &pool[index]) {
                self.assign(scene, &pool[index], NOBODY, index as u32);
                self.winners.push((index, evidence));
            }
        }
    }

    /// A candidate's evidence, given the winners.
    pub(crate) fn evidence(&self, scene: &Scene, candidate: &Candidate) -> Evidence {
        candidate.evidence(|cell| self.is_owned(scene, candidate, cell))
    }

    /// Whether the winners own too much of what the candidate explains.
    pub(crate) fn is_outdone(&self, scene: &Scene, candidate: &Candidate) -> bool {
        let explained = &candidate.support.explained;
        let owned = explained.iter().filter(|&&cell| self.is_owned(scene, candidate, cell));
        owned.count() as f32 > MOST_SHARED * explained.len() as f32
    }

    fn is_owned(&self, scene: &Scene, candidate: &Candidate, cell: u32) -> bool {
        self.owner(scene.layer(candidate.model).points(cell)[0]).is_some()
    }

    fn assign(&mut self, scene: &Scene, candidate: &Candidate, from: u32, to: u32) {
        let layer = scene.layer(candidate.model);
        // A cell is asked for by its first point, but another layer's cells start elsewhere.
        let marked = if scene.has_one_layer() { 1 } else { usize::MAX };
        for &point in candidate
            .support
            .explained
            .iter()
            .flat_map(|&cell| layer.points(cell).iter().take(marked))
        {
            let owner = &mut self.owners[point as usize];
            *owner = if *owner == from { to } else { *owner };
        }
    }
}
