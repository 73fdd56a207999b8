//! Votes into hypotheses: mean shift on the centres, then the mean of like rotations.

use nalgebra::{Isometry3, Point3, Vector3};
use shapevote_ism::{MeanShift, mean_rotation};

use crate::model::{Model, Vote};

/// Votes for one instance scatter by up to two voting steps, in sizes.
const BANDWIDTH: f32 = 0.1;

/// And by up to two angle bins, in radians.
const SAME_ROTATION: f32 = 0.5;

/// The mean pose and the total weight of each group of like votes, the heaviest first.
pub(crate) fn cluster(model: &Model, mut votes: Vec<Vote>) -> Vec<Vote> {
    votes.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    let centres: Vec<Point3<f32>> =
        votes.iter().map(|vote| vote.pose.translation.vector.into()).collect();
    let weights: Vec<f32> = votes.iter().map(|vote| vote.weight).collect();
    let maxima = MeanShift::new(BANDWIDTH * model.size)
        .and_then(|space| space.with_least_votes(2).maxima(&centres, &weights))
        .expect("a diameter is positive, and each vote has a weight");
    let (mut is_used, mut clusters) = (vec![false; votes.len()], Vec::new());
    for mut maximum in maxima {
        maximum.votes.sort_unstable();
        for (rank, &seed) in maximum.votes.iter().enumerate() {
            if is_used[seed as usize] {
                continue;
            }
            let (seed, mut group) = (votes[seed as usize].pose.rotation, Vec::new());
            for index in maximum.votes[rank..].iter().map(|&index| index as usize) {
                let mut vote = votes[index];
                vote.pose.rotation =
                    model.symmetries.nearest_equivalent(&seed, &vote.pose.rotation);
                if !is_used[index]
                    && vote.pose.rotation.dot(&seed).abs() > (SAME_ROTATION / 2.0).cos()
                {
                    is_used[index] = true;
                    group.push(vote);
                }
            }
            clusters.extend(mean(&group));
        }
    }
    clusters
        .extend(votes.iter().zip(is_used).filter(|(_, is_used)| !is_used).map(|(vote, _)| *vote));
    clusters.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    clusters
}

fn mean(votes: &[Vote]) -> Option<Vote> {
    if let [vote] = votes {
        return Some(*vote);
    }
    let weight: f32 = votes.iter().map(|vote| vote.weight).sum();
    let sum: Vector3<f32> =
        votes.iter().map(|vote| vote.pose.translation.vector * vote.weight).sum();
    let rotation =
        mean_rotation(votes.iter().map(|vote| (vote.pose.rotation.cast(), vote.weight.into())))?;
    Some(Vote { pose: Isometry3::from_parts((sum / weight).into(), rotation.cast()), weight })
}
