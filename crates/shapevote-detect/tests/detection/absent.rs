//! "Not there" can be trusted, and is explained.

use shapevote_detect::{Check, Detector, DetectorOptions, Error, Viewpoint};
use shapevote_eval::{Noise, Part, Stage};

use crate::scenes::{detector_of, scan_of, scanner, table};

#[test]
fn a_bare_table_a_wall_and_other_parts_hold_nothing() {
    let detector = detector_of(&[Part::Washer, Part::Block, Part::FlatBracket, Part::Bolt]);
    let scans = [
        table().scan(&scanner(45.0, 0.0)).unwrap(),
        table().scan(&scanner(0.0, 0.0).with_noise(Noise::default())).unwrap(),
        scan_of(Part::Link),
        scan_of(Part::HexNut),
    ];
    for scan in scans {
        assert_eq!(detector.detect(&scan.image.into()).unwrap(), []);
    }
}

#[test]
fn a_box_is_not_found_in_a_larger_box_or_a_room_corner() {
    let with_blocks = |blocks: &[([f64; 3], [f64; 3])]| {
        let mut stage: Stage = table();
        blocks.iter().for_each(|&(low, high)| stage.add_block(low, high).unwrap());
        stage.scan(&scanner(45.0, 35.0)).unwrap().image.into()
    };
    let scenes = [
        with_blocks(&[([-45.0, -30.0, 0.0], [45.0, 30.0, 38.0])]),
        with_blocks(&[([-40.0, -20.0, 0.0], [40.0, 20.0, 25.0])]),
        with_blocks(&[
            ([-40.0, -200.0, 0.0], [-30.0, 200.0, 150.0]),
            ([-200.0, 30.0, 0.0], [200.0, 40.0, 150.0]),
        ]),
    ];
    for viewpoint in [Viewpoint::Automatic, Viewpoint::Unknown] {
        let mut options = DetectorOptions::default();
        options.viewpoint = viewpoint;
        let detector = Detector::with_options([("block", Part::Block.mesh())], &options).unwrap();
        for (index, scene) in scenes.iter().enumerate() {
            let findings = detector.prepare(scene).unwrap().detect().unwrap();
            let scores: Vec<_> =
                findings.detections.iter().map(|found| (found.score, found.evidence)).collect();
            assert_eq!(scores, [], "scene {index}, {viewpoint:?}");
            if index == 0 {
                // Lying in a corner the box runs on; standing there, it is 2 mm taller than the block.
                let best = &findings.rejections[0];
                let reason = if best.candidate.evidence.overrun > 0.1 {
                    Check::SurfaceGoesOn
                } else {
                    Check::Background
                };
                assert_eq!(best.failed, reason, "{:?}", best.candidate.evidence);
            }
        }
    }
}

#[test]
fn a_unit_mismatch_is_an_error_that_names_the_factor() {
    let cloud = scan_of(Part::Flange).image.to_cloud().unwrap();
    for (scale, factor) in [(0.001, "0.001"), (1000.0, "1000"), (1.0 / 25.4, "0.0394")] {
        let scene = cloud.transformed(&Default::default(), scale).unwrap().into();
        let error = detector_of(&[Part::Flange]).detect(&scene).unwrap_err();
        assert!(
            matches!(error, Error::UnitMismatch { .. })
                && error.to_string().ends_with(&format!(" {factor}")),
            "{error}"
        );
    }
}
