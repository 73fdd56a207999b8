//! The description of what one viewpoint shows. Real and simulated scans take the same path.

use std::sync::LazyLock;

use nalgebra::{Point3, Vector2, Vector3};
use shapevote_geometry::PointTree;

use super::angles;
use super::bins::{around, between, hellinger, turns};
use super::heights::{EMPTY, HeightMap};
use super::surface::Surface;
use super::symmetry::Orders;

/// Pixels a side: an ant's legs are still two wide.
const PIXELS: usize = 64;

/// A step between neighbouring pixels beyond this many is an edge, not a slope.
const STEEPEST: f32 = 4.0;

/// How far a point reaches, in pixels or in point spacings, whichever is more.
pub(super) const POINT_REACH: f32 = 0.6;

const RINGS: usize = 3;
const SECTORS: usize = 12;
const DIRECTIONS: usize = 8;
pub(crate) const OUTLINE_LEN: usize = RINGS * SECTORS * DIRECTIONS;

/// The outermost ring, in root-mean-square radii of the image.
const OUTER_RING: f32 = 1.7;

/// The camera's roll, in whole sectors, and the mirror image.
pub(crate) static ORDERS: LazyLock<Orders> = LazyLock::new(|| {
    let bins = (0..OUTLINE_LEN)
        .map(|bin| [bin / (SECTORS * DIRECTIONS), bin / DIRECTIONS % SECTORS, bin % DIRECTIONS]);
    let changes = (0..2 * SECTORS).map(|change| {
        move |[ring, sector, direction]: [usize; 3]| match change.checked_sub(SECTORS) {
            None => [ring, (change + sector) % SECTORS, direction],
            Some(_) => [ring, (change - sector) % SECTORS, (DIRECTIONS - direction) % DIRECTIONS],
        }
    });
    Orders::new(&bins.collect::<Vec<_>>(), changes)
});

pub(super) struct Scan {
    /// Which way the surface falls off, by ring and sector.
    pub(super) outline: Vec<f32>,
    /// Angles between pairs of pixels, and between pairs of edge pixels.
    pub(super) angles: Vec<f32>,
    pub(super) edges: Vec<f32>,
    /// The root-mean-square radius of what is seen, in the shape's unit.
    pub(super) size: f64,
}

/// A surface as an eye sees it.
pub(super) struct Sight {
    /// Column, row and height toward the eye, all in pixels.
    pub(super) points: Vec<Point3<f32>>,
    /// The length of a pixel, in the surface's unit.
    pixel: f32,
}

impl Sight {
    /// Fits the points into `pixels` a side, however the camera is rolled.
    pub(super) fn new(points: &[Point3<f32>], eye: &Point3<f32>, pixels: usize) -> Self {
        let toward = eye.coords.try_normalize(0.0).unwrap_or_else(Vector3::z);
        let across = toward.cross(&Vector3::ith(toward.iamin(), 1.0)).normalize();
        let (down, nearness) = (toward.cross(&across), eye.coords.norm().recip());
        let mut points: Vec<_> = points
            .iter()
            .map(|point| {
                let height = point.coords.dot(&toward);
                let enlarged = (1.0 - height * nearness).max(0.1).recip();
                Point3::new(
                    point.coords.dot(&across) * enlarged,
                    point.coords.dot(&down) * enlarged,
                    height,
                )
            })
            .collect();
        let start = [Vector2::repeat(f32::MAX), Vector2::repeat(f32::MIN)];
        let [low, high] = points.iter().fold(start, |[low, high], point| {
            [low.inf(&point.xy().coords), high.sup(&point.xy().coords)]
        });
        let middle = (low + high) / 2.0;
        let reach = points
            .iter()
            .map(|point| (point.xy().coords - middle).norm_squared())
            .fold(1e-6, f32::max);
        let scale = (pixels as f32 / 2.0 - 3.0) / reach.sqrt();
        let shift = (Vector2::repeat((pixels - 1) as f32 / 2.0) - middle * scale).push(0.0);
        points.iter_mut().for_each(|point| *point = *point * scale + shift);
        Self { points, pixel: scale.recip() }
    }
}

/// How far a surface's points must reach, in its unit, to close it without fattening it.
pub(super) fn point_reach(surface: &Surface, eye: &Point3<f32>) -> f32 {
    let sight = Sight::new(&surface.points, eye, PIXELS);
    let flat: Vec<_> =
        sight.points.iter().map(|point| Point3::new(point.x, point.y, 0.0)).collect();
    POINT_REACH * PointTree::new(&flat).spacing() * sight.pixel
}

impl Scan {
    /// `points` and `eye` are about the shape's centre, and `unit` is their unit's length.
    pub(super) fn of(
        points: &[Point3<f32>],
        eye: &Point3<f32>,
        point_reach: f32,
        unit: f64,
    ) -> Self {
        let sight = Sight::new(points, eye, PIXELS);
        let radius = (point_reach / sight.pixel).clamp(POINT_REACH, 6.0);
        let map = HeightMap::<PIXELS>::smooth(&sight.points, radius, 1.0 + 2.5 * radius);
        let (mut points, normals, on_edge) = oriented_pixels(&map);
        let count = points.len().max(1) as f32;
        let centre = points.iter().map(|point| point.coords).sum::<Vector3<f32>>() / count;
        let size = (points.iter().map(|point| (point.coords - centre).norm_squared()).sum::<f32>()
            / count)
            .sqrt()
            .max(0.5);
        points.iter_mut().for_each(|point| *point = (*point - centre) / size);
        let outward = on_edge.iter().filter_map(|&index| {
            Some((points[index], normals[index].xy().try_normalize(0.1)?.push(0.0)))
        });
        let (edge_points, edge_normals): (Vec<_>, Vec<_>) = outward.unzip();
        Self {
            angles: angles::SCAN_SURFACE.describe(&points, &normals),
            edges: angles::SCAN_EDGES.describe(&edge_points, &edge_normals),
            outline: outline(&points, &normals),
            size: f64::from(size * sight.pixel) * unit,
        }
    }
}

/// The drawn pixels, their normals, and which of them lie on an edge, where the surface curves away.
fn oriented_pixels(
    HeightMap(heights): &HeightMap<PIXELS>,
) -> (Vec<Point3<f32>>, Vec<Vector3<f32>>, Vec<usize>) {
    let (mut points, mut normals, mut on_edge) = (Vec::new(), Vec::new(), Vec::new());
    for row in 1..PIXELS - 1 {
        for column in (1..PIXELS - 1).filter(|&column| heights[row][column] > EMPTY) {
            let height = heights[row][column];
            let fall = |before: f32, after: f32| {
                let (back, on) = (before - height, height - after);
                // A nearer surface that hides this one says nothing of its slope.
                let other_side = |step: f32| if step.abs() < STEEPEST { step } else { 0.0 };
                let back_fall = if back > STEEPEST { other_side(on) } else { back.max(-STEEPEST) };
                let on_fall = if on < -STEEPEST { other_side(back) } else { on.min(STEEPEST) };
                (back_fall + on_fall) / 2.0
            };
            let around = [
                heights[row][column - 1],
                heights[row][column + 1],
                heights[row - 1][column],
                heights[row + 1][column],
            ];
            let (x, y) = (fall(around[0], around[1]), fall(around[2], around[3]));
            if around.iter().any(|beside| height - beside > STEEPEST) {
                on_edge.push(points.len());
            }
            points.push(Point3::new(column as f32, row as f32, height));
            normals.push(Vector3::new(x, y, 1.0).normalize());
        }
    }
    (points, normals, on_edge)
}

fn outline(points: &[Point3<f32>], normals: &[Vector3<f32>]) -> Vec<f32> {
    let squares: f32 = points.iter().map(|point| point.xy().coords.norm_squared()).sum();
    let rings_per_unit = (RINGS - 1) as f32 / OUTER_RING / (squares / points.len() as f32).sqrt();
    let mut histogram = vec![0.0; OUTLINE_LEN];
    for (point, normal) in points.iter().zip(normals) {
        let bearing = turns(point.x, point.y);
        let directions = around(turns(normal.x, normal.y) - bearing, DIRECTIONS);
        let weight = normal.xy().norm_squared();
        for (ring, ring_share) in between(point.xy().coords.norm() * rings_per_unit, RINGS) {
            for (sector, sector_share) in around(bearing, SECTORS) {
                for (direction, share) in directions {
                    histogram[(ring * SECTORS + sector) * DIRECTIONS + direction] +=
                        weight * ring_share * sector_share * share;
                }
            }
        }
    }
    hellinger(&mut histogram);
    histogram
}
