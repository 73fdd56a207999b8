//! The front door.

use nalgebra::{Isometry3, Point3, Vector3};
use shapevote_eval::{Part, Scanner, Stage};
use shapevote_geometry::{Mesh, Shape};
use shapevote_registration::{Error, Fit, FreeMotion, Icp};

use crate::shapes::{cloud_of, lathe, points_on};

/// About 7° and 3 mm, for parts that are 60 to 80 mm across.
fn nudge() -> Isometry3<f64> {
    Isometry3::new(Vector3::new(2.0, -1.5, 1.5), Vector3::new(0.07, -0.05, 0.08))
}

fn fit(target: &Shape, source: &Shape, guess: &Isometry3<f64>) -> Fit {
    Icp::new(target).unwrap().refine(source, guess).unwrap()
}

/// The farthest that the fit puts a vertex from where the truth does.
fn error(source: &Mesh, fit: &Fit, truth: &Isometry3<f64>) -> f64 {
    let vertices = source.vertices().iter().map(|vertex| source.to_world(vertex));
    vertices.map(|at| (fit.target_from_source * at - truth * at).norm()).fold(0.0, f64::max)
}

#[test]
fn a_known_motion_is_recovered() {
    let truth = Isometry3::new(Vector3::new(300.0, -20.0, 5.0), Vector3::new(0.3, 1.1, -0.7));
    for part in [Part::AngleBracket, Part::Block, Part::Link, Part::Plate, Part::KeyedShaft] {
        let (source, target) = (part.mesh(), part.mesh().transformed(&truth, 1.0).unwrap());
        let fit = fit(&target.into(), &source.clone().into(), &(truth * nudge()));
        assert!(error(&source, &fit, &truth) < 0.05, "{part:?} {fit:?}");
        assert!(fit.converged && fit.overlap > 0.95 && fit.rms < 0.05, "{part:?} {fit:?}");
        assert_eq!(fit.unconstrained, [], "{part:?}");
    }
}

#[test]
fn the_unit_and_the_place_do_not_matter() {
    let survey = Vector3::new(500_000.0, 4_000_000.0, 100.0);
    for (scale, place) in [(1e-6, Vector3::zeros()), (1e-3, survey), (1e4, survey)] {
        let (mut motion, place) = (nudge(), Isometry3::from(place));
        motion.translation.vector *= scale;
        let truth = place * motion * place.inverse();
        let source = Part::AngleBracket.mesh().transformed(&place, scale).unwrap();
        let target = source.transformed(&truth, 1.0).unwrap();
        let fit = fit(&target.into(), &source.clone().into(), &Isometry3::identity());
        assert!(error(&source, &fit, &truth) < 0.05 * scale, "{scale} {fit:?}");
    }
}

#[test]
fn noisy_clouds_that_partly_overlap_are_fitted() {
    let mesh = Part::AngleBracket.mesh();
    let [mut target, mut source] = [1, 2].map(|seed| points_on(&mesh, 30_000, 0.1, seed));
    target.retain(|point| point.x < 12.0);
    source.retain(|point| point.x > -22.0);
    let shared = source.iter().filter(|point| point.x < 12.0).count() as f64 / source.len() as f64;
    let fit = fit(&cloud_of(&target), &cloud_of(&source), &nudge());
    assert!(error(&mesh, &fit, &Isometry3::identity()) < 0.1, "{fit:?}");
    assert!(fit.converged && (fit.overlap - shared).abs() < 0.1, "{shared} {fit:?}");
    assert!((0.03..0.2).contains(&fit.rms), "{fit:?}");
}

#[test]
fn a_depth_image_and_a_mesh_are_fitted_either_way_round() {
    let mesh = Part::AngleBracket.mesh();
    let mut stage = Stage::table([90.0, 90.0], 1).unwrap();
    stage.add_object(0, &mesh.clone().into(), Isometry3::identity());
    let scan = stage.scan(&Scanner::above(300.0, 35.0, 40.0).unwrap()).unwrap();
    let (truth, image) = (scan.objects[0].scene_from_model, Shape::from(scan.image));
    let onto_scan = fit(&image, &mesh.clone().into(), &(truth * nudge()));
    assert!(error(&mesh, &onto_scan, &truth) < 0.5, "{onto_scan:?}");
    let mut onto_mesh = fit(&mesh.clone().into(), &image, &(truth * nudge()).inverse());
    onto_mesh.target_from_source.inverse_mut();
    assert!(error(&mesh, &onto_mesh, &truth) < 0.5, "{onto_mesh:?}");
}

/// The directions of the slides, and the axes of the turns with a point on each.
fn slides_and_turns(fit: &Fit) -> (Vec<Vector3<f64>>, Vec<[Vector3<f64>; 2]>) {
    let (mut slides, mut turns) = (Vec::new(), Vec::new());
    for motion in &fit.unconstrained {
        match *motion {
            FreeMotion::Slide { direction } => slides.push(direction),
            FreeMotion::Turn { axis, through } => turns.push([axis, through.coords]),
        }
    }
    (slides, turns)
}

#[test]
fn a_plane_does_not_slide_and_says_that_it_could() {
    let disc = |radius| lathe(&[[radius, 0.0], [0.0, 0.0]], 48);
    for noise in [0.0, 0.15] {
        let target = cloud_of(&points_on(&disc(50.0), 20_000, noise, 1));
        let source = cloud_of(&points_on(&disc(30.0), 10_000, noise, 2));
        let guess = Isometry3::new(Vector3::new(5.0, -3.0, 2.0), Vector3::z() * 0.3);
        let fit = fit(&target, &source, &guess);
        let pose = fit.target_from_source;
        assert!((pose.translation.vector.xy() - guess.translation.vector.xy()).norm() < 0.02);
        assert!(pose.translation.z.abs() < 0.01 + noise / 2.0, "{fit:?}");
        assert!(fit.converged && pose.rotation.angle_to(&guess.rotation) < 2e-3, "{fit:?}");
        let (slides, turns) = slides_and_turns(&fit);
        assert_eq!((slides.len(), turns.len()), (2, 1), "{fit:?}");
        assert!(slides.iter().all(|slide| slide.z.abs() < 0.01) && turns[0][0].z.abs() > 0.99);
    }
}

#[test]
fn a_cylinder_does_not_slide_or_roll_and_says_that_it_could() {
    let tube = |end: f64| lathe(&[[15.0, -end], [15.0, end]], 48).into();
    let guess = Isometry3::new(Vector3::new(1.5, -1.0, 4.0), Vector3::z() * 0.3);
    let fit = fit(&tube(50.0), &tube(25.0), &guess);
    let pose = fit.target_from_source;
    assert!((pose.translation.vector - Vector3::z() * 4.0).norm() < 0.05, "{fit:?}");
    assert!(fit.converged && pose.rotation.angle_to(&guess.rotation) < 5e-3, "{fit:?}");
    let (slides, turns) = slides_and_turns(&fit);
    assert_eq!((slides.len(), turns.len()), (1, 1), "{fit:?}");
    let [axis, through] = turns[0];
    assert!(slides[0].z.abs() > 0.99 && axis.z.abs() > 0.99 && through.xy().norm() < 0.2);
}

#[test]
fn degenerate_inputs_are_errors() {
    let (block, identity) = (Shape::from(Part::Block.mesh()), Isometry3::identity());
    let icp = Icp::new(&block).unwrap();
    let line: Vec<_> = (0..5000).map(|at| Point3::new(f64::from(at), 1.0, 2.0)).collect();
    let flat = Mesh::new(&line[..3], vec![[0, 1, 2]]).unwrap().into();
    for shape in [cloud_of(&line[..1]), cloud_of(&[line[1]; 1000]), cloud_of(&line), flat] {
        assert!(matches!(Icp::new(&shape), Err(Error::Target(_))));
        assert!(matches!(icp.refine(&shape, &identity), Err(Error::Source(_))));
    }
    let moved = |x| icp.refine(&block, &Isometry3::translation(x, 0.0, 0.0));
    assert_eq!(moved(f64::NAN), Err(Error::InvalidPose));
    for far in [200.0, 1e30, 1e300] {
        assert!(matches!(moved(far), Err(Error::NoOverlap { .. })));
    }
}

#[test]
fn the_number_of_threads_changes_no_bit() {
    let mesh = Part::Link.mesh();
    let (source, target) = (cloud_of(&points_on(&mesh, 20_000, 0.1, 1)), mesh.into());
    let [one, two, seven] = [1, 2, 7].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| fit(&target, &source, &nudge()))
    });
    assert!(one == two && one == seven);
}
