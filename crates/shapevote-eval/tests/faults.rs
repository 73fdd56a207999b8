//! Each sensor fault, on a block whose top is 25 above the table and 275 from the camera.

use nalgebra::{Isometry3, UnitQuaternion};
use shapevote_eval::{Error, Noise, Part, Scanner, Stage};

const TOP: f32 = 275.0;
const TABLE: f32 = 300.0;

fn stage(part: Part, pose: Isometry3<f64>) -> Result<Stage, Error> {
    let mut stage = Stage::table([200.0; 2], 1)?;
    stage.add_object(0, &part.mesh().into(), pose);
    Ok(stage)
}

fn scan(stage: &Stage, set: impl Fn(&mut Noise)) -> Result<Vec<f32>, Error> {
    let mut scanner = Scanner::above(200.0, 0.0, 0.0)?;
    set(&mut scanner.noise);
    Ok(stage.scan(&scanner)?.image.into_depths())
}

fn block(set: impl Fn(&mut Noise)) -> Result<Vec<f32>, Error> {
    scan(&stage(Part::Block, Isometry3::translation(0.0, 0.0, 12.5))?, set)
}

fn share_of_top(depths: &[f32], holds: impl Fn(f32) -> bool) -> f32 {
    let count = depths.iter().filter(|&&depth| holds(depth)).count();
    count as f32 / (60.0 * 40.0 * (960.0 / TOP).powi(2))
}

/// The width of a band around the top that holds as many pixels.
fn band(depths: &[f32], holds: impl Fn(f32) -> bool) -> f32 {
    depths.iter().filter(|&&depth| holds(depth)).count() as f32 / (200.0 * 960.0 / TOP)
}

#[test]
fn flying_pixels_lie_between_the_surfaces() -> Result<(), Error> {
    let depths = block(|noise| noise.flying = 0.5)?;
    let width = band(&depths, |depth| depth > TOP + 0.01 && depth < TABLE - 0.01);
    assert!((width - 0.5).abs() < 0.08, "{width}");
    Ok(())
}

#[test]
fn edges_grow_shrink_and_go_missing_by_the_stated_width() -> Result<(), Error> {
    let is_top = |depth: f32| (depth - TOP).abs() < 0.1;
    let plain = band(&block(|_| ())?, is_top);
    for pixels in [-2.0, 2.0] {
        let growth = band(&block(|noise| noise.fattening = pixels)?, is_top) - plain;
        assert!((growth - pixels).abs() < 0.5, "{growth}");
    }
    let gap = band(&block(|noise| noise.edge_gap = 3.0)?, |depth| depth == 0.0);
    assert!((gap - 3.0).abs() < 1.0, "{gap}");
    Ok(())
}

#[test]
fn blotches_and_translucency_affect_only_objects() -> Result<(), Error> {
    let depths = block(|noise| (noise.blotches, noise.translucency) = (0.2, 4.0))?;
    assert!((share_of_top(&depths, |depth| depth == 0.0) - 0.2).abs() < 0.01);
    let sunk = share_of_top(&depths, |depth| (TOP + 2.0..=TOP + 4.0).contains(&depth));
    assert!((sunk - 0.8).abs() < 0.02, "{sunk}");
    assert!(depths.iter().all(|&depth| depth < TABLE + 0.01));
    Ok(())
}

#[test]
fn a_shiny_cylinder_keeps_only_its_crest() -> Result<(), Error> {
    let lying = UnitQuaternion::from_euler_angles(90_f64.to_radians(), 0.0, 0.0);
    let stage = stage(Part::Cylinder, Isometry3::translation(0.0, 0.0, 14.0) * lying)?;
    let seen = |degrees| {
        let depths = scan(&stage, |noise| noise.shiny_degrees = degrees)?;
        Ok::<_, Error>(band(&depths, |depth| depth > 0.0 && depth < TABLE - 1.0))
    };
    let share = seen(30.0)? / seen(0.0)?;
    assert!((share - 30_f32.to_radians().sin()).abs() < 0.05, "{share}");
    Ok(())
}

#[test]
fn blur_spreads_a_low_step_over_its_window() -> Result<(), Error> {
    let stage = stage(Part::Block, Isometry3::translation(0.0, 0.0, -10.5))?;
    let depths = scan(&stage, |noise| noise.blur_pixels = 4)?;
    let ramp = depths[240 * 640..][..320].iter().filter(|&&depth| depth > 298.05 && depth < 299.95);
    assert_eq!(ramp.count(), 8);
    Ok(())
}

#[test]
fn longer_ripples_and_warp_change_more_slowly() -> Result<(), Error> {
    let roughness = |depths: Vec<f32>| -> f32 {
        depths[..640 * 100].windows(2).map(|pair| (pair[1] - pair[0]).abs()).sum()
    };
    let ripple = |pixels| block(|noise| (noise.ripple, noise.ripple_pixels) = (1.0, pixels));
    let (short, long) = (roughness(ripple(4)?), roughness(ripple(16)?));
    assert!((short / long - 4.0).abs() < 0.6);
    assert!((0.005 * long..0.2 * long).contains(&roughness(block(|noise| noise.warp = 1.0)?)));
    assert!(block(|noise| noise.fattening = f32::NAN).is_err());
    Ok(())
}

#[test]
fn objects_stand_on_a_frames_plane_and_leave_its_readings_alone() -> Result<(), Error> {
    let first = Scanner::above(300.0, 40.0, 0.0)?;
    let frame = stage(Part::Block, Isometry3::translation(0.0, 0.0, 12.5))?.scan(&first)?.image;
    let (mut stage, scanner) = Stage::in_frame(frame.clone(), 2)?;
    assert!(stage.stand_object(0, &Part::Cylinder.mesh().into(), UnitQuaternion::identity())?);
    let scan = stage.scan(&scanner.with_noise(Noise::white(0.1, 0.0)))?;
    let centre = first.camera_from_world.inv_mul(&scan.objects[0].scene_from_model).translation;
    assert!((centre.z - 25.0).abs() < 0.5, "{centre}");
    assert!(centre.x.abs() > 30.0 || centre.y.abs() > 20.0, "{centre}");
    let pairs = || scan.image.depths().iter().zip(frame.depths());
    assert!(pairs().all(|(new, old)| *new < old + 1.0));
    assert!((2000..20_000).contains(&pairs().filter(|(new, old)| new != old).count()));
    assert!(stage.scan(&first).is_err());
    Ok(())
}
