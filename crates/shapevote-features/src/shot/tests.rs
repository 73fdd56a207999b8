use std::f64::consts::PI;

use nalgebra::{Isometry3, Matrix3};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn levels() -> Vec<Level> {
    let best = Level::new();
    let mut levels = vec![Level::baseline(), best];
    #[cfg(target_arch = "x86_64")]
    levels.extend(
        [best.as_sse4_2().map(Level::Sse4_2), best.as_avx2().map(Level::Avx2)].iter().flatten(),
    );
    levels
}

/// A bumpy patch, two units across, whose normals point anywhere so that every bin is used.
fn bumpy(count: usize) -> PointCloud {
    let mut random = fastrand::Rng::with_seed(1);
    let mut signed = || 2.0 * random.f64() - 1.0;
    let mut point = |_| {
        let (x, y) = (signed(), signed());
        ([x, y, 0.3 * (4.0 * x).sin() * (3.0 * y + 1.0).cos()], [signed(), signed(), signed()])
    };
    let (points, normals): (Vec<_>, Vec<_>) = (0..count).map(&mut point).unzip();
    PointCloud::new(&points).unwrap().with_normals(&normals).unwrap()
}

/// Each neighbour's offset and normal, nearest first.
fn neighbours(cloud: &PointCloud, keypoint: usize, radius: f64) -> Vec<[Vector3<f64>; 2]> {
    let mut all: Vec<_> = (cloud.points().iter().zip(cloud.normals().unwrap()))
        .map(|(point, normal)| [(point - cloud.points()[keypoint]).cast::<f64>(), normal.cast()])
        .filter(|[offset, _]| offset.norm() > 0.0 && offset.norm() < radius)
        .collect();
    all.sort_by(|a, b| a[0].norm().total_cmp(&b[0].norm()));
    all
}

/// The frame, and whether a tie had to be broken.
fn plain_frame(neighbours: &[[Vector3<f64>; 2]], radius: f64) -> (Matrix3<f64>, bool) {
    let scatter: Matrix3<f64> =
        neighbours.iter().map(|[v, _]| v * v.transpose() * (radius - v.norm())).sum();
    let axes = scatter.svd(true, false).u.unwrap();
    let mut tied = false;
    let [x, z] = [0, 2].map(|column| {
        let axis = axes.column(column).into_owned();
        let lead = |voters: &[[Vector3<f64>; 2]]| -> f64 {
            voters.iter().map(|[v, _]| v.dot(&axis).signum()).sum()
        };
        let middle = &neighbours[neighbours.len() / 2 - 2..][..5];
        tied |= lead(neighbours) == 0.0;
        axis * (lead(neighbours) + 0.1 * lead(middle)).signum()
    });
    (Matrix3::from_columns(&[x, z.cross(&x), z]), tied)
}

fn plain_shot(neighbours: &[[Vector3<f64>; 2]], frame: &Matrix3<f64>, radius: f64) -> Vec<f64> {
    let mut shot = nalgebra::DVector::zeros(SHOT_LEN);
    for [offset, normal] in neighbours {
        let local = frame.transpose() * offset;
        // Along each dimension, bin `i` has its middle at `i`.
        let places = [
            local.y.atan2(local.x) / (PI / 4.0) + 3.5,
            2.0 * local.norm() / radius - 0.5,
            (local.z / local.norm()).asin() / (PI / 2.0) + 0.5,
            5.0 * (1.0 + normal.dot(&frame.column(2))),
        ];
        let own = places.map(|place| place.round() as i64);
        let entry = |[sector, outer, upper, bin]: [i64; 4]| {
            (11 * (4 * sector + 2 * outer + upper) + bin) as usize
        };
        for (dimension, period) in [Some(8), None, None, Some(10)].into_iter().enumerate() {
            let offset = places[dimension] - own[dimension] as f64;
            shot[entry(own)] += 1.0 - offset.abs();
            let (mut next, step) = (own, own[dimension] + offset.signum() as i64);
            next[dimension] = period.map_or(step, |period| step.rem_euclid(period));
            if period.is_some() || (0..2).contains(&step) {
                shot[entry(next)] += offset.abs();
            }
        }
    }
    shot.normalize().data.into()
}

fn largest_difference(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}

fn first(count: u32) -> Vec<u32> {
    (0..count).collect()
}

#[test]
fn frames_and_descriptors_equal_the_plain_formulas_at_every_vector_width() {
    let cloud = bumpy(3000);
    let (tree, keypoints) = (PointTree::new(cloud.points()), &cloud.points()[..100]);
    let mut ties = 0;
    for (radius, frame_radius) in [(0.25, 0.25), (0.5, 0.1875)] {
        let shot = Shot::new(radius).unwrap().with_frame_radius(frame_radius).unwrap();
        let alone = local_frames(&tree, keypoints, frame_radius).unwrap();
        let (radius, frame_radius) = (f64::from(radius), f64::from(frame_radius));
        for level in levels() {
            let found =
                shot.describe_with(level, &tree, cloud.normals().unwrap(), keypoints).unwrap();
            assert_eq!(found.kept, first(100));
            for (index, alone) in alone.iter().enumerate() {
                let (frame, tied) =
                    plain_frame(&neighbours(&cloud, index, frame_radius), frame_radius);
                ties += usize::from(tied);
                for found in [found.frames[index], alone.unwrap()] {
                    assert!((found.matrix().cast() - frame).norm() < 1e-5, "{level:?} {index}");
                }
                let plain = plain_shot(&neighbours(&cloud, index, radius), &frame, radius);
                let plain: Vec<f32> = plain.iter().map(|&value| value as f32).collect();
                assert!(largest_difference(&found.descriptors[index], &plain) < 2e-5, "{level:?}");
            }
        }
    }
    assert!(ties > 0, "the fixture no longer exercises the tie-break");
}

#[test]
fn descriptors_are_the_same_in_any_unit_and_pose_and_far_from_the_origin() {
    let cloud = bumpy(2000);
    let here = Shot::new(0.3).unwrap().describe(&cloud, &first(50)).unwrap();
    let far = Isometry3::new(Vector3::new(5e5, 4e6, 100.0), Vector3::new(0.3, -2.0, 1.0));
    for scale in [1.0, 1e3, 1e-6] {
        let moved = cloud.transformed(&far, scale).unwrap();
        let there = Shot::new(0.3 * scale as f32).unwrap().describe(&moved, &first(50)).unwrap();
        let (a, b) = (here.descriptors.as_flattened(), there.descriptors.as_flattened());
        assert!(largest_difference(a, b) < 1e-4, "scale {scale}");
    }
}

#[test]
fn any_thread_count_gives_the_same_bits() {
    let cloud = bumpy(2000);
    let [one, two, seven] = [1, 2, 7].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Shot::new(0.3).unwrap().describe(&cloud, &first(300)).unwrap())
    });
    assert!(one == two && one == seven);
}

#[test]
fn a_radius_that_holds_no_neighbours_is_named_as_the_cause() {
    let points: Vec<_> = (0..400).map(|index| [index % 20, index / 20, 7].map(f64::from)).collect();
    let cloud = PointCloud::new(&points).unwrap().ensure_normals(10).unwrap();
    let message = |shot: Shot| shot.describe(&cloud, &first(400)).unwrap_err().to_string();
    assert!(message(Shot::new(0.9).unwrap()).starts_with("the SHOT radius of 0.9 is too small"));
    let narrow_frames = Shot::new(5.0).unwrap().with_frame_radius(0.5).unwrap();
    assert!(message(narrow_frames).starts_with("the frame radius of 0.5 is too small"));
}

#[test]
fn keypoints_without_a_frame_are_skipped_and_counted() {
    let skipped = |point: fn(f32) -> [f32; 3], count: u32| {
        let points: Vec<_> = (0..count).map(|index| point(index as f32)).collect();
        let cloud = PointCloud::new(&points).unwrap().ensure_normals(10).unwrap();
        let found = Shot::new(5.0).unwrap().describe(&cloud, &first(count.min(100))).unwrap();
        for descriptor in &found.descriptors {
            assert!((descriptor.iter().map(|x| x * x).sum::<f32>() - 1.0).abs() < 1e-5);
        }
        assert_eq!(found.descriptors.len() + found.skipped, count.min(100) as usize);
        found.skipped
    };
    assert_eq!(skipped(|_| [1.0, 2.0, 3.0], 10_000), 100, "copies of one point");
    assert_eq!(skipped(|i| [0.1 * i, 0.2 * i, 0.3 * i], 100), 100, "a line");
    assert_eq!(skipped(|i| [i, i * i * 0.1, i % 2.0], 5), 5, "four neighbours");
    assert_eq!(skipped(|i| [i % 20.0, (i / 20.0).floor(), 7.0], 400), 0, "a regular plane");
    assert_eq!(
        skipped(|i| [i % 5.0, (i / 5.0).floor() % 5.0, (i / 25.0).floor()], 125),
        0,
        "a lattice"
    );
}

#[test]
fn bad_arguments_are_named() {
    let (cloud, shot) = (bumpy(50), Shot::new(1.0).unwrap());
    assert!(Shot::new(f32::NAN).unwrap_err().to_string().contains("SHOT radius"));
    assert!(shot.with_frame_radius(0.0).unwrap_err().to_string().contains("frame radius"));
    assert!(shot.describe(&cloud, &[50]).unwrap_err().to_string().contains("keypoints"));
    let tree = PointTree::new(cloud.points());
    assert_eq!(shot.describe_at(&tree, &[Vector3::z(); 49], &[]), Err(Error::MissingNormals));
    assert_eq!(shot.describe(&cloud.without_normals(), &[0]), Err(Error::MissingNormals));
}

fn wild() -> impl Strategy<Value = [f32; 3]> {
    let odd = prop::sample::select(vec![0.0, 1.0, f32::NAN, f32::INFINITY, 3e38, 1e-40]);
    prop::array::uniform3(prop_oneof![8 => -1.0_f32..1.0, 1 => odd])
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_input_gives_rotations_and_unit_descriptors(
        samples in prop::collection::vec((wild(), wild()), 0..80),
        radius in prop::sample::select(vec![1e-15, 0.5, 2.0, 1e15]),
    ) {
        let (points, normals): (Vec<Point3<f32>>, Vec<Vector3<f32>>) =
            samples.into_iter().map(|(point, normal)| (Point3::from(point), Vector3::from(normal))).unzip();
        let found = match Shot::new(radius)?.describe_at(&PointTree::new(&points), &normals, &points) {
            Err(crate::Error::RadiusTooSmall { radius: named, .. }) => {
                prop_assert_eq!(named, radius);
                return Ok(());
            }
            found => found?,
        };
        for (frame, descriptor) in found.frames.iter().zip(&found.descriptors) {
            prop_assert!(frame.matrix().is_special_orthogonal(1e-5));
            prop_assert!((descriptor.iter().map(|x| x * x).sum::<f32>() - 1.0).abs() < 1e-4);
        }
    }
}
