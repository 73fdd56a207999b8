//! Flat regions, grown over a scan's cells.

use nalgebra::Point3;

use crate::patches::Patches;

/// Normals within 20° of a young region's belong to it.
const FLAT: f32 = 0.94;

/// A region of this many cells knows its plane better than a cell knows its normal. It then takes
/// normals within 45°, and takes over the small regions that noise breaks a plane into.
const ESTABLISHED: usize = 150;
const ROUGHLY_FLAT: f32 = 0.7;

/// Heights are measured from a point that trails the growth by the inverse of this many cells. It
/// follows a sensor's slow warp, but not the step onto a flat part.
const TRAILING: f32 = 0.12;

/// A cell lies in a plane within this many deviations of the noise, and at least this many cells.
const DEVIATIONS: f32 = 4.0;
const LEAST_HEIGHT: f32 = 0.3;

const NONE: u32 = u32::MAX;

/// The flat region that each cell lies in.
#[derive(Debug, Clone)]
pub struct Planes {
    /// For each cell, its region.
    regions: Vec<u32>,
    /// For each region, its area.
    areas: Vec<f32>,
}

impl Planes {
    /// The area of the plane that a cell lies in, or 0.
    #[inline]
    pub fn area_at(&self, cell: u32) -> f32 {
        self.areas.get(self.regions[cell as usize] as usize).copied().unwrap_or(0.0)
    }

    /// The cells of each region.
    pub(crate) fn regions(&self) -> Vec<Vec<u32>> {
        let mut regions = vec![Vec::new(); self.areas.len()];
        for (&region, cell) in self.regions.iter().zip(0..).filter(|(region, _)| **region != NONE) {
            regions[region as usize].push(cell);
        }
        regions
    }

    /// Grows regions from each cell in turn, in linear time. `side` gives that of the cells at a place,
    /// and `noise` the scan's deviation there, if it is known.
    pub fn new(
        patches: &Patches,
        side: impl Fn(&Point3<f32>) -> f32,
        noise: impl Fn(&Point3<f32>) -> Option<f32>,
    ) -> Self {
        let surfels = &patches.surfels;
        // For each cell its region, and whether that is established, so that it keeps the cell.
        let (mut regions, mut is_kept) = (vec![NONE; surfels.len()], vec![false; surfels.len()]);
        let (mut areas, mut grown) = (Vec::new(), Vec::new());
        for seed in 0..surfels.len() {
            if regions[seed] != NONE || !patches.has_plane(seed) {
                continue;
            }
            let (region, mut plane, mut next) = (areas.len() as u32, surfels[seed], 0);
            let (mut sum, mut highest) = (plane.normal, 0.0);
            grown.clear();
            grown.push((seed as u32, plane.position));
            regions[seed] = region;
            while let Some(&(cell, anchor)) = grown.get(next) {
                if next % 8 == 0 {
                    plane.normal = sum.normalize();
                    let size = side(&anchor);
                    highest = noise(&anchor).map_or(size, |noise| {
                        (DEVIATIONS * noise).clamp(LEAST_HEIGHT * size, size)
                    });
                }
                let is_established = grown.len() >= ESTABLISHED;
                let least_cosine = if is_established { ROUGHLY_FLAT } else { FLAT };
                for other in patches.touching(cell as usize).iter().map(|&other| other as usize) {
                    let holder = regions[other];
                    if holder == region || (holder != NONE && (!is_established || is_kept[other])) {
                        continue;
                    }
                    let (normal, offset) =
                        (surfels[other].normal, surfels[other].position - anchor);
                    let cosine = normal.dot(&plane.normal);
                    if cosine.abs() > least_cosine && offset.dot(&plane.normal).abs() < highest {
                        regions[other] = region;
                        sum += normal * cosine.signum();
                        grown.push((other as u32, anchor + offset * TRAILING));
                    }
                }
                next += 1;
            }
            if grown.len() >= ESTABLISHED {
                grown.iter().for_each(|&(cell, _)| is_kept[cell as usize] = true);
            }
            areas.push(grown.len() as f32 * plane.area_in_cell(side(&plane.position)));
        }
        Self { regions, areas }
    }
}
