//! The triangles that a model is rendered from.

use nalgebra::{Point3, Vector3};
use rayon::prelude::*;
use shapevote_geometry::{Mesh, PointTree, VoxelGrid};
use shapevote_registration::stages::{ALIKE, Sides, Surface, Surfel, tangents, thin};

/// Rendering takes time for each triangle, so a fine mesh also has its vertices merged in cells of
/// these sizes (Rossignac and Borrel 1993).
const COARSER: [f32; 3] = [0.011, 0.018, 0.028];

/// A mesh with fewer triangles is always rendered as it is, and one with more never.
const FEW_TRIANGLES: usize = 2500;
const MOST_TRIANGLES: usize = 30_000;

/// A sample's triangle holds a disc of this many steps in radius, which leaves no gaps.
const DISC: f32 = 0.7;

/// In the body frame.
#[derive(Debug, Clone)]
pub(crate) struct Skin {
    pub(crate) mesh: Mesh,
    /// For each triangle.
    pub(crate) normals: Vec<Vector3<f32>>,
    /// Whether the normals point outward, so that a triangle's back is no surface.
    pub(crate) is_oriented: bool,
    /// For each triangle of a model that is one scan, whether the scan ends there; else empty.
    pub(crate) is_border: Vec<bool>,
}

/// Skins from fine to coarse, each with the length of the detail that it has lost.
#[derive(Debug, Clone)]
pub(crate) struct Skins(Vec<(f32, Skin)>);

impl Skins {
    /// From a whole mesh's own triangles, over its `vertices` in the body frame.
    pub(super) fn of_mesh(
        vertices: &[Point3<f32>],
        triangles: &[[u32; 3]],
        size: f32,
    ) -> Option<Self> {
        let (mut skins, mut count) = (Vec::new(), triangles.len());
        if count <= MOST_TRIANGLES {
            skins.push((0.0, Skin::of_mesh(Mesh::new(vertices, triangles.to_vec()).ok()?)));
        }
        for cell in COARSER.map(|cell| cell * size) {
            let mesh = (count > FEW_TRIANGLES).then(|| merged(vertices, triangles, cell)).flatten();
            if let Some(mesh) =
                mesh.filter(|mesh| skins.is_empty() || 4 * mesh.triangles().len() < 3 * count)
            {
                count = mesh.triangles().len();
                skins.push((cell, Skin::of_mesh(mesh)));
            }
        }
        (!skins.is_empty()).then_some(Self(skins))
    }

    /// From the `samples` of a surface in the body frame, which are `step` apart.
    pub(super) fn of_surface(samples: &[Surfel], step: f32, surface: &Surface) -> Self {
        let skin = if surface.is_partial { Skin::of_scan } else { Skin::of_samples };
        let coarse: Vec<_> =
            thin(samples, 2.0 * step, ALIKE, Sides::Known).iter().map(|it| it.mean).collect();
        Self(vec![(0.0, skin(samples, step)), (2.0 * step, skin(&coarse, 2.0 * step))])
    }

    /// The coarsest that has lost no detail of this length.
    pub(crate) fn at(&self, detail: f32) -> &Skin {
        &self.0[self.0.partition_point(|(lost, _)| *lost <= detail).max(1) - 1].1
    }
}

impl Skin {
    fn of_mesh(mesh: Mesh) -> Self {
        let normal = |[a, b, c]: [Point3<f32>; 3]| {
            (b - a).cross(&(c - a)).try_normalize(0.0).unwrap_or_default()
        };
        let normals = mesh.corners().map(normal).collect();
        Self { mesh, normals, is_oriented: false, is_border: Vec::new() }
    }

    /// A triangle for each of the samples of a whole shape, which are `step` apart.
    fn of_samples(samples: &[Surfel], step: f32) -> Self {
        let corners = |sample: &Surfel| {
            let [across, along] = tangents(&sample.normal).map(|way| way * DISC * step);
            let half_side = across * 3.0_f32.sqrt();
            [2.0 * along, -half_side - along, half_side - along].map(|way| sample.position + way)
        };
        let vertices: Vec<_> = samples.iter().flat_map(corners).collect();
        let triangles = (0..samples.len() as u32).map(|at| [0, 1, 2].map(|corner| 3 * at + corner));
        Self {
            mesh: Mesh::new(&vertices, triangles.collect()).expect("a surface has finite samples"),
            normals: samples.iter().map(|sample| sample.normal).collect(),
            is_oriented: true,
            is_border: Vec::new(),
        }
    }

    /// Likewise for one scan, which ends where the object goes on.
    fn of_scan(samples: &[Surfel], step: f32) -> Self {
        let positions: Vec<_> = samples.iter().map(|sample| sample.position).collect();
        let (tree, radius) = (PointTree::new(&positions), 4.0 * step);
        let is_border = |around: &mut Vec<u32>, sample: &Surfel| {
            tree.within(&sample.position, radius, around);
            let sum: Vector3<f32> =
                around.iter().map(|&at| positions[at as usize] - sample.position).sum();
            // The centre of a half disc is 0.42 radii from its straight side.
            sum.cross(&sample.normal).norm() > 0.15 * radius * around.len() as f32
        };
        let is_border = samples.par_iter().map_init(Vec::new, is_border).collect();
        Self { is_border, ..Self::of_samples(samples, step) }
    }
}

fn merged(vertices: &[Point3<f32>], triangles: &[[u32; 3]], cell: f32) -> Option<Mesh> {
    let grid = VoxelGrid::new(vertices.len(), cell, |index| Some(vertices[index]));
    let (mut cell_of, mut means) = (vec![0; vertices.len()], Vec::with_capacity(grid.len()));
    for cell in 0..grid.len() {
        let members = grid.members(cell);
        members.iter().for_each(|&member| cell_of[member as usize] = cell as u32);
        let sum: Vector3<f32> = members.iter().map(|&at| vertices[at as usize].coords).sum();
        means.push(Point3::from(sum / members.len() as f32));
    }
    let triangles = triangles.iter().map(|corners| corners.map(|at| cell_of[at as usize]));
    Mesh::new(&means, triangles.filter(|[a, b, c]| a != b && b != c && c != a).collect()).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_coarser_skin_has_fewer_triangles_and_stays_within_its_cell() {
        let wave = |at: u32| [at % 90, at / 90].map(|step| f64::from(step) / 90.0);
        let vertices: Vec<_> =
            (0..90 * 90).map(wave).map(|[x, y]| [x, y, 0.1 * (9.0 * x).sin()]).collect();
        let corners = (0..89 * 89).map(|at| at / 89 * 90 + at % 89);
        let triangles = corners.flat_map(|at| [[at, at + 1, at + 90], [at + 1, at + 91, at + 90]]);
        let (mesh, size) = (Mesh::new(&vertices, triangles.collect()).unwrap(), 1.4);
        let skins = Skins::of_mesh(mesh.vertices(), mesh.triangles(), size).unwrap();
        assert_eq!(skins.at(0.0).mesh.triangles().len(), mesh.triangles().len());
        let (coarse, tree) = (&skins.at(size).mesh, PointTree::new(mesh.vertices()));
        assert!(coarse.triangles().len() < mesh.triangles().len());
        let is_near =
            |vertex| tree.nearest(&coarse.to_world(vertex).cast(), COARSER[2] * size).is_some();
        assert!(coarse.vertices().iter().all(is_near));
    }
}
