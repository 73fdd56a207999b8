//! Meshes with whole-number vertices, simplified by vertex clustering (Rossignac and Borrel 1993).

use nalgebra::{Point3, Vector3};
use rustc_hash::{FxHashMap, FxHashSet};

type Node = [u16; 3];

/// Evenly spaced nodes over a shape's box.
pub(super) struct Lattice {
    origin: Point3<f64>,
    low: Point3<f32>,
    pub(super) step: f32,
}

impl Lattice {
    /// `points` are offsets from `origin`.
    pub(super) fn around(points: &[Point3<f32>], origin: Point3<f64>, steps: u16) -> Self {
        let start = [f32::MAX, f32::MIN].map(|bound| Point3::from([bound; 3]));
        let [low, high] = points.iter().fold(start, |[low, high], it| [low.inf(it), high.sup(it)]);
        Self { origin, low, step: (high - low).max() / f32::from(steps) }
    }

    /// The lowest node, in world coordinates.
    pub(super) fn corner(&self) -> Point3<f64> {
        self.origin + self.low.coords.cast()
    }

    pub(super) fn node(&self, local: &Point3<f32>) -> Node {
        ((local - self.low) / self.step).map(|steps| (steps + 0.5) as u16).into()
    }

    pub(super) fn local(&self, node: Node) -> Point3<f32> {
        self.low + Vector3::from(node.map(f32::from)) * self.step
    }
}

pub(super) struct LatticeMesh {
    /// In the order in which the triangles first use them.
    pub(super) vertices: Vec<Node>,
    pub(super) triangles: Vec<[u32; 3]>,
}

impl LatticeMesh {
    /// Merges the nodes in each cube of `cell` steps into their mean, in linear time.
    pub(super) fn clustered(nodes: &[Node], triangles: &[[u32; 3]], cell: u16) -> Self {
        let (mut numbers, mut sums) = (FxHashMap::default(), Vec::<([u64; 3], u64)>::new());
        let cluster = |node: &Node| {
            let number = *numbers.entry(node.map(|steps| steps / cell)).or_insert_with(|| {
                sums.push(([0; 3], 0));
                sums.len() - 1
            });
            let (sum, count) = sums[number];
            sums[number] = ([0, 1, 2].map(|axis| sum[axis] + u64::from(node[axis])), count + 1);
            number as u32
        };
        let clusters: Vec<_> = nodes.iter().map(cluster).collect();
        let (mut seen, mut places) = (FxHashSet::default(), vec![None; sums.len()]);
        let mut mesh = Self { vertices: Vec::new(), triangles: Vec::new() };
        for triangle in triangles {
            let corners @ [a, b, c] = triangle.map(|corner| clusters[corner as usize]);
            // The two sides of a thin wall stay, so that its area does.
            let turns = [[a, b, c], [b, c, a], [c, a, b]];
            if a == b || b == c || c == a || !seen.insert(turns.into_iter().min()) {
                continue;
            }
            let corners = corners.map(|cluster| {
                *places[cluster as usize].get_or_insert_with(|| {
                    let (sum, count) = sums[cluster as usize];
                    mesh.vertices.push(sum.map(|sum| ((sum + count / 2) / count) as u16));
                    mesh.vertices.len() as u32 - 1
                })
            });
            mesh.triangles.push(corners);
        }
        mesh
    }

    /// In square steps.
    pub(super) fn area(&self) -> f64 {
        let corner = |at: u32| Vector3::from(self.vertices[at as usize].map(f64::from));
        let corners = self.triangles.iter().map(|triangle| triangle.map(corner));
        corners.map(|[a, b, c]| (b - a).cross(&(c - a)).norm() / 2.0).sum()
    }
}
