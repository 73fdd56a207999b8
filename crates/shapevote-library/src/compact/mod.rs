//! An example's surface in at most 30 kB, from which it can be drawn or described anew.
//! `docs/library-format.md` has the layout.

mod lattice;

use bytemuck::{Pod, Zeroable};
use nalgebra::Point3;
use shapevote_geometry::{Mesh, PointCloud, PointTree, Shape, stratified_indices};

use self::lattice::{Lattice, LatticeMesh};
use crate::Error;
use crate::store::{self, Block};

const MOST_BYTES: usize = 30_000;

/// Counts that usually fit those bytes. A mesh of up to [`MOST_TRIANGLES`] is first tried as it is.
const POINTS: usize = 8192;
const TRIANGLES: usize = 6000;
const MOST_TRIANGLES: usize = 12_000;

/// Steps along the longest side: for a mesh as it is, and for points, which are noisier.
const FINE: u16 = u16::MAX;
const COARSE: u16 = 4095;

/// A mesh that keeps less of its area when it is simplified is kept as points.
const LEAST_AREA: f64 = 0.5;

/// What is kept of a shape.
pub(crate) enum Essence<'a> {
    Mesh(&'a Mesh),
    Cloud(PointCloud),
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Prefix {
    corner: [f64; 3],
    step: f64,
    /// NaN if there is none.
    viewpoint: [f64; 3],
    vertices: u32,
    triangles: u32,
}

pub(crate) fn encode(essence: &Essence) -> Result<Block, Error> {
    let bytes = match essence {
        Essence::Cloud(cloud) => encode_cloud(cloud),
        Essence::Mesh(mesh) => encode_mesh(mesh)?,
    };
    Ok(Block::of(&bytes))
}

fn encode_cloud(cloud: &PointCloud) -> Vec<u8> {
    let points: Vec<_> =
        stratified_indices(cloud.len(), POINTS).map(|at| cloud.points()[at]).collect();
    // In a tree's order, points that follow each other are close.
    let lattice = Lattice::around(&points, cloud.origin(), COARSE);
    let order = PointTree::new(&points);
    let vertices = order.order().iter().map(|&at| lattice.node(&points[at as usize])).collect();
    to_bytes(&lattice, &LatticeMesh { vertices, triangles: Vec::new() }, cloud.viewpoint())
}

fn encode_mesh(mesh: &Mesh) -> Result<Vec<u8>, Error> {
    let is_small = mesh.triangles().len() <= MOST_TRIANGLES;
    let lattice =
        Lattice::around(mesh.vertices(), mesh.origin(), if is_small { FINE } else { COARSE });
    let nodes: Vec<_> = mesh.vertices().iter().map(|vertex| lattice.node(vertex)).collect();
    let whole = LatticeMesh::clustered(&nodes, mesh.triangles(), 1);
    if (1..=MOST_TRIANGLES).contains(&whole.triangles.len()) {
        let bytes = to_bytes(&lattice, &whole, None);
        if bytes.len() <= MOST_BYTES {
            return Ok(bytes);
        }
    }
    let coarse = Lattice::around(mesh.vertices(), mesh.origin(), COARSE);
    let nodes: Vec<_> =
        whole.vertices.iter().map(|&node| coarse.node(&lattice.local(node))).collect();
    let (mut cell, mut most) = (8.0_f32, TRIANGLES);
    loop {
        let simpler = LatticeMesh::clustered(&nodes, &whole.triangles, cell as u16);
        let excess = simpler.triangles.len() as f32 / most as f32;
        if excess > 1.0 {
            // On a surface, the count falls with the square of the cell.
            cell *= excess.sqrt().max(1.15);
            continue;
        }
        // Wires and loose crumbs vanish in the cells.
        if simpler.area() * f64::from(coarse.step).powi(2) < LEAST_AREA * mesh.area() {
            return Ok(encode_cloud(&mesh.sample(POINTS, 0)?));
        }
        let bytes = to_bytes(&coarse, &simpler, None);
        if bytes.len() <= MOST_BYTES {
            return Ok(bytes);
        }
        most = simpler.triangles.len() * 7 / 8;
    }
}

/// Each number is stored as its step from the one before, with the low bytes of all first, which
/// Deflate packs well.
fn to_bytes(lattice: &Lattice, mesh: &LatticeMesh, viewpoint: Option<Point3<f64>>) -> Vec<u8> {
    let coordinates = (0..3).flat_map(|axis| mesh.vertices.iter().map(move |node| node[axis]));
    let numbers =
        coordinates.chain(mesh.triangles.as_flattened().iter().map(|&corner| corner as u16));
    let zigzag = |last: &mut u16, next: u16| {
        let step = next.wrapping_sub(std::mem::replace(last, next)).cast_signed();
        Some(((step << 1) ^ (step >> 15)).to_le_bytes())
    };
    let steps: Vec<_> = numbers.scan(0, zigzag).collect();
    let planes: Vec<_> = (0..2).flat_map(|byte| steps.iter().map(move |step| step[byte])).collect();
    let prefix = Prefix {
        corner: lattice.corner().into(),
        step: lattice.step.into(),
        viewpoint: viewpoint.map_or([f64::NAN; 3], Into::into),
        vertices: mesh.vertices.len() as u32,
        triangles: mesh.triangles.len() as u32,
    };
    [bytemuck::bytes_of(&prefix), &miniz_oxide::deflate::compress_to_vec(&planes, 2)].concat()
}

pub(crate) fn decode(block: &Block) -> Result<Shape, Error> {
    let (bytes, damaged) = (block.read()?, || store::misfit("surfaces"));
    let (prefix, packed) = bytes.split_at_checked(size_of::<Prefix>()).ok_or_else(damaged)?;
    let Prefix { corner, step, viewpoint, vertices, triangles } =
        bytemuck::pod_read_unaligned(prefix);
    let [vertices, triangles] = [vertices, triangles].map(|count| count.min(1 << 16) as usize);
    let count = 3 * (vertices + triangles);
    let planes = miniz_oxide::inflate::decompress_to_vec_with_limit(packed, 2 * count).ok();
    let planes = planes.filter(|planes| planes.len() == 2 * count).ok_or_else(damaged)?;
    let mut last = 0_u16;
    let numbers = (0..count).map(|at| {
        let step = u16::from_le_bytes([planes[at], planes[count + at]]);
        last = last.wrapping_add((step >> 1) ^ (step & 1).wrapping_neg());
        last
    });
    let numbers: Vec<_> = numbers.collect();
    let vertex = |at: usize| {
        Point3::from(
            [0, 1, 2].map(|axis| corner[axis] + step * f64::from(numbers[axis * vertices + at])),
        )
    };
    if triangles == 0 {
        let viewpoint = Some(Point3::from(viewpoint)).filter(|place| !place.x.is_nan());
        return Ok(PointCloud::from_fn(vertices, vertex)?.with_viewpoint(viewpoint)?.into());
    }
    let corners =
        numbers[3 * vertices..].as_chunks().0.iter().map(|corners| corners.map(u32::from));
    Ok(Mesh::from_fn(vertices, vertex, corners.collect())?.into())
}
