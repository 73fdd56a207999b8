//! Flat regions, so that tables, walls and floors need not vote.

use nalgebra::Vector3;

use super::patches::Patches;

/// Normals within 20° of a young region's belong to it.
const FLAT: f32 = 0.94;

/// A region of this many cells knows its plane better than a cell knows its normal. It then takes
/// normals within 45°, and takes over the small regions that noise breaks a plane into.
const ESTABLISHED: usize = 150;
const ROUGHLY_FLAT: f32 = 0.7;

/// Heights are measured from a point that trails the growth by the inverse of this many cells. It
/// follows a sensor's slow warp, but not the step onto a flat part.
const TRAILING: f32 = 0.12;

const NONE: u32 = u32::MAX;

#[derive(Debug, Clone)]
pub(crate) struct Planes {
    /// For each cell, its region.
    regions: Vec<u32>,
    /// For each region, its area and normal.
    planes: Vec<(f32, Vector3<f32>)>,
}

impl Planes {
    /// The region of a cell, if it has at least this area. Rims have none.
    #[inline]
    pub(crate) fn at_least(&self, area: f32, cell: u32) -> Option<u32> {
        let region = *self.regions.get(cell as usize)?;
        (self.planes.get(region as usize)?.0 >= area).then_some(region)
    }

    pub(crate) fn normal(&self, region: u32) -> Vector3<f32> {
        self.planes[region as usize].1
    }
}

/// Grows regions from each cell in turn. Cells are `size` across.
pub(super) fn planes(patches: &Patches, size: f32) -> Planes {
    let surfels = &patches.surfels;
    // For each cell its region, and whether that is established, so that it keeps the cell.
    let (mut regions, mut is_kept) = (vec![NONE; surfels.len()], vec![false; surfels.len()]);
    let (mut planes, mut grown) = (Vec::new(), Vec::new());
    for seed in 0..surfels.len() {
        if regions[seed] != NONE || !patches.has_plane(seed) {
            continue;
        }
        let (region, mut plane, mut next) = (planes.len() as u32, surfels[seed], 0);
        let mut sum = plane.normal;
        grown.clear();
        grown.push((seed as u32, plane.position));
        regions[seed] = region;
        while let Some(&(cell, anchor)) = grown.get(next) {
            let is_established = grown.len() >= ESTABLISHED;
            let least_cosine = if is_established { ROUGHLY_FLAT } else { FLAT };
            for other in patches.touching(cell as usize).iter().map(|&other| other as usize) {
                let holder = regions[other];
                if holder == region || (holder != NONE && (!is_established || is_kept[other])) {
                    continue;
                }
                let (normal, offset) = (surfels[other].normal, surfels[other].position - anchor);
                let cosine = normal.dot(&plane.normal);
                if cosine.abs() > least_cosine && offset.dot(&plane.normal).abs() < size {
                    regions[other] = region;
                    sum += normal * cosine.signum();
                    grown.push((other as u32, anchor + offset * TRAILING));
                }
            }
            if next % 8 == 0 {
                plane.normal = sum.normalize();
            }
            next += 1;
        }
        if grown.len() >= ESTABLISHED {
            grown.iter().for_each(|&(cell, _)| is_kept[cell as usize] = true);
        }
        planes.push((grown.len() as f32 * plane.area_in_cell(size), plane.normal));
    }
    Planes { regions, planes }
}
