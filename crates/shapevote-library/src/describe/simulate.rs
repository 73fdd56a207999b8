//! Scans of a whole shape.

use nalgebra::{Isometry3, Point2, Point3, UnitQuaternion, Vector3};
use rayon::prelude::*;
use shapevote_geometry::{Camera, Mesh, Orientation, PointTree, Rendering, spiral_direction};

use super::frames;
use super::scan::{POINT_REACH, Scan};
use super::surface::Surface;
use super::viewpoint::USUAL_DISTANCE;
use crate::Error;

/// Pixels across the shape's bounding sphere: twice what a scan is described at.
const PIXELS: usize = 128;

/// Finer meshes are quicker to draw from their points.
const MOST_TRIANGLES: usize = 200_000;

/// Points that a shape's axes are found from.
const AXIS_POINTS: usize = 2048;

/// `count` scans, more than six, from all around. `mesh` is what the surface was sampled from, if it was.
pub(super) fn scans(
    surface: &Surface,
    mesh: Option<&Mesh>,
    count: usize,
) -> Result<Vec<Scan>, Error> {
    // Random points leave wider gaps than a sensor's rows do.
    let gaps = || PointTree::new(&surface.points).spacing();
    let radius = surface.points.iter().map(|point| point.coords.norm()).fold(1.0, f32::max);
    let distance = USUAL_DISTANCE.max(2.0 * radius);
    let focal = PIXELS as f32 / 2.0 * (distance * distance - radius * radius).sqrt() / radius;
    let camera = Camera::centred([PIXELS; 2], focal.into())?;
    let mesh = mesh.filter(|mesh| mesh.triangles().len() <= MOST_TRIANGLES);
    // No once-cell: a thread that waits for rayon work takes up other scans, and would wait on itself.
    let known_gaps = mesh.is_none().then(gaps);
    let scan = |direction: Vector3<f32>| {
        let eye = Point3::from(direction * distance);
        let seen = mesh.map(|mesh| seen_points(mesh, surface, camera, &eye));
        // A sheet seen edge-on, or a wire, may fall between the pixels.
        match seen.filter(|seen| seen.len() >= PIXELS / 4) {
            Some(seen) => Scan::of(&seen, &eye, POINT_REACH * distance / focal, surface.size),
            None => Scan::of(&surface.points, &eye, known_gaps.unwrap_or_else(gaps), surface.size),
        }
    };
    Ok(directions(surface, count)?.into_par_iter().map(scan).collect())
}

/// Parts often lie flat under a camera, and seen squarely they look unlike any slanted view.
fn directions(surface: &Surface, count: usize) -> Result<Vec<Vector3<f32>>, Error> {
    let points = surface.sample(AXIS_POINTS);
    let normals = PointTree::new(&points).normals(10, Orientation::Either)?;
    let [_, facing] = frames::principal_and_facing(&points, &normals);
    let square = facing.axes.column_iter().flat_map(|axis| [axis.into_owned(), -axis]);
    let slanted = (0..count - 6).map(|index| spiral_direction(index, count - 6));
    Ok(slanted.chain(square).collect())
}

/// One point a pixel, in the surface's coordinates.
fn seen_points(
    mesh: &Mesh,
    surface: &Surface,
    camera: Camera,
    eye: &Point3<f32>,
) -> Vec<Point3<f32>> {
    let ahead = -eye.coords.cast::<f64>();
    let turn = UnitQuaternion::face_towards(&ahead, &Vector3::ith(ahead.iamin(), 1.0));
    let world_from_camera =
        Isometry3::from_parts((surface.centre - ahead * surface.size).into(), turn);
    let mut rendering = Rendering::new(camera);
    rendering.draw_mesh(mesh, &world_from_camera.inverse(), 0);
    let surface_from_camera = turn.to_rotation_matrix().matrix() / surface.size;
    let pixels = (0..PIXELS).flat_map(|row| (0..PIXELS).map(move |column| (column, row)));
    let seen = pixels.filter_map(|(column, row)| {
        let (depth, _) = rendering.at(column, row)?;
        let point = camera.unproject(&Point2::new(column as f64, row as f64), depth.into());
        Some(eye + (surface_from_camera * point.coords).cast())
    });
    seen.collect()
}
