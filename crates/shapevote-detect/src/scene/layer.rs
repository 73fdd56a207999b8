//! A scan at the resolution that suits models of about one size.

use nalgebra::Point3;
use shapevote_geometry::PointTree;

use super::patches::Patches;
use super::planes::{Planes, planes};
use super::rims::rims;
use super::view::View;
use shapevote_geometry::VoxelGrid;
use shapevote_registration::stages::Surfel;

/// Surfels are numbered by cell, and rims follow them.
#[derive(Debug, Clone)]
pub(crate) struct Layer {
    /// The edge of a cell.
    pub(crate) size: f32,
    pub(crate) cells: VoxelGrid,
    pub(crate) patches: Patches,
    pub(crate) planes: Planes,
    rims: Vec<(u32, Surfel)>,
    /// Over the surfels that have a plane, and the rims.
    pub(crate) tree: PointTree,
}

/// Whether a layer has rims, which only models with a flat face need.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outlines {
    Traced,
    Skipped,
}

/// The part of a layer that needs no view, so that both are built side by side.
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

    pub(super) fn finish(
        self,
        points: &[Point3<f32>],
        scale: f32,
        view: Option<&View>,
        outlines: Outlines,
    ) -> Layer {
        let Self { size, cells, patches } = self;
        let index = || {
            let rims = match outlines {
                Outlines::Traced => {
                    rims(&patches, &cells, |at| points[at as usize] * scale, size, view)
                }
                Outlines::Skipped => Vec::new(),
            };
            let nowhere = Point3::from([f32::NAN; 3]);
            let positions: Vec<_> = (patches.surfels.iter().enumerate())
                .map(
                    |(cell, surfel)| {
                        if patches.has_plane(cell) { surfel.position } else { nowhere }
                    },
                )
                .chain(rims.iter().map(|(_, rim)| rim.position))
                .collect();
            (rims, PointTree::new(&positions))
        };
        let (planes, (rims, tree)) = rayon::join(|| planes(&patches, size), index);
        Layer { size, cells, patches, planes, rims, tree }
    }
}

impl Layer {
    /// Surfels and rims.
    pub(crate) fn len(&self) -> usize {
        self.cells.len() + self.rims.len()
    }

    #[inline]
    pub(crate) fn is_rim(&self, index: u32) -> bool {
        index as usize >= self.cells.len()
    }

    #[inline]
    pub(crate) fn surfel(&self, index: u32) -> &Surfel {
        let rim = || &self.rims[index as usize - self.cells.len()].1;
        self.patches.surfels.get(index as usize).unwrap_or_else(rim)
    }

    /// The cell of a surfel or rim.
    #[inline]
    pub(crate) fn cell_of(&self, index: u32) -> usize {
        let rim = (index as usize).checked_sub(self.cells.len());
        rim.map_or(index, |rim| self.rims[rim].0) as usize
    }

    /// The scan's points in that cell.
    #[inline]
    pub(crate) fn points(&self, index: u32) -> &[u32] {
        self.cells.members(self.cell_of(index))
    }
}
