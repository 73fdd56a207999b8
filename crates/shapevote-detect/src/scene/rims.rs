//! Edges where there is no range image: the outlines of flat patches, as surfels of the side walls.

use nalgebra::{Point3, Vector3};
use rayon::prelude::*;

use shapevote_geometry::VoxelGrid;
use shapevote_registration::stages::Surfel;
use shapevote_segment::stages::Patches;

/// A cell is on an outline if no neighbour lies within this cosine of the way out. Within a
/// surface, one always lies within 45°.
const OPEN: f32 = 0.5;

/// Each rim, with one of the points there. Cells are `size` across.
pub(super) fn rims(
    patches: &Patches,
    cells: &VoxelGrid,
    point: impl Fn(u32) -> Point3<f32> + Sync,
    size: f32,
) -> Vec<(u32, Surfel)> {
    let rim_of = |cell: usize| {
        let (surfel, out) = (&patches.surfels[cell], way_out(patches, cell, size)?);
        let reach = |&index: &u32| out.dot(&(point(index) - surfel.position));
        let reach = cells.members(cell).iter().map(reach).fold(0.0, f32::max);
        let rim = Surfel { position: surfel.position + out * reach, normal: out };
        Some((cell as u32, rim))
    };
    let rough: Vec<_> =
        (0..cells.len()).into_par_iter().with_min_len(1024).filter_map(rim_of).collect();
    // The line through neighbouring rims gives a better direction than the cells' pattern does.
    let straightened = |&(cell, rim): &(u32, Surfel)| {
        let along = patches.surfels[cell as usize].normal.cross(&rim.normal);
        let (mut run, mut count) = (Vector3::zeros(), 0);
        for other in patches.touching(cell as usize) {
            let Ok(found) = rough.binary_search_by_key(other, |(cell, _)| *cell) else { continue };
            if rough[found].1.normal.dot(&rim.normal) > OPEN {
                let offset = rough[found].1.position - rim.position;
                (run, count) = (run + offset * offset.dot(&along), count + 1);
            }
        }
        let normal = run.cross(&patches.surfels[cell as usize].normal).try_normalize(0.0)?;
        (count >= 2).then_some((cells.members(cell as usize)[0], Surfel { normal, ..rim }))
    };
    rough.par_iter().with_min_len(256).filter_map(straightened).collect()
}

/// The direction in a cell's plane in which the surface does not go on.
fn way_out(patches: &Patches, cell: usize, size: f32) -> Option<Vector3<f32>> {
    let (surfel, touching) = (&patches.surfels[cell], patches.touching(cell));
    if !patches.has_plane(cell) || touching.len() < 3 || touching.len() > 14 {
        return None;
    }
    let offsets =
        touching.iter().map(|&other| patches.surfels[other as usize].position - surfel.position);
    let flat = offsets.filter_map(|offset| {
        let height = offset.dot(&surfel.normal);
        (height.abs() < 0.7 * size).then(|| offset - surfel.normal * height)
    });
    let out = -flat.clone().sum::<Vector3<f32>>().try_normalize(1.5 * size)?;
    flat.map(|offset| (offset.dot(&out), offset.norm()))
        .all(|(ahead, length)| ahead < OPEN * length + 0.05 * size)
        .then_some(out)
}
