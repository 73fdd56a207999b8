//! The options that users turn, and the paper's preset.

use std::ops::ControlFlow;

use nalgebra::{Isometry3, Point3, Vector3};
use shapevote_detect::{Check, Detector, DetectorOptions, Error, Findings, Viewpoint};
use shapevote_eval::{Part, Yardstick};
use shapevote_geometry::{PointCloud, Sensor, Shape, spiral_direction};

use crate::scenes::{detector_of, resting, scan_of, scanner, table, world_points};

fn search_two_nuts(change: impl Fn(&mut DetectorOptions)) -> Findings {
    let (nut, mut stage): (Shape, _) = (Part::HexNut.mesh().into(), table());
    for x in [-40.0, 40.0] {
        stage.add_object(0, &nut, resting(&nut, Vector3::zeros(), [x, 0.0]));
    }
    let (scene, mut options) =
        (stage.scan(&scanner(20.0, 0.0)).unwrap().image.into(), DetectorOptions::default());
    change(&mut options);
    Detector::with_options([("nut", nut)], &options)
        .unwrap()
        .prepare(&scene)
        .unwrap()
        .detect()
        .unwrap()
}

#[test]
fn the_least_score_and_most_instances_only_filter() {
    let all = search_two_nuts(|_| {}).detections;
    assert!(all.len() == 2 && all[0].score > all[1].score);
    assert_eq!(search_two_nuts(|options| options.most_instances = Some(1)).detections, all[..1]);
    assert_eq!(search_two_nuts(|options| options.least_score = all[0].score).detections, all[..1]);
    let lenient = search_two_nuts(|options| options.least_score = 0.0).detections;
    assert_eq!(
        lenient.iter().take(2).map(|found| found.score).collect::<Vec<_>>(),
        [all[0].score, all[1].score]
    );
}

#[test]
fn a_region_keeps_the_objects_whose_centre_is_in_it() {
    let from = |x: f64| Some([Point3::new(x, -99.0, 0.0), Point3::new(99.0, 99.0, f64::INFINITY)]);
    let found = search_two_nuts(|options| options.region = from(0.0)).detections;
    assert!(found.len() == 1 && (found[0].scene_from_model.translation.x - 40.0).abs() < 0.5);
    let findings = search_two_nuts(|options| options.region = from(45.0));
    assert_eq!(
        (findings.detections.len(), findings.rejections[0].failed),
        (0, Check::OutsideRegion)
    );
}

#[test]
fn the_viewpoint_can_be_overridden() {
    let place = Point3::new(0.1, 0.0, 0.0);
    for (viewpoint, sensor) in
        [(Viewpoint::At(place), Sensor::Given(place)), (Viewpoint::Unknown, Sensor::Unknown)]
    {
        let findings = search_two_nuts(|options| options.viewpoint = viewpoint);
        assert_eq!((findings.sensor, findings.detections.len()), (sensor, 2));
        assert_eq!(findings.detections[0].evidence.view.is_some(), sensor != Sensor::Unknown);
    }
}

#[test]
fn impossible_options_are_refused() {
    let changes: [fn(&mut DetectorOptions); 5] = [
        |options| options.least_score = f64::NAN,
        |options| options.most_instances = Some(0),
        |options| options.model_scale = -1.0,
        |options| options.region = Some([Point3::new(1.0, 0.0, 0.0), Point3::origin()]),
        |options| options.viewpoint = Viewpoint::At(Point3::new(f64::INFINITY, 0.0, 0.0)),
    ];
    for change in changes {
        let mut options = DetectorOptions::default();
        change(&mut options);
        let result = Detector::with_options([("block", Part::Block.mesh())], &options);
        assert!(matches!(result, Err(Error::InvalidOption { .. })));
    }
    assert!(matches!(Detector::new(Vec::<(String, Shape)>::new()), Err(Error::NoModels)));
}

#[test]
fn a_search_can_be_cancelled() {
    let (detector, scene) = (detector_of(&[Part::Plate]), scan_of(Part::Plate).image.into());
    let result =
        detector.prepare(&scene).unwrap().detect_with_progress(&|_| ControlFlow::Break(()));
    assert!(matches!(result, Err(Error::Cancelled)));
}

/// An ellipsoid with bumps, which gives SHOT something to describe.
fn potato(seed: u64) -> PointCloud {
    let mut random = fastrand::Rng::with_seed(seed);
    let waves = [(); 9].map(|()| Vector3::from_fn(|_, _| 44.0 * random.f32() - 22.0));
    let radius = |direction: &Vector3<f32>| {
        1.0 + waves.iter().map(|wave| 0.025 * wave.dot(direction).sin()).sum::<f32>()
    };
    let points = (0..20_000).map(|index| spiral_direction(index, 20_000)).map(|direction| {
        direction.component_mul(&Vector3::new(1.0, 0.7, 0.45)) * radius(&direction)
    });
    PointCloud::new(&points.collect::<Vec<_>>()).unwrap()
}

#[test]
fn the_papers_preset_finds_poses_by_votes_alone() {
    let poses = [-3.0, 3.0].map(|x| Isometry3::new(Vector3::x() * x, Vector3::new(x, 1.0, 0.5)));
    let placed =
        |model: usize| world_points(&potato(model as u64).transformed(&poses[model], 1.0).unwrap());
    let scene = PointCloud::new(&[placed(0), placed(1)].concat()).unwrap().into();
    let search = |least_score| {
        let mut options = DetectorOptions::seib2015();
        options.least_score = least_score;
        let detector =
            Detector::with_options((0..3).map(|seed| ("potato", potato(seed))), &options);
        detector.unwrap().prepare(&scene).unwrap().detect().unwrap()
    };
    // On shapes this alike, wrong matches point to the centre too, and make lesser maxima.
    let best = &search(0.5).detections[..2];
    assert_eq!(best[0].model + best[1].model, 1);
    for found in best {
        let yardstick = Yardstick::new(&potato(found.model as u64).into()).unwrap();
        assert!(
            yardstick.distance(&poses[found.model], &found.scene_from_model)
                < 0.05 * yardstick.diameter()
        );
    }
    let rejection = search(best[1].score).rejections.remove(0);
    assert_eq!((rejection.candidate.model, rejection.failed), (2, Check::TooFewVotes));
}
