//! A scan in cells that are as fine as its spacing and noise allow.

use std::collections::VecDeque;

use nalgebra::{Point3, Rotation3, Vector3};
use shapevote_geometry::{PointTree, Surfel, VoxelGrid, quantile, stratified_indices};

use crate::patches::Patches;

/// Points or cells that a measure is taken from.
const SAMPLE: usize = 2048;

/// A cell's side, in point spacings.
const SPACINGS: f32 = 4.0;

/// Cells grow by this factor, at most so many times, while their normals are mostly noise.
const GROWTH: f32 = 1.5;
const MOST_GROWTHS: usize = 3;

/// Their scatter must then fall by that factor, within this one.
const LEEWAY: f32 = 1.1;

/// In radians: on the smoother part of a scan, neighbouring normals may differ by this much.
const MOST_SCATTER: f32 = 0.1;

/// Cells follow the depth if it varies by this factor, in a field of view of under 140°.
const LEAST_DEPTH_RATIO: f32 = 1.3;
const WIDEST_VIEW: f32 = 0.34;

pub(crate) struct Cells {
    pub(crate) grid: VoxelGrid,
    pub(crate) patches: Patches,
    perspective: Option<Perspective>,
    /// A cell's side; under a perspective, at a depth of 1.
    side: f32,
    /// The same in point spacings.
    pub(crate) spacings: f32,
}

/// A camera's points lie the farther apart the farther away they are, and so do its errors.
#[derive(Clone, Copy)]
struct Perspective {
    sensor: Point3<f32>,
    camera_from_scene: Rotation3<f32>,
    least_depth: f32,
}

impl Perspective {
    fn of(sample: &[Point3<f32>], sensor: Point3<f32>) -> Option<Self> {
        let rays = || sample.iter().filter_map(|point| (point - sensor).try_normalize(0.0));
        let ahead = rays().sum::<Vector3<f32>>().try_normalize(0.0)?;
        let mut depths: Vec<_> = sample.iter().map(|point| (point - sensor).dot(&ahead)).collect();
        let (near, far) = (quantile(&mut depths, 0.02)?, quantile(&mut depths, 0.98)?);
        let up = Vector3::ith(ahead.iamin(), 1.0);
        let camera_from_scene = Rotation3::face_towards(&ahead, &up).inverse();
        (far > LEAST_DEPTH_RATIO * near && rays().all(|ray| ray.dot(&ahead) > WIDEST_VIEW))
            .then_some(Self { sensor, camera_from_scene, least_depth: near })
    }

    /// The place in the image, and the logarithm of the depth. It is not finite behind the camera.
    #[inline]
    fn warp(&self, point: &Point3<f32>) -> Point3<f32> {
        let seen = self.camera_from_scene * (point - self.sensor);
        Point3::new(seen.x / seen.z, seen.y / seen.z, (seen.z / self.least_depth).ln())
    }
}

impl Cells {
    /// None if the points are all in one place.
    pub(crate) fn new(points: &[Point3<f32>], sensor: Option<Point3<f32>>) -> Option<Self> {
        let sample: Vec<_> =
            stratified_indices(points.len(), SAMPLE).map(|at| points[at]).collect();
        let perspective = sensor.and_then(|sensor| Perspective::of(&sample, sensor));
        let flat: Vec<_> = sample.iter().map(|point| as_seen(perspective, point)).collect();
        // On a surface, the spacing falls with the root of the count.
        let spacing =
            PointTree::new(&flat).spacing() * (flat.len() as f32 / points.len() as f32).sqrt();
        let with_side = |side: f32| {
            let place = |at: usize| Some(perspective.map_or(points[at], |it| it.warp(&points[at])));
            let grid = VoxelGrid::new(points.len(), side, place);
            let patches = Patches::new(&grid, |index| points[index as usize], sensor);
            Self { grid, patches, perspective, side, spacings: side / spacing }
        };
        let mut cells = spacing.is_normal().then(|| with_side(SPACINGS * spacing))?;
        for _ in 0..MOST_GROWTHS {
            let scatter = cells.scatter();
            let coarser = (scatter > MOST_SCATTER).then(|| with_side(GROWTH * cells.side));
            // Noise averages out in larger cells, and clutter does not.
            let Some(coarser) = coarser.filter(|it| it.scatter() * GROWTH < scatter * LEEWAY)
            else {
                break;
            };
            cells = coarser;
        }
        Some(cells)
    }

    pub(crate) fn len(&self) -> usize {
        self.grid.len()
    }

    #[inline]
    pub(crate) fn surfel(&self, cell: u32) -> &Surfel {
        &self.patches.surfels[cell as usize]
    }

    /// The side of the cells about a place.
    #[inline]
    pub(crate) fn side_at(&self, place: &Point3<f32>) -> f32 {
        let depth = |it: &Perspective| (it.camera_from_scene * (place - it.sensor)).z;
        self.side * self.perspective.as_ref().map_or(1.0, depth)
    }

    /// The length that some cells span, as the sensor sees them.
    pub(crate) fn span(&self, cells: &[u32]) -> f32 {
        let sample = stratified_indices(cells.len(), SAMPLE / 8).map(|at| self.surfel(cells[at]));
        let seen: Vec<_> = sample.map(|it| as_seen(self.perspective, &it.position)).collect();
        shapevote_geometry::diameter(&seen)
    }

    /// The usual angle between neighbouring normals.
    fn scatter(&self) -> f32 {
        self.on_smooth_parts(|own, other| own.normal.cross(&other.normal).norm())
    }

    /// The deviation of cells from their surface, in sides.
    pub(crate) fn noise(&self) -> f32 {
        self.on_smooth_parts(|own, it| own.height_of(&it.position) / self.side_at(&own.position))
    }

    /// The root mean square of a measure of neighbours, where the scan has no edge or crease.
    fn on_smooth_parts(&self, measure: impl Fn(&Surfel, &Surfel) -> f32) -> f32 {
        let at_cell = |cell: usize| {
            let (own, around) = (&self.patches.surfels[cell], self.patches.touching(cell));
            let squares = around.iter().map(|&other| measure(own, self.surfel(other)).powi(2));
            (squares.sum::<f32>() / around.len().max(1) as f32).sqrt()
        };
        let sample = stratified_indices(self.len(), SAMPLE / 2);
        let mut values: Vec<_> =
            sample.filter(|&cell| self.patches.has_plane(cell)).map(at_cell).collect();
        quantile(&mut values, 0.4).unwrap_or(0.0)
    }

    /// With no sensor, turns the normals to one side (Hoppe et al. 1992): first that of `up`, in
    /// the cells that face along it, and from there along the surface, the flattest links first.
    pub(crate) fn orient(&mut self, up: &Vector3<f32>) {
        const LEVELS: usize = 16;
        let mut seeds: Vec<_> = (0..self.len() as u32).collect();
        let slant = |&cell: &u32| 1.0 - self.surfel(cell).normal.dot(up).abs();
        seeds.sort_by(|a, b| slant(a).total_cmp(&slant(b)));
        let mut is_done: Vec<_> = (0..self.len()).map(|it| !self.patches.has_plane(it)).collect();
        let mut queues: [VecDeque<(u32, Vector3<f32>)>; LEVELS] = Default::default();
        for seed in seeds {
            queues[0].push_back((seed, *up));
            while let Some((cell, guide)) = queues.iter_mut().find_map(VecDeque::pop_front) {
                if std::mem::replace(&mut is_done[cell as usize], true) {
                    continue;
                }
                let normal = &mut self.patches.surfels[cell as usize].normal;
                *normal *= normal.dot(&guide).signum();
                let normal = *normal;
                for &other in self.patches.touching(cell as usize) {
                    if !is_done[other as usize] {
                        let sine = normal.cross(&self.surfel(other).normal).norm();
                        let level = ((sine * LEVELS as f32) as usize).min(LEVELS - 1);
                        queues[level].push_back((other, normal));
                    }
                }
            }
        }
    }
}

fn as_seen(perspective: Option<Perspective>, point: &Point3<f32>) -> Point3<f32> {
    perspective.map_or(*point, |it| it.warp(point).xy().coords.push(0.0).into())
}
