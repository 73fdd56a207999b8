//! Parts among their look-alikes, of which only some are offered.

use std::path::Path;

use anyhow::Result;
use shapevote::Mesh;
use shapevote::eval::{FlatPart, Part, ThinPart};
use shapevote::nalgebra::{Isometry3, Vector3};

use super::bins::{self, Layout};
use super::meshes::{self, stretched};
use super::sensors::Resolution;
use super::{CLUTTER, Dice, Setup, catalogue};

/// Parts of T-LESS that are nearly alike.
const TWINS: [&[usize]; 9] = [
    &[1, 2],
    &[3, 4],
    &[5, 6],
    &[7, 8],
    &[11, 12],
    &[14, 15, 16],
    &[17, 18],
    &[19, 20],
    &[21, 22, 23],
];

/// The least and most by which a look-alike's dimension differs, as a share of it.
const DIFFERENCE: [f64; 2] = [0.05, 0.3];

/// Sheets differ in thickness by at least this many deviations of the noise.
const LEAST_STEP: f64 = 4.0;

pub(super) fn variants(data: &Path, dice: &mut Dice) -> Result<Setup> {
    let (size, scan) = Resolution::with_size([40.0, 260.0], dice);
    let (mut family, mut layout) = (Vec::new(), Layout::Piled(dice.scale(0.15, 1.1)));
    let round = [Vector3::new(1.0, 1.0, 0.0), Vector3::z()];
    match dice.count(0..=12) {
        0 => {
            let twins = dice.pick(&TWINS).iter().map(|&number| catalogue::tless(data, number));
            let twins = twins.collect::<Result<Vec<_>>>()?;
            let scale = size / twins.iter().map(meshes::size).fold(0.0, f64::max);
            for twin in twins {
                family.push(twin.transformed(&Isometry3::identity(), scale)?);
            }
        }
        1 => {
            let part = stretched(&Part::AngleBracket.mesh(), dice.offset(0.3).add_scalar(1.0))?;
            let part = meshes::resized(&part, size)?;
            family.extend([mirrored(&part)?, part]);
        }
        2 | 3 => {
            let (kind, seed) = (dice.pick(&[FlatPart::Sheet, FlatPart::BossedPlate]), dice.seed());
            let thickness = catalogue::thickness(size, scan, dice);
            let part = kind.member(size, thickness, seed)?;
            let mut others = resizings(&part, [Vector3::x(), Vector3::y()], scan, dice)?;
            others.truncate(dice.count(0..=1));
            family.extend(others);
            family.push(kind.member_less_a_hole(size, thickness, seed)?);
            if kind == FlatPart::BossedPlate {
                family.push(mirrored(&part)?);
            }
            family.push(part);
            layout = dice.pick(&[layout, Layout::Apart]);
        }
        4..=7 => {
            let part = catalogue::thin(dice.pick(&ThinPart::ALL[..6]), size, scan, dice)?;
            family.extend(resizings(&part, round, scan, dice)?);
            if dice.chance(0.6) {
                let by = meshes::extents(&part).z * dice.scale(DIFFERENCE[0], DIFFERENCE[1]);
                family.truncate(dice.count(0..=1));
                family.push(meshes::lengthened(&part, by.max(2.0 * scan.pixel))?);
            }
            family.push(part);
            layout = dice.pick(&[layout, Layout::Apart]);
        }
        8 => {
            let thickness = catalogue::thickness(size, scan, dice);
            let part = dice.pick(&FlatPart::ALL).member(size, thickness, dice.seed())?;
            let thicker = 1.0 + dice.scale(0.4, 1.5).max(LEAST_STEP * scan.deviation / thickness);
            family.extend([stretched(&part, Vector3::new(1.0, 1.0, thicker))?, part]);
            layout = dice.pick(&[layout, Layout::Apart, Layout::Apart]);
        }
        9 | 10 => {
            // A piece, and the longer stock that it could be cut from.
            let sides = Vector3::new(dice.scale(0.06, 0.7), dice.scale(0.06, 0.5), 1.0) * size;
            let sides = sides.map(|side| side.max(3.0 * scan.pixel));
            let stock = match dice.chance(0.6) {
                true => catalogue::block(sides)?,
                false => catalogue::thin(dice.pick(&ThinPart::ALL[..3]), size, scan, dice)?,
            };
            family.push(stretched(&stock, Vector3::new(1.0, 1.0, dice.between(0.55, 0.92)))?);
            family.push(stock);
        }
        _ => {
            let part = catalogue::chunky(data, size, dice)?;
            family.extend(resizings(&part, round, scan, dice)?);
            family.push(part);
        }
    }
    dice.shuffle(&mut family);
    let offered = dice.count(1..=family.len().min(3)).min(dice.count(1..=3));
    let number = |index| if index < offered { index } else { CLUTTER };
    let mut parts: Vec<_> =
        family.iter().enumerate().map(|(at, mesh)| (number(at), mesh.clone())).collect();
    if parts.len() > 1 && dice.chance(0.2) {
        parts.remove(0);
    }
    family.truncate(offered);
    bins::fill(family, &parts, layout, scan, dice)
}

fn mirrored(part: &Mesh) -> Result<Mesh> {
    stretched(part, Vector3::new(-1.0, 1.0, 1.0))
}

/// Up to three copies that are larger or smaller along one set of axes, each by a pixel or more.
fn resizings(
    part: &Mesh,
    axes: [Vector3<f64>; 2],
    scan: Resolution,
    dice: &mut Dice,
) -> Result<Vec<Mesh>> {
    let mut copies = Vec::new();
    for axes in axes {
        let least =
            DIFFERENCE[0].max(scan.pixel / meshes::extents(part).component_mul(&axes).max());
        for sign in [-1.0, 1.0].into_iter().filter(|_| least < DIFFERENCE[1]) {
            let change = sign * dice.scale(least, DIFFERENCE[1]);
            copies.push(stretched(part, (axes * change).add_scalar(1.0))?);
        }
    }
    dice.shuffle(&mut copies);
    copies.truncate(dice.count(1..=3));
    Ok(copies)
}
