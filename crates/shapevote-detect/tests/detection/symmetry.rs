//! The symmetry of faceted, thin, toothed and scanned models, known from how they are built.

use std::f64::consts::TAU;

use nalgebra::{Isometry3, Vector3};
use shapevote_detect::Detector;
use shapevote_detect::Symmetry::{self, Discrete, Revolution, RevolutionWithFlip};
use shapevote_eval::Part;
use shapevote_geometry::Mesh;

/// In a frame that has nothing to do with its axes.
fn symmetry_of(mesh: &Mesh) -> Symmetry {
    let pose = Isometry3::new(Vector3::new(300.0, -20.0, 5.0), Vector3::new(0.3, 1.1, -0.7));
    let detector = Detector::new([("model", mesh.transformed(&pose, 1.0).unwrap())]).unwrap();
    detector.symmetry("model").unwrap()
}

/// Rings of `sides` vertices about z. `place` gives the radius and height for a ring and an angle.
fn rings(count: u32, sides: u32, mut place: impl FnMut(usize, f64) -> [f64; 2]) -> Mesh {
    let vertex = |at: u32| {
        let angle = TAU * f64::from(at % sides) / f64::from(sides);
        let [radius, z] = place((at / sides) as usize, angle);
        [radius * angle.cos(), radius * angle.sin(), z]
    };
    let quads = (0..(count - 1) * sides).flat_map(|at| {
        let next = at - at % sides + (at + 1) % sides;
        [[at, next, next + sides], [at, next + sides, at + sides]]
    });
    Mesh::new(&(0..count * sides).map(vertex).collect::<Vec<_>>(), quads.collect()).unwrap()
}

fn prism(sides: u32, length: f64, radius: impl Fn(f64) -> f64) -> Mesh {
    rings(4, sides, |ring, angle| {
        [[0.0, 0.0], [radius(angle), 0.0], [radius(angle), length], [0.0, length]][ring]
    })
}

#[test]
fn every_part_has_the_symmetry_that_it_was_built_with() {
    for part in Part::MACHINED.into_iter().chain(Part::CONFUSABLE) {
        let expected = match part.symmetries().len() {
            1 => Symmetry::None,
            poses @ ..100 => Discrete(poses),
            _ => RevolutionWithFlip,
        };
        assert_eq!(symmetry_of(&part.mesh()), expected, "{part:?}");
    }
}

#[test]
fn tessellated_cylinders_are_round_and_polygons_are_not() {
    for (radius, length) in [(20.0, 30.0), (20.0, 2.0), (5.0, 200.0)] {
        for sides in [3, 6, 8, 16, 17, 32] {
            let expected =
                if sides < 16 { Discrete(2 * sides as usize) } else { RevolutionWithFlip };
            let found = symmetry_of(&prism(sides, length, |_| radius));
            assert_eq!(found, expected, "{sides} sides, {radius} by {length}");
        }
    }
    let needles = [6, 16].map(|sides| symmetry_of(&prism(sides, 120.0, |_| 1.0)));
    assert_eq!(needles, [Discrete(12), RevolutionWithFlip]);
}

#[test]
fn a_gear_has_two_poses_a_tooth() {
    for teeth in [13, 24, 60] {
        let pitch = |angle: f64| 1.0 + 2.2 / f64::from(teeth) * (f64::from(teeth) * angle).cos();
        let gear = prism(8 * teeth, 10.0, |angle| 30.0 * pitch(angle));
        assert_eq!(symmetry_of(&gear), Discrete(2 * teeth as usize));
    }
}

#[test]
fn a_hexagonal_socket_makes_a_screw_sixfold() {
    let screw = |socket: &dyn Fn(f64) -> f64| {
        rings(8, 48, |ring, angle| {
            let radii = [0.0, 3.0, 3.0, 5.0, 5.0, socket(angle), socket(angle), 0.0];
            [radii[ring], [0.0, 0.0, 30.0, 30.0, 36.0, 36.0, 32.5, 32.5][ring]]
        })
    };
    let hexagon = |angle: f64| 2.5 / (angle % (TAU / 6.0) - TAU / 12.0).cos();
    assert_eq!(symmetry_of(&screw(&hexagon)), Discrete(6));
    assert_eq!(symmetry_of(&screw(&|_| 2.5)), Revolution);
}

#[test]
fn a_brick_that_is_nearly_square_is_not_square() {
    let brick = |stretch: f64| {
        let square = prism(4, 30.0, |_| 50.0)
            .transformed(&Isometry3::rotation(Vector3::z() * TAU / 8.0), 1.0)
            .unwrap();
        let corners = square.vertices().iter().map(|at| square.to_world(at));
        let corners: Vec<_> = corners.map(|at| [at.x * stretch, at.y, at.z]).collect();
        symmetry_of(&Mesh::new(&corners, square.triangles().to_vec()).unwrap())
    };
    assert_eq!([brick(1.0), brick(1.02)], [Discrete(8), Discrete(4)]);
}

#[test]
fn a_scanned_can_is_round_unless_it_has_a_handle() {
    let can = |handle: f64| {
        let mut random = fastrand::Rng::with_seed(1);
        rings(81, 120, |ring, angle| {
            let along = ring as f64;
            let (radius, z) = match ring {
                ..20 => (1.7 * along, 0.0),
                20..60 => (34.0, 2.5 * (along - 20.0)),
                _ => (1.7 * (80.0 - along), 100.0),
            };
            let handle = if angle < 0.25 && (30..50).contains(&ring) { handle } else { 0.0 };
            let out_of_true = 1.0 + 0.012 * (2.0 * angle + z / 60.0).cos();
            [radius * out_of_true + handle, z].map(|length| length + 0.2 * random.f64())
        })
    };
    assert_eq!(symmetry_of(&can(0.0)), RevolutionWithFlip);
    assert!(matches!(symmetry_of(&can(20.0)), Symmetry::None | Discrete(2)));
}
