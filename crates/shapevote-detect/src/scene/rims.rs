//! The outlines of a scan's patches, as surfels of the side walls that the sensor did not see.
//!
//! A flat part seen from above shows one plane, which leaves three of its six motions open. Its
//! outline closes them, in voting and in ICP alike (after Choi et al. 2012).

use nalgebra::{Point3, Vector3};
use rayon::prelude::*;

use super::patches::Patches;
use super::view::View;
use shapevote_geometry::VoxelGrid;
use shapevote_registration::stages::Surfel;

/// A cell is on an outline if no neighbour lies within this cosine of the way out. Within a
/// surface, one always lies within 45°.
const OPEN: f32 = 0.5;

/// Seen more obliquely than this cosine, a surface may merely curve out of sight.
const FACING: f32 = 0.45;

/// Each rim, with the cell that it lies in. Cells are `size` across.
pub(super) fn rims(
    patches: &Patches,
    cells: &VoxelGrid,
    point: impl Fn(u32) -> Point3<f32> + Sync,
    size: f32,
    view: Option<&View>,
) -> Vec<(u32, Surfel)> {
    let rim_of = |cell: usize| {
        let (surfel, out) = (&patches.surfels[cell], way_out(patches, cell, size)?);
        let reach = |&index: &u32| out.dot(&(point(index) - surfel.position));
        let reach = cells.members(cell).iter().map(reach).fold(0.0, f32::max);
        let rim = Surfel { position: surfel.position + out * reach, normal: out };
        view.is_none_or(|view| ends_in_view(view, surfel, &rim, size)).then_some((cell as u32, rim))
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
        (count >= 2).then_some((cell, Surfel { normal, ..rim }))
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

/// Whether the surface itself ends at the rim, not just what the sensor could see of it.
fn ends_in_view(view: &View, surfel: &Surfel, rim: &Surfel, size: f32) -> bool {
    let ray = view.sensor - rim.position;
    let range = ray.norm();
    let is_clear = |step: f32| {
        let beyond = view.toward(&(rim.position + rim.normal * step));
        beyond.is_some_and(|(reading, range)| reading.range > range + 0.5 * size)
    };
    let step = (0.6 * size).max(1.5 * view.pixel * range);
    surfel.normal.dot(&ray) > FACING * range && is_clear(step) && is_clear(1.6 * step)
}
