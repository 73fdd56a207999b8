//! Finds where a cloud that has lost its viewpoint could have been scanned from.

use nalgebra::{Point3, Vector3};
use shapevote_geometry::{Surfel, spiral_direction};

use super::heights::HeightMap;
use super::projection::Projection;
use super::surface::NormalisedSurface;

/// Sensors stand at about this many times a shape's size. Simulated scans are taken from there too.
pub(super) const USUAL_DISTANCE: f32 = 8.0;

/// A sensor stands outside the shape: at least this many times its size away.
const LEAST_DISTANCE: f32 = 2.5;

const POINTS: usize = 1024;
const PIXELS: usize = 40;
const FIRST_DIRECTIONS: usize = 24;

/// A point this many pixels behind the nearest of its pixel is hidden.
const HIDDEN_DEPTH: f32 = 2.0;

/// Along depth edges a true scan has this share of hidden points; a whole shape has more.
const MOST_HIDDEN: f32 = 0.06;

/// A flat shape is one layer whether it is a scan or not, and is best taken as a whole.
const LEAST_RELIEF: f32 = 0.12;

impl NormalisedSurface {
    /// The places, in its own coordinates, from which the surface is nearly one layer: the world's origin,
    /// which the strict test of a cloud refuses where thin parts cross, or else two opposite ones that a
    /// search finds. There are none for a closed or a flat shape.
    pub fn possible_eyes(&self) -> Vec<Point3<f32>> {
        let points = self.sample(POINTS);
        let origin = self.to_local(&Point3::origin());
        if origin.coords.norm() > LEAST_DISTANCE && hidden_share(&points, &origin) < MOST_HIDDEN {
            return vec![origin];
        }
        // From far away, so that opposite directions agree.
        let rate =
            |direction: Vector3<f32>| (hidden_share(&points, &(direction * 1e4).into()), direction);
        let least = |a: (f32, Vector3<f32>), b: (f32, Vector3<f32>)| if b.0 < a.0 { b } else { a };
        let first =
            (0..FIRST_DIRECTIONS).map(|index| rate(spiral_direction(index, 2 * FIRST_DIRECTIONS)));
        let mut best = first.fold((f32::MAX, Vector3::z()), least);
        for step in [0.3, 0.2, 0.1, 0.05] {
            let from = best.1;
            best = (0..8)
                .map(|index| rate((from + spiral_direction(index, 8) * step).normalize()))
                .fold(best, least);
        }
        let (hidden, toward) = best;
        let relief = points.iter().map(|point| point.coords.dot(&toward).powi(2)).sum::<f32>()
            / points.len() as f32;
        let is_possible = hidden < MOST_HIDDEN && relief.sqrt() > LEAST_RELIEF;
        [1.0, -1.0]
            .into_iter()
            .filter(|_| is_possible)
            .map(|side| (toward * side * USUAL_DISTANCE).into())
            .collect()
    }

    /// The place, in its own coordinates, from which most of the surface is seen face on: to describe it
    /// as a scan where nothing tells its sensor.
    pub fn facing_eye(&self) -> Point3<f32> {
        let plane = Surfel::fit(self.points.iter().copied());
        (plane.map_or_else(Vector3::z, |(plane, _)| plane.normal) * USUAL_DISTANCE).into()
    }
}

fn hidden_share(points: &[Point3<f32>], eye: &Point3<f32>) -> f32 {
    let projection = Projection::new(points, eye, PIXELS);
    let HeightMap(heights) = HeightMap::<PIXELS>::highest(&projection.points, 0.5);
    let is_hidden = |point: &&Point3<f32>| {
        let [column, row] =
            [point.x, point.y].map(|place| ((place + 0.5) as usize).min(PIXELS - 1));
        point.z + HIDDEN_DEPTH < heights[row][column]
    };
    projection.points.iter().filter(is_hidden).count() as f32 / points.len() as f32
}
