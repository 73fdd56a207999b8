//! Measuring and deforming meshes.

use anyhow::Result;
use shapevote::Mesh;
use shapevote::geometry::diameter;
use shapevote::nalgebra::{Isometry3, Point3, Vector3};

use super::Dice;

/// Shapes are unlike if one of their sorted extents differs by this factor.
const UNLIKE: f64 = 1.15;

/// The largest amplitude of a bend on one axis, as a share of the diameter.
const MOST_BEND: f64 = 0.012;

/// The largest error in size, and in each side beyond that, as a share of it.
const MOST_GROWTH: f64 = 0.03;

/// The fastest that a bend's phase changes along an axis, in radians a diameter.
const BEND_RATE: f64 = 10.0;

pub(super) fn size(mesh: &Mesh) -> f64 {
    f64::from(diameter(mesh.vertices()))
}

pub(super) fn extents(mesh: &Mesh) -> Vector3<f64> {
    let [low, high] = mesh.bounds();
    high - low
}

pub(super) fn middle(mesh: &Mesh) -> Vector3<f64> {
    let [low, high] = mesh.bounds();
    (low.coords + high.coords) / 2.0
}

/// Centred, with this diameter.
pub(super) fn resized(mesh: &Mesh, diameter: f64) -> Result<Mesh> {
    let scale = diameter / size(mesh);
    Ok(mesh.transformed(&Isometry3::from(-middle(mesh) * scale), scale)?)
}

/// Scaled along each axis. A negative factor mirrors it.
pub(super) fn stretched(mesh: &Mesh, factors: Vector3<f64>) -> Result<Mesh> {
    let stretch = |vertex| Point3::from(mesh.to_world(vertex).coords.component_mul(&factors));
    let vertices: Vec<_> = mesh.vertices().iter().map(stretch).collect();
    let wound = |&[a, b, c]: &[u32; 3]| if factors.product() < 0.0 { [c, b, a] } else { [a, b, c] };
    Ok(Mesh::new(&vertices, mesh.triangles().iter().map(wound).collect())?)
}

/// Bent by slow waves and resized, as an object differs from its scanned model. `severity` is
/// from 0 to 1.
pub(super) fn misshapen(mesh: &Mesh, severity: f64, dice: &mut Dice) -> Result<Mesh> {
    let (size, middle) = (size(mesh), middle(mesh));
    let growth =
        (dice.offset(MOST_GROWTH).add_scalar(dice.between(-MOST_GROWTH, MOST_GROWTH))) * severity;
    let amplitude = severity * MOST_BEND * size * dice.between(0.3, 1.0);
    let waves = [(); 3].map(|()| (dice.offset(BEND_RATE / size), dice.between(-3.0, 3.0)));
    let bent = |vertex| {
        let point = mesh.to_world(vertex);
        let offset = point.coords - middle;
        let bend = Vector3::from(waves.map(|(wave, phase)| (wave.dot(&offset) + phase).sin()));
        point + growth.component_mul(&offset) + amplitude * bend
    };
    let vertices: Vec<_> = mesh.vertices().iter().map(bent).collect();
    Ok(Mesh::new(&vertices, mesh.triangles().to_vec())?)
}

/// Draws meshes until one is plainly unlike all the `others`.
pub(super) fn unlike(others: &[Mesh], mut draw: impl FnMut() -> Result<Mesh>) -> Result<Mesh> {
    let sorted = |mesh: &Mesh| {
        let mut sides: [f64; 3] = extents(mesh).into();
        sides.sort_by(f64::total_cmp);
        Vector3::from(sides).map(f64::ln)
    };
    loop {
        let mesh = draw()?;
        let sides = sorted(&mesh);
        if others.iter().all(|other| (sorted(other) - sides).amax() > UNLIKE.ln()) {
            return Ok(mesh);
        }
    }
}

/// Draws `count` meshes that are plainly unlike each other.
pub(super) fn several(count: usize, mut draw: impl FnMut() -> Result<Mesh>) -> Result<Vec<Mesh>> {
    let mut meshes = Vec::new();
    for _ in 0..count {
        meshes.push(unlike(&meshes, &mut draw)?);
    }
    Ok(meshes)
}
