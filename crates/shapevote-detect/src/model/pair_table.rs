//! A model's pairs by their feature, and the votes that a scene's pairs cast through them.

use std::f32::consts::TAU;

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;
use nalgebra::{Isometry3, Vector3};
use rayon::prelude::*;

use super::pair_feature::{Binning, Partners, ROLL_STEPS, frame};
use shapevote_registration::stages::{Surfel, some_of};

use crate::tuning::{LONGEST_PAIR, MOST_PAIRS};

/// Bins of the roll that votes are counted in.
const ROLL_BINS: usize = 32;
const STEPS_PER_BIN: u32 = ROLL_STEPS / ROLL_BINS as u32;

/// A pose of a model's body in the scene, and the votes for it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Vote {
    pub(crate) pose: Isometry3<f32>,
    pub(crate) weight: f32,
}

#[derive(Debug, Clone)]
pub(crate) struct PairTable {
    binning: Binning,
    references: Vec<Surfel>,
    /// Where each key's entries start, and then the end.
    starts: Vec<u32>,
    /// `reference * ROLL_STEPS + roll`.
    entries: Vec<u32>,
}

/// A scene's points, ready to be paired.
pub(crate) struct Voters(Partners);

impl Voters {
    pub(crate) fn new(surfels: &[Surfel]) -> Self {
        Self(Partners::new(surfels))
    }

    pub(crate) fn tree(&self) -> &shapevote_geometry::PointTree {
        &self.0.tree
    }
}

struct Scratch {
    blocks: Vec<u32>,
    pairs: Vec<u32>,
    /// For each key, the roll bins that have voted.
    voted: Vec<u32>,
    /// For each of the model's references and each roll bin, the votes.
    counts: Vec<u16>,
}

impl PairTable {
    /// Pairs each of `references` with each of `partners`, which are `step` apart.
    pub(crate) fn new(
        references: Vec<Surfel>,
        partners: &[Surfel],
        step: f32,
        diameter: f32,
    ) -> Self {
        let (binning, partners) =
            (Binning { step, reach: LONGEST_PAIR * diameter }, Partners::new(partners));
        let pairs: Vec<Vec<u32>> = (references.par_iter())
            .map(|reference| {
                let (mut blocks, mut pairs) = (Vec::new(), Vec::new());
                dispatch!(Level::new(), simd => binning.pairs(simd, reference, &partners, &mut blocks, &mut pairs));
                pairs
            })
            .collect();
        let mut buckets = vec![Vec::new(); binning.keys()];
        for (pairs, reference) in pairs.iter().zip(0..) {
            for pair in pairs {
                buckets[(pair / ROLL_STEPS) as usize]
                    .push(reference * ROLL_STEPS + pair % ROLL_STEPS);
            }
        }
        let (mut starts, mut entries) = (vec![0], Vec::new());
        for bucket in &buckets {
            entries.extend(some_of(bucket, MOST_PAIRS));
            starts.push(entries.len() as u32);
        }
        Self { binning, references, starts, entries }
    }

    /// The pose that each reference's pairs agree on most.
    pub(crate) fn vote(&self, references: &[Surfel], voters: &Voters) -> Vec<Vote> {
        let level = Level::new();
        let scratch = || Scratch {
            blocks: Vec::new(),
            pairs: Vec::new(),
            voted: vec![0; self.binning.keys()],
            counts: vec![0; self.references.len() * ROLL_BINS],
        };
        let vote = |scratch: &mut Scratch, reference: &Surfel| dispatch!(level, simd => self.vote_from(simd, reference, voters, scratch));
        references
            .par_iter()
            .with_min_len(4)
            .with_max_len(16)
            .map_init(scratch, vote)
            .flatten()
            .collect()
    }

    #[simd]
    fn vote_from<S: Simd>(
        &self,
        simd: S,
        reference: &Surfel,
        voters: &Voters,
        scratch: &mut Scratch,
    ) -> Option<Vote> {
        let Scratch { blocks, pairs, voted, counts } = scratch;
        self.binning.pairs(simd, reference, &voters.0, blocks, pairs);
        counts.fill(0);
        let counts = &mut counts[..];
        for pair in pairs.iter() {
            let (key, roll) = ((pair / ROLL_STEPS) as usize, pair % ROLL_STEPS);
            // Like pairs vote once, so that dense clutter does not (Hinterstoisser et al. 2016).
            let bit = 1 << (roll / STEPS_PER_BIN);
            if voted[key] & bit != 0 {
                continue;
            }
            voted[key] |= bit;
            for &entry in &self.entries[self.starts[key] as usize..self.starts[key + 1] as usize] {
                let turn = roll.wrapping_sub(entry) % ROLL_STEPS;
                let count =
                    &mut counts[((entry & !(ROLL_STEPS - 1) | turn) / STEPS_PER_BIN) as usize];
                *count = count.wrapping_add(1);
            }
        }
        pairs.iter().for_each(|pair| voted[(pair / ROLL_STEPS) as usize] = 0);
        let (index, roll, weight) = peak(counts)?;
        let turn = Isometry3::rotation(Vector3::x() * roll * TAU / ROLL_BINS as f32);
        Some(Vote {
            pose: frame(reference) * turn * frame(&self.references[index]).inverse(),
            weight,
        })
    }
}

/// The reference, the roll in bins and the votes of the two adjacent bins that have most.
#[inline(always)]
fn peak(counts: &[u16]) -> Option<(usize, f32, f32)> {
    let rows = counts.as_chunks::<ROLL_BINS>().0;
    let sum =
        |row: &[u16; ROLL_BINS], bin: usize| row[bin].saturating_add(row[(bin + 1) % ROLL_BINS]);
    let (mut index, mut most) = (0, 0);
    for (other, row) in rows.iter().enumerate() {
        if row.iter().fold(false, |any, &count| any | (count > most / 2)) {
            let votes = (0..ROLL_BINS).map(|bin| sum(row, bin)).max().unwrap_or(0);
            if votes > most {
                (index, most) = (other, votes);
            }
        }
    }
    let row = rows.get(index).filter(|_| most > 2)?;
    let bin = (0..ROLL_BINS).position(|bin| sum(row, bin) == most)?;
    let toward_next = f32::from(row[(bin + 1) % ROLL_BINS]) / f32::from(most);
    Some((index, bin as f32 + 0.5 + toward_next, most.into()))
}
