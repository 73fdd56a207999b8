//! Mean shift, Hough bins and rotation averaging.

use nalgebra::{Point3, UnitQuaternion, Vector3};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shapevote_ism::{HoughBins, MeanShift, mean_rotation};

fn cluster(centre: [f32; 3], spread: f32, count: usize) -> Vec<Point3<f32>> {
    let mut random = fastrand::Rng::with_seed(count as u64);
    let mut offset = || Vector3::from_fn(|_, _| spread * (random.f32() - random.f32()));
    (0..count).map(|_| Point3::from(centre) + offset()).collect()
}

#[test]
fn flipping_quaternion_signs_keeps_the_mean() {
    let rotation = UnitQuaternion::new(Vector3::new(0.3, -1.2, 2.0));
    let negated = UnitQuaternion::new_unchecked(-rotation.into_inner());
    assert!(mean_rotation([(rotation, 1.0), (negated, 1.0)]).unwrap().angle_to(&rotation) < 1e-7);
}

#[test]
fn rotations_either_side_of_a_half_turn_average_to_it() {
    let about =
        |degrees: f64| UnitQuaternion::new(Vector3::new(0.6, 0.0, 0.8) * degrees.to_radians());
    let mean = mean_rotation([(about(175.0), 1.0), (about(-175.0), 1.0)]).unwrap();
    assert!(mean.angle_to(&about(180.0)) < 1e-7);
    // About one axis, the mean is the direction of the weighted sum of unit vectors.
    let weighted = mean_rotation([(about(0.0), 3.0), (about(90.0), 1.0), (about(9.0), f64::NAN)]);
    assert!(weighted.unwrap().angle_to(&about(1.0_f64.atan2(3.0).to_degrees())) < 1e-7);
    assert_eq!(mean_rotation([(about(5.0), 0.0)]), None);
}

#[test]
fn two_clusters_that_straddle_bin_edges_are_two_maxima_in_the_continuous_space() {
    let centres = [[0.5, 0.5, 0.5], [1.5, 0.5, 0.5]];
    let votes = [cluster(centres[0], 0.1, 300), cluster(centres[1], 0.1, 200)].concat();
    let maxima = MeanShift::new(0.5).unwrap().maxima(&votes, &[1.0; 500]).unwrap();
    assert_eq!(maxima.iter().map(|maximum| maximum.votes.len()).collect::<Vec<_>>(), [300, 200]);
    for (maximum, centre) in maxima.iter().zip(centres) {
        assert!((maximum.position - Point3::from(centre)).norm() < 0.02);
    }
    let binned = HoughBins::new(1.0).unwrap().maxima(&votes, &[1.0; 500]).unwrap();
    assert!(binned[0].score < 100.0, "the bins split both clusters");
}

#[test]
fn weights_decide_between_clusters_and_seeds_need_their_least_votes() {
    let votes = [cluster([0.0; 3], 0.1, 20), cluster([4.0, 0.0, 0.0], 0.1, 3)].concat();
    let weights: Vec<_> = votes.iter().map(|vote| if vote.x > 2.0 { 10.0 } else { 1.0 }).collect();
    let space = MeanShift::new(1.0).unwrap();
    assert_eq!(space.maxima(&votes, &weights).unwrap()[0].votes.len(), 3);
    assert_eq!(space.with_least_votes(4).maxima(&votes, &weights).unwrap().len(), 1);
    let binned = HoughBins::new(1.0).unwrap().maxima(&votes, &weights).unwrap();
    assert_eq!(binned.iter().map(|maximum| maximum.score).collect::<Vec<_>>(), [30.0, 20.0]);
}

#[test]
fn a_bin_beside_a_heavier_or_equal_one_is_no_maximum() {
    let votes = [0.0, 1.0, 2.0, 5.0, 6.0].map(|x| Point3::new(x, x, -x));
    let maxima = HoughBins::new(1.0).unwrap().maxima(&votes, &[1.0, 3.0, 2.0, 1.0, 1.0]).unwrap();
    assert_eq!(maxima.iter().map(|maximum| maximum.votes[0]).collect::<Vec<_>>(), [1, 3]);
}

#[test]
fn any_thread_count_gives_the_same_bits() {
    let votes = cluster([0.0; 3], 8.0, 5000);
    let [one, two, seven] = [1, 2, 7].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| MeanShift::new(1.0).unwrap().maxima(&votes, &[1.0; 5000]).unwrap())
    });
    assert!(one == two && one == seven);
}

#[test]
fn bad_arguments_are_named() {
    assert!(MeanShift::new(f32::NAN).unwrap_err().to_string().contains("bandwidth"));
    assert!(HoughBins::new(-1.0).unwrap_err().to_string().contains("bin size"));
    let error = MeanShift::new(1.0).unwrap().maxima(&[], &[1.0]).unwrap_err();
    assert_eq!(error.to_string(), "expected 0 weights, but got 1");
}

fn wild() -> impl Strategy<Value = f32> {
    let odd = vec![0.0, 1.0, f32::NAN, f32::INFINITY, 3e38, -3e38, 1e-40];
    prop_oneof![4 => -2.0_f32..2.0, 1 => prop::sample::select(odd)]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_votes_give_finite_maxima_best_first(
        samples in prop::collection::vec(prop::array::uniform4(wild()), 0..60),
        size in prop::sample::select(vec![1e-30, 0.7, 1e30]),
    ) {
        let (votes, weights): (Vec<_>, Vec<_>) =
            samples.iter().map(|&[x, y, z, weight]| (Point3::new(x, y, z), weight)).unzip();
        let continuous = MeanShift::new(size)?.maxima(&votes, &weights)?;
        for maxima in [continuous, HoughBins::new(size)?.maxima(&votes, &weights)?] {
            prop_assert!(maxima.is_sorted_by(|a, b| a.score >= b.score));
            prop_assert!(maxima.iter().all(|x| x.position.iter().all(|x| x.is_finite())));
        }
        let rotation = |&[x, y, z, weight]: &[f32; 4]| {
            (UnitQuaternion::new(Vector3::new(x, y, z).cast::<f64>()), f64::from(weight))
        };
        let mean = mean_rotation(samples.iter().map(rotation));
        prop_assert!(mean.is_none_or(|mean| (mean.norm() - 1.0).abs() < 1e-9));
    }
}
