//! Points grouped by the cube of a grid that holds them. Empty cubes take no memory.

use std::ops::Range;

use nalgebra::Point3;
use rayon::prelude::*;

/// Bits of a key for each axis. Points more than a million cells from the origin are left out.
const AXIS_BITS: u32 = 21;
const HALF_SPAN: i32 = 1 << (AXIS_BITS - 1);

/// Points a job: enough to outweigh handing it to another thread.
const CHUNK: usize = 1 << 14;

/// Points grouped by cube, in O(n log n).
#[derive(Debug, Clone)]
pub struct VoxelGrid {
    /// The occupied cells, ascending by z, then y, then x.
    keys: Vec<u64>,
    /// Where each cell starts in `order`, and then the end.
    starts: Vec<u32>,
    order: Vec<u32>,
}

impl VoxelGrid {
    /// Groups those of `count` points that `point` gives.
    pub fn new(
        count: usize,
        size: f32,
        point: impl Fn(usize) -> Option<Point3<f32>> + Sync,
    ) -> Self {
        let per_unit = size.recip();
        // Scans come in lines, so runs of points share a cell and are sorted as one.
        let runs_in = |chunk: usize| {
            let mut runs: Vec<(u64, u32, u32)> = Vec::with_capacity(CHUNK.min(count));
            for index in chunk * CHUNK..count.min((chunk + 1) * CHUNK) {
                let Some(key) = point(index).and_then(|point| key_of(point * per_unit)) else {
                    continue;
                };
                match runs.last_mut() {
                    Some((last, _, end)) if *last == key && *end == index as u32 => *end += 1,
                    _ => runs.push((key, index as u32, index as u32 + 1)),
                }
            }
            // Sorted runs of runs leave the parallel sort only their merging.
            runs.sort_unstable_by_key(|&(key, start, _)| u128::from(key) << 32 | u128::from(start));
            runs
        };
        let chunks: Vec<_> = (0..count.div_ceil(CHUNK)).into_par_iter().map(runs_in).collect();
        let mut runs = chunks.concat();
        drop(chunks);
        runs.par_sort_by_key(|run| run.0);
        let (mut keys, mut starts, mut order) = (Vec::new(), vec![0], Vec::with_capacity(count));
        for cell in runs.chunk_by(|a, b| a.0 == b.0) {
            cell.iter().for_each(|&(_, start, end)| order.extend(start..end));
            keys.push(cell[0].0);
            starts.push(order.len() as u32);
        }
        Self { keys, starts, order }
    }

    /// How many cells are occupied.
    #[expect(clippy::len_without_is_empty, reason = "only loops need it")]
    pub fn len(&self) -> usize {
        self.keys.len()
    }

    /// The indices of a cell's points, ascending; there is at least one.
    #[inline]
    pub fn members(&self, cell: usize) -> &[u32] {
        &self.order[self.starts[cell] as usize..self.starts[cell + 1] as usize]
    }

    /// Calls `visit` for each of a run of cells with the occupied ones that touch it.
    pub fn sweep(&self, cells: Range<usize>, mut visit: impl FnMut(usize, &[u32])) {
        let rows: [u64; 9] = std::array::from_fn(|row| {
            let (y, z) = (row as i64 % 3 - 1, row as i64 / 3 - 1);
            ((z << (2 * AXIS_BITS)) + (y << AXIS_BITS) - 1) as u64
        });
        let Some(first) = self.keys.get(cells.start) else { return };
        let mut cursors =
            rows.map(|row| self.keys.partition_point(|&key| key < first.wrapping_add(row)));
        let key_at = |cell: usize| self.keys.get(cell).copied().unwrap_or(u64::MAX);
        for cell in cells {
            let (mut touching, mut count) = ([0; 28], 0);
            for (cursor, row) in cursors.iter_mut().zip(rows) {
                let lowest = self.keys[cell].wrapping_add(row);
                while key_at(*cursor) < lowest {
                    *cursor += 1;
                }
                for other in *cursor..*cursor + 3 {
                    touching[count] = other as u32;
                    count += usize::from((key_at(other) <= lowest + 2) & (other != cell));
                }
            }
            visit(cell, &touching[..count]);
        }
    }
}

#[inline]
fn key_of(scaled: Point3<f32>) -> Option<u64> {
    // `floor` would be a library call on plain x86-64.
    let step = |x: f32| (x as i32 - i32::from(x < (x as i32) as f32) + HALF_SPAN) as u64;
    let within = |x: f32| x.abs() < (HALF_SPAN - 4) as f32;
    (within(scaled.x) & within(scaled.y) & within(scaled.z))
        .then(|| step(scaled.z) << (2 * AXIS_BITS) | step(scaled.y) << AXIS_BITS | step(scaled.x))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn touching_cells_match_brute_force() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut points: Vec<Point3<f32>> =
            (0..900).map(|_| [(); 3].map(|()| 12.0 * random.f32() - 6.0).into()).collect();
        points.extend([Point3::new(f32::NAN, 0.0, 0.0), Point3::new(1e9, 0.0, 0.0)]);
        let cells = VoxelGrid::new(points.len(), 1.0, |index| Some(points[index]));
        let place = |cell: usize| points[cells.members(cell)[0] as usize].map(f32::floor);
        assert_eq!((0..cells.len()).map(|cell| cells.members(cell).len()).sum::<usize>(), 900);
        cells.sweep(5..cells.len(), |cell, touching| {
            let touches = |&other: &u32| (place(other as usize) - place(cell)).amax() == 1.0;
            assert_eq!(touching, (0..cells.len() as u32).filter(touches).collect::<Vec<_>>());
        });
    }
}
