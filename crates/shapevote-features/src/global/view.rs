//! The description of what one viewpoint shows. Real and simulated scans take the same path.

use std::sync::LazyLock;

use nalgebra::{Point3, Vector3};
use shapevote_geometry::PointTree;

use super::bins::{around, between, hellinger, turns};
use super::heights::{EMPTY, HeightMap};
use super::orders::BinOrders;
use super::pair_histogram;
use super::projection::Projection;
use super::surface::NormalisedSurface;
use super::triangulation::triangulated;
use super::viewpoint::USUAL_DISTANCE;

/// Pixels a side: an ant's legs are still two wide.
const PIXELS: usize = 64;

/// A step between neighbouring pixels beyond this many is an edge, not a slope.
const STEEPEST: f32 = 4.0;

/// How far a point reaches, in pixels or in point spacings, whichever is more.
pub(super) const POINT_REACH: f32 = 0.6;

/// Points that are more pixels apart than this leave gaps.
const SPARSE: f32 = 1.0;

const RINGS: usize = 3;
const SECTORS: usize = 12;
const DIRECTIONS: usize = 8;
pub(super) const POLAR_LEN: usize = RINGS * SECTORS * DIRECTIONS;

/// The outermost ring, in root-mean-square radii of the image.
const OUTER_RING: f32 = 1.7;

/// The camera's roll, in whole sectors, and the mirror image.
pub(super) static ORDERS: LazyLock<BinOrders> = LazyLock::new(|| {
    let bins = (0..POLAR_LEN)
        .map(|bin| [bin / (SECTORS * DIRECTIONS), bin / DIRECTIONS % SECTORS, bin % DIRECTIONS]);
    let changes = (0..2 * SECTORS).map(|change| {
        move |[ring, sector, direction]: [usize; 3]| match change.checked_sub(SECTORS) {
            None => [ring, (change + sector) % SECTORS, direction],
            Some(_) => [ring, (change - sector) % SECTORS, (DIRECTIONS - direction) % DIRECTIONS],
        }
    });
    BinOrders::new(&bins.collect::<Vec<_>>(), changes)
});

/// The descriptors of what one viewpoint shows; [`Descriptor`](crate::Descriptor) gives their layouts.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ViewDescriptors {
    /// The surflet-pair histogram (Wahl et al. 2003) of its pixels.
    pub surface_pairs: Vec<f32>,
    /// Which way the surface falls off, by ring and sector.
    pub polar_hog: Vec<f32>,
    /// The surflet-pair histogram of the pixels at its edges.
    pub edge_pairs: Vec<f32>,
    /// The root-mean-square radius of what is seen, in the shape's unit.
    pub size: f64,
}

impl ViewDescriptors {
    /// Describes a scan, given its sensor's place in the surface's coordinates, in under a millisecond.
    ///
    /// The gaps between sparse points are closed by triangles, so their density counts for little.
    pub fn new(surface: &NormalisedSurface, eye: &Point3<f32>) -> Self {
        // From close by, perspective would distort the view. The points themselves are true.
        let eye = eye * (USUAL_DISTANCE / eye.coords.norm().max(1e-6)).max(1.0);
        let projection = Projection::new(&surface.points, &eye, PIXELS);
        let flat: Vec<_> =
            projection.points.iter().map(|it| Point3::new(it.x, it.y, 0.0)).collect();
        let spacing = PointTree::new(&flat).spacing();
        let map = match spacing > SPARSE {
            true => triangulated(&projection.points, spacing),
            false => splatted(&projection, POINT_REACH * spacing),
        };
        Self::of_map(&map, f64::from(projection.pixel) * surface.size)
    }

    /// `points` and `eye` are about the shape's centre. The points reach `point_reach`, and `unit` is
    /// their unit's length.
    pub(super) fn of(
        points: &[Point3<f32>],
        eye: &Point3<f32>,
        point_reach: f32,
        unit: f64,
    ) -> Self {
        let projection = Projection::new(points, eye, PIXELS);
        let map = splatted(&projection, point_reach / projection.pixel);
        Self::of_map(&map, f64::from(projection.pixel) * unit)
    }

    fn of_map(map: &HeightMap<PIXELS>, pixel: f64) -> Self {
        let (mut points, normals, on_edge) = oriented_pixels(map);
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
            surface_pairs: pair_histogram::SCAN_SURFACE.describe(&points, &normals),
            edge_pairs: pair_histogram::SCAN_EDGES.describe(&edge_points, &edge_normals),
            polar_hog: polar_hog(&points, &normals),
            size: f64::from(size) * pixel,
        }
    }
}

fn splatted(projection: &Projection, reach: f32) -> HeightMap<PIXELS> {
    let radius = reach.clamp(POINT_REACH, 6.0);
    HeightMap::smooth(&projection.points, radius, 1.0 + 2.5 * radius)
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

fn polar_hog(points: &[Point3<f32>], normals: &[Vector3<f32>]) -> Vec<f32> {
    let squares: f32 = points.iter().map(|point| point.xy().coords.norm_squared()).sum();
    let rings_per_unit = (RINGS - 1) as f32 / OUTER_RING / (squares / points.len() as f32).sqrt();
    let mut histogram = vec![0.0; POLAR_LEN];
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
