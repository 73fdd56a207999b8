//! Leaves out the points that lie apart from a surface.

use nalgebra::Point3;
use shapevote_geometry::VoxelGrid;

/// Over the root of the number of points: a cell's side, about two spacings on a surface of unit size.
const SIDE: f32 = 5.0;

/// A clump of touching cells is a stray if it has fewer points than this, or than this share of all.
const FEWEST: usize = 3;
const LEAST_SHARE: f32 = 0.003;

/// Those of the `indices` that are no strays, among points of unit size. It takes O(n log n) time.
pub(super) fn without_strays(points: &[Point3<f32>], indices: Vec<u32>) -> Vec<u32> {
    let count = indices.len();
    let side = SIDE / (count as f32).sqrt();
    let grid = VoxelGrid::new(count, side, |at| Some(points[indices[at] as usize]));
    let mut parents: Vec<u32> = (0..grid.len() as u32).collect();
    grid.sweep(0..grid.len(), |cell, touching| {
        for &other in touching.iter().take_while(|&&other| (other as usize) < cell) {
            let [a, b] = [cell as u32, other].map(|cell| root(&mut parents, cell));
            parents[a.max(b) as usize] = a.min(b);
        }
    });
    let clumps: Vec<_> =
        (0..grid.len() as u32).map(|cell| root(&mut parents, cell) as usize).collect();
    let mut sizes = vec![0; grid.len()];
    clumps.iter().enumerate().for_each(|(cell, &clump)| sizes[clump] += grid.members(cell).len());
    let fewest = FEWEST.max((LEAST_SHARE * count as f32) as usize);
    let mut is_kept = vec![false; count];
    for cell in (0..grid.len()).filter(|&cell| sizes[clumps[cell]] >= fewest) {
        grid.members(cell).iter().for_each(|&at| is_kept[at as usize] = true);
    }
    let kept: Vec<_> = indices.iter().zip(is_kept).filter(|it| it.1).map(|it| *it.0).collect();
    // Where most points lie apart, that is how the surface was sampled.
    if 2 * kept.len() > count { kept } else { indices }
}

fn root(parents: &mut [u32], mut cell: u32) -> u32 {
    while parents[cell as usize] != cell {
        parents[cell as usize] = parents[parents[cell as usize] as usize];
        cell = parents[cell as usize];
    }
    cell
}
