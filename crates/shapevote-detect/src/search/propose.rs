//! From a model's votes in a scene to a few verified candidates, through ever dearer tests.

use nalgebra::{Isometry3, Matrix3};
use rayon::prelude::*;

use crate::propose::{SAME_DIRECTION, Voters, cluster};
use crate::verify::{Candidate, Sight, Verifier};
use shapevote_registration::stages::Batch;
use shapevote_registration::stages::{Motion, Sides, Surfel, some_of, thin};

/// Where a scan's points are farther apart than this, in diameters, no shape can be told.
const COARSEST_SPACING: f32 = 0.04;

/// Points that the first, rough ICP uses.
const ROUGH_POINTS: usize = 96;

/// Its gates, in diameters, and the distance within which a point then counts as explained.
const ROUGH_GATES: [f32; 4] = [0.06, 0.045, 0.03, 0.025];
const ROUGH_TOLERANCE: f32 = 0.02;

/// A scene's points as one model's votes need them.
#[derive(Debug, Clone, Default)]
pub(super) struct Ballots {
    pub(super) surfels: Vec<Surfel>,
    /// For each, one of the scan's points there.
    pub(super) points: Vec<u32>,
}

impl Ballots {
    /// From the layer's surfels and rims, less the furniture.
    pub(super) fn new(verifier: &Verifier<'_>) -> Self {
        let Verifier { model, layer, scene, .. } = verifier;
        let rims: Vec<u32> = (layer.cells.len() as u32..layer.len() as u32)
            .filter(|_| model.has_flat_face())
            .collect();
        // Many flat parts that touch are as large as a table, so planes vote near their rims.
        let mut is_near_rim = vec![false; layer.cells.len()];
        for &cell in rims.iter().flat_map(|&rim| layer.patches.touching(layer.cell_of(rim))) {
            layer
                .patches
                .touching(cell as usize)
                .iter()
                .for_each(|&other| is_near_rim[other as usize] = true);
        }
        let (furniture, coarsest) = (model.least_furniture(), COARSEST_SPACING * model.diameter);
        let votes = |&cell: &u32| {
            (layer.planes.at_least(furniture, cell).is_none() || is_near_rim[cell as usize])
                && layer.patches.has_plane(cell as usize)
                && scene.spacing_at(&layer.surfel(cell).position) < coarsest
        };
        let mut ballots = Self::default();
        ballots.add(
            verifier,
            &(0..layer.cells.len() as u32).filter(votes).collect::<Vec<_>>(),
            scene.sides(),
        );
        ballots.add(verifier, &rims, Sides::Known);
        ballots
    }

    fn add(&mut self, verifier: &Verifier<'_>, indices: &[u32], sides: Sides) {
        let step = verifier.model.voting_step;
        // Lone surfels are mostly the blur of an edge.
        let fewest = if step > 2.2 * verifier.layer.size { 2 } else { 1 };
        let surfels: Vec<_> = indices.iter().map(|&index| *verifier.layer.surfel(index)).collect();
        let groups = thin(&surfels, step, SAME_DIRECTION, sides);
        for group in groups.iter().filter(|group| group.count >= fewest) {
            let point = verifier.layer.points(indices[group.member as usize])[0];
            let back = (sides == Sides::Unknown).then(|| group.mean.flipped());
            for surfel in std::iter::once(group.mean).chain(back) {
                self.surfels.push(surfel);
                self.points.push(point);
            }
        }
    }
}

/// A pose after the rough ICP.
pub(super) struct Lead {
    pub(super) pose: Isometry3<f32>,
    /// The ballots that it explains.
    pub(super) explained: Vec<u32>,
    merit: f32,
}

/// The roughly refined poses that `references` vote for, the most promising first.
pub(super) fn leads(
    verifier: &Verifier<'_>,
    surfels: &[Surfel],
    references: &[Surfel],
) -> Vec<Lead> {
    let voters = Voters::new(surfels);
    let clusters = cluster(verifier.model, verifier.model.pairs.vote(references, &voters));
    let tried = clusters.iter().take(((references.len() as f32 * 0.4) as usize).max(16));
    let poses: Vec<_> = tried.map(|vote| vote.pose).collect();
    let follow = |pose: &Isometry3<f32>| follow(verifier, surfels, &voters, pose);
    let mut leads: Vec<_> = poses.par_iter().with_max_len(4).map(follow).collect();
    leads.retain(|lead| lead.merit > 0.0);
    leads.sort_by(|a, b| b.merit.total_cmp(&a.merit));
    leads
}

fn follow(
    verifier: &Verifier<'_>,
    surfels: &[Surfel],
    voters: &Voters,
    pose: &Isometry3<f32>,
) -> Lead {
    let model = verifier.model;
    let near = model.field.gather(voters.tree(), pose);
    let batches = |most| Batch::pack(some_of(&near, most).map(|&index| &surfels[index as usize]));
    // Ballots of unknown side are there twice, once each way.
    let gates = ROUGH_GATES.map(|gate| gate * model.diameter);
    let pose = model.fitter(Sides::Known).refine(&batches(ROUGH_POINTS), pose, gates);
    let spacing = verifier.scene.spacing_at(&pose.translation.vector.into());
    let tolerance = (ROUGH_TOLERANCE * model.diameter).max(2.0 * spacing);
    let contacts =
        model.field.matching(&batches(usize::MAX), &Motion::new(&pose.inverse()), Sides::Known);
    let (mut explained, mut closeness, mut scatter) =
        (Vec::with_capacity(near.len()), 0.0, Matrix3::zeros());
    for (&index, contact) in near.iter().zip(contacts) {
        let (weight, normal) =
            (1.0 - contact.squared_gap / (tolerance * tolerance), surfels[index as usize].normal);
        if weight > 0.0 {
            explained.push(index);
            closeness += weight;
            scatter += normal * (normal.transpose() * weight);
        }
    }
    let clear = verifier.scene.view.as_ref().map_or(1.0, |view| {
        let sight = Sight::rough(view, model, &pose, tolerance);
        sight.confirmed
            / (sight.confirmed
                + 4.0 * (sight.seen_through + 0.15 * sight.blank)
                + 2.0 * sight.buried
                + 1e-9)
    });
    // 0 for a plane, which any flat face fits, and 2/3 for normals in all directions.
    let variety = 1.0 - (scatter / closeness).norm_squared();
    Lead {
        pose,
        merit: closeness * (variety + 0.05) * clear * closeness / explained.len() as f32,
        explained,
    }
}

/// Up to `budget` leads that are worth a full test: not tested before, and not on points that two
/// better leads explain already.
pub(super) fn shortlist(
    verifier: &Verifier<'_>,
    leads: &[Lead],
    ballots: usize,
    tested: &mut Vec<Isometry3<f32>>,
    budget: usize,
) -> Vec<Isometry3<f32>> {
    const SAME_LEAD: f32 = 0.04;
    let (mut uses, mut chosen) = (vec![0_u8; ballots], Vec::new());
    for lead in leads {
        let worn = lead.explained.iter().filter(|&&index| uses[index as usize] >= 2).count();
        let is_tested =
            |pose: &Isometry3<f32>| verifier.model.poses_agree(pose, &lead.pose, SAME_LEAD);
        if chosen.len() == budget {
            break;
        } else if 10 * worn < 7 * lead.explained.len() && !tested.iter().any(is_tested) {
            lead.explained
                .iter()
                .for_each(|&index| uses[index as usize] = uses[index as usize].saturating_add(1));
            tested.push(lead.pose);
            chosen.push(lead.pose);
        }
    }
    chosen
}

/// Refines and judges poses, and settles near symmetries for those that have a chance.
pub(super) fn verify(verifier: &Verifier<'_>, poses: &[Isometry3<f32>]) -> Vec<Candidate> {
    const HAS_A_CHANCE: f64 = 0.05;
    let verify = |pose: &Isometry3<f32>| {
        let candidate = verifier.refine(pose);
        let has_a_chance = candidate.best_case() > HAS_A_CHANCE;
        if has_a_chance { verifier.best_lookalike(candidate) } else { candidate }
    };
    poses.par_iter().with_max_len(1).map(verify).collect()
}
