use nalgebra::{Isometry3, Matrix3, Point3, Vector3};

use crate::fixtures::{cuboid, levels, random_points, sphere};
use crate::{Orientation, PointCloud, PointTree};

fn outward(points: &[Point3<f32>]) -> Vec<Vector3<f32>> {
    PointTree::new(points).normals(10, Orientation::Outward).unwrap()
}

#[test]
fn normals_agree_with_an_eigendecomposition_at_every_vector_width() {
    let points: Vec<_> = random_points(900, 4)
        .iter()
        .map(|p| Point3::new(p.x, p.y, (5.0 * p.x).sin() * 0.2 + p.z * 0.01))
        .collect();
    for level in levels() {
        let tree = PointTree::new(&points).at_level(level);
        let graph = tree.neighbour_graph(12).unwrap();
        for (index, normal) in tree.normals(12, Orientation::Either).unwrap().iter().enumerate() {
            let near: Vec<_> = graph
                .neighbours(index)
                .iter()
                .map(|&other| points[other as usize].coords.cast::<f64>())
                .collect();
            let mean = near.iter().sum::<Vector3<f64>>() / 12.0;
            let eigen = near
                .iter()
                .map(|p| (p - mean) * (p - mean).transpose())
                .sum::<Matrix3<f64>>()
                .symmetric_eigen();
            let expected = eigen.eigenvectors.column(eigen.eigenvalues.imin());
            assert!(expected.cross(&normal.cast()).norm() < 1e-4);
        }
    }
}

#[test]
fn a_sphere_and_a_ring_face_outward() {
    let ball: Vec<_> = sphere(3000).iter().map(|p| Point3::from(p.cast())).collect();
    assert!(
        outward(&ball).iter().zip(&ball).all(|(normal, point)| normal.dot(&point.coords) > 0.99)
    );

    let (ring, expected): (Vec<_>, Vec<_>) = random_points(8000, 6)
        .iter()
        .map(|p| {
            let (around, tube) = (p.x * std::f32::consts::TAU, p.y * std::f32::consts::TAU);
            let spoke = Vector3::new(around.cos(), around.sin(), 0.0);
            let normal = spoke * tube.cos() + Vector3::z() * tube.sin();
            (Point3::from(spoke + normal * 0.35), normal)
        })
        .unzip();
    assert!(
        outward(&ring).iter().zip(&expected).all(|(normal, expected)| normal.dot(expected) > 0.8)
    );
}

#[test]
fn both_sides_of_a_thin_plate_face_outward() {
    for (thickness, turn) in [(2.0, 0.0), (3.0, 0.7), (1.5, 2.0), (5.0, 1.0)] {
        let pose = Isometry3::rotation(Vector3::new(turn, 0.5 * turn, 0.0));
        let plate = cuboid([100.0, 100.0, thickness])
            .transformed(&pose, 1.0)
            .unwrap()
            .sample(10_000, 0)
            .unwrap();
        let normals = outward(plate.points());
        let right =
            normals.iter().zip(plate.normals().unwrap()).filter(|(a, b)| a.dot(b) > 0.0).count();
        assert!(right > 9500, "{right} of 10,000 at thickness {thickness}");
    }
}

#[test]
fn separate_coplanar_patches_agree() {
    let turn = Isometry3::rotation(Vector3::new(1.0, 0.3, 0.2));
    let points: Vec<_> = random_points(2000, 7)
        .iter()
        .map(|p| turn * Point3::new(p.x + 3.0 * p.z.round(), p.y, 0.0))
        .collect();
    let normals = outward(&points);
    assert!(normals.iter().all(|normal| normal.dot(&normals[0]) > 0.999));
}

#[test]
fn degenerate_clouds_get_unit_normals() {
    let line: Vec<_> = (0..500).map(|i| Point3::new(1.0, 2.0, 3.0) * i as f32).collect();
    let huge = random_points(50, 1).iter().map(|p| p * 3e38).collect();
    for points in [
        vec![Point3::new(1.0, 2.0, 3.0); 10_000],
        line,
        random_points(1, 0),
        random_points(2, 0),
        huge,
        vec![],
    ] {
        let normals = outward(&points);
        assert_eq!(normals.len(), points.len());
        assert!(normals.iter().all(|normal| (normal.norm() - 1.0).abs() < 1e-5));
    }
}

#[test]
fn survey_coordinates_and_thread_counts_change_no_normal() {
    let near: Vec<_> =
        sphere(20_000).iter().map(|p| p.map(|c| (c * 65_536.0).round() / 65_536.0)).collect();
    let far: Vec<_> =
        near.iter().map(|p| p + Vector3::new(500_000.0, 4_000_000.0, 100.0)).collect();
    let normals = |points: &[Vector3<f64>], threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            PointCloud::new(points).unwrap().ensure_normals(10).unwrap().normals().unwrap().to_vec()
        })
    };
    let expected = normals(&near, 1);
    assert!(normals(&far, 2) == expected && normals(&near, 7) == expected);
}

#[test]
fn given_normals_are_rescaled_or_estimated_again() {
    let points = sphere(500);
    let mut given: Vec<_> = points.iter().map(|p| p * -3.0).collect();
    let first = |given: &[Vector3<f64>]| {
        let cloud = PointCloud::new(&points).unwrap().with_normals(given).unwrap();
        cloud.ensure_normals(10).unwrap().normals().unwrap()[0].cast::<f64>().dot(&points[0])
    };
    approx::assert_abs_diff_eq!(first(&given), -1.0, epsilon = 1e-6);
    for broken in [0.0, f64::NAN] {
        given[7] = Vector3::repeat(broken);
        assert!(first(&given) > 0.99);
    }
}
