//! Samples of thin shapes, and of clouds with strays.

use std::f64::consts::TAU;

use nalgebra::{Isometry3, Point3, Vector3};
use shapevote_eval::Part;
use shapevote_geometry::Mesh;
use shapevote_registration::stages::Surface;

use crate::shapes::{cloud_of, lathe, points_on, prism};

/// The samples' places and normals in the mesh's frame, after sampling it in another.
fn samples_of(mesh: &Mesh, turn: Vector3<f64>) -> Vec<(Point3<f64>, Vector3<f64>)> {
    let pose = Isometry3::rotation(turn);
    let surface = Surface::new(&mesh.transformed(&pose, 1.0).unwrap().into()).unwrap();
    let samples = surface.samples.iter().map(|sample| {
        let place = surface.centre + sample.position.coords.cast() * surface.diameter;
        (pose.inverse() * place, pose.inverse() * sample.normal.cast::<f64>())
    });
    samples.collect()
}

fn turns() -> [Vector3<f64>; 2] {
    [Vector3::zeros(), Vector3::new(0.3, 1.1, -0.7)]
}

#[test]
fn sheets_and_needles_face_outward_however_they_are_wound() {
    let sheets = [2.0, 1.0, 0.5, 0.1].map(|thickness| prism(50.0, thickness, 4));
    let needles = [1.0, 0.2].map(|radius| prism(radius, 120.0, 24));
    for (index, mesh) in sheets.iter().chain(&needles).enumerate() {
        let vertices: Vec<_> = mesh.vertices().iter().map(|at| mesh.to_world(at)).collect();
        let reversed = mesh.triangles().iter().map(|&[a, b, c]| [a, c, b]).collect();
        for mesh in [mesh, &Mesh::new(&vertices, reversed).unwrap()] {
            for turn in turns() {
                let samples = samples_of(mesh, turn);
                let inward = samples.iter().filter(|(at, normal)| at.coords.dot(normal) < 0.0);
                assert_eq!(inward.count(), 0, "{index} {turn:?} of {}", samples.len());
            }
        }
    }
}

#[test]
fn a_sheet_keeps_both_faces_and_its_side_walls() {
    for (thickness, turn) in [1.0, 0.3].into_iter().flat_map(|t| turns().map(|turn| (t, turn))) {
        let samples = samples_of(&prism(50.0, thickness, 4), turn);
        for side in [1.0, -1.0] {
            let face = samples.iter().filter(|(_, normal)| normal.z * side > 0.99).count();
            assert!(face * 5 > samples.len() * 2);
        }
        for along in 1..50 {
            let on_wall = Point3::new(f64::from(along), f64::from(50 - along), 0.0);
            let is_near = |(at, normal): &(Point3<f64>, Vector3<f64>)| {
                (at - on_wall).norm() < 2.0 && normal.x > 0.7 && normal.y > 0.7
            };
            assert!(samples.iter().any(is_near), "{thickness} {turn:?} {along}");
        }
    }
}

#[test]
fn a_sheet_without_thickness_has_two_faces_that_an_o_ring_lacks() {
    let tube = samples_of(&lathe(&[[20.0, -10.0], [20.0, 10.0]], 48), Vector3::zeros());
    let inward = tube.iter().filter(|(at, normal)| at.coords.dot(normal) < 0.0).count();
    assert!((0.45..0.55).contains(&(inward as f64 / tube.len() as f64)));
    for (cord, turn) in [2.0, 0.3].into_iter().flat_map(|cord| turns().map(|turn| (cord, turn))) {
        let angles = (0..=16).map(|at| TAU * f64::from(at) / 16.0);
        let profile: Vec<_> = angles.map(|at| [30.0 + cord * at.cos(), cord * at.sin()]).collect();
        let samples = samples_of(&lathe(&profile, 96), turn);
        let inward = samples.iter().filter(|(at, normal)| {
            (at.coords - Vector3::new(at.x, at.y, 0.0).normalize() * 30.0).dot(normal) < 0.0
        });
        assert_eq!(inward.count(), 0, "{cord} {turn:?} of {}", samples.len());
    }
}

#[test]
fn strays_change_neither_size_nor_centre_nor_samples() {
    let points = points_on(&Part::Link.mesh(), 20_000, 0.0, 1);
    let clean = Surface::new(&cloud_of(&points)).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let mut scattered = |span: f64| -> Vec<Point3<f64>> {
        (0..200).map(|_| Vector3::from_fn(|_, _| span * (random.f64() - 0.5)).into()).collect()
    };
    let lone = |x| vec![Point3::new(x, 0.0, 0.0)];
    // The link ends at x = 62.
    for strays in [lone(1e7), lone(250.0), lone(64.0), scattered(150.0), scattered(2000.0)] {
        let dirty = Surface::new(&cloud_of(&[&points[..], &strays].concat())).unwrap();
        assert!((dirty.diameter - clean.diameter).abs() < 0.01, "{}", strays[0]);
        assert!((dirty.centre - clean.centre).norm() < 0.05, "{}", strays[0]);
        assert!(dirty.samples.len().abs_diff(clean.samples.len()) * 200 < clean.samples.len());
        let [low, high] = dirty.cloud.unwrap().bounds();
        assert!(low.z > -6.6 && high.z < 6.6 && low.x > -14.6 && high.x < 62.6);
    }
}

#[test]
fn the_vertices_of_a_cad_file_are_too_sparse_but_a_coarse_scan_is_not() {
    for mesh in [Part::Block.mesh(), Part::Flange.mesh(), Part::Bolt.mesh(), prism(9.0, 50.0, 500)]
    {
        let vertices: Vec<_> = mesh.vertices().iter().map(|at| mesh.to_world(at)).collect();
        let message =
            Surface::new(&cloud_of(&vertices)).map(|_| vertices.len()).unwrap_err().to_string();
        assert!(message.contains("too sparse") && message.contains("mesh"), "{message}");
        assert!(Surface::new(&cloud_of(&points_on(&mesh, 600, 0.0, 1))).is_ok());
    }
}
