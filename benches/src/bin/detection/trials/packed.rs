//! Parts in rows and grids, touching or nearly so.

use std::f64::consts::{FRAC_PI_2, PI};
use std::path::Path;

use anyhow::Result;
use shapevote::Mesh;
use shapevote::eval::{Household, ThinPart};
use shapevote::nalgebra::{Isometry3, UnitQuaternion, Vector3};

use super::sensors::{self, Aim, Resolution};
use super::{Dice, Setup, Style, catalogue, furniture, meshes};

const MOST_PARTS: usize = 20;

/// The widest gap between neighbours, in pixels.
const MOST_GAP: f64 = 10.0;

/// A part, the turn that lays it down, and how a second layer would lie on it.
struct Item {
    mesh: Mesh,
    lying: UnitQuaternion<f64>,
    stacking: Stacking,
}

#[derive(PartialEq)]
enum Stacking {
    None,
    OnTop,
    /// In the grooves between round parts.
    Nested,
}

fn item(data: &Path, dice: &mut Dice) -> Result<(Item, Resolution)> {
    let class = dice.count(0..=8);
    let (size, scan) =
        Resolution::with_size(if class < 4 { [70.0, 300.0] } else { [35.0, 170.0] }, dice);
    let (upright, along_x) =
        (UnitQuaternion::identity(), UnitQuaternion::new(Vector3::y() * FRAC_PI_2));
    let (mesh, lying, stacking) = match class {
        0 | 1 => (
            catalogue::thin(dice.pick(&ThinPart::ALL[..2]), size, scan, dice)?,
            along_x,
            Stacking::Nested,
        ),
        2 => (
            catalogue::thin(dice.pick(&ThinPart::ALL[..3]), size, scan, dice)?,
            along_x,
            Stacking::None,
        ),
        3 => {
            let kind = dice.pick(&[ThinPart::Screw, ThinPart::Pin]);
            (catalogue::thin(kind, 0.6 * size, scan, dice)?, along_x, Stacking::None)
        }
        4 => {
            let billet = dice.pick(&[ThinPart::Rod, ThinPart::Rod, ThinPart::Tube]).member(
                3.0,
                1.0,
                dice.seed(),
            )?;
            let billet = meshes::stretched(&billet, Vector3::new(1.0, 1.0, dice.scale(0.12, 0.9)))?;
            let (lying, stacking) = if dice.chance(0.65) {
                (upright, Stacking::OnTop)
            } else {
                (along_x, Stacking::Nested)
            };
            (meshes::resized(&billet, size)?, lying, stacking)
        }
        5 | 6 => {
            let sides = Vector3::new(1.0, dice.between(0.35, 1.0), dice.between(0.2, 0.9));
            (catalogue::block(sides.normalize() * size)?, upright, Stacking::OnTop)
        }
        7 => {
            let carton = meshes::resized(&Household::Carton.member(dice.seed()), size)?;
            (
                carton,
                dice.pick(&[upright, along_x, UnitQuaternion::new(Vector3::x() * FRAC_PI_2)]),
                Stacking::OnTop,
            )
        }
        _ if dice.chance(0.5) => (catalogue::flat(size, scan, dice)?, upright, Stacking::None),
        _ => (
            meshes::resized(&catalogue::tless(data, dice.count(1..=30))?, size)?,
            upright,
            Stacking::None,
        ),
    };
    Ok((Item { mesh, lying, stacking }, scan))
}

pub(super) fn packed(data: &Path, dice: &mut Dice) -> Result<Setup> {
    let (Item { mesh, lying, stacking }, scan) = item(data, dice)?;
    let laid_from_model = lying * Isometry3::from(-meshes::middle(&mesh));
    let sides = (lying * meshes::extents(&mesh)).abs();
    let gap = scan.pixel * MOST_GAP * dice.sometimes(0.75, 0.0, 1.0).powi(2);
    let pitch = sides.add_scalar(gap);
    let layered = stacking != Stacking::None && dice.chance(0.4);
    let most = if layered { MOST_PARTS * 3 / 5 } else { MOST_PARTS };
    let fitting = |share: f64, pitch: f64| ((share * scan.widest_view() / pitch) as usize).max(1);
    let is_long = sides.x > 4.0 * sides.y;
    let columns =
        dice.pick(if is_long { &[1, 1, 1, 2] } else { &[2, 3, 4, 4] }).min(fitting(0.95, pitch.x));
    let rows =
        (dice.count(6..=most) / columns).min(fitting(0.75, pitch.y)).max(4_usize.div_ceil(columns));
    let span = Vector3::new(columns as f64 * pitch.x, rows as f64 * pitch.y, 0.0);
    let margin = scan.pixel * dice.scale(1.0, 60.0);
    let floor = [span.x + margin, span.y + margin];
    let mut stage = furniture::workplace(floor, sides.z, scan, dice)?;

    // A tray with a pocket for each part looks like a floor that they are sunk into.
    if dice.chance(0.3) && sides.z > 20.0 * scan.deviation {
        let [x, y] = floor.map(|side| side / 2.0);
        stage.add_block([-x, -y, 0.0], [x, y, sides.z * dice.between(0.2, 0.65)])?;
    }

    // A round part sinks into the groove, unless the gap is so wide that it would fall through.
    let is_nested = stacking == Stacking::Nested && gap < 0.5 * sides.y;
    let upper = if is_nested {
        Vector3::new(0.0, pitch.y / 2.0, (sides.y.powi(2) - pitch.y.powi(2) / 4.0).sqrt())
    } else {
        Vector3::z() * sides.z
    };
    let slide =
        if columns == 1 { dice.sometimes(0.5, 0.0, 0.5) * margin.min(0.2 * sides.x) } else { 0.0 };
    let (taken, upper_share) = (dice.sometimes(0.4, 0.0, 0.2), dice.between(0.3, 1.0));
    let (alternates, shape) = (dice.chance(0.3), mesh.clone().into());
    let mut places = Vec::new();
    for (column, row) in (0..columns).flat_map(|column| (0..rows).map(move |row| (column, row))) {
        let cell = Vector3::new(column as f64 + 0.5, row as f64 + 0.5, 0.0).component_mul(&pitch);
        let mut place = cell - span / 2.0 + dice.offset(0.4 * gap).xy().push(sides.z / 2.0);
        place.x += dice.between(-slide, slide);
        if is_nested && layered {
            place.y = cell.y - span.y / 2.0;
        }
        if layered || !dice.chance(taken) {
            places.push((place, alternates && row % 2 == 1));
        }
        if layered && !(is_nested && row + 1 == rows) && dice.chance(upper_share) {
            places.push((place + upper, false));
        }
    }
    for (place, is_reversed) in places {
        let turn = Vector3::z() * if is_reversed { PI } else { 0.0 };
        stage.add_object(0, &shape, Isometry3::new(place, turn) * laid_from_model);
    }

    let mut models = vec![mesh];
    if dice.chance(0.3) {
        let change =
            dice.pick(&[Vector3::new(1.0, 1.0, 0.0), Vector3::z()]) * dice.pick(&[-0.25, 0.2, 0.4]);
        // The change must show from above, so a standing part's height is left alone.
        if (lying * change).xy().norm() > 0.1 {
            models.push(meshes::stretched(&models[0], change.add_scalar(1.0))?);
        }
    }
    let most_tilt = dice.pick(&[8.0, 15.0, 35.0]);
    let aim = Aim::at_floor(floor[0].max(floor[1] / 0.75), sides.z, most_tilt, dice);
    Ok(Setup {
        models,
        stage,
        scanner: sensors::industrial(scan, &aim, dice)?,
        style: Style::Plain,
    })
}
