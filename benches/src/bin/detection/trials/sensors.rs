//! Scanners and depth cameras with random optics and faults.

use anyhow::Result;
use shapevote::Camera;
use shapevote::eval::{Noise, Scanner};
use shapevote::nalgebra::{Isometry3, Vector3};

use super::{Dice, Style};

/// The least and most columns of an image. It has three quarters as many rows.
const COLUMNS: [f64; 2] = [320.0, 480.0];

/// How finely an industrial scanner sees the floor.
#[derive(Clone, Copy)]
pub(super) struct Resolution {
    /// A pixel's width.
    pub(super) pixel: f64,
    /// The standard deviation of the depths.
    pub(super) deviation: f64,
}

impl Resolution {
    /// A part's size, and a resolution at which it is from `least` to `most` pixels across.
    pub(super) fn with_size([least, most]: [f64; 2], dice: &mut Dice) -> (f64, Self) {
        let size = dice.scale(20.0, 250.0);
        let pixel = size / dice.scale(least, most);
        (size, Self { pixel, deviation: pixel * dice.scale(0.05, 0.8) })
    }

    /// The widest that an image can be.
    pub(super) fn widest_view(self) -> f64 {
        COLUMNS[1] * self.pixel
    }
}

/// Where a scanner looks, and from which direction, in degrees.
pub(super) struct Aim {
    pub(super) target: Vector3<f64>,
    /// The width that the image should hold, if it can.
    pub(super) width: f64,
    pub(super) tilt: f64,
    pub(super) azimuth: f64,
}

impl Aim {
    /// At a floor from above, often square to its sides, and at times so near that it is cut off.
    pub(super) fn at_floor(width: f64, height: f64, most_tilt: f64, dice: &mut Dice) -> Self {
        let azimuth = dice.pick(&[1.0, 8.0, 8.0, 180.0]) * dice.between(-1.0, 1.0);
        let target = dice.offset(0.08 * width).xy().push(height);
        let tilt = most_tilt * dice.between(0.0, 1.0).powf(1.4);
        Self { target, width: width * dice.between(0.9, 1.5), tilt, azimuth }
    }

    fn scanner(&self, focal: f64, range: f64) -> Result<Scanner> {
        let columns = (self.width * focal / range).clamp(COLUMNS[0], COLUMNS[1]) as usize / 8 * 8;
        let turn = Scanner::above(1.0, self.tilt, self.azimuth)?.camera_from_world.rotation;
        let pose = Isometry3::from_parts((Vector3::z() * range - turn * self.target).into(), turn);
        Ok(Scanner::new(Camera::centred([columns, columns * 3 / 4], focal)?, pose))
    }
}

/// A structured-light scanner for bin picking.
pub(super) fn industrial(scan: Resolution, aim: &Aim, dice: &mut Dice) -> Result<Scanner> {
    let focal = dice.scale(700.0, 2400.0);
    let (range, correlated) = (focal * scan.pixel, dice.between(0.0, 0.85));
    let mut noise = Noise::default();
    noise.speckle = (scan.deviation * (1.0 - correlated).sqrt()) as f32;
    noise.ripple = (scan.deviation * correlated.sqrt()) as f32;
    noise.ripple_pixels = dice.scale(3.0, 17.0) as usize;
    noise.blur_pixels = usize::from(dice.chance(0.25));
    noise.warp = (scan.pixel * dice.sometimes(0.5, 0.0, 0.7)) as f32;
    noise.jitter = dice.sometimes(0.35, 0.1, 0.5) as f32;
    noise.dropouts = dice.sometimes(0.45, 0.0, 0.22).powi(2) as f32;
    noise.grazing_degrees = dice.sometimes(0.55, 4.0, 18.0) as f32;
    noise.baseline = (range * dice.sometimes(0.85, 0.05, 0.35)) as f32;
    noise.second_baseline = (range * dice.sometimes(0.2, 0.03, 0.2)) as f32;
    noise.flying = dice.sometimes(0.65, 0.05, 0.9) as f32;
    noise.fattening = dice.sometimes(0.2, -0.6, 1.0) as f32;
    noise.edge_gap = dice.sometimes(0.2, 0.4, 2.0) as f32;
    noise.blotches = dice.sometimes(0.5, 0.05, 0.42).powi(2) as f32;
    noise.shiny_degrees = dice.sometimes(0.22, 35.0, 70.0) as f32;
    noise.translucency = (scan.deviation * dice.sometimes(0.1, 0.5, 2.5)) as f32;
    noise.blemishes = (scan.deviation * dice.sometimes(0.2, 0.3, 2.0)) as f32;
    Ok(aim.scanner(focal, range)?.with_noise(noise))
}

/// The faults of a Kinect or Xtion. The ranges span those of real frames.
pub(super) fn camera_noise(dice: &mut Dice) -> Noise {
    let mut noise = Noise::kinect(1000.0);
    noise.speckle = dice.between(0.05, 0.5) as f32;
    noise.step *= dice.pick(&[0.35, 1.0, 1.0]);
    noise.ripple = dice.scale(0.9, 4.2) as f32;
    noise.ripple_pixels = dice.pick(&[4, 5, 6, 6, 7, 8, 10, 14]);
    noise.blur_pixels = dice.pick(&[1, 2, 3, 3, 4, 4, 5]);
    noise.jitter = dice.between(0.4, 1.0) as f32;
    noise.warp = dice.between(0.0, 2.5) as f32;
    noise.dropouts = dice.sometimes(0.2, 0.0, 0.005) as f32;
    noise.grazing_degrees = dice.sometimes(0.75, 2.0, 14.0) as f32;
    [noise.baseline, noise.second_baseline] =
        [dice.between(40.0, 80.0), dice.sometimes(0.6, 15.0, 30.0)].map(|side| side as f32);
    if dice.chance(0.5) {
        (noise.baseline, noise.second_baseline) = (noise.second_baseline, noise.baseline);
    }
    noise.flying = dice.sometimes(0.25, 0.05, 0.5) as f32;
    noise.fattening = dice.sometimes(0.85, -1.5, 2.8) as f32;
    noise.edge_gap = dice.sometimes(0.5, 0.3, 2.5) as f32;
    noise.blotches = dice.sometimes(0.4, 0.0, 0.3).powi(2) as f32;
    noise.shiny_degrees = dice.sometimes(0.2, 55.0, 78.0) as f32;
    noise.translucency = dice.sometimes(0.2, 0.5, 5.0) as f32;
    noise.blemishes = dice.sometimes(0.6, 0.5, 3.0) as f32;
    noise.least_detail = dice.sometimes(0.6, 1.0, 3.5) as f32;
    // Some drivers fill the holes.
    if dice.chance(0.25) {
        (noise.baseline, noise.second_baseline, noise.edge_gap) = (0.2 * noise.baseline, 0.0, 0.0);
        (noise.grazing_degrees, noise.shiny_degrees, noise.blotches) = (0.0, 0.0, 0.0);
    }
    noise
}

/// A depth camera that looks at a table of this width, at times one whose images are enlarged.
pub(super) fn depth_camera(width: f64, dice: &mut Dice) -> Result<(Scanner, Style)> {
    let target = dice.offset(0.08 * width).xy().push(50.0);
    let (tilt, azimuth) = (dice.between(25.0, 70.0), dice.between(0.0, 360.0));
    let aim = Aim { target, width: width * dice.between(1.0, 1.5), tilt, azimuth };
    let (focal, mut noise) = (dice.between(525.0, 575.0), camera_noise(dice));
    if !dice.chance(0.22) {
        return Ok((
            aim.scanner(focal, dice.scale((1.2 * width).clamp(600.0, 900.0), 1500.0))?
                .with_noise(noise),
            Style::Plain,
        ));
    }
    noise.edge_gap = dice.between(0.5, 4.0) as f32;
    let mut scanner = aim.scanner(focal, dice.between(700.0, 1150.0))?.with_noise(noise);
    scanner.camera = Camera::centred([256, 192], dice.between(530.0, 540.0))?;
    Ok((scanner, Style::Upsampled))
}

/// A laser scanner that looks from the side at objects of this size.
pub(super) fn laser(width: f64, size: f64, dice: &mut Dice) -> Result<Scanner> {
    let (tilt, azimuth) = (dice.between(55.0, 90.0), dice.between(0.0, 360.0));
    let aim = Aim { target: Vector3::z() * 0.4 * size, width: 1.6 * width, tilt, azimuth };
    let (focal, pixel) = (dice.scale(800.0, 1800.0), width / dice.between(240.0, 400.0));
    let mut noise = Noise::white((pixel * dice.scale(0.03, 0.3)) as f32, 0.0);
    noise.ripple = noise.speckle * dice.between(0.0, 1.0) as f32;
    noise.baseline = (focal * pixel * dice.between(0.15, 0.4)) as f32;
    noise.grazing_degrees = dice.between(8.0, 22.0) as f32;
    noise.edge_gap = dice.sometimes(0.5, 0.5, 3.0) as f32;
    noise.blotches = dice.sometimes(0.4, 0.0, 0.04) as f32;
    noise.blemishes = (pixel * dice.sometimes(0.6, 0.05, 0.5)) as f32;
    Ok(aim.scanner(focal, focal * pixel)?.with_noise(noise))
}
