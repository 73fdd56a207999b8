//! The constructors that reuse memory agree with those that copy.

use shapevote_geometry::{Mesh, PointCloud};

fn points(count: usize, special: [f32; 3], copies: usize) -> Vec<[f32; 3]> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut points: Vec<_> =
        (0..count).map(|_| [1.0, 1e3, 1e-3].map(|it| it * random.f32())).collect();
    points.iter_mut().rev().step_by(7).take(copies).for_each(|point| *point = special);
    points
}

#[test]
fn from_vec_gives_what_new_gives() {
    let specials = [[0.0; 3], [0.0, 0.0, 1.0], [1.0, f32::NAN, 1.0], [1.0, 1.0, 2e15]];
    for count in [0, 1, 5, 150_003] {
        for (special, copies) in specials.into_iter().flat_map(|it| [0, 16, 17].map(|n| (it, n))) {
            let points = points(count, special, copies);
            assert_eq!(PointCloud::from_vec(points.clone()), PointCloud::new(&points));
            for corners in [count, count / 2, count + 3] {
                let triangles: Vec<_> =
                    (0..corners as u32 / 3).map(|at| [0, 1, 2].map(|it| 3 * at + it)).collect();
                assert_eq!(
                    Mesh::from_vec(points.clone(), triangles.clone()),
                    Mesh::new(&points, triangles)
                );
            }
        }
    }
}

#[test]
fn dropped_points_take_their_normals_and_indices_with_them() {
    let points = points(150_003, [0.0; 3], 20_000);
    let kept: Vec<_> = (0..points.len()).filter(|&index| points[index] != [0.0; 3]).collect();
    let cloud = PointCloud::from_vec(points.clone()).unwrap();
    let cloud = cloud.with_normals_from_vec(points.clone()).unwrap();
    assert_eq!((cloud.len(), cloud.dropped()), (kept.len(), 20_000));
    for (index, input) in kept.into_iter().enumerate() {
        let expected = nalgebra::Vector3::from(points[input]);
        assert_eq!(cloud.input_index(index), input);
        assert!((cloud.to_world(&cloud.points()[index]).coords - expected.cast()).norm() < 1e-3);
        assert!((cloud.normals().unwrap()[index] - expected.normalize()).norm() < 1e-6);
    }
}
