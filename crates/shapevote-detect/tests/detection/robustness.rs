//! No input makes the detector panic, hang or give a number that is not finite.

use std::sync::LazyLock;

use nalgebra::{Isometry3, Point3, Vector3};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shapevote_detect::{Detection, Detector, DetectorOptions};
use shapevote_eval::Part;
use shapevote_geometry::{Mesh, PointCloud, Shape};

use crate::scenes::{assert_all_found, detector_of, scan_of, world_points};

static DETECTORS: LazyLock<[Detector; 2]> = LazyLock::new(|| {
    [DetectorOptions::default(), DetectorOptions::seib2015()].map(|mut options| {
        options.least_score = 0.0;
        Detector::with_options([("plate", Part::Plate.mesh())], &options).unwrap()
    })
});

/// Points in a box whose sides may be zero, tiny or huge, on a lattice or not, as a cloud or a mesh.
fn shapes() -> impl Strategy<Value = Shape> {
    let side = prop::sample::select(vec![0.0, 1e-20, 1.0, 60.0, 60.0, 90.0, 300.0, 1e14]);
    let count = prop::sample::select(vec![1, 3, 40, 1500]);
    ([side.clone(), side.clone(), side], count, 0..4_u8, any::<u64>()).prop_map(
        |(sides, count, kind, seed)| {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut share =
                || if kind == 0 { f64::from(random.u8(..20)) / 20.0 } else { random.f64() };
            let points: Vec<[f64; 3]> =
                (0..count).map(|_| sides.map(|side| 1e-9 + side * share())).collect();
            let cloud = PointCloud::new(&points).unwrap();
            match kind {
                1 => Mesh::new(
                    &points,
                    (0..count.min(4))
                        .map(|first| [0, 1, 2].map(|at| (first + at) % count))
                        .collect(),
                )
                .unwrap()
                .into(),
                2 => cloud.with_viewpoint(Some(Point3::from(points[0]))).unwrap().into(),
                _ => cloud.into(),
            }
        },
    )
}

fn is_sound(found: &Detection) -> bool {
    let numbers = [
        found.matrix().sum(),
        found.residual,
        found.evidence.terms.iter().map(|term| f64::from(term.1)).sum(),
    ];
    numbers.iter().all(|number| number.is_finite())
        && [found.score, found.visible].iter().all(|share| (0.0..=1.0).contains(share))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_scene_gives_sound_results_or_an_error(scene in shapes(), shift in prop::sample::select(vec![0.0, 30.0, 1e12, f64::NAN])) {
        for scan in DETECTORS.iter().filter_map(|detector| detector.prepare(&scene).ok()) {
            let findings = scan.detect().unwrap();
            prop_assert!(findings.detections.iter().chain(findings.rejections.iter().map(|it| &it.candidate)).all(is_sound));
            let pose = Isometry3::new(Vector3::repeat(shift), Vector3::x());
            prop_assert!([scan.score("plate", &pose), scan.refine("plate", &pose)].iter().flatten().all(is_sound));
        }
    }

    #[test]
    fn any_model_gives_sound_results_or_an_error(model in shapes()) {
        let scene = PointCloud::new(&[[0.0, 0.0, 1.0], [50.0, 0.0, 0.0], [0.0, 50.0, 0.0]]).unwrap().into();
        let found = Detector::new([("model", model)]).and_then(|detector| detector.detect(&scene));
        prop_assert!(found.unwrap_or_default().is_empty());
    }
}

#[test]
fn strays_and_invalid_points_change_nothing() {
    let scan = scan_of(Part::Flange);
    let mut points = world_points(&scan.image.to_cloud().unwrap());
    points.extend([
        Point3::new(1e7, -1e7, 1e7),
        Point3::new(0.0, 1.0, -1e13),
        Point3::from([f64::NAN; 3]),
    ]);
    points.extend([Point3::origin(); 10_000]);
    let found =
        detector_of(&[Part::Flange]).detect(&PointCloud::new(&points).unwrap().into()).unwrap();
    assert_all_found(Part::Flange, &scan.objects, &found);
}
