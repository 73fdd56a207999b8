//! Symmetries, near symmetries, and models that are nearly the same.

use std::f64::consts::PI;

use nalgebra::{Isometry3, UnitQuaternion, Vector3};
use shapevote_detect::{Detector, Symmetry};
use shapevote_eval::{Family, Part, Yardstick};
use shapevote_geometry::{PointCloud, Shape, spiral_direction};

use crate::scenes::{
    assert_all_found, detector_of, resting, scan_of, scanner, score, stage_of, table,
};

#[test]
fn a_symmetric_part_is_one_detection_with_its_symmetry() {
    for (part, symmetry) in [
        (Part::Cylinder, Symmetry::RevolutionWithFlip),
        (Part::Washer, Symmetry::RevolutionWithFlip),
        (Part::HexNut, Symmetry::Discrete(12)),
        (Part::FlatBracket, Symmetry::Discrete(2)),
        (Part::Flange, Symmetry::Discrete(4)),
        (Part::Block, Symmetry::Discrete(4)),
        (Part::AngleBracket, Symmetry::None),
    ] {
        let (scan, detector) = (scan_of(part), detector_of(&[part]));
        let found = detector.detect(&scan.image.into()).unwrap();
        assert_all_found(part, &scan.objects, &found);
        assert_eq!((found[0].symmetry, found[0].ambiguous), (symmetry, false), "{part:?}");
        let poses = detector.equivalent_poses(&found[0], 720).unwrap();
        assert_eq!(poses.len(), part.symmetries().len());
        let plain = Yardstick::new(&part.mesh().into()).unwrap();
        let nearest =
            poses.iter().map(|pose| plain.distance(&scan.objects[0].scene_from_model, pose));
        assert!(nearest.fold(f64::MAX, f64::min) < 0.5, "{part:?}");
    }
}

#[test]
fn symmetries_are_found_in_any_frame_and_from_clouds() {
    let pose = Isometry3::new(Vector3::new(300.0, -20.0, 5.0), Vector3::new(0.3, 1.1, -0.7));
    let ball: Vec<_> = (0..20_000).map(|index| spiral_direction(index, 20_000)).collect();
    let models: [(Shape, _); 5] = [
        (Part::Bolt.mesh().transformed(&pose, 1.0).unwrap().into(), Symmetry::Discrete(6)),
        (Part::KeyedShaft.mesh().transformed(&pose, 1.0).unwrap().into(), Symmetry::None),
        (Family::Spring.member(1).into(), Symmetry::Discrete(2)),
        (
            Part::Cylinder.mesh().sample(30_000, 1).unwrap().without_normals().into(),
            Symmetry::RevolutionWithFlip,
        ),
        (PointCloud::new(&ball).unwrap().into(), Symmetry::Sphere),
    ];
    for (model, symmetry) in models {
        assert_eq!(Detector::new([("model", model)]).unwrap().symmetry("model").unwrap(), symmetry);
    }
}

#[test]
fn of_near_twins_the_right_one_is_found() {
    let sized = |scale| Part::Flange.mesh().transformed(&Isometry3::identity(), scale).unwrap();
    for twins in [
        [Part::Plate, Part::PlateWithHole, Part::PlateWithTab].map(Part::mesh).to_vec(),
        [Part::AngleBracket, Part::MirroredAngleBracket].map(Part::mesh).to_vec(),
        vec![sized(1.0), sized(1.1)],
    ] {
        let detector = Detector::new(twins.iter().map(|twin| ("twin", twin.clone()))).unwrap();
        for (model, twin) in twins.into_iter().enumerate() {
            let scan = stage_of(&twin.into()).scan(&scanner(25.0, 20.0)).unwrap();
            let found = detector.detect(&scan.image.into()).unwrap();
            assert_eq!(found.iter().map(|found| found.model).collect::<Vec<_>>(), [model]);
        }
    }
}

#[test]
fn a_keyway_in_view_gives_the_roll_and_a_hidden_one_an_ambiguous_pose() {
    let (shaft, detector): (Shape, _) =
        (Part::KeyedShaft.mesh().into(), detector_of(&[Part::KeyedShaft]));
    for (roll, is_hidden) in [(0.0, false), (0.6, false), (PI, true)] {
        // Laid along x, with the keyway up before it is rolled.
        let turn = UnitQuaternion::new(Vector3::x() * roll)
            * UnitQuaternion::new(Vector3::y() * -PI / 2.0);
        let mut stage = table();
        stage.add_object(0, &shaft, resting(&shaft, turn.scaled_axis(), [0.0, 0.0]));
        let scan = stage.scan(&scanner(10.0, 30.0)).unwrap();
        let found = detector.detect(&scan.image.into()).unwrap();
        assert_eq!((found.len(), found[0].ambiguous), (1, is_hidden), "roll {roll}");
        let degrees = score(Part::KeyedShaft, &scan.objects, &found, 0.0).found[0].degrees;
        assert!(is_hidden || degrees < 2.0, "roll {roll}: {degrees}");
    }
}
