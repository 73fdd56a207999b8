//! Thin, flat and packed parts, their variants, and the bins that they come in.

use std::f64::consts::FRAC_PI_2;

use nalgebra::{Isometry3, Vector3};
use shapevote_detect::{Check, Detection, Detector};
use shapevote_eval::{FlatPart, Noise, Part, SimulatedScan, Stage, ThinPart, Yardstick};
use shapevote_geometry::{Mesh, Shape};

use crate::scenes::{resting, scanner, table};

/// Lays a rod along x.
const LYING: Vector3<f64> = Vector3::new(0.0, FRAC_PI_2, 0.0);

fn rod(length: f64, width: f64) -> Mesh {
    ThinPart::Rod.member(length, width, 0).unwrap()
}

/// With flying pixels and shadows.
fn scan(stage: &Stage) -> SimulatedScan {
    let mut noise = Noise::white(0.1, 0.01);
    (noise.flying, noise.baseline) = (0.3, 40.0);
    stage.scan(&scanner(8.0, 12.0).with_noise(noise)).unwrap()
}

fn laid_out(parts: &[(&Mesh, [f64; 2])], turn: Vector3<f64>) -> Stage {
    let mut stage = table();
    for &(mesh, place) in parts {
        let shape: Shape = mesh.clone().into();
        stage.add_object(0, &shape, resting(&shape, turn, place));
    }
    stage
}

fn detect(models: &[&Mesh], scan: &SimulatedScan) -> Vec<Detection> {
    let named = models.iter().enumerate().map(|(at, &mesh)| (at.to_string(), mesh.clone()));
    Detector::new(named).unwrap().detect(&scan.image.clone().into()).unwrap()
}

/// Each object has one detection, whose centre and surface are within a millimetre.
fn assert_each_found(model: &Mesh, scan: &SimulatedScan) {
    let (found, yardstick) = (
        detect(&[model], scan),
        Yardstick::new(&model.clone().into()).unwrap().symmetric(Vec::new()),
    );
    let middle = nalgebra::center(&model.bounds()[0], &model.bounds()[1]);
    assert_eq!(
        found.len(),
        scan.objects.len(),
        "{:?}",
        found.last().map(|it| (it.score, it.evidence))
    );
    for truth in scan.objects.iter().map(|object| object.scene_from_model) {
        let is_there = |pose: &Isometry3<f64>| {
            (pose * middle - truth * middle).norm() < 1.0 && yardstick.distance(&truth, pose) < 1.0
        };
        assert!(found.iter().any(|found| is_there(&found.scene_from_model)), "{truth}");
    }
}

#[test]
fn rods_side_by_side_are_each_found_to_their_ends() {
    let rod = rod(120.0, 7.0);
    let row: Vec<_> =
        (0..8).map(|at| (&rod, [f64::from(at % 3) * 2.0, f64::from(at) * 7.0 - 25.0])).collect();
    assert_each_found(&rod, &scan(&laid_out(&row, LYING)));
}

#[test]
fn needles_three_pixels_wide_are_found() {
    let needle = rod(90.0, 1.7);
    assert_each_found(
        &needle,
        &scan(&laid_out(&[(&needle, [5.0, -15.0]), (&needle, [-9.0, 20.0])], LYING)),
    );
}

#[test]
fn sheets_ten_deviations_thick_are_found() {
    for kind in [FlatPart::Sheet, FlatPart::Gasket] {
        let sheet = kind.member(60.0, 1.0, 3).unwrap();
        assert_each_found(
            &sheet,
            &scan(&laid_out(&[(&sheet, [-38.0, 0.0]), (&sheet, [38.0, 5.0])], Vector3::zeros())),
        );
    }
}

#[test]
fn boxes_with_gaps_of_three_pixels_are_each_found() {
    let block = Part::Block.mesh().transformed(&Isometry3::identity(), 0.7).unwrap();
    let grid: Vec<_> = (0..9)
        .map(|at| (&block, [f64::from(at % 3 - 1) * 43.7, f64::from(at / 3 - 1) * 29.7]))
        .collect();
    assert_each_found(&block, &scan(&laid_out(&grid, Vector3::zeros())));
}

#[test]
fn an_empty_bins_rim_is_no_rod_and_its_floor_no_box() {
    let scan = scan(&Stage::bin([120.0, 90.0, 30.0], 1).unwrap());
    let sheet = FlatPart::Sheet.member(50.0, 2.0, 1).unwrap();
    assert_eq!(
        detect(&[&rod(90.0, 2.4), &rod(100.0, 6.0), &Part::Block.mesh(), &sheet], &scan),
        []
    );
}

#[test]
fn rods_of_other_sizes_are_rejected_and_each_is_named_if_offered() {
    let rods =
        [rod(120.0, 10.0), rod(120.0, 8.0), rod(120.0, 12.0), rod(110.0, 10.0), rod(130.0, 10.0)];
    let row: Vec<_> =
        rods.iter().zip(-2..).map(|(rod, at)| (rod, [0.0, 21.0 * f64::from(at)])).collect();
    let scan = scan(&laid_out(&row, LYING));
    let nearest = |found: &Detection| {
        let centre = found.bounding_box.parent_from_box.translation.vector;
        let distance = |at: &usize| {
            ((scan.objects[*at].scene_from_model * nalgebra::Point3::new(0.0, 0.0, 60.0)).coords
                - centre)
                .norm()
                .to_bits()
        };
        (0..rods.len()).min_by_key(distance).unwrap()
    };
    let findings = Detector::new([("rod", rods[0].clone())])
        .unwrap()
        .prepare(&scan.image.clone().into())
        .unwrap()
        .detect()
        .unwrap();
    let evidence: Vec<_> = findings.detections.iter().map(|it| (it.score, it.evidence)).collect();
    assert_eq!(findings.detections.iter().map(nearest).collect::<Vec<_>>(), [0], "{evidence:?}");
    // The others are told of, with what is wrong with each.
    assert!(findings.rejections.is_empty() && findings.runners_up.len() == 3);
    for other in &findings.runners_up {
        match nearest(&other.candidate) {
            3 => assert_eq!(other.failed, Check::SeenThrough),
            4 => assert_eq!(other.failed, Check::SurfaceGoesOn),
            at => assert_ne!(at, 0),
        }
    }
    let found = detect(&rods.each_ref(), &scan);
    assert_eq!(found.len(), rods.len());
    assert!(
        found.iter().all(|found| found.model == nearest(found) && found.alternatives.is_empty())
    );
}

#[test]
fn of_plates_that_differ_only_in_thickness_the_right_one_comes_first() {
    let plates = [3.0, 5.0].map(|thickness| FlatPart::Sheet.member(70.0, thickness, 2).unwrap());
    for (model, plate) in plates.iter().enumerate() {
        let found =
            detect(&plates.each_ref(), &scan(&laid_out(&[(plate, [0.0; 2])], Vector3::zeros())));
        assert_eq!(found.iter().map(|it| it.model).collect::<Vec<_>>(), [model]);
    }
}

#[test]
fn where_the_deciding_hole_is_hidden_both_models_are_named() {
    let [plain, holed] = [Part::Plate, Part::PlateWithHole].map(Part::mesh);
    let mut stage = table();
    stage.add_object(0, &holed.clone().into(), Isometry3::translation(-32.0, -22.0, 3.0));
    let open = detect(&[&plain, &holed], &scan(&stage));
    assert_eq!(open.iter().map(|it| (it.model, it.ambiguous)).collect::<Vec<_>>(), [(1, false)]);
    stage.add_block([8.0, -18.0, 6.0], [24.0, -2.0, 10.0]).unwrap();
    let covered = detect(&[&plain, &holed], &scan(&stage));
    let [found] = &covered[..] else { panic!("{covered:?}") };
    assert_eq!(found.alternatives.iter().map(|it| it.model).collect::<Vec<_>>(), [1 - found.model]);
    assert!(found.ambiguous);
}

#[test]
fn a_long_rail_is_no_row_of_rods() {
    let rail = rod(400.0, 8.0);
    assert_eq!(detect(&[&rod(45.0, 8.0)], &scan(&laid_out(&[(&rail, [0.0; 2])], LYING))), []);
}

#[test]
fn a_slab_of_two_blocks_length_is_not_surely_two_blocks() {
    let mut stage = table();
    stage.add_block([-60.0, -20.0, 0.0], [60.0, 20.0, 25.0]).unwrap();
    let found = detect(&[&Part::Block.mesh()], &scan(&stage));
    assert!(found.iter().all(|found| found.ambiguous), "{found:?}");
}

#[test]
fn a_plate_is_not_found_in_a_wall_of_its_height() {
    let block = Part::Block.mesh();
    let thinned = |at| block.to_world(at).coords.component_mul(&Vector3::new(1.0, 1.0, 3.0 / 25.0));
    let corners: Vec<[f64; 3]> = block.vertices().iter().map(|at| thinned(at).into()).collect();
    let (plate, mut stage) = (Mesh::new(&corners, block.triangles().to_vec()).unwrap(), table());
    stage.add_block([-120.0, -2.0, 0.0], [35.0, 2.0, 40.0]).unwrap();
    assert_eq!(detect(&[&plate], &scan(&stage)), []);
}
