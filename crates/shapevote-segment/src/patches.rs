//! A plane for each cell of a scan, fitted to the points of that cell and those that touch it.

use nalgebra::{Matrix3, Point3, Vector3};
use rayon::prelude::*;

use shapevote_geometry::{Surfel, VoxelGrid};

/// Cells a job.
const CHUNK: usize = 2048;

/// Fewer points give a normal that is mostly noise.
const FEWEST_POINTS: f32 = 5.0;

/// Points spread across less than this share of their length lie on a line, not a plane.
const LEAST_WIDTH: f32 = 0.015;

/// A surfel for each cell, and which cells touch.
#[derive(Debug, Clone)]
pub struct Patches {
    /// The normal is zero where the points span no plane.
    pub surfels: Vec<Surfel>,
    touching: Vec<Lists>,
}

/// The lists of one chunk of cells, end to end.
#[derive(Debug, Clone)]
struct Lists {
    starts: Vec<u32>,
    cells: Vec<u32>,
}

/// A cell's points: their mean, their number, and their scatter as xx, yy, zz, xy, yz, zx.
#[derive(Clone, Copy)]
struct Moments {
    mean: Point3<f32>,
    count: f32,
    scatter: [f32; 6],
}

impl Patches {
    /// Fits them to the grid's points. With a sensor, their normals face it.
    pub fn new(
        cells: &VoxelGrid,
        point: impl Fn(u32) -> Point3<f32> + Sync,
        sensor: Option<Point3<f32>>,
    ) -> Self {
        let moments: Vec<_> = (0..cells.len())
            .into_par_iter()
            .with_min_len(CHUNK)
            .map(|cell| Moments::of(cells.members(cell), &point))
            .collect();
        let blank = Surfel { position: Point3::origin(), normal: Vector3::zeros() };
        let mut surfels = vec![blank; cells.len()];
        let chunks = surfels.par_chunks_mut(CHUNK).enumerate();
        let touching = chunks.map(|(chunk, surfels)| {
            let mut lists =
                Lists { starts: vec![0], cells: Vec::with_capacity(12 * surfels.len()) };
            cells.sweep(chunk * CHUNK..chunk * CHUNK + surfels.len(), |cell, touching| {
                let position = moments[cell].mean;
                let normal = moments[cell].with(touching, &moments).normal();
                let faces_away =
                    sensor.is_some_and(|sensor| normal.dot(&(sensor - position)) < 0.0);
                surfels[cell % CHUNK] =
                    Surfel { position, normal: if faces_away { -normal } else { normal } };
                lists.cells.extend_from_slice(touching);
                lists.starts.push(lists.cells.len() as u32);
            });
            lists
        });
        let touching = touching.collect();
        Self { surfels, touching }
    }

    /// Whether a cell has a normal.
    #[inline]
    pub fn has_plane(&self, cell: usize) -> bool {
        self.surfels[cell].normal != Vector3::zeros()
    }

    /// The occupied cells around one.
    #[inline]
    pub fn touching(&self, cell: usize) -> &[u32] {
        let (lists, at) = (&self.touching[cell / CHUNK], cell % CHUNK);
        &lists.cells[lists.starts[at] as usize..lists.starts[at + 1] as usize]
    }
}

#[inline(always)]
fn products(a: &Vector3<f32>, b: &Vector3<f32>) -> [f32; 6] {
    [a.x * b.x, a.y * b.y, a.z * b.z, a.x * b.y, a.y * b.z, a.z * b.x]
}

impl Moments {
    #[inline(always)]
    fn of(members: &[u32], point: impl Fn(u32) -> Point3<f32>) -> Self {
        let single = |index: u32| Self { mean: point(index), count: 1.0, scatter: [0.0; 6] };
        single(members[0]).merged(members[1..].iter().map(|&index| single(index)))
    }

    #[inline(always)]
    fn with(&self, others: &[u32], all: &[Self]) -> Self {
        self.merged(others.iter().map(|&other| all[other as usize]))
    }

    /// Sums are taken about this mean, so that they do not cancel.
    #[inline(always)]
    fn merged(&self, others: impl Iterator<Item = Self>) -> Self {
        let (mut count, mut sum, mut scatter) = (self.count, Vector3::zeros(), self.scatter);
        for other in others {
            let offset = other.mean - self.mean;
            let weighted = offset * other.count;
            let spread = products(&weighted, &offset);
            scatter = std::array::from_fn(|at| scatter[at] + (other.scatter[at] + spread[at]));
            (count, sum) = (count + other.count, sum + weighted);
        }
        let shift = sum * count.recip();
        let excess = products(&sum, &shift);
        Self {
            mean: self.mean + shift,
            count,
            scatter: std::array::from_fn(|at| scatter[at] - excess[at]),
        }
    }

    /// The adjugate's greatest eigenvector is the normal,
    /// and a few products with its heaviest column bring that out.
    #[inline(always)]
    fn normal(&self) -> Vector3<f32> {
        let trace = self.scatter[0] + self.scatter[1] + self.scatter[2];
        let [xx, yy, zz, xy, yz, zx] = self.scatter.map(|entry| entry * trace.recip());
        let scatter = Matrix3::new(xx, xy, zx, xy, yy, yz, zx, yz, zz);
        let [x, y, z] = scatter.data.0.map(Vector3::from);
        let [a, b, c] = [y.cross(&z), z.cross(&x), x.cross(&y)];
        let is_plane = self.count >= FEWEST_POINTS && a.x + b.y + c.z > LEAST_WIDTH;
        if !is_plane {
            return Vector3::zeros();
        }
        let mut normal = if a.x >= b.y.max(c.z) {
            a
        } else if b.y >= c.z {
            b
        } else {
            c
        };
        for _ in 0..3 {
            normal = a * normal.x + b * normal.y + c * normal.z;
        }
        normal.normalize()
    }
}
