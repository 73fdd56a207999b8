//! Random parts and objects, generated or read from the data sets.

use std::path::Path;

use anyhow::{Result, bail};
use shapevote::eval::{Family, FlatPart, Household, Part, ThinPart};
use shapevote::io::{self, ExampleSet};
use shapevote::nalgebra::Vector3;
use shapevote::{Mesh, Shape};

use super::Dice;
use super::meshes::{resized, stretched};
use super::sensors::Resolution;

/// Classes that are too wiry for a depth camera, or that resemble the things in real frames.
const UNUSED_CLASSES: [&str; 6] = ["bearing", "cup", "glasses", "mech", "spring", "vase"];

/// The narrowest part, in pixels.
const LEAST_WIDTH: f64 = 2.5;

/// The thinnest part, in deviations of the noise.
const LEAST_THICKNESS: f64 = 5.0;

fn read_mesh(path: &Path) -> Result<Mesh> {
    let Shape::Mesh(mesh) = io::read(path)? else { bail!("{} is not a mesh", path.display()) };
    Ok(mesh)
}

/// A part of T-LESS, numbered from 1 to 30.
pub(super) fn tless(data: &Path, number: usize) -> Result<Mesh> {
    read_mesh(&data.join(format!("tless-models/obj_{number:06}.ply")))
}

/// An animal, statue, tool or piece of furniture.
pub(super) fn figure(data: &Path, size: f64, dice: &mut Dice) -> Result<Mesh> {
    let mut files = ExampleSet::read(data.join("asw/train.csv"))?.files;
    files.retain(|file| !UNUSED_CLASSES.iter().any(|class| file.label.as_deref() == Some(class)));
    let path = dice.pick(&files).path;
    resized(&read_mesh(&path)?, size)
}

pub(super) fn household(dice: &mut Dice) -> Mesh {
    let kind = if dice.chance(0.2) { Household::Carton } else { dice.pick(&Household::ALL) };
    kind.member(dice.seed())
}

/// A machined or moulded part.
pub(super) fn chunky(data: &Path, size: f64, dice: &mut Dice) -> Result<Mesh> {
    let mesh = match dice.count(0..=2) {
        0 => tless(data, dice.count(1..=30))?,
        1 => dice.pick(&Family::ALL).member(dice.seed()),
        _ => {
            let part = dice.pick(&[&Part::MACHINED[..], &Part::CONFUSABLE].concat());
            stretched(&part.mesh(), Vector3::new(1.0, 1.0, dice.scale(0.7, 1.5)))?
        }
    };
    resized(&mesh, size)
}

/// A slender part of this kind that the scanner can still resolve.
pub(super) fn thin(kind: ThinPart, length: f64, scan: Resolution, dice: &mut Dice) -> Result<Mesh> {
    let most: f64 = match kind {
        ThinPart::Screw | ThinPart::Pin => 16.0,
        ThinPart::Ring => 30.0,
        _ => 70.0,
    };
    let least_width = (LEAST_WIDTH * scan.pixel).max(LEAST_THICKNESS * scan.deviation);
    let least = if kind == ThinPart::Ring { 5.0 } else { 3.0 };
    let slenderness = dice.scale(least, most.min(length / least_width).max(least));
    Ok(kind.member(length, length / slenderness, dice.seed())?)
}

/// A sheet's thickness that the scanner can still resolve.
pub(super) fn thickness(length: f64, scan: Resolution, dice: &mut Dice) -> f64 {
    let least = (LEAST_THICKNESS * scan.deviation).max(length / 150.0);
    dice.scale(least, (length / 14.0).max(least)).min(length / 4.0)
}

pub(super) fn flat(length: f64, scan: Resolution, dice: &mut Dice) -> Result<Mesh> {
    let kind = if dice.chance(0.3) { FlatPart::Sheet } else { dice.pick(&FlatPart::ALL) };
    Ok(kind.member(length, thickness(length, scan, dice), dice.seed())?)
}

/// A chunky, thin or flat part.
pub(super) fn any_part(data: &Path, size: f64, scan: Resolution, dice: &mut Dice) -> Result<Mesh> {
    match dice.count(0..=3) {
        0 => thin(dice.pick(&ThinPart::ALL), size, scan, dice),
        1 => flat(size, scan, dice),
        _ => chunky(data, size, dice),
    }
}

/// A box with sharp edges.
pub(super) fn block(sides: Vector3<f64>) -> Result<Mesh> {
    let block = Part::Block.mesh();
    stretched(&block, sides.component_div(&super::meshes::extents(&block)))
}
