//! Piles, by lowering each shape onto a map of the heights beneath it.

use std::f32::consts::TAU;

use fastrand::Rng;
use nalgebra::{Isometry3, Point3, Quaternion, UnitQuaternion, Vector2, Vector3};

/// Cells along the map's longer side. Shapes can overlap by about one cell.
const CELLS: f32 = 256.0;

/// Random nudges that a shape gets to find a lower rest; it seldom sinks after these.
const NUDGES: usize = 500;

/// Points that the nudges are judged by. The last lowering uses them all.
const PROBES: usize = 400;

/// Places that are tried for a shape that must stand on the floor itself.
const PLACES: usize = 400;

/// It takes the most central of this many free places, so that shapes stand close together.
const FREE_PLACES: usize = 4;

/// The top of whatever lies on a floor that is centred on the origin.
#[derive(Debug, Clone)]
pub(super) struct Heights {
    half: Vector2<f32>,
    cell: f32,
    columns: usize,
    tops: Vec<f32>,
}

impl Heights {
    pub(super) fn new(size: Vector2<f32>) -> Self {
        let cell = size.max() / CELLS;
        let [columns, rows] = [size.x, size.y].map(|side| (side / cell) as usize + 2);
        Self { half: size / 2.0, cell, columns, tops: vec![0.0; columns * rows] }
    }

    /// Drops `points`, which are centred and `size` across, somewhere at random, and lets them
    /// settle. There is no pose if they do not fit the floor.
    pub(super) fn settle(
        &self,
        points: &[Point3<f32>],
        size: f32,
        random: &mut Rng,
    ) -> Option<Isometry3<f32>> {
        let probes: Vec<_> =
            points.iter().step_by(points.len().div_ceil(PROBES)).copied().collect();
        let mut rest = (0..NUDGES).find_map(|_| {
            let place = in_cube(random).xy().component_mul(&self.half).push(0.0);
            self.lower(points, Isometry3::from_parts(place.into(), random_rotation(random).cast()))
        })?;
        let mut rests = vec![rest];
        for nudge in 0..NUDGES {
            let reach = 0.02 + 0.5 * random.f32() * (1.0 - nudge as f32 / NUDGES as f32);
            let mut nudged = rest;
            nudged.translation.vector += in_cube(random) * (0.15 * reach * size);
            nudged.rotation = UnitQuaternion::new(in_cube(random) * reach) * rest.rotation;
            let lowered = self.lower(&probes, nudged);
            if let Some(lower) = lowered.filter(|pose| pose.translation.z < rest.translation.z) {
                rest = lower;
                rests.push(rest);
            }
        }
        rests.into_iter().rev().find_map(|rest| self.lower(points, rest))
    }

    /// Turns centred `points` about z, and stands them on a free part of the floor if there is one.
    pub(super) fn stand(&self, points: &[Point3<f32>], random: &mut Rng) -> Option<Isometry3<f32>> {
        let lift = -points.iter().map(|point| point.z).fold(f32::MAX, f32::min);
        let pose = |_| {
            let place = in_cube(random).xy().component_mul(&self.half).push(lift);
            Isometry3::new(place, Vector3::z() * TAU * random.f32())
        };
        let is_free = |pose: &Isometry3<f32>, stride: usize| {
            let mut cells = points.iter().step_by(stride).map(|at| self.cell_of(&(pose * at)));
            cells.all(|cell| cell.is_some_and(|cell| self.tops[cell] == 0.0))
        };
        let free = (0..PLACES)
            .map(pose)
            .filter(|pose| is_free(pose, points.len().div_ceil(PROBES)) && is_free(pose, 1));
        let offset = |pose: &Isometry3<f32>| pose.translation.vector.xy().norm();
        free.take(FREE_PLACES).min_by(|a, b| offset(a).total_cmp(&offset(b)))
    }

    /// Keeps shapes off the cells whose middle is not free.
    pub(super) fn keep_to(&mut self, is_free: impl Fn(Point3<f32>) -> bool) {
        for (cell, top) in self.tops.iter_mut().enumerate() {
            let at = Vector2::new(cell % self.columns, cell / self.columns).cast::<f32>();
            if !is_free((at.add_scalar(0.5) * self.cell - self.half).push(0.0).into()) {
                *top = f32::INFINITY;
            }
        }
    }

    pub(super) fn cover(&mut self, points: impl Iterator<Item = Point3<f32>>) {
        for point in points {
            if let Some(cell) = self.cell_of(&point) {
                self.tops[cell] = self.tops[cell].max(point.z);
            }
        }
    }

    /// The pose moved along z until the points touch; none if one is off the floor.
    fn lower(&self, points: &[Point3<f32>], mut pose: Isometry3<f32>) -> Option<Isometry3<f32>> {
        let (rotation, mut lift) = (pose.rotation.to_rotation_matrix(), f32::MIN);
        for point in points.iter().map(|point| rotation * point + pose.translation.vector) {
            let top = Some(self.tops[self.cell_of(&point)?]).filter(|top| top.is_finite())?;
            lift = lift.max(top - point.z);
        }
        pose.translation.z += lift;
        Some(pose)
    }

    fn cell_of(&self, point: &Point3<f32>) -> Option<usize> {
        let [column, row] =
            [0, 1].map(|axis| ((point[axis] + self.half[axis]) / self.cell) as usize);
        (point.x.abs() < self.half.x && point.y.abs() < self.half.y)
            .then(|| row * self.columns + column)
    }
}

fn in_cube(random: &mut Rng) -> Vector3<f32> {
    Vector3::from_fn(|_, _| 2.0 * random.f32() - 1.0)
}

/// A rotation drawn evenly from all rotations.
pub(super) fn random_rotation(random: &mut Rng) -> UnitQuaternion<f64> {
    let coordinates = [(); 4].map(|()| f64::from(super::field::gaussian(random)));
    UnitQuaternion::new_normalize(Quaternion::from(coordinates))
}
