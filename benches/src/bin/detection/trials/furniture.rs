//! Tables and bins, and furniture with nothing on it that is searched for.

use std::f64::consts::FRAC_PI_2;
use std::path::Path;

use anyhow::Result;
use shapevote::eval::{FlatPart, Stage, ThinPart};
use shapevote::nalgebra::{Isometry3, Vector3};

use super::sensors::{self, Aim, Resolution};
use super::{CLUTTER, Dice, Setup, Style, catalogue, meshes};

/// A table that fills any view, with parts kept to `floor`. Most have a bin around that.
pub(super) fn workplace(
    floor: [f64; 2],
    size: f64,
    scan: Resolution,
    dice: &mut Dice,
) -> Result<Stage> {
    let mut stage = wide_table(floor, scan, dice)?;
    if dice.chance(0.6) {
        let (wall, height) =
            (scan.pixel * dice.scale(2.5, 18.0), floor[1] * dice.between(0.1, 0.45));
        add_bin(&mut stage, floor, wall, height.min(1.5 * size), dice)?;
    }
    Ok(stage)
}

fn wide_table(floor: [f64; 2], scan: Resolution, dice: &mut Dice) -> Result<Stage> {
    let (mut stage, reach) = (Stage::table(floor, dice.seed())?, 2.0 * scan.widest_view());
    stage.add_block([-reach, -reach, -scan.pixel], [reach, reach, 0.0])?;
    Ok(stage)
}

/// Four walls whose top is `rim` wide. Some are thinner below a lip.
fn add_bin(
    stage: &mut Stage,
    floor: [f64; 2],
    rim: f64,
    height: f64,
    dice: &mut Dice,
) -> Result<()> {
    let [x, y] = floor.map(|side| side / 2.0);
    let lip = if dice.chance(0.4) { (height - rim * dice.between(0.3, 1.2)).max(0.0) } else { 0.0 };
    for (wall, bottom) in [(0.3 * rim, 0.0), (rim, lip)] {
        stage.add_block([-x - wall, -y, bottom], [-x, y, height])?;
        stage.add_block([x, -y, bottom], [x + wall, y, height])?;
        stage.add_block([-x - wall, -y - wall, bottom], [x + wall, -y, height])?;
        stage.add_block([-x - wall, y, bottom], [x + wall, y + wall, height])?;
    }
    Ok(())
}

/// An empty bin, pallet or shelf, and models about as wide as its rims, slats or rails.
pub(super) fn empty(data: &Path, dice: &mut Dice) -> Result<Setup> {
    let (width, scan) = Resolution::with_size([220.0, 480.0], dice);
    let (width, scan) =
        (3.0 * width, Resolution { pixel: 3.0 * scan.pixel, deviation: 3.0 * scan.deviation });
    let floor = [width, width * dice.between(0.6, 0.8)];
    let [x, y] = floor.map(|side| side / 2.0);
    let mut stage = wide_table(floor, scan, dice)?;
    let style = dice.count(0..=3);
    let member = if style == 0 {
        width * dice.scale(0.04, 0.16)
    } else {
        scan.pixel * dice.scale(3.5, 20.0)
    };
    let pitch = member * dice.between(1.15, if style == 0 { 2.0 } else { 5.0 });
    let places = (0..=((floor[1] - member) / pitch) as usize).map(|index| index as f64 * pitch - y);
    let height = width * dice.between(0.05, 0.3);
    let board = (member * dice.between(0.15, 1.0)).min(0.8 * height);
    if style < 2 {
        let rail = ThinPart::Rod.member(width, member, 0)?.into();
        for at in places {
            if style == 0 {
                stage.add_block([-x, at, height - board], [x, at + member, height])?;
            } else {
                let start = Vector3::new(-x, at + member / 2.0, height - board + member / 2.0);
                stage.add_object(CLUTTER, &rail, Isometry3::new(start, Vector3::y() * FRAC_PI_2));
            }
        }
        for at in [-x, x - member] {
            stage.add_block([at, -y, 0.0], [at + member, y, height - board])?;
        }
    } else {
        add_bin(&mut stage, floor, member, height, dice)?;
    }
    let models = meshes::several(dice.count(2..=4), || {
        // Shorter than the furniture's own pieces, so that none of those is a true instance.
        let length = floor[1] * dice.between(0.25, 0.8);
        let across = (member * dice.scale(0.8, 1.25)).min(length / 3.0);
        let thickness = catalogue::thickness(length, scan, dice);
        match dice.count(0..=7) {
            0 | 1 => Ok(dice.pick(&ThinPart::ALL[..3]).member(length, across, dice.seed())?),
            2 => catalogue::block(Vector3::new(length, across, board.max(thickness))),
            3 => catalogue::block(
                Vector3::new(1.0, dice.between(0.4, 1.0), dice.between(0.2, 0.7)) * length,
            ),
            4 => catalogue::block(Vector3::new(length, length * dice.between(0.3, 1.0), thickness)),
            5 => Ok(dice.pick(&FlatPart::ALL).member(length, thickness, dice.seed())?),
            6 => catalogue::block(Vector3::new(length, height * dice.scale(0.9, 1.1), across)),
            _ => catalogue::any_part(data, 0.6 * length, scan, dice),
        }
    })?;
    let scanner = sensors::industrial(scan, &Aim::at_floor(width, 0.0, 35.0, dice), dice)?;
    Ok(Setup { models, stage, scanner, style: Style::Plain })
}
