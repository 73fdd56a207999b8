//! Finds parts in a depth frame that is already in memory, as a camera's driver would give it.

use shapevote::detect::Detector;
use shapevote::eval::{Noise, Part, Scanner, Stage};
use shapevote::{Camera, DepthImage};

fn main() -> Result<(), shapevote::Error> {
    let camera = Camera::new([640, 480], [960.0, 960.0], [319.5, 239.5])?;
    let frame = DepthImage::new(camera, millimetres_from_camera()?)?;

    let detector = Detector::new([("flange", Part::Flange.mesh()), ("bolt", Part::Bolt.mesh())])?;
    for found in detector.detect(&frame.into())? {
        let place = found.scene_from_model.translation;
        println!(
            "{} at ({:.1}, {:.1}, {:.1}) mm: score {:.2}, {} pixels, symmetry {}",
            found.name,
            place.x,
            place.y,
            place.z,
            found.score,
            found.points.len(),
            found.symmetry,
        );
    }
    Ok(())
}

/// Stands in for the camera: one depth a pixel, row by row, with 0 for no reading.
fn millimetres_from_camera() -> Result<Vec<f32>, shapevote::Error> {
    let mut stage = Stage::bin([240.0, 180.0, 50.0], 1)?;
    stage.drop_objects(0, &Part::Flange.mesh().into(), 3)?;
    stage.drop_objects(1, &Part::Bolt.mesh().into(), 3)?;
    let scanner = Scanner::above(320.0, 15.0, 0.0)?.with_noise(Noise::white(0.3, 0.05));
    Ok(stage.scan(&scanner)?.image.into_depths())
}
