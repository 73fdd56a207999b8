//! Random values, alone and as smooth fields over an image.

use std::f32::consts::TAU;

use fastrand::Rng;
use shapevote_geometry::Camera;

/// Gaussian values on a coarse lattice, interpolated between.
pub(super) struct SmoothField {
    pitch: usize,
    columns: usize,
    values: Vec<f32>,
}

impl SmoothField {
    pub(super) fn new(camera: &Camera, pitch: usize, random: &mut Rng) -> Self {
        let [columns, rows] = [camera.width(), camera.height()].map(|side| side / pitch + 2);
        // Interpolation leaves two thirds of the deviation.
        Self {
            pitch,
            columns,
            values: (0..columns * rows).map(|_| 1.5 * gaussian(random)).collect(),
        }
    }

    pub(super) fn at(&self, column: usize, row: usize) -> f32 {
        let [x, y] = [column, row].map(|at| (at % self.pitch) as f32 / self.pitch as f32);
        let first = row / self.pitch * self.columns + column / self.pitch;
        let along = |start: usize| (1.0 - x) * self.values[start] + x * self.values[start + 1];
        (1.0 - y) * along(first) + y * along(first + self.columns)
    }
}

/// A standard normal value, by Box and Muller's method.
pub(super) fn gaussian(random: &mut Rng) -> f32 {
    (-2.0 * (1.0 - random.f32()).ln()).sqrt() * (TAU * random.f32()).cos()
}
