//! Household objects and figures, before a depth camera or a laser scanner.

use std::f64::consts::{FRAC_PI_2, PI};
use std::path::Path;

use anyhow::{Result, bail};
use shapevote::eval::{Family, Household, Stage, ThinPart};
use shapevote::nalgebra::{UnitQuaternion, Vector3};
use shapevote::{Camera, DepthImage, Mesh, Shape, io};

use super::sensors::{self, Resolution};
use super::{CLUTTER, Dice, Setup, Style, catalogue, meshes};

/// The share of the offered models that are absent.
const ABSENT: f64 = 0.33;

/// The `learn` frames of `tabletop` are numbered from 0 to this.
const LAST_FRAME: usize = 44;

/// About what a Kinect resolves, which sets the thinnest absent parts.
const KINECT: Resolution = Resolution { pixel: 1.5, deviation: 0.4 };

/// Something to put on the table, and its number among the models.
type Thing = (usize, Mesh);

/// A figure or a part of T-LESS.
fn shaped(data: &Path, dice: &mut Dice) -> Result<Mesh> {
    if dice.chance(0.7) {
        catalogue::figure(data, dice.scale(95.0, 280.0), dice)
    } else {
        meshes::resized(&catalogue::tless(data, dice.count(1..=30))?, dice.scale(80.0, 190.0))
    }
}

fn any_object(data: &Path, dice: &mut Dice) -> Result<Mesh> {
    if dice.chance(0.55) { Ok(catalogue::household(dice)) } else { shaped(data, dice) }
}

/// The object that a model stands for. Either it is misshapen, or the model is, as a scanned one is.
fn real_thing(model: &mut Mesh, severity: f64, dice: &mut Dice) -> Result<Mesh> {
    let other = meshes::misshapen(model, severity, dice)?;
    if dice.chance(0.35) {
        return Ok(other);
    }
    Ok(std::mem::replace(model, meshes::roughened(&other, dice)?))
}

/// Up to `most` copies of each model that is present. The first always is.
fn instances(models: &mut [Mesh], most: usize, dice: &mut Dice) -> Result<Vec<Thing>> {
    let (mut things, severity) = (Vec::new(), dice.sometimes(0.9, 0.0, 1.0));
    let absent = ABSENT * models.len() as f64 / (models.len() - 1).max(1) as f64;
    for (number, model) in models.iter_mut().enumerate() {
        let real = real_thing(model, severity, dice)?;
        if number == 0 || !dice.chance(absent) {
            things.extend(vec![(number, real); dice.count(most.div_ceil(2)..=most)]);
        }
    }
    Ok(things)
}

fn clutter(data: &Path, models: &[Mesh], count: usize, dice: &mut Dice) -> Result<Vec<Thing>> {
    let mut draw =
        || if dice.chance(0.7) { Ok(catalogue::household(dice)) } else { shaped(data, dice) };
    (0..count).map(|_| Ok((CLUTTER, meshes::unlike(models, &mut draw)?))).collect()
}

/// The side of a square floor that holds the things, each in `room` times its diameter squared.
fn floor_for(things: &[Thing], room: f64) -> f64 {
    let sizes: Vec<_> = things.iter().map(|(_, mesh)| meshes::size(mesh)).collect();
    let side = (room * sizes.iter().map(|size| size * size).sum::<f64>()).sqrt();
    sizes.iter().fold(side, |side, size| side.max(1.25 * size))
}

/// Stands most things on an end or a side, and drops the others. One with no room is left out.
fn arrange(stage: &mut Stage, things: Vec<Thing>, dice: &mut Dice) -> Result<()> {
    for (number, mesh) in things {
        let shape = mesh.into();
        let turn = Vector3::x() * dice.pick(&[0.0, 0.0, 0.0, 0.0, 0.0, FRAC_PI_2, PI]);
        let upright = UnitQuaternion::new(turn);
        if dice.chance(0.2) || !stage.stand_object(number, &shape, upright)? {
            stage.drop_objects(number, &shape, 1).ok();
        }
    }
    Ok(())
}

/// A table whose edge may be in view, with a floor far below.
fn room(width: f64, dice: &mut Dice) -> Result<Stage> {
    const TABLE_HEIGHT: f64 = 700.0;
    const REACH: f64 = 3000.0;
    let mut stage = Stage::table([width; 2], dice.seed())?;
    if dice.chance(0.5) {
        stage.remove_furniture();
        let [x, y] = [(); 2].map(|()| width * dice.between(0.52, 1.0));
        stage.add_block([-x, -y, -30.0], [x, y, 0.0])?;
        if dice.chance(0.6) {
            stage.add_block([-REACH, -REACH, -REACH], [REACH, REACH, -TABLE_HEIGHT])?;
        }
    }
    Ok(stage)
}

fn set_table(data: &Path, mut models: Vec<Mesh>, copies: usize, dice: &mut Dice) -> Result<Setup> {
    let mut things = instances(&mut models, copies, dice)?;
    things.extend(clutter(data, &models, dice.count(2..=7), dice)?);
    let width = floor_for(&things, dice.between(0.6, 1.25));
    let mut stage = room(width, dice)?;
    // Later things may lie on earlier ones, so the order must not tell objects from clutter.
    dice.shuffle(&mut things);
    arrange(&mut stage, things, dice)?;
    let (scanner, style) = sensors::depth_camera(width, dice)?;
    Ok(Setup { models, stage, scanner, style })
}

/// Objects that stand and lie close together.
pub(super) fn table(data: &Path, dice: &mut Dice) -> Result<Setup> {
    let models = meshes::several(dice.count(3..=4), || any_object(data, dice))?;
    set_table(data, models, dice.count(3..=4), dice)
}

/// The same, with models that are one scan each. Only shapes that one view can identify serve.
pub(super) fn scanned_models(data: &Path, dice: &mut Dice) -> Result<Setup> {
    let models = meshes::several(4, || {
        if dice.chance(0.8) {
            catalogue::figure(data, dice.scale(140.0, 280.0), dice)
        } else {
            Ok(dice.pick(&[Household::Bottle, Household::Mug]).member(dice.seed()))
        }
    })?;
    let mut setup = set_table(data, models, 1, dice)?;
    // An image that was to be enlarged would be too small as it is.
    setup.scanner.camera = Camera::centred([448, 336], setup.scanner.camera.focal()[0])?;
    Ok(Setup { style: Style::ScannedModels, ..setup })
}

fn heaped(models: Vec<Mesh>, mut things: Vec<Thing>, dice: &mut Dice) -> Result<Setup> {
    let width = floor_for(&things, dice.between(0.3, 0.6));
    let mut stage = if dice.chance(0.4) {
        Stage::bin([width, width, dice.between(40.0, 120.0)], dice.seed())?
    } else {
        room(width, dice)?
    };
    dice.shuffle(&mut things);
    for (number, mesh) in things {
        stage.drop_objects(number, &mesh.into(), 1)?;
    }
    let (scanner, style) = sensors::depth_camera(width, dice)?;
    Ok(Setup { models, stage, scanner, style })
}

pub(super) fn heap(data: &Path, dice: &mut Dice) -> Result<Setup> {
    let mut models = meshes::several(dice.count(2..=4), || any_object(data, dice))?;
    let mut things = instances(&mut models, 4, dice)?;
    things.extend(clutter(data, &models, dice.count(1..=5), dice)?);
    heaped(models, things, dice)
}

/// A heap of many copies of a cup or another package.
pub(super) fn copies(_: &Path, dice: &mut Dice) -> Result<Setup> {
    let kinds = [Household::LiddedCup, Household::LiddedCup, Household::Carton, Household::Can];
    let mut models =
        meshes::several(dice.count(1..=2), || Ok(dice.pick(&kinds).member(dice.seed())))?;
    let real = real_thing(&mut models[0], dice.between(0.0, 1.0), dice)?;
    heaped(models, vec![(0, real); dice.count(10..=15)], dice)
}

/// A crop of a real frame, in millimetres.
fn frame(data: &Path, dice: &mut Dice) -> Result<DepthImage> {
    let path = data.join(format!("tabletop/learn{}.png", dice.count(0..=LAST_FRAME)));
    let Shape::Depth(image) = io::read(&path)? else {
        bail!("{} is no depth image", path.display())
    };
    let (camera, quarter) = (image.camera(), dice.count(104..=120));
    let (width, height) = (4 * quarter, 3 * quarter);
    let left = dice.count(30..=camera.width() - width - 30);
    let top = dice.count(60..=camera.height() - height);
    let rows = image.depths().chunks(camera.width()).skip(top).take(height);
    let depths = rows.flat_map(|row| &row[left..left + width]).map(|metres| 1000.0 * metres);
    let centre = [camera.centre()[0] - left as f64, camera.centre()[1] - top as f64];
    Ok(DepthImage::new(Camera::new([width, height], camera.focal(), centre)?, depths.collect())?)
}

/// Objects set into a real frame. No absent model is a box, can, cup or bowl: the frames hold such.
pub(super) fn real_frame(data: &Path, dice: &mut Dice) -> Result<Setup> {
    let (mut stage, scanner) = Stage::in_frame(frame(data, dice)?, dice.seed())?;
    let (mut models, severity) = (Vec::new(), dice.sometimes(0.9, 0.0, 1.0));
    for _ in 0..2 {
        let mut model = meshes::unlike(&models, || {
            let mesh =
                if dice.chance(0.3) { catalogue::household(dice) } else { shaped(data, dice)? };
            // Larger objects seldom find room between the real ones.
            meshes::resized(&mesh, meshes::size(&mesh).min(dice.between(130.0, 200.0)))
        })?;
        let real = real_thing(&mut model, severity, dice)?;
        arrange(&mut stage, vec![(models.len(), real); dice.count(2..=3)], dice)?;
        models.push(model);
    }
    for _ in 0..2 {
        models.push(meshes::unlike(&models, || {
            let size = dice.scale(60.0, 260.0);
            match dice.count(0..=6) {
                0 | 1 => {
                    // A stout rod would be a can.
                    let width = dice.scale(5.0, 24.0).min(size / 6.0);
                    Ok(dice.pick(&ThinPart::ALL).member(size, width, dice.seed())?)
                }
                2 | 3 => catalogue::flat(size, KINECT, dice),
                4 => meshes::resized(&dice.pick(&Family::ALL).member(dice.seed()), 0.7 * size),
                _ => shaped(data, dice),
            }
        })?);
    }
    // Nothing but the scan may tell the absent models from the present ones.
    for model in &mut models[2..] {
        real_thing(model, 0.3 * severity, dice)?;
    }
    let scanner = scanner.with_noise(sensors::camera_noise(dice));
    Ok(Setup { models, stage, scanner, style: Style::RealFrame })
}

/// Figures that hide each other, with nothing around them.
pub(super) fn laser(data: &Path, dice: &mut Dice) -> Result<Setup> {
    let size = dice.scale(120.0, 300.0);
    let mut models = meshes::several(dice.count(5..=6), || {
        catalogue::figure(data, size * dice.scale(0.75, 1.25), dice)
    })?;
    let (absent, severity) = (dice.count(0..=1), dice.sometimes(0.6, 0.0, 0.35));
    let mut things = Vec::new();
    for (number, model) in models.iter().enumerate().skip(absent) {
        things.push((number, meshes::misshapen(model, severity, dice)?));
    }
    things.extend_from_within(..dice.count(0..=2));
    models.truncate(4);
    dice.shuffle(&mut things);
    let width = floor_for(&things, dice.between(0.35, 0.6));
    let mut stage = Stage::table([width; 2], dice.seed())?;
    for (number, mesh) in things {
        let shape = mesh.into();
        if !stage.stand_object(number, &shape, dice.rotation())? {
            stage.drop_objects(number, &shape, 1)?;
        }
    }
    stage.remove_furniture();
    Ok(Setup { models, stage, scanner: sensors::laser(width, size, dice)?, style: Style::Clouds })
}
