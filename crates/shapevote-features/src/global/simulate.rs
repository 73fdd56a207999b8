//! Scans of a whole shape.

use nalgebra::{Isometry3, Point2, Point3, UnitQuaternion, Vector3};
use rayon::prelude::*;
use shapevote_geometry::{
    Camera, Mesh, Orientation, PointCloud, PointTree, Rendering, spiral_direction,
};

use super::frames;
use super::surface::NormalisedSurface;
use super::view::{POINT_REACH, ViewDescriptors};
use super::viewpoint::USUAL_DISTANCE;
use crate::Error;

/// Pixels across the shape's bounding sphere: twice what a scan is described at.
const PIXELS: usize = 128;

/// Finer meshes are quicker to draw from their points.
const MOST_TRIANGLES: usize = 200_000;

/// Points that a shape's axes are found from.
const AXIS_POINTS: usize = 2048;

/// Simulates scans of a whole shape.
#[derive(Debug)]
pub struct ViewSimulator<'a> {
    surface: &'a NormalisedSurface,
    mesh: Option<&'a Mesh>,
    camera: Camera,
    distance: f32,
    /// The spacing of the surface's points, if there is no mesh to draw.
    spacing: Option<f32>,
}

impl<'a> ViewSimulator<'a> {
    /// `mesh` is what the surface was sampled from, if it was.
    pub fn new(surface: &'a NormalisedSurface, mesh: Option<&'a Mesh>) -> Result<Self, Error> {
        let radius = surface.points.iter().map(|point| point.coords.norm()).fold(1.0, f32::max);
        let distance = USUAL_DISTANCE.max(2.0 * radius);
        let focal = PIXELS as f32 / 2.0 * (distance * distance - radius * radius).sqrt() / radius;
        let mesh = mesh.filter(|mesh| mesh.triangles().len() <= MOST_TRIANGLES);
        let spacing = mesh.is_none().then(|| PointTree::new(&surface.points).spacing());
        Ok(Self {
            surface,
            mesh,
            camera: Camera::centred([PIXELS; 2], focal.into())?,
            distance,
            spacing,
        })
    }

    /// The descriptors of `count` scans: from all around, and the last six along the shape's axes.
    pub fn describe_around(&self, count: usize) -> Result<Vec<ViewDescriptors>, Error> {
        let Self { surface, mesh, camera, distance, spacing } = *self;
        let scan = |direction: Vector3<f32>| {
            let eye = Point3::from(direction * distance);
            let seen = mesh.map(|_| self.seen_points(&eye));
            // A sheet seen edge-on, or a wire, may fall between the pixels.
            match seen.filter(|seen| seen.len() >= PIXELS / 4) {
                Some(seen) => {
                    let reach = POINT_REACH * distance / camera.focal()[0] as f32;
                    ViewDescriptors::of(&seen, &eye, reach, surface.size)
                }
                // Random points leave wider gaps than a sensor's rows do.
                None => {
                    let reach =
                        spacing.unwrap_or_else(|| PointTree::new(&surface.points).spacing());
                    ViewDescriptors::of(&surface.points, &eye, reach, surface.size)
                }
            }
        };
        Ok(directions(surface, count)?.into_par_iter().map(scan).collect())
    }

    /// A sensor's place in a unit direction from the shape, and the points that it sees, one a pixel.
    /// All are in the surface's coordinates.
    pub fn scan(&self, direction: &Vector3<f32>) -> (Point3<f32>, Vec<Point3<f32>>) {
        let eye = Point3::from(direction * self.distance);
        (eye, self.seen_points(&eye))
    }

    fn seen_points(&self, eye: &Point3<f32>) -> Vec<Point3<f32>> {
        let Self { surface, camera, .. } = *self;
        let ahead = -eye.coords.cast::<f64>();
        let turn = UnitQuaternion::face_towards(&ahead, &Vector3::ith(ahead.iamin(), 1.0));
        let mut rendering = Rendering::new(camera);
        let unit = match self.mesh {
            Some(mesh) => {
                let place = surface.centre - ahead * surface.size;
                rendering.draw_mesh(mesh, &Isometry3::from_parts(place.into(), turn).inverse(), 0);
                surface.size
            }
            None => {
                let pose = Isometry3::from_parts((-ahead).into(), turn).inverse();
                if let Ok(cloud) = PointCloud::new(&surface.points) {
                    rendering.draw_points(&cloud, &pose, self.spacing.unwrap_or(0.0), 0);
                }
                1.0
            }
        };
        let surface_from_camera = turn.to_rotation_matrix().matrix() / unit;
        let pixels = (0..PIXELS).flat_map(|row| (0..PIXELS).map(move |column| (column, row)));
        let seen = pixels.filter_map(|(column, row)| {
            let (depth, _) = rendering.at(column, row)?;
            let point = camera.unproject(&Point2::new(column as f64, row as f64), depth.into());
            Some(eye + (surface_from_camera * point.coords).cast())
        });
        seen.collect()
    }
}

/// Parts often lie flat under a camera, and seen squarely they look unlike any slanted view.
fn directions(surface: &NormalisedSurface, count: usize) -> Result<Vec<Vector3<f32>>, Error> {
    let points = surface.sample(AXIS_POINTS);
    let normals = PointTree::new(&points).normals(10, Orientation::Either)?;
    let [_, facing] = frames::principal_and_facing(&points, &normals);
    let square = facing.axes.column_iter().flat_map(|axis| [axis.into_owned(), -axis]);
    let around = count.saturating_sub(6);
    let slanted = (0..around).map(|index| spiral_direction(index, around));
    Ok(slanted.chain(square).take(count).collect())
}
