//! Models that cannot be searched for, units, viewpoints, names and cancelling.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use nalgebra::{Isometry3, Point3, Vector3};
use shapevote_detect::{Cause, Detector, DetectorOptions, Error, Findings, Method, Viewpoint};
use shapevote_eval::{Part, TrueObject};
use shapevote_geometry::{Camera, DepthImage, Mesh, PointCloud, Rendering, Sensor, Shape};

use crate::scenes::{assert_all_found, detector_of, scan_of, world_points};

const PART: Part = Part::AngleBracket;

fn scaled(part: Part, scale: f64) -> Shape {
    part.mesh().transformed(&Isometry3::identity(), scale).unwrap().into()
}

fn one_point() -> Shape {
    PointCloud::new(&[[1.0, 2.0, 3.0]]).unwrap().into()
}

fn search(detector: &Detector, scene: &Shape) -> Findings {
    detector.prepare(scene).unwrap().detect().unwrap()
}

#[test]
fn unusable_models_are_rejected_alone_and_the_others_keep_their_places() {
    let scan = scan_of(PART);
    let models = [
        ("point", one_point()),
        ("in metres", scaled(PART, 0.001)),
        ("bracket", scaled(PART, 1.0)),
        ("speck", scaled(Part::Block, 1e-9)),
        ("in micrometres", scaled(PART, 1000.0)),
    ];
    let detector = Detector::new(models).unwrap();
    let scene = scan.image.into();
    let Findings { mut detections, rejections, unusable, .. } = search(&detector, &scene);

    let listed: Vec<_> =
        unusable.iter().map(|it| (it.model, it.name.as_str(), it.cause.unit_factor())).collect();
    let expected = [
        (0, "point", None),
        (1, "in metres", Some(1000.0)),
        (3, "speck", None),
        (4, "in micrometres", Some(0.001)),
    ];
    assert_eq!(listed, expected);
    assert!(matches!(unusable[0].cause, Cause::BadShape { .. }));
    assert!(matches!(unusable[1].cause, Cause::TooSmall { .. }));
    assert!(matches!(unusable[3].cause, Cause::TooLarge { .. }));
    assert!(rejections.iter().all(|rejection| rejection.candidate.model == 2));
    assert!(matches!(detector.symmetry("point"), Err(Error::Model { .. })));

    assert_eq!((detections[0].model, detections[0].name.as_str()), (2, "bracket"));
    detections[0].model = 0;
    assert_all_found(PART, &scan.objects, &detections);
}

#[test]
fn with_no_usable_model_it_is_an_error() {
    assert!(matches!(Detector::new([("point", one_point())]), Err(Error::Model { .. })));
    let detector = Detector::new([("point", one_point()), ("metres", scaled(PART, 0.001))]);
    let error = detector.unwrap().detect(&scan_of(PART).image.into()).unwrap_err();
    assert!(matches!(error, Error::UnitMismatch { model_scale: 1000.0, .. }), "{error}");
}

#[test]
fn a_tiny_model_does_not_keep_a_mesh_from_being_searched() {
    let detector = Detector::new([("bracket", scaled(PART, 1.0)), ("tiny", scaled(PART, 0.003))]);
    let findings = search(&detector.unwrap(), &scaled(PART, 1.0));
    assert_eq!(findings.unusable[0].name, "tiny");
    assert_all_found(PART, &[TrueObject::new(0, Isometry3::identity())], &findings.detections);
}

#[test]
fn a_part_before_a_far_wall_is_in_the_right_unit() {
    let mut rendering = Rendering::new(Camera::centred([640, 480], 525.0).unwrap());
    let pose = Isometry3::new(Vector3::z() * 500.0, Vector3::new(2.2, 0.5, 0.3));
    rendering.draw_mesh(&PART.mesh(), &pose, 0);
    let image = rendering.to_image();
    let depths = image.depths().iter().map(|&depth| if depth > 0.0 { depth } else { 8000.0 });
    let scene = DepthImage::new(*image.camera(), depths.collect()).unwrap().into();
    assert_eq!(detector_of(&[PART]).prepare(&scene).unwrap().detect().unwrap().unusable, []);
}

#[test]
fn a_close_up_of_a_large_part_is_in_the_right_unit() {
    let detector = Detector::new([("large", scaled(PART, 15.0))]).unwrap();
    assert_eq!(search(&detector, &scan_of(PART).image.into()).unusable, []);
}

#[test]
fn depths_that_are_ten_times_too_large_are_not_taken_for_inches() {
    let mut rendering = Rendering::new(Camera::centred([320, 240], 300.0).unwrap());
    rendering.draw_mesh(&PART.mesh(), &Isometry3::translation(0.0, 0.0, 360.0), 0);
    let image = rendering.to_image();
    let depths = image.depths().iter().map(|&depth| 10.0 * if depth > 0.0 { depth } else { 400.0 });
    let scene = DepthImage::new(*image.camera(), depths.collect()).unwrap().into();
    let error = detector_of(&[PART]).detect(&scene).unwrap_err();
    assert!(matches!(error, Error::UnitMismatch { model_scale: 10.0, .. }), "{error}");
}

#[test]
fn a_files_viewpoint_is_tested_and_the_callers_is_believed() {
    let (scan, wrong) = (scan_of(PART), Point3::new(300.0, 200.0, 250.0));
    let scene = scan.image.to_cloud().unwrap().with_viewpoint(Some(wrong)).unwrap().into();
    let findings = search(&detector_of(&[PART]), &scene);
    assert_eq!(findings.sensor, Sensor::AssumedAtOrigin);
    assert_all_found(PART, &scan.objects, &findings.detections);

    let mut options = DetectorOptions::default();
    options.viewpoint = Viewpoint::At(wrong);
    let detector = Detector::with_options([("bracket", PART.mesh())], &options).unwrap();
    assert_eq!(detector.prepare(&scene).unwrap().sensor(), Sensor::Given(wrong));
}

#[test]
fn models_that_share_a_name_keep_their_own_symmetries() {
    let detector = Detector::new([("part", Part::HexNut.mesh()), ("part", PART.mesh())]).unwrap();
    let scene = scan_of(PART).image.into();
    let scan = detector.prepare(&scene).unwrap();
    let found = scan.detect().unwrap().detections.remove(0);
    assert_eq!((found.model, detector.equivalent_poses(&found, 8).unwrap().len()), (1, 1));
    for by_name in
        [scan.score("part", &found.scene_from_model), scan.refine("part", &found.scene_from_model)]
    {
        assert!(matches!(by_name, Err(Error::AmbiguousModel(_))));
    }
}

#[test]
fn preparing_and_the_presets_search_stop_at_any_call_that_breaks() {
    let scene = scan_of(PART).image.into();
    let detector = Detector::with_options([("bracket", PART.mesh())], &DetectorOptions::seib2015());
    let detector = detector.unwrap();
    let scan = detector.prepare(&scene).unwrap();
    for last in 0..3 {
        let calls = AtomicUsize::new(0);
        let progress = |_| {
            let is_last = calls.fetch_add(1, Ordering::Relaxed) == last;
            if is_last { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        assert!(matches!(detector.prepare_with_progress(&scene, &progress), Err(Error::Cancelled)));
        assert_eq!(calls.swap(0, Ordering::Relaxed), last + 1);
        assert!(matches!(scan.detect_with_progress(&progress), Err(Error::Cancelled)));
    }
}

#[test]
fn the_preset_gives_the_same_whichever_way_a_mesh_is_wound() {
    let mesh = PART.mesh();
    let vertices: Vec<_> = mesh.vertices().iter().map(|vertex| mesh.to_world(vertex)).collect();
    let inward = mesh.triangles().iter().map(|&[a, b, c]| [a, c, b]).collect();
    let points = world_points(&mesh.sample(30_000, 1).unwrap());
    let scene = PointCloud::new(&points).unwrap().into();
    let [outward, inward] = [mesh, Mesh::new(&vertices, inward).unwrap()].map(|mesh| {
        let mut options = DetectorOptions::seib2015();
        options.least_score = 0.0;
        let detector = Detector::with_options([("bracket", mesh)], &options).unwrap();
        detector.detect(&scene).unwrap()[0].score
    });
    assert!((outward - inward).abs() < 0.05, "{outward} and {inward}");
}

#[test]
fn the_preset_names_a_shot_radius_that_is_too_small_for_the_scene() {
    let mut options = DetectorOptions::seib2015();
    if let Method::Seib2015(settings) = &mut options.method {
        settings.scene_radius = Some(100.0);
    }
    let detector = Detector::with_options([("bracket", PART.mesh())], &options).unwrap();
    let point = |index: usize| Point3::new(index % 40, index / 40, 0).map(|at| 3.5 * at as f64);
    let findings = search(&detector, &PointCloud::from_fn(1600, point).unwrap().into());
    assert!(
        findings.unusable[0].cause.to_string().starts_with("the SHOT radius of 3 is too small")
    );
}
