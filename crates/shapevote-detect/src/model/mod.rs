//! What is worked out once about each object that is searched for.
//!
//! A model's *body* frame is centred on its surface and lies along its box. Lengths are in the
//! detector's unit, which is the smallest model's diameter.

mod pair_feature;
mod pair_table;
mod skin;
mod symmetry;

use std::f32::consts::TAU;

use nalgebra::{Isometry3, Matrix6, Point3, UnitQuaternion, Vector6};
use shapevote_geometry::{OrientedBox, Shape};

pub(crate) use pair_table::{PairTable, Vote, Voters};
use shapevote_registration::stages::{Field, LEVER, Surface};
pub(crate) use skin::Skins;
pub(crate) use symmetry::{Roundness, Symmetries};

use crate::tuning::{
    BACKGROUND_FACES, LEAST_BACKGROUND, MOST_VOTING_POINTS, SAME_DIRECTION, SLENDER, VOTING_STEP,
};
use shapevote_registration::stages::Batch;
use shapevote_registration::stages::Fitter;
use shapevote_registration::stages::{Group, Motion, Sides, Surfel, thin};

/// Samples that stand for the surface in quick tests.
const PROBES: usize = 256;

/// The share of its length that counts as an end.
const END: f32 = 0.07;

/// A motion of less stiffness is resisted only by a scanned model's flaws, or a needle's ends.
const NEARLY_FREE: f32 = 0.02;

/// With a face of this share of its surface, a model can show a scan little but that face.
const FLAT_SHARE: f32 = 0.1;

#[derive(Debug, Clone)]
pub(crate) struct Model {
    pub(crate) diameter: f32,
    /// The diameter of a chunky shape of the same area, if that is less. Tolerances follow it.
    pub(crate) size: f32,
    /// The farthest that the surface is from the body's origin.
    pub(crate) radius: f32,
    pub(crate) area: f32,
    /// The most area that lies in one plane.
    pub(crate) largest_face: f32,
    /// Into the scaled model's own coordinates, from the body frame in the caller's unit.
    pub(crate) model_from_body: Isometry3<f64>,
    /// In the scaled model's own coordinates.
    pub(crate) bounding_box: OrientedBox,
    pub(crate) field: Field,
    /// Whether it is a CAD mesh.
    pub(crate) is_drawn: bool,
    /// Whether it is one scan of the object.
    pub(crate) is_partial: bool,
    pub(crate) skins: Skins,
    /// The lowest and highest corner of its box in the body frame.
    pub(crate) bounds: [Point3<f32>; 2],
    /// A few samples from all over, in random order.
    pub(crate) probes: Vec<Batch>,
    /// More from both ends of its longest side, which is x.
    pub(crate) end_probes: Vec<Batch>,
    /// How firmly its whole surface holds a pose.
    pub(crate) stiffness: Matrix6<f32>,
    /// How many motions it barely resists, up to three: a scanned can's roll is one.
    pub(crate) free_motions: usize,
    pub(crate) symmetries: Symmetries,
    pub(crate) voting_step: f32,
    pub(crate) pairs: PairTable,
}

impl Model {
    /// `scale` takes the shape's coordinates to the scene's unit, and `unit` is in that unit.
    pub(crate) fn new(shape: &Shape, surface: Surface, scale: f64, unit: f64) -> Self {
        let size = surface.diameter * scale;
        let diameter = (size / unit) as f32;
        let bounding_box = bounding_box(shape, &surface, scale);
        let rotation = bounding_box.parent_from_box.rotation;
        let model_from_body = Isometry3::from_parts((surface.centre * scale).into(), rotation);
        let turn =
            Motion::new(&Isometry3::from_parts(Default::default(), rotation.inverse().cast()));
        let in_body = |sample: &Surfel| {
            turn.surfel(&Surfel { position: sample.position * diameter, ..*sample })
        };
        let samples: Vec<_> = surface.samples.iter().map(in_body).collect();
        let step = surface.step * diameter;
        let radius = samples.iter().map(|sample| sample.position.coords.norm()).fold(0.0, f32::max);
        let skins = match shape {
            _ if surface.is_partial => None,
            Shape::Mesh(mesh) => {
                let in_body = |vertex| {
                    (model_from_body.inverse() * (mesh.to_world(vertex) * scale) / unit).cast()
                };
                let vertices: Vec<_> = mesh.vertices().iter().map(in_body).collect();
                Skins::of_mesh(&vertices, mesh.triangles(), surface.size * diameter)
            }
            Shape::Cloud(_) | Shape::Depth(_) => None,
        };
        let skins = skins.unwrap_or_else(|| Skins::of_surface(&samples, step, &surface));
        let bounds = skins.at(0.0).mesh.bounds().map(|corner| corner.cast::<f32>());
        let area = surface.area * diameter * diameter;
        let sample_area = area / samples.len() as f32;
        let probes = Batch::pack(fastrand::Rng::with_seed(0).choose_multiple(&samples, PROBES));
        let end = END * (bounds[1].x - bounds[0].x);
        let is_at_end =
            |at: &&Surfel| !(bounds[0].x + end..bounds[1].x - end).contains(&at.position.x);
        let ends: Vec<_> = samples.iter().filter(is_at_end).copied().collect();
        let end_probes =
            Batch::pack(fastrand::Rng::with_seed(0).choose_multiple(&ends, 2 * PROBES));
        let stiffness = stiffness(samples.iter().copied(), diameter) / samples.len() as f32;
        let (voting_step, voters) = voters(&samples, surface.size * diameter);
        let largest_face = largest_face(&voters, surface.size * diameter) as f32 * sample_area;
        let field = Field::new(samples, step, surface.size * diameter);
        let symmetries = Symmetries::find(&field, &surface, diameter, &turn);
        let voters: Vec<_> = voters.iter().map(|group| group.mean).collect();
        let references = one_of_each_orbit(&voters, &symmetries, voting_step);
        let pairs = PairTable::new(references, &voters, voting_step, diameter);
        Self {
            diameter,
            size: surface.size * diameter,
            radius,
            area,
            largest_face,
            model_from_body,
            bounding_box,
            field,
            is_partial: surface.is_partial,
            bounds,
            skins,
            end_probes,
            stiffness,
            free_motions: ascending_eigenvalues(&stiffness)[..3]
                .partition_point(|&value| value < NEARLY_FREE),
            is_drawn: surface.is_drawn,
            probes,
            symmetries,
            voting_step,
            pairs,
        }
    }

    pub(crate) fn fitter(&self, sides: Sides) -> Fitter<'_> {
        Fitter { field: &self.field, diameter: self.diameter, sides }
    }

    /// Whether votes and ICP, which place a rod's axis well, may leave its ends far off.
    pub(crate) fn is_slender(&self) -> bool {
        self.size < SLENDER * self.diameter
    }

    /// Whether the outlines of a scan's flat patches are needed to pin the pose down.
    pub(crate) fn has_flat_face(&self) -> bool {
        self.largest_face > FLAT_SHARE * self.area
    }

    /// The area from which a flat region of a scan is a table or a wall, not a part of the model.
    pub(crate) fn least_background(&self) -> f32 {
        (BACKGROUND_FACES * self.largest_face).max(LEAST_BACKGROUND * self.diameter.powi(2))
    }

    /// Whether two poses look the same, to within about `sizes` at the model's rim.
    pub(crate) fn poses_agree(&self, a: &Isometry3<f32>, b: &Isometry3<f32>, sizes: f32) -> bool {
        let reach = sizes * self.size;
        (a.translation.vector - b.translation.vector).norm() < reach
            && self.symmetries.angle(&a.rotation, &b.rotation) < 2.0 * reach / self.diameter
    }
}

/// The matrix of point-to-plane ICP's normal equations, for surfels in the body frame of a model of
/// this diameter (Gelfand et al. 2003).
pub(crate) fn stiffness(surfels: impl Iterator<Item = Surfel>, diameter: f32) -> Matrix6<f32> {
    let products = |Surfel { position, normal }: Surfel| {
        let turn = position.coords.cross(&normal) / (LEVER * diameter);
        let row = Vector6::new(turn.x, turn.y, turn.z, normal.x, normal.y, normal.z);
        row * row.transpose()
    };
    surfels.map(products).sum()
}

/// Zeros if the matrix is not finite.
pub(crate) fn ascending_eigenvalues(matrix: &Matrix6<f32>) -> [f32; 6] {
    let eigen = matrix.try_symmetric_eigen(1e-6, 200);
    let mut values: [f32; 6] = eigen.map_or([0.0; 6], |eigen| eigen.eigenvalues.into());
    values.sort_by(f32::total_cmp);
    values
}

fn bounding_box(shape: &Shape, surface: &Surface, scale: f64) -> OrientedBox {
    let (points, origin) = match (shape, &surface.cloud) {
        (Shape::Mesh(mesh), _) => (mesh.vertices(), mesh.origin()),
        (_, Some(cloud)) => (cloud.points(), cloud.origin()),
        (_, None) => unreachable!("a surface keeps the points of any shape but a mesh"),
    };
    placed_box(points, origin * scale, scale)
}

fn placed_box(points: &[Point3<f32>], origin: Point3<f64>, scale: f64) -> OrientedBox {
    let mut found = OrientedBox::around(points).expect("a shape has a finite point");
    found.extents *= scale;
    found.parent_from_box.translation.vector *= scale;
    found.transformed(&origin.into())
}

fn voters(samples: &[Surfel], size: f32) -> (f32, Vec<Group>) {
    let mut step = VOTING_STEP * size;
    loop {
        let mut groups = thin(samples, step, SAME_DIRECTION, Sides::Known);
        // Slivers are too small for a scan to show, but a sheet's wall is one row of samples.
        let sliver = ((samples.len() / groups.len()) as f32).sqrt() as usize;
        groups.retain(|group| group.count as usize > sliver);
        if groups.len() <= MOST_VOTING_POINTS {
            return (step, groups);
        }
        step *= 1.1;
    }
}

/// The most samples that lie in one plane.
fn largest_face(groups: &[Group], size: f32) -> u32 {
    let in_plane = |plane: &Group| {
        let lies_in = |other: &&Group| {
            plane.mean.normal.dot(&other.mean.normal) > 0.96
                && plane.mean.height_of(&other.mean.position).abs() < 0.015 * size
        };
        groups.iter().filter(lies_in).map(|group| group.count).sum()
    };
    groups.iter().step_by(4).map(in_plane).max().unwrap_or(0)
}

/// Leaves out points that a symmetry maps onto a kept one: they would cast the same votes.
fn one_of_each_orbit(voters: &[Surfel], symmetries: &Symmetries, step: f32) -> Vec<Surfel> {
    const ROLLS: usize = 90;
    let motions: Vec<Motion> = match symmetries.roundness {
        Roundness::Sphere => return voters.iter().take(4).copied().collect(),
        Roundness::None => symmetries.exact[1..].iter().map(Motion::new).collect(),
        Roundness::About(point, axis) => (0..ROLLS)
            .map(|roll| UnitQuaternion::from_axis_angle(&axis, TAU * roll as f32 / ROLLS as f32))
            .map(|roll| Isometry3::rotation_wrt_point(roll, point))
            .flat_map(|roll| symmetries.exact.iter().map(move |exact| Motion::new(&(roll * exact))))
            .collect(),
    };
    let mut kept: Vec<Surfel> = Vec::new();
    for voter in voters {
        let is_kept = |image: Surfel| {
            kept.iter().any(|other| {
                (other.position - image.position).norm_squared() < (0.4 * step).powi(2)
                    && other.normal.dot(&image.normal) > 0.98
            })
        };
        if !motions.iter().map(|motion| motion.surfel(voter)).any(is_kept) {
            kept.push(*voter);
        }
    }
    kept
}
