//! Near symmetries, which the detector does not report.

use std::f32::consts::{PI, TAU};

use shapevote_eval::Part;
use shapevote_geometry::Mesh;

use super::*;

/// In the mesh's own directions.
fn symmetries_of(mesh: Mesh) -> Symmetries {
    let surface = Surface::new(&mesh.into()).unwrap();
    Symmetries::find(
        &Field::new(surface.samples.clone(), surface.step, surface.size),
        &surface,
        1.0,
        &Motion::new(&Isometry3::identity()),
    )
}

fn holds(found: &Symmetries, turn: Vector3<f32>, within: f32) -> bool {
    let turn = UnitQuaternion::new(turn);
    found.near.iter().any(|motion| found.angle(&turn, &motion.rotation) < within)
}

/// The mesh with each vertex put elsewhere.
fn warped(mesh: &Mesh, warp: impl Fn(Point3<f64>) -> [f64; 3]) -> Mesh {
    let vertices: Vec<_> = mesh.vertices().iter().map(|at| warp(mesh.to_world(at))).collect();
    Mesh::new(&vertices, mesh.triangles().to_vec()).unwrap()
}

#[test]
fn a_keyed_shaft_is_tried_at_every_roll() {
    let found = symmetries_of(Part::KeyedShaft.mesh());
    for roll in (2..=34).map(|step| TAU * step as f32 / 36.0) {
        assert!(holds(&found, Vector3::z() * roll, 0.21), "{roll}");
    }
    assert!(found.near.len() < 32);
}

#[test]
fn bolts_and_tapered_cups_are_tried_end_for_end() {
    let taper = |at: Point3<f64>| [at.x * (1.0 + at.z / 150.0), at.y * (1.0 + at.z / 150.0), at.z];
    let cup = symmetries_of(warped(&Part::Cylinder.mesh(), taper));
    assert!(cup.near.len() == 1 && holds(&cup, Vector3::x() * PI, 0.02));
    let bolt = symmetries_of(Part::Bolt.mesh());
    assert!(bolt.near.iter().any(|motion| (motion * Vector3::z()).z < -0.99));
}

#[test]
fn a_box_that_is_out_of_true_is_tried_in_its_three_half_turns() {
    let pushed = |at: Point3<f64>| [at.x + f64::from(at.coords.min() > 0.0) * 1.5, at.y, at.z];
    let found = symmetries_of(warped(&Part::Block.mesh(), pushed));
    assert_eq!((found.exact.len(), found.near.len()), (1, 3));
    assert!((0..3).all(|axis| holds(&found, Vector3::ith(axis, PI), 0.05)));
}

#[test]
fn a_plate_with_an_off_centre_hole_is_tried_in_its_three_half_turns() {
    // Four rings of 48 corners: the bore's lower edge, the rim's lower and upper, the bore's upper.
    let vertex = |at: u32| {
        let (y, x) = (TAU * (at % 48) as f32 / 48.0).sin_cos();
        let (z, out) = (if at < 96 { -1.0 } else { 1.0 }, x.abs().max(y.abs()));
        match at / 48 {
            1 | 2 => [50.0 * x / out, 30.0 * y / out, z],
            _ => [12.0 + 2.5 * x, 8.0 + 2.5 * y, z],
        }
    };
    let quads = (0..192).flat_map(|at| {
        let next = at - at % 48 + (at + 1) % 48;
        [[at, next, (next + 48) % 192], [at, (next + 48) % 192, (at + 48) % 192]]
    });
    let vertices: Vec<_> = (0..192).map(vertex).collect();
    let found = symmetries_of(Mesh::new(&vertices, quads.collect()).unwrap());
    assert_eq!((found.exact.len(), found.near.len()), (1, 3));
    assert!((0..3).all(|axis| holds(&found, Vector3::ith(axis, PI), 0.02)));
}

#[test]
fn exact_symmetries_are_closed_under_composition() {
    let cube = warped(&Part::Block.mesh(), |at| [at.x / 30.0, at.y / 20.0, at.z / 12.5]);
    for (mesh, order) in [(cube, 24), (Part::HexNut.mesh(), 12), (Part::Flange.mesh(), 4)] {
        let group = symmetries_of(mesh).exact;
        assert_eq!(group.len(), order);
        for product in group.iter().flat_map(|a| group.iter().map(move |b| a * b)) {
            let gap = |other: &Isometry3<f32>| (other.to_matrix() - product.to_matrix()).norm();
            assert_eq!(group.iter().filter(|other| gap(other) < 1e-4).count(), 1);
        }
    }
}
