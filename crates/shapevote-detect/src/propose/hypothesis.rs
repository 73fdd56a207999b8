//! From a model's votes to a few poses that are worth verifying.

use nalgebra::{Isometry3, Matrix3};
use rayon::prelude::*;
use shapevote_registration::stages::{Batch, Motion, Sides, Surfel, some_of};

use super::cluster::cluster;
use crate::model::{Vote, Voters};
use crate::tuning::{
    MOST_EXPLAINED_PERCENT, ROUGH_GATES, ROUGH_POINTS, ROUGH_TOLERANCE, SAME_POSE,
};
use crate::verify::Verifier;

/// A pose after the rough ICP.
pub(crate) struct Hypothesis {
    pose: Isometry3<f32>,
    /// The sampled points that lie on the model.
    pub(crate) inliers: Vec<u32>,
    merit: f32,
}

/// The roughly refined poses that `references` vote for, the most promising first.
pub(crate) fn hypotheses(
    verifier: &Verifier<'_>,
    surfels: &[Surfel],
    references: &[Surfel],
) -> Vec<Hypothesis> {
    let voters = Voters::new(surfels);
    let clusters = cluster(verifier.model, verifier.model.pairs.vote(references, &voters));
    let follow = |vote: &Vote| Hypothesis::new(verifier, surfels, &voters, vote.pose);
    let mut found: Vec<_> = clusters.par_iter().with_max_len(4).map(follow).collect();
    found.retain(|hypothesis| hypothesis.merit > 0.0);
    found.sort_by(|a, b| b.merit.total_cmp(&a.merit));
    found
}

impl Hypothesis {
    fn new(
        verifier: &Verifier<'_>,
        surfels: &[Surfel],
        voters: &Voters,
        mut pose: Isometry3<f32>,
    ) -> Self {
        let model = verifier.model;
        let resolution = verifier.scene.resolution_at(&pose.translation.vector.into());
        let tolerance = (ROUGH_TOLERANCE * model.size).max(2.0 * resolution.spacing);
        let batches =
            |near: &[u32], most| Batch::pack(some_of(near, most).map(|&at| &surfels[at as usize]));
        let gates = ROUGH_GATES.map(|gate| (gate * model.size).max(tolerance));
        // A small turn takes a slender model's ends out of reach, so the fit grows along it.
        let mut near = Vec::new();
        for pass in 0..if model.is_slender() { 3 } else { 1 } {
            if pass == 2 {
                pose = verifier.slid(&pose, &model.probes, (0.06 * model.diameter, 8));
                pose = verifier.slid(&pose, &model.probes, (0.02 * model.diameter, 2));
            }
            near = model.field.gather(voters.tree(), &pose);
            // Points of unknown side are there twice, once each way.
            pose = model.fitter(Sides::Known).refine(&batches(&near, ROUGH_POINTS), &pose, gates);
        }
        let contacts = model.field.matching(
            &batches(&near, usize::MAX),
            &Motion::new(&pose.inverse()),
            Sides::Known,
        );
        let (mut inliers, mut closeness, mut scatter) =
            (Vec::with_capacity(near.len()), 0.0, Matrix3::zeros());
        for (&index, contact) in near.iter().zip(contacts) {
            let (weight, normal) = (
                1.0 - contact.squared_gap / (tolerance * tolerance),
                surfels[index as usize].normal,
            );
            if weight > 0.0 {
                inliers.push(index);
                closeness += weight;
                scatter += normal * (normal.transpose() * weight);
            }
        }
        let consistency = verifier.consistency(&pose);
        // 0 for a plane, which any flat face fits, and 2/3 for normals in all directions.
        let variety = 1.0 - (scatter / closeness).norm_squared();
        let merit = closeness * (variety + 0.05) * consistency * closeness / inliers.len() as f32;
        Self { pose, inliers, merit }
    }
}

/// Up to `budget` poses that are worth verifying: not `tested` before, and not on points that two
/// better hypotheses explain already. There are `points` sampled points.
pub(crate) fn shortlist(
    verifier: &Verifier<'_>,
    hypotheses: &[Hypothesis],
    points: usize,
    tested: &mut Vec<Isometry3<f32>>,
    budget: usize,
) -> Vec<Isometry3<f32>> {
    let (mut uses, mut chosen) = (vec![0_u8; points], Vec::new());
    for Hypothesis { pose, inliers, .. } in hypotheses {
        let worn = inliers.iter().filter(|&&index| uses[index as usize] >= 2).count();
        let is_tested = |other: &Isometry3<f32>| verifier.model.poses_agree(other, pose, SAME_POSE);
        if chosen.len() == budget {
            break;
        } else if 100 * worn < MOST_EXPLAINED_PERCENT * inliers.len()
            && !tested.iter().any(is_tested)
        {
            inliers
                .iter()
                .for_each(|&index| uses[index as usize] = uses[index as usize].saturating_add(1));
            tested.push(*pose);
            chosen.push(*pose);
        }
    }
    chosen
}
