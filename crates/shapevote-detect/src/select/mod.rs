//! The joint choice: of all candidates, the set that explains the scan best (Aldoma et al. 2012).

mod packing;
mod rivals;

use rayon::prelude::*;

use crate::model::Model;
use crate::options::LIKELY;
use crate::scene::Scene;
use crate::score::{ScoreModel, Terms};
use crate::tuning::{PROMISING, TIE_DEVIATIONS, TIE_ODDS};
use crate::verify::{Candidate, Verifier};

const NOBODY: u32 = u32::MAX;

/// A candidate's worth, given the others.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Verdict {
    pub(crate) terms: Terms,
    pub(crate) score: f64,
    /// The area that speaks for it, less what speaks against it.
    balance: f32,
}

impl Verdict {
    pub(crate) fn new(
        candidate: &Candidate,
        score: &ScoreModel,
        excused: impl Fn(u32) -> bool,
    ) -> Self {
        let (terms, balance) = candidate.comparison.weigh(excused);
        let is_seen = !candidate.comparison.inliers.is_empty();
        Self { terms, score: if is_seen { score.probability(&terms) } else { 0.0 }, balance }
    }

    /// The area that it is expected to explain.
    fn weight(&self) -> f32 {
        self.balance.max(f32::MIN_POSITIVE) * self.score as f32
    }
}

/// A candidate that could be likely, if all that runs on beyond it were other objects.
struct Entrant {
    candidate: usize,
    best_case: Verdict,
    /// The scan's points on it, once it has been chosen.
    points: Option<Vec<u32>>,
}

/// All candidates so far, and those that are chosen.
pub(crate) struct Selection<'a> {
    models: &'a [Model],
    scene: &'a Scene,
    score: &'a ScoreModel,
    pub(crate) candidates: Vec<Candidate>,
    entrants: Vec<Entrant>,
    /// For each entrant, those that cannot be right if it is.
    rivals: Vec<Vec<usize>>,
    /// Indices into the candidates.
    pub(crate) chosen: Vec<(usize, Verdict)>,
    /// The rest, best first, once the selection is closed.
    pub(crate) others: Vec<(usize, Verdict)>,
    /// Those that lack only neighbours, which may still be found.
    pub(crate) promising: Vec<usize>,
    /// For each of the scan's points, the candidate that it lies on.
    owners: Vec<u32>,
    /// The entrants that own points, the chosen ones first.
    marked: Vec<usize>,
}

impl<'a> Selection<'a> {
    pub(crate) fn new(models: &'a [Model], scene: &'a Scene, score: &'a ScoreModel) -> Self {
        Self {
            models,
            scene,
            score,
            candidates: Vec::new(),
            entrants: Vec::new(),
            rivals: Vec::new(),
            chosen: Vec::new(),
            others: Vec::new(),
            promising: Vec::new(),
            owners: vec![NOBODY; scene.points.len()],
            marked: Vec::new(),
        }
    }

    /// The chosen or promising candidate that a point lies on.
    pub(crate) fn owner(&self, point: u32) -> Option<usize> {
        Some(self.owners[point as usize]).filter(|&owner| owner != NOBODY).map(|it| it as usize)
    }

    /// Adds candidates, and chooses afresh if one of them could be likely.
    pub(crate) fn extend(&mut self, candidates: Vec<Candidate>) {
        let (known, first) = (self.entrants.len(), self.candidates.len());
        let entrant = |(index, candidate): (usize, &Candidate)| {
            // Neighbours may also be missing, so the best case is the better of all and none.
            let [alone, amid] =
                [false, true].map(|excused| Verdict::new(candidate, self.score, |_| excused));
            let best_case = if amid.score > alone.score {
                Verdict { score: amid.score, ..alone }
            } else {
                alone
            };
            (best_case.score >= LIKELY).then_some(Entrant {
                candidate: first + index,
                best_case,
                points: None,
            })
        };
        let entrants: Vec<_> = candidates.par_iter().enumerate().filter_map(entrant).collect();
        self.entrants.extend(entrants);
        self.candidates.extend(candidates);
        let earlier = |new: usize| -> Vec<usize> {
            let candidate = |entrant: usize| &self.candidates[self.entrants[entrant].candidate];
            (0..new).filter(|&old| self.are_rivals(candidate(new), candidate(old))).collect()
        };
        let lists: Vec<_> = (known..self.entrants.len()).into_par_iter().map(earlier).collect();
        for (new, list) in (known..).zip(lists) {
            list.iter().for_each(|&old| self.rivals[old].push(new));
            self.rivals.push(list);
        }
        if self.entrants.len() > known {
            self.choose();
        }
    }

    /// Parts that touch run on into each other, so each needs its neighbours to be accepted. The
    /// choice starts from everyone's best case, and drops those that the others do not bear out.
    fn choose(&mut self) {
        let mut weights: Vec<_> =
            self.entrants.iter().map(|it| Some(it.best_case.weight())).collect();
        let mut packed = packing::pack(&weights, &self.rivals);
        let mut promising = packed.clone();
        promising.retain(|&entrant| self.entrants[entrant].best_case.score >= PROMISING);
        let mut is_judged = vec![false; weights.len()];
        loop {
            self.mark(&packed);
            let verdict = |&entrant: &usize| self.verdict(self.entrants[entrant].candidate);
            let verdicts: Vec<_> = packed.par_iter().map(verdict).collect();
            let mut is_settled = true;
            for (&entrant, verdict) in packed.iter().zip(&verdicts) {
                if verdict.score < LIKELY {
                    (weights[entrant], is_settled) = (None, false);
                } else if !std::mem::replace(&mut is_judged[entrant], true) {
                    let weight =
                        Verdict { score: verdict.score, ..self.entrants[entrant].best_case }
                            .weight();
                    is_settled &= weights[entrant] == Some(weight);
                    weights[entrant] = Some(weight);
                }
            }
            if is_settled {
                let candidates = packed.iter().map(|&entrant| self.entrants[entrant].candidate);
                self.chosen = candidates.zip(verdicts).collect();
                break;
            }
            packed = packing::pack(&weights, &self.rivals);
        }
        promising.retain(|at| {
            !packed.contains(at) && self.rivals[*at].iter().all(|it| !packed.contains(it))
        });
        self.promising =
            promising.iter().map(|&entrant| self.entrants[entrant].candidate).collect();
        self.mark(&[packed, promising].concat());
    }

    /// Makes these entrants the owners of their points.
    fn mark(&mut self, entrants: &[usize]) {
        let points_on = |&entrant: &usize| {
            let candidate = &self.candidates[self.entrants[entrant].candidate];
            let on = Verifier::new(self.models, candidate.model, self.scene).points_on(candidate);
            (entrant, on.into_iter().map(|(point, _)| point).collect())
        };
        let new = entrants.par_iter().filter(|&&entrant| self.entrants[entrant].points.is_none());
        for (entrant, points) in new.map(points_on).collect::<Vec<_>>() {
            self.entrants[entrant].points = Some(points);
        }
        let old = std::mem::replace(&mut self.marked, entrants.to_vec());
        let cleared = old.iter().map(|&entrant| (entrant, NOBODY));
        let owned = entrants.iter().rev().map(|&at| (at, self.entrants[at].candidate as u32));
        for (entrant, owner) in cleared.chain(owned) {
            let points = self.entrants[entrant].points.iter().flatten();
            points.for_each(|&point| self.owners[point as usize] = owner);
        }
    }

    /// Ends the search: only the chosen own points. Then others are added where they have no
    /// rival, down to `least_score` if that is under likely. They change nothing for the first.
    pub(crate) fn close(&mut self, least_score: f64) {
        self.promising.clear();
        let chosen = self.marked[..self.chosen.len()].to_vec();
        self.mark(&chosen);
        let least_score = least_score.min(LIKELY);
        for (index, verdict) in self.unchosen() {
            let is_seen = !self.candidates[index].comparison.inliers.is_empty();
            if verdict.score >= least_score && is_seen && self.chosen_rival(index).is_none() {
                self.chosen.push((index, verdict));
            } else {
                self.others.push((index, verdict));
            }
        }
    }

    /// The candidates that are not chosen, best first.
    fn unchosen(&self) -> Vec<(usize, Verdict)> {
        let mut is_other = vec![true; self.candidates.len()];
        self.chosen.iter().for_each(|(index, _)| is_other[*index] = false);
        let indices = (0..self.candidates.len()).into_par_iter().filter(|&index| is_other[index]);
        let mut others: Vec<_> = indices.map(|index| (index, self.verdict(index))).collect();
        others.sort_by(|a, b| b.1.score.total_cmp(&a.1.score));
        others
    }

    /// A chosen candidate that rules this one out.
    pub(crate) fn chosen_rival(&self, index: usize) -> Option<usize> {
        let mut chosen = self.chosen.iter().map(|(other, _)| *other);
        chosen.find(|&other| self.are_rivals(&self.candidates[index], &self.candidates[other]))
    }

    /// The likely candidates that explain a chosen one's points as well as it does, best first.
    pub(crate) fn ties(&self, chosen: usize) -> Vec<&Candidate> {
        let Some(entrant) = self.entrants.iter().position(|it| it.candidate == chosen) else {
            return Vec::new();
        };
        let least = self.entrants[entrant].best_case.balance
            - TIE_DEVIATIONS * self.candidates[chosen].comparison.doubt();
        let mut ties: Vec<_> =
            self.rivals[entrant].iter().map(|&rival| &self.entrants[rival]).collect();
        let odds = |score: f64| (score.recip() - 1.0).recip();
        let least_odds = (odds(self.verdict(chosen).score) / TIE_ODDS).max(odds(LIKELY));
        ties.retain(|it| {
            it.best_case.balance > least && odds(self.verdict(it.candidate).score) >= least_odds
        });
        ties.sort_by(|a, b| b.best_case.balance.total_cmp(&a.best_case.balance));
        ties.iter().map(|it| &self.candidates[it.candidate]).collect()
    }

    /// What runs on beyond a candidate is excused where it is another object, and no rival.
    pub(crate) fn verdict(&self, index: usize) -> Verdict {
        let (candidate, known) = (&self.candidates[index], std::cell::RefCell::new(Vec::new()));
        let is_neighbour = |owner: usize| {
            let mut known = known.borrow_mut();
            let at = known.iter().position(|&(other, _)| other == owner).unwrap_or_else(|| {
                known.push((owner, !self.are_rivals(candidate, &self.candidates[owner])));
                known.len() - 1
            });
            known[at].1
        };
        Verdict::new(candidate, self.score, |point| {
            self.owner(point).is_some_and(|owner| owner != index && is_neighbour(owner))
        })
    }

    pub(crate) fn are_rivals(&self, a: &Candidate, b: &Candidate) -> bool {
        rivals::are_rivals(self.models, &self.scene.points, a, b)
    }
}
