//! A scan at the resolution that suits models of about one size.

use nalgebra::Point3;
use shapevote_geometry::{PointTree, VoxelGrid};
use shapevote_registration::stages::{Sides, Surfel, thin};
use shapevote_segment::stages::{Patches, Planes};

use super::rims::rims;
use crate::tuning::SAME_DIRECTION;

/// Surfels are numbered by cell, and edges follow them.
#[derive(Debug, Clone)]
pub(crate) struct Layer {
    /// The side of a cell.
    pub(crate) size: f32,
    pub(crate) cells: VoxelGrid,
    pub(crate) patches: Patches,
    pub(crate) planes: Planes,
    /// Each with one of the scan's points there.
    edges: Vec<(u32, Surfel)>,
    /// Over the cells and the edges.
    pub(crate) tree: PointTree,
}

/// The part of a layer that needs no range image, so that both are built side by side.
pub(super) struct Fitted {
    size: f32,
    cells: VoxelGrid,
    patches: Patches,
}

impl Fitted {
    /// Uses the `points`, times `scale`, that are `wanted`.
    pub(super) fn new(
        points: &[Point3<f32>],
        scale: f32,
        wanted: impl Fn(&Point3<f32>) -> bool + Sync,
        size: f32,
        sensor: Option<Point3<f32>>,
    ) -> Self {
        let cells =
            VoxelGrid::new(points.len(), size, |index| Some(points[index] * scale).filter(&wanted));
        let patches = Patches::new(&cells, |index| points[index as usize] * scale, sensor);
        Self { size, cells, patches }
    }

    /// `edges` are the range image's; with no image, the outlines of flat patches serve.
    /// `noise` gives the scan's deviation at a place, if that is known.
    pub(super) fn finish(
        self,
        point: impl Fn(u32) -> Point3<f32> + Sync,
        edges: Option<&[(u32, Surfel)]>,
        noise: impl Fn(&Point3<f32>) -> Option<f32> + Sync,
    ) -> Layer {
        let Self { size, cells, patches } = self;
        let index = || {
            let edges = match edges {
                Some(edges) => thinned(edges, size),
                None => rims(&patches, &cells, &point, size),
            };
            let surfels = patches.surfels.iter().chain(edges.iter().map(|(_, edge)| edge));
            let tree = PointTree::new(&surfels.map(|surfel| surfel.position).collect::<Vec<_>>());
            (edges, tree)
        };
        let (planes, (edges, tree)) =
            rayon::join(|| Planes::new(&patches, |_| size, &noise), index);
        Layer { size, cells, patches, planes, edges, tree }
    }
}

fn thinned(edges: &[(u32, Surfel)], size: f32) -> Vec<(u32, Surfel)> {
    let surfels: Vec<_> = edges.iter().map(|(_, edge)| *edge).collect();
    let groups = thin(&surfels, size, SAME_DIRECTION, Sides::Known);
    groups.iter().map(|group| (edges[group.member as usize].0, group.mean)).collect()
}

impl Layer {
    /// Cells and edges.
    pub(crate) fn len(&self) -> usize {
        self.cells.len() + self.edges.len()
    }

    #[inline]
    pub(crate) fn is_edge(&self, index: u32) -> bool {
        index as usize >= self.cells.len()
    }

    /// Its normal is zero if the points of a cell span no plane.
    #[inline]
    pub(crate) fn surfel(&self, index: u32) -> &Surfel {
        let edge = || &self.edges[index as usize - self.cells.len()].1;
        self.patches.surfels.get(index as usize).unwrap_or_else(edge)
    }

    /// The scan's points in a cell, or one at an edge.
    #[inline]
    pub(crate) fn points(&self, index: u32) -> &[u32] {
        match (index as usize).checked_sub(self.cells.len()) {
            Some(edge) => std::slice::from_ref(&self.edges[edge].0),
            None => self.cells.members(index as usize),
        }
    }
}
