//! Loose parts in bins and on tables, under an industrial scanner.

use std::f64::consts::PI;
use std::path::Path;

use anyhow::Result;
use shapevote::Mesh;
use shapevote::eval::ThinPart;
use shapevote::nalgebra::{UnitQuaternion, Vector3};

use super::sensors::{self, Aim, Resolution};
use super::{CLUTTER, Dice, Setup, Style, catalogue, furniture, meshes};

/// A floor's depth, as a share of its width.
const ASPECT: f64 = 0.75;

/// A lying part hides about this share of its own area of the floor.
const FOOTPRINT: f64 = 0.3;

/// How the parts lie.
#[derive(Clone, Copy)]
pub(super) enum Layout {
    /// Dropped, to cover the floor this many times over.
    Piled(f64),
    /// Side by side, each on its top or bottom.
    Apart,
}

/// Lays out copies of the `parts`. Each has its number among the `models`, or is clutter.
pub(super) fn fill(
    models: Vec<Mesh>,
    parts: &[(usize, Mesh)],
    layout: Layout,
    scan: Resolution,
    dice: &mut Dice,
) -> Result<Setup> {
    let size = parts.iter().map(|(_, mesh)| meshes::size(mesh)).fold(0.0, f64::max);
    let area = parts.iter().map(|(_, mesh)| mesh.area()).sum::<f64>() / parts.len() as f64;
    let share = match layout {
        Layout::Piled(cover) => FOOTPRINT * area / cover,
        Layout::Apart => size * size * dice.between(0.9, 2.0),
    };
    let count = dice.count(6..=20).max(2 * parts.len());
    let width = (count as f64 * share / ASPECT).sqrt().min(1.1 * scan.widest_view());
    let width = width.max(size * dice.between(1.45, 1.8));
    let count = count.min((ASPECT * width * width / share) as usize).max(4).max(parts.len());
    let mut stage = furniture::workplace([width, ASPECT * width], size, scan, dice)?;
    let mut order: Vec<_> = parts.iter().cycle().take(count).collect();
    dice.shuffle(&mut order);
    for (number, mesh) in order {
        let shape = mesh.clone().into();
        match layout {
            Layout::Piled(_) => stage.drop_objects(*number, &shape, 1)?,
            Layout::Apart => {
                let flip = UnitQuaternion::new(Vector3::x() * dice.pick(&[0.0, 0.0, PI]));
                // A plate whose bosses are underneath would tip, so it lies on its back.
                let upright = if is_level(mesh) { flip } else { UnitQuaternion::identity() };
                stage.stand_object(*number, &shape, upright)?;
            }
        }
    }
    let scanner = sensors::industrial(scan, &Aim::at_floor(width, 0.0, 35.0, dice), dice)?;
    Ok(Setup { models, stage, scanner, style: Style::Plain })
}

/// Whether every vertex is on the mesh's top or bottom.
fn is_level(mesh: &Mesh) -> bool {
    let (middle, half) = (meshes::middle(mesh).z, meshes::extents(mesh).z / 2.0);
    mesh.vertices().iter().all(|vertex| (mesh.to_world(vertex).z - middle).abs() > 0.99 * half)
}

/// Fills a floor with one or two kinds of part, and at times offers an absent one too.
fn of_one_class(
    layout: Layout,
    scan: Resolution,
    dice: &mut Dice,
    mut draw: impl FnMut(&mut Dice) -> Result<Mesh>,
) -> Result<Setup> {
    let present = dice.pick(&[1, 1, 1, 2]);
    let models = meshes::several(present + dice.pick(&[0, 0, 1]), || draw(dice))?;
    let parts: Vec<_> = models.iter().cloned().enumerate().take(present).collect();
    fill(models, &parts, layout, scan, dice)
}

pub(super) fn chunky(data: &Path, dice: &mut Dice) -> Result<Setup> {
    let (size, scan) = Resolution::with_size([28.0, 200.0], dice);
    of_one_class(Layout::Piled(dice.scale(0.4, 2.2)), scan, dice, |dice| {
        catalogue::chunky(data, size * dice.scale(0.8, 1.2), dice)
    })
}

pub(super) fn thin(_: &Path, dice: &mut Dice) -> Result<Setup> {
    let (size, scan) = Resolution::with_size([45.0, 280.0], dice);
    of_one_class(Layout::Piled(dice.scale(0.08, 1.6)), scan, dice, |dice| {
        catalogue::thin(dice.pick(&ThinPart::ALL), size * dice.scale(0.75, 1.1), scan, dice)
    })
}

/// Small polished parts, of which a scanner that smooths its depths reads only a stripe.
pub(super) fn shiny(_: &Path, dice: &mut Dice) -> Result<Setup> {
    let (size, mut scan) = Resolution::with_size([45.0, 110.0], dice);
    scan.deviation = scan.pixel * dice.scale(0.05, 0.35);
    let mut setup = of_one_class(Layout::Piled(dice.scale(0.08, 0.7)), scan, dice, |dice| {
        let kind = dice.pick(&[ThinPart::Screw, ThinPart::Pin, ThinPart::Pin, ThinPart::Rod]);
        Ok(kind.member(size, size / dice.scale(3.5, 8.0), dice.seed())?)
    })?;
    let noise = &mut setup.scanner.noise;
    (noise.shiny_degrees, noise.blur_pixels) = (dice.between(25.0, 55.0) as f32, dice.count(1..=3));
    noise.blemishes = (scan.pixel * dice.between(0.1, 0.7)) as f32;
    noise.fattening = dice.between(-2.0, 0.3) as f32;
    noise.edge_gap = dice.sometimes(0.6, 0.5, 2.0) as f32;
    Ok(Setup { style: if dice.chance(0.6) { Style::Filtered } else { Style::Plain }, ..setup })
}

pub(super) fn flat(_: &Path, dice: &mut Dice) -> Result<Setup> {
    let (size, scan) = Resolution::with_size([32.0, 260.0], dice);
    let layout =
        if dice.chance(0.45) { Layout::Apart } else { Layout::Piled(dice.scale(0.3, 1.3)) };
    of_one_class(layout, scan, dice, |dice| {
        catalogue::flat(size * dice.scale(0.75, 1.15), scan, dice)
    })
}

/// Unlike parts among others that are not offered, with some models absent.
pub(super) fn mixed(data: &Path, dice: &mut Dice) -> Result<Setup> {
    let (size, scan) = Resolution::with_size([45.0, 140.0], dice);
    let (offered, others) = (dice.count(2..=4), dice.count(2..=4));
    let mut models = meshes::several(offered + others, || {
        let size = size * dice.scale(0.6, 1.3);
        if dice.chance(0.15) {
            catalogue::block(dice.offset(0.25 * size).add_scalar(0.45 * size))
        } else {
            catalogue::any_part(data, size, scan, dice)
        }
    })?;
    let mut parts: Vec<_> = models.drain(offered..).map(|mesh| (CLUTTER, mesh)).collect();
    parts.splice(
        ..0,
        models.iter().cloned().enumerate().take(dice.count(offered / 2..=offered - 1)),
    );
    fill(models, &parts, Layout::Piled(dice.scale(0.3, 1.6)), scan, dice)
}
