//! Simulated scans against geometry worked out by hand, and scores against known errors.

use nalgebra::{Isometry3, Point3, Vector3};
use shapevote_eval::{DetectionScore, Error, Noise, Part, Scanner, Stage, TrueObject, Yardstick};
use shapevote_geometry::Shape;

fn block() -> Shape {
    Part::Block.mesh().into()
}

#[test]
fn noise_has_the_stated_deviation_and_dropouts() -> Result<(), Error> {
    let scanner = Scanner::above(100.0, 0.0, 0.0)?.with_noise(Noise::white(0.5, 0.05));
    let image = Stage::table([100.0; 2], 1)?.scan(&scanner)?.image;
    let errors: Vec<f64> = image
        .depths()
        .iter()
        .filter(|&&depth| depth > 0.0)
        .map(|&depth| f64::from(depth) - 150.0)
        .collect();
    let deviation =
        (errors.iter().map(|error| error * error).sum::<f64>() / errors.len() as f64).sqrt();
    assert!((deviation - 0.5).abs() < 0.005, "{deviation}");
    assert!((errors.len() as f64 / (640.0 * 480.0) - 0.95).abs() < 0.002);
    Ok(())
}

#[test]
fn a_half_covered_object_shows_half_its_pixels() -> Result<(), Error> {
    let mut stage = Stage::empty(0);
    stage.add_object(3, &block(), Isometry3::identity());
    stage.add_block([0.0, -50.0, 20.0], [50.0, 50.0, 21.0])?;
    let objects = stage.scan(&Scanner::above(200.0, 0.0, 0.0)?)?.objects;
    assert_eq!((objects.len(), objects[0].model), (1, 3));
    assert!((objects[0].unoccluded - 0.5).abs() < 0.01);
    assert!((objects[0].scene_from_model.translation.z - 300.0).abs() < 1e-9);
    Ok(())
}

#[test]
fn piled_blocks_stay_in_the_bin_and_out_of_each_other() -> Result<(), Error> {
    let mut stage = Stage::bin([200.0, 150.0, 60.0], 5)?;
    stage.drop_objects(0, &block(), 15)?;
    let scanner = Scanner::above(300.0, 20.0, 30.0)?;
    let objects = stage.scan(&scanner)?.objects;
    let poses: Vec<_> =
        objects.iter().map(|at| scanner.camera_from_world.inv_mul(&at.scene_from_model)).collect();
    let surface = Part::Block.mesh().sample(2000, 1)?;
    let depth_inside =
        |point: Point3<f64>| (Vector3::new(30.0, 20.0, 12.5) - point.coords.abs()).min();
    for (index, pose) in poses.iter().enumerate() {
        for point in surface.points().iter().map(|point| pose * surface.to_world(point)) {
            assert!(point.x.abs() < 101.0 && point.y.abs() < 76.0 && point.z > -1.0);
            let deepest = poses[..index].iter().map(|other| depth_inside(other.inverse() * point));
            assert!(deepest.fold(0.0, f64::max) < 1.5);
        }
    }
    assert!(poses[0].translation.z < 31.0, "the first lies on the floor");
    assert!(poses.iter().any(|pose| pose.translation.z > 35.0), "later ones lie on others");
    Ok(())
}

#[test]
fn impossible_stages_are_errors() -> Result<(), Error> {
    assert!(Stage::table([f64::NAN, 1.0], 0).is_err());
    assert!(Stage::bin([1.0, 1.0, -1.0], 0).is_err());
    assert!(Scanner::above(0.0, 0.0, 0.0).is_err());
    assert!(Stage::empty(0).drop_objects(0, &block(), 1).is_err());
    assert!(Stage::table([10.0; 2], 0)?.drop_objects(0, &block(), 1).is_err());
    assert!(Stage::table([10.0; 2], 0)?.drop_distractors(f64::NAN, 1).is_err());
    let scanner = Scanner::above(1.0, 0.0, 0.0)?.with_noise(Noise::white(f32::NAN, 0.0));
    assert!(Stage::empty(0).scan(&scanner).is_err());
    Ok(())
}

#[test]
fn a_turned_block_is_right_only_if_called_symmetric() -> Result<(), Error> {
    let truth = [TrueObject::new(0, Isometry3::identity())];
    let turned = [(0, Isometry3::new(Vector3::x(), Vector3::z() * 179_f64.to_radians()))];
    let plain = Yardstick::new(&block())?;
    let symmetric = plain.clone().symmetric(Part::Block.symmetries());
    let wrong = DetectionScore::new(&[plain], &truth, &turned, 0.0)?;
    assert_eq!((wrong.found.len(), wrong.false_detections, wrong.f_score()), (0, 1, 0.0));
    let right = DetectionScore::new(&[symmetric], &truth, &turned, 0.0)?;
    assert!(
        (right.found[0].degrees - 1.0).abs() < 1e-6 && (right.found[0].distance - 1.0).abs() < 0.05
    );
    Ok(())
}

#[test]
fn occluded_objects_neither_count_nor_make_detections_false() -> Result<(), Error> {
    let at = |x| Isometry3::translation(x, 0.0, 0.0);
    let mut truth = [0.0, 100.0, 200.0].map(|x| TrueObject::new(0, at(x)));
    truth[2].unoccluded = 0.2;
    // A tenth of the block's diameter is 7.6.
    let found = [7.0, 108.0, 200.0, f64::NAN].map(|x| (0, at(x)));
    let models = [Yardstick::new(&block())?];
    let score = DetectionScore::new(&models, &truth, &found, 0.5)?;
    assert_eq!((score.recall(), score.precision()), (0.5, 0.5));
    assert!(DetectionScore::new(&models, &truth, &[(1, at(0.0))], 0.5).is_err());
    Ok(())
}
