//! Pose hypotheses from point-pair features (PPF; Drost et al. 2010), of surfels and edges alike.
//!
//! A reference point costs its partners within reach times the model's pairs of a feature.

mod cluster;
mod hypothesis;
mod sample;

pub(crate) use hypothesis::{hypotheses, shortlist};
pub(crate) use sample::SampledPoints;

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::Fixture;

    #[test]
    fn the_best_hypothesis_is_the_true_pose_of_a_block_a_sheet_and_a_bar() {
        for sides in [[60.0, 40.0, 25.0], [60.0, 40.0, 1.2], [120.0, 5.0, 5.0]] {
            let fixture = Fixture::of_box(sides, sides);
            let verifier = fixture.verifier();
            let surfels = SampledPoints::new(&verifier).surfels;
            let references: Vec<_> = surfels.iter().step_by(3).copied().collect();
            let found = hypotheses(&verifier, &surfels, &references);
            let (mut tested, truth) = (Vec::new(), fixture.pose_at([0.0, 0.0, sides[2] / 2.0]));
            let first = shortlist(&verifier, &found, surfels.len(), &mut tested, 1);
            assert!(
                verifier.model.poses_agree(&verifier.refine(&first[0]).pose, &truth, 0.05),
                "{sides:?}"
            );
            let next = shortlist(&verifier, &found, surfels.len(), &mut tested, 5);
            assert!(!next.contains(&first[0]));
        }
    }

    #[test]
    fn next_to_none_of_a_bare_table_votes() {
        let fixture = Fixture::of_box([20.0, 15.0, 10.0], [0.01; 3]);
        let voters = SampledPoints::new(&fixture.verifier()).surfels.len();
        assert!(500 * voters < fixture.scene.layer(0).len(), "{voters}");
    }
}
