//! Measuring and deforming meshes.

use std::collections::HashMap;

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

/// The most dents and lumps, and the deepest as a share of the diameter.
const MOST_DENTS: usize = 8;
const MOST_DENT: f64 = 0.09;

/// Edges of this share of the diameter can follow a dent.
const LONGEST_EDGE: f64 = 0.09;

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

/// With its upper half raised, as a longer screw has the same head.
pub(super) fn lengthened(mesh: &Mesh, by: f64) -> Result<Mesh> {
    let middle = middle(mesh).z;
    let raised = |at: Point3<f64>| if at.z > middle { at + Vector3::z() * by } else { at };
    let vertices: Vec<_> = mesh.vertices().iter().map(|at| raised(mesh.to_world(at))).collect();
    Ok(Mesh::new(&vertices, mesh.triangles().to_vec())?)
}

/// Bent by slow waves, dented and resized, as an object differs from its scanned model. `severity`
/// is from 0 to 1.
pub(super) fn misshapen(mesh: &Mesh, severity: f64, dice: &mut Dice) -> Result<Mesh> {
    let (size, middle) = (size(mesh), middle(mesh));
    let growth =
        dice.offset(MOST_GROWTH).add_scalar(dice.between(-MOST_GROWTH, MOST_GROWTH)) * severity;
    let amplitude = severity * MOST_BEND * size * dice.between(0.3, 1.0);
    let waves = [(); 3].map(|()| (dice.offset(BEND_RATE / size), dice.between(-3.0, 3.0)));
    let places = mesh.sample(MOST_DENTS, dice.seed())?;
    let count = dice.count(0..=MOST_DENTS);
    let dent = |place| {
        let (place, depth) =
            (places.to_world(place), severity * size * dice.between(-MOST_DENT, MOST_DENT));
        (place, size * dice.between(0.05, 0.2), (place.coords - middle).normalize() * depth)
    };
    let dents: Vec<_> = places.points().iter().take(count).map(dent).collect();
    let bent = |point: &Point3<f64>| {
        let offset = point.coords - middle;
        let bend = Vector3::from(waves.map(|(wave, phase)| (wave.dot(&offset) + phase).sin()));
        let dented = dents.iter().map(|(place, width, depth)| {
            depth * (-((point - place) / *width).norm_squared()).exp()
        });
        point + growth.component_mul(&offset) + amplitude * bend + dented.sum::<Vector3<f64>>()
    };
    let (vertices, triangles) = subdivided(mesh, LONGEST_EDGE * size);
    Ok(Mesh::new(&vertices.iter().map(bent).collect::<Vec<_>>(), triangles)?)
}

/// With the roughness of a scan's mesh.
pub(super) fn roughened(mesh: &Mesh, dice: &mut Dice) -> Result<Mesh> {
    let depth = size(mesh) * dice.scale(0.0008, 0.004);
    let vertices: Vec<_> =
        mesh.vertices().iter().map(|at| mesh.to_world(at) + dice.offset(depth)).collect();
    Ok(Mesh::new(&vertices, mesh.triangles().to_vec())?)
}

/// Halves edges until none is over `longest`. Both triangles of an edge do so, which leaves no crack.
fn subdivided(mesh: &Mesh, longest: f64) -> (Vec<Point3<f64>>, Vec<[u32; 3]>) {
    let mut vertices: Vec<_> = mesh.vertices().iter().map(|vertex| mesh.to_world(vertex)).collect();
    let (mut open, mut done, mut middles) = (mesh.triangles().to_vec(), Vec::new(), HashMap::new());
    while let Some(mut corners) = open.pop() {
        let length = |at: usize| {
            (vertices[corners[at] as usize] - vertices[corners[(at + 1) % 3] as usize]).norm()
        };
        let edge = (0..3).max_by(|&a, &b| length(a).total_cmp(&length(b))).unwrap_or(0);
        if length(edge) <= longest {
            done.push(corners);
            continue;
        }
        corners.rotate_left(edge);
        let [a, b, c] = corners;
        let middle = *middles.entry([a.min(b), a.max(b)]).or_insert_with(|| {
            vertices.push(vertices[a as usize].lerp(&vertices[b as usize], 0.5));
            vertices.len() as u32 - 1
        });
        open.extend([[a, middle, c], [middle, b, c]]);
    }
    (vertices, done)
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
