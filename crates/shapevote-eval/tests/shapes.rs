//! Generated shapes are closed solids with the symmetries that they declare.

use std::collections::HashSet;
use std::f64::consts::PI;

use shapevote_eval::{Error, Family, FlatPart, Household, Part, ThinPart};
use shapevote_geometry::Mesh;

fn volume(mesh: &Mesh) -> f64 {
    let cone = |[a, b, c]: [nalgebra::Point3<f32>; 3]| a.coords.dot(&b.coords.cross(&c.coords));
    mesh.corners().map(|corners| f64::from(cone(corners)) / 6.0).sum()
}

fn assert_solid(mesh: &Mesh, name: &str) {
    let mut edges = HashSet::new();
    for &[a, b, c] in mesh.triangles() {
        for edge in [(a, b), (b, c), (c, a)] {
            assert!(edges.insert(edge), "{name} uses an edge twice in one direction");
        }
    }
    assert!(edges.iter().all(|&(a, b)| edges.contains(&(b, a))), "{name} has a crack");
    assert!(volume(mesh) > 0.0, "{name} is inside out");
}

fn parts() -> impl Iterator<Item = Part> {
    Part::MACHINED.into_iter().chain(Part::CONFUSABLE)
}

#[test]
fn parts_are_watertight_and_wound_outward() {
    parts().for_each(|part| assert_solid(&part.mesh(), part.name()));
}

#[test]
fn family_members_are_watertight_and_wound_outward() {
    for family in Family::ALL {
        for seed in (0..60).chain([u64::MAX]) {
            assert_solid(&family.member(seed), family.name());
        }
    }
}

#[test]
fn volumes_match_their_formulas() {
    let washer = PI * (25.0 * 25.0 - 12.0 * 12.0) * 5.0;
    for (part, expected) in [(Part::Block, 60.0 * 40.0 * 25.0), (Part::Washer, washer)] {
        assert!((volume(&part.mesh()) / expected - 1.0).abs() < 0.005, "{part:?}");
    }
}

#[test]
fn declared_symmetries_map_vertices_onto_vertices() {
    for part in parts() {
        let mesh = part.mesh();
        let vertices: Vec<_> = mesh.vertices().iter().map(|vertex| mesh.to_world(vertex)).collect();
        let symmetries = part.symmetries();
        // Of a round part's turns, every 15th takes one facet to the next.
        for symmetry in symmetries.iter().step_by(if symmetries.len() > 24 { 15 } else { 1 }) {
            for moved in vertices.iter().map(|vertex| symmetry * vertex) {
                assert!(vertices.iter().any(|vertex| (vertex - moved).norm() < 1e-3), "{part:?}");
            }
        }
    }
}

#[test]
fn thin_flat_and_household_shapes_are_watertight_and_wound_outward() -> Result<(), Error> {
    for seed in 0..200 {
        for kind in ThinPart::ALL {
            let width = 1.0 + seed as f64 / 6.0;
            assert_solid(&kind.member(100.0, width, seed)?, &format!("{kind:?} {seed}"));
        }
        for kind in FlatPart::ALL {
            let (part, name) = (kind.member(100.0, 2.0, seed)?, format!("{kind:?} {seed}"));
            assert_solid(&part, &name);
            assert!(volume(&kind.member_less_a_hole(100.0, 2.0, seed)?) > volume(&part), "{name}");
        }
        for kind in Household::ALL {
            assert_solid(&kind.member(seed), &format!("{kind:?} {seed}"));
        }
    }
    assert!(ThinPart::Rod.member(1.0, 0.0, 0).is_err());
    Ok(())
}
