//! Poses that the caller supplies.

use std::f64::consts::PI;

use nalgebra::{Isometry3, Vector3};
use shapevote_detect::{Check, Error, FreeMotion};
use shapevote_eval::Part;
use shapevote_geometry::{PointCloud, Shape};

use crate::scenes::{assert_all_found, detector_of, scan_of, world_points};

#[test]
fn a_rough_pose_is_refined_and_a_wrong_one_scores_low() {
    let (simulated, detector) = (scan_of(Part::Link), detector_of(&[Part::Link]));
    let (scene, truth) = (simulated.image.into(), simulated.objects[0].scene_from_model);
    let scan = detector.prepare(&scene).unwrap();
    let rough =
        truth * Isometry3::new(Vector3::new(3.0, -2.0, 2.0), Vector3::new(0.05, -0.05, 0.1));
    assert_all_found(Part::Link, &simulated.objects, &[scan.refine("link", &rough).unwrap()]);
    assert!(scan.score("link", &truth).unwrap().score > 0.9);
    for shift in [8.0, -8.0, 1e4] {
        let wrong = scan.score("link", &(Isometry3::translation(0.0, 0.0, shift) * truth)).unwrap();
        assert!(wrong.score < 0.05, "{shift}: {}", wrong.score);
    }
    assert!(matches!(scan.score("bolt", &truth), Err(Error::UnknownModel(_))));
    assert!(scan.refine("link", &Isometry3::translation(f64::NAN, 0.0, 0.0)).is_err());
    assert_eq!(Check::SeenThrough.to_string(), "the sensor saw through it");
}

/// The part's own surface where `keep` holds, with nothing around it.
fn piece_of(part: Part, keep: impl Fn(&nalgebra::Point3<f64>) -> bool) -> Shape {
    let mut points = world_points(&part.mesh().sample(60_000, 1).unwrap());
    points.retain(keep);
    PointCloud::new(&points).unwrap().into()
}

#[test]
fn icp_does_not_slide_along_a_plane_and_says_that_it_could() {
    // A round patch, well inside the top face.
    let scene = piece_of(Part::Block, |point| point.z > 12.4 && point.xy().coords.norm() < 12.0);
    let (detector, start) = (detector_of(&[Part::Block]), Isometry3::translation(1.0, -1.0, 1.5));
    let found = detector.prepare(&scene).unwrap().refine("block", &start).unwrap();
    assert!(
        (found.scene_from_model.translation.vector - Vector3::new(1.0, -1.0, 0.0)).norm() < 0.05
    );
    assert!(found.ambiguous && found.unconstrained.len() == 3 && found.score < 0.5, "{found:?}");
    for motion in found.unconstrained {
        match motion {
            FreeMotion::Slide { direction } => assert!(direction.z.abs() < 0.02),
            FreeMotion::Turn { axis, .. } => assert!(axis.z.abs() > 0.99),
        }
    }
}

#[test]
fn icp_does_not_slide_along_a_cylinder_and_says_that_it_could() {
    let scene = piece_of(Part::Cylinder, |point| point.z.abs() < 12.0);
    let start = Isometry3::new(Vector3::new(1.0, 0.5, 3.0), Vector3::z() * PI / 5.0);
    let detector = detector_of(&[Part::Cylinder]);
    let found = detector.prepare(&scene).unwrap().refine("cylinder", &start).unwrap();
    assert!((found.scene_from_model.translation.vector - Vector3::z() * 3.0).norm() < 0.1);
    assert!(found.scene_from_model.rotation.angle_to(&start.rotation) < 0.03);
    let [FreeMotion::Slide { direction }, FreeMotion::Turn { axis, through }] =
        found.unconstrained[..]
    else {
        panic!("{:?}", found.unconstrained)
    };
    assert!(
        found.ambiguous
            && direction.z.abs() > 0.99
            && axis.z.abs() > 0.99
            && through.xy().coords.norm() < 0.5
    );
}
