//! How much each pair of touching cells looks like a seam between two objects.

use shapevote_geometry::Surfel;

use crate::cells::Cells;
use crate::merging::Link;

/// Objects are mostly convex, so a seam is a hollow crease (Stein et al. 2014). This bend, in
/// radians a cell, counts as one; the inside of a cup bends less.
const CREASE: f32 = 0.18;

/// So does a step of this many cells out of the surface.
const STEP: f32 = 0.6;

/// No single link outweighs many others.
const LEAST_COST: f32 = -0.5;
const MOST_COST: f32 = 3.0;

/// The links among the `members`, by their places in that ascending list. A seam costs over 1.
pub(crate) fn links(cells: &Cells, members: &[u32]) -> Vec<Link> {
    let mut places = vec![u32::MAX; cells.len()];
    members.iter().zip(0..).for_each(|(&cell, place)| places[cell as usize] = place);
    let mut links = Vec::with_capacity(6 * members.len());
    for (&cell, place) in members.iter().zip(0..) {
        let own = cells.surfel(cell);
        let side = cells.side_at(&own.position);
        for &other in cells.patches.touching(cell as usize) {
            if other > cell && places[other as usize] != u32::MAX {
                let are_planes =
                    [cell, other].iter().all(|&it| cells.patches.has_plane(it as usize));
                let cost = if are_planes { cost(own, cells.surfel(other), side) } else { 1.0 };
                links.push(Link { ends: [place, places[other as usize]], cost, count: 1.0 });
            }
        }
    }
    links
}

fn cost(a: &Surfel, b: &Surfel, side: f32) -> f32 {
    let way = (b.position - a.position) / side;
    let bend = (a.normal - b.normal).dot(&way) / way.norm_squared().max(0.5);
    let step = 0.5 * (a.normal + b.normal).dot(&way);
    (bend / CREASE + (step / STEP).powi(2)).clamp(LEAST_COST, MOST_COST)
}
