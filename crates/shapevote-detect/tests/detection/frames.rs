//! Scenes and models of every kind, in any frame and unit.

use nalgebra::{Isometry3, Point3, Vector3};
use shapevote_detect::{Detector, DetectorOptions};
use shapevote_eval::{Part, Stage, TrueObject, Yardstick};
use shapevote_geometry::{Mesh, PointCloud, Sensor, Shape};

use crate::scenes::{assert_all_found, detector_of, scan_of, scanner, stage_of, world_points};

const PART: Part = Part::AngleBracket;

fn moved(objects: &[TrueObject], motion: &Isometry3<f64>) -> Vec<TrueObject> {
    objects
        .iter()
        .map(|object| TrueObject::new(object.model, motion * object.scene_from_model))
        .collect()
}

#[test]
fn a_scan_in_a_robots_frame_gives_the_same_object_with_and_without_its_viewpoint() {
    let (scan, detector) = (scan_of(PART), detector_of(&[PART]));
    for shift in [Vector3::new(-90.0, 300.0, 10.0), Vector3::new(5e8, 4e9, 1e5)] {
        let mut robot_from_camera = Isometry3::new(shift, Vector3::new(2.0, 0.4, -1.0));
        robot_from_camera.translation.vector -= robot_from_camera.rotation * Vector3::z() * 264.0;
        let cloud = scan.image.to_cloud().unwrap().transformed(&robot_from_camera, 1.0).unwrap();
        for scene in [cloud.clone(), cloud.with_viewpoint(None).unwrap()] {
            let found = detector.prepare(&scene.into()).unwrap().detect().unwrap();
            assert_ne!(found.sensor, Sensor::AssumedAtOrigin, "{shift}");
            let found = found.detections;
            assert_all_found(PART, &moved(&scan.objects, &robot_from_camera), &found);
        }
    }
}

#[test]
fn two_merged_scans_give_the_object_with_no_viewpoint() {
    let (stage, mut points, mut truth) = (stage_of(&PART.mesh().into()), Vec::new(), Vec::new());
    for scanner in [scanner(40.0, 20.0), scanner(40.0, 200.0)] {
        let (scan, world_from_camera) =
            (stage.scan(&scanner).unwrap(), scanner.camera_from_world.inverse());
        points.extend(
            world_points(&scan.image.to_cloud().unwrap())
                .iter()
                .map(|point| world_from_camera * point),
        );
        truth = moved(&scan.objects, &world_from_camera);
    }
    let (detector, scene) = (detector_of(&[PART]), PointCloud::new(&points).unwrap().into());
    let findings = detector.prepare(&scene).unwrap().detect().unwrap();
    assert_eq!(findings.sensor, Sensor::Unknown);
    assert_all_found(PART, &truth, &findings.detections);
}

#[test]
fn the_pose_maps_the_models_own_coordinates_in_its_own_unit() {
    let (scan, far) = (scan_of(PART), Isometry3::new(Vector3::new(9e4, -2e4, 700.0), Vector3::y()));
    let in_metres =
        scan.image.to_cloud().unwrap().transformed(&Isometry3::identity(), 0.001).unwrap();
    let mut options = DetectorOptions::default();
    options.model_scale = 0.001;
    let detector =
        Detector::with_options([("far", PART.mesh().transformed(&far, 1.0).unwrap())], &options)
            .unwrap();
    let found = detector.detect(&in_metres.into()).unwrap();
    let corner = Point3::new(28.0, 19.0, 6.0);
    let expected = scan.objects[0].scene_from_model * corner * 0.001;
    assert!((found[0].matrix().transform_point(&(far * corner)) - expected).norm() < 3e-4);
    assert!((found[0].bounding_box.extents - Vector3::new(0.056, 0.038, 0.03)).amax() < 1e-3);
    assert!(found[0].bounding_box.corners().iter().any(|at| (at - expected).norm() < 0.0065));
    assert!((1e-4..3e-4).contains(&found[0].residual) && (0.25..0.55).contains(&found[0].visible));
}

#[test]
fn a_model_may_be_a_messy_mesh_or_a_whole_cloud() {
    let (scan, mesh) = (scan_of(PART), PART.mesh());
    let vertices: Vec<_> = mesh.vertices().iter().map(|vertex| mesh.to_world(vertex)).collect();
    let mut triangles = mesh.triangles().to_vec();
    triangles.iter_mut().step_by(2).for_each(|corners| corners.swap(0, 1));
    triangles.extend([[0, 0, 1], triangles[5]]);
    let scene = scan.image.into();
    let models: [Shape; 2] = [
        Mesh::new(&vertices, triangles).unwrap().into(),
        mesh.sample(15_000, 3).unwrap().without_normals().into(),
    ];
    for model in models {
        assert_all_found(
            PART,
            &scan.objects,
            &Detector::new([("model", model)]).unwrap().detect(&scene).unwrap(),
        );
    }
}

#[test]
fn a_model_may_be_one_scan_of_the_object() {
    let mut alone = Stage::empty(5);
    alone.add_object(0, &PART.mesh().into(), Isometry3::rotation(Vector3::z() * 0.7));
    let (example, scan) = (alone.scan(&scanner(35.0, 10.0)).unwrap(), scan_of(PART));
    let truth = scan.objects[0].scene_from_model * example.objects[0].scene_from_model.inverse();
    let model: Shape = example.image.into();
    let found =
        Detector::new([("scan", model.clone())]).unwrap().detect(&scan.image.into()).unwrap();
    assert_eq!(found.len(), 1);
    assert!(Yardstick::new(&model).unwrap().distance(&truth, &found[0].scene_from_model) < 0.7);
}

#[test]
fn a_scene_may_be_a_mesh() {
    let pose = Isometry3::new(Vector3::new(10.0, 5.0, -3.0), Vector3::new(0.4, 1.0, 2.0));
    let scene = PART.mesh().transformed(&pose, 1.0).unwrap();
    let found = detector_of(&[PART]).detect(&scene.clone().into()).unwrap();
    assert_all_found(PART, &[TrueObject::new(0, pose)], &found);
    assert!(10 * found[0].points.len() > 9 * scene.vertices().len());
}

#[test]
fn a_detections_points_are_the_objects_pixels() {
    let (scanner, shape) = (scanner(25.0, 20.0), PART.mesh().into());
    let scan = stage_of(&shape).scan(&scanner).unwrap();
    let (cloud, world_from_camera) =
        (scan.image.to_cloud().unwrap(), scanner.camera_from_world.inverse());
    let found = detector_of(&[PART]).detect(&scan.image.into()).unwrap();
    let mut agreeing = [[0; 2]; 2];
    for (index, point) in world_points(&cloud).iter().enumerate() {
        let is_listed = found[0].points.binary_search(&(cloud.input_index(index) as u32)).is_ok();
        agreeing[usize::from((world_from_camera * point).z > 1.0)][usize::from(is_listed)] += 1;
    }
    let [[_, table_listed], [part_unlisted, part_listed]] = agreeing;
    assert!(20 * part_unlisted < part_listed && 10 * table_listed < part_listed, "{agreeing:?}");
}
