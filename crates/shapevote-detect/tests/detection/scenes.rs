//! The scenes that the tests share, and how results are judged.

use nalgebra::{Isometry3, Point3, Vector3};
use shapevote_detect::{Detection, Detector};
use shapevote_eval::{
    DetectionScore, Noise, Part, Scanner, SimulatedScan, Stage, TrueObject, Yardstick,
};
use shapevote_geometry::{Camera, PointCloud, Shape};

/// 320 by 240 pixels of 0.55 mm, with 0.2 mm of noise.
pub(crate) fn scanner(tilt: f64, azimuth: f64) -> Scanner {
    let mut scanner = Scanner::above(176.0, tilt, azimuth).unwrap();
    scanner.camera = Camera::centred([320, 240], 480.0).unwrap();
    scanner.with_noise(Noise::white(0.2, 0.03))
}

pub(crate) fn table() -> Stage {
    Stage::table([150.0, 110.0], 1).unwrap()
}

/// The shape turned by `turn`, with its box's centre over `[x, y]`, resting on the table.
pub(crate) fn resting(shape: &Shape, turn: Vector3<f64>, [x, y]: [f64; 2]) -> Isometry3<f64> {
    let Shape::Mesh(mesh) = shape else { panic!("parts are meshes") };
    let [low, high] = mesh.transformed(&Isometry3::rotation(turn), 1.0).unwrap().bounds();
    let centre = nalgebra::center(&low, &high);
    Isometry3::new(Vector3::new(x - centre.x, y - centre.y, -low.z), turn)
}

/// One shape on the table, as model 0.
pub(crate) fn stage_of(shape: &Shape) -> Stage {
    let mut stage = table();
    stage.add_object(0, shape, resting(shape, Vector3::z() * 0.5, [4.0, -3.0]));
    stage
}

pub(crate) fn scan_of(part: Part) -> SimulatedScan {
    stage_of(&part.mesh().into()).scan(&scanner(25.0, 20.0)).unwrap()
}

pub(crate) fn detector_of(parts: &[Part]) -> Detector {
    Detector::new(parts.iter().map(|part| (part.name(), part.mesh()))).unwrap()
}

pub(crate) fn world_points(cloud: &PointCloud) -> Vec<Point3<f64>> {
    cloud.points().iter().map(|point| cloud.to_world(point)).collect()
}

pub(crate) fn score(
    part: Part,
    truth: &[TrueObject],
    found: &[Detection],
    least_unoccluded: f64,
) -> DetectionScore {
    let yardstick = Yardstick::new(&part.mesh().into()).unwrap().symmetric(part.symmetries());
    let poses: Vec<_> = found.iter().map(|found| (found.model, found.scene_from_model)).collect();
    DetectionScore::new(&[yardstick], truth, &poses, least_unoccluded).unwrap()
}

/// Every object is found, within 1 % of the diameter and 2°, and nothing else is.
#[track_caller]
pub(crate) fn assert_all_found(part: Part, truth: &[TrueObject], found: &[Detection]) {
    let score = score(part, truth, found, 0.0);
    assert_eq!((score.found.len(), score.false_detections), (truth.len(), 0), "{part:?}");
    assert!(
        score.found.iter().all(|error| error.degrees < 2.0 && error.diameters < 0.01),
        "{part:?} {score:?}"
    );
    for rotation in
        found.iter().map(|found| found.matrix().fixed_view::<3, 3>(0, 0) / found.model_scale)
    {
        assert!(rotation.is_orthogonal(1e-12) && (rotation.determinant() - 1.0).abs() < 1e-12);
    }
}
