//! Pieces that a crease or an occluder parts, but whose shapes show that they are one object.

use nalgebra::{Matrix3, Point3, Vector3};
use shapevote_geometry::{PointTree, Surfel, stratified_indices};

use crate::cells::Cells;

/// Cells that stand for a piece.
const SAMPLE: usize = 64;

/// A piece is hollow if its normals lean toward its centroid by this sine, on average, and bulges
/// if they lean away by as much.
const CURVED: f32 = 0.15;

/// In radii of a hollow: how far off its centre the outer wall's may be, and all else that is its own.
const CONCENTRIC: f32 = 0.4;
const REACH: f32 = 1.4;

/// In the same radii: what lies farther behind a hollow's surface is outside it.
const WALL: f32 = 0.25;

/// Two cells continue each other if their normals, and the line between them, agree within this sine.
const IN_LINE: f32 = 0.12;

/// The share of a piece that must continue another, and of the gap between them that is hidden.
const MOST: f32 = 0.7;

pub(crate) struct Piece {
    surfels: Vec<Surfel>,
    pub(crate) centroid: Point3<f32>,
    /// The root mean square distance from the centroid.
    spread: f32,
    /// Positive if it is hollow.
    hollowness: f32,
    /// The place nearest to all its normals' lines, and its mean distance from there.
    centre: Point3<f32>,
    radius: f32,
}

impl Piece {
    pub(crate) fn new(members: &[u32], cells: &Cells) -> Self {
        let sample = stratified_indices(members.len(), SAMPLE);
        let surfels: Vec<_> = sample.map(|at| *cells.surfel(members[at])).collect();
        let mean = |value: &dyn Fn(&Surfel) -> f32| {
            surfels.iter().map(value).sum::<f32>() / surfels.len() as f32
        };
        let centroid = Point3::from([0, 1, 2].map(|axis| mean(&|it| it.position[axis])));
        let spread = mean(&|it| (it.position - centroid).norm_squared()).sqrt();
        let (mut across, mut pull) = (Matrix3::identity() * 0.01, Vector3::zeros());
        for Surfel { position, normal } in &surfels {
            let projection = Matrix3::identity() - normal * normal.transpose();
            across += projection;
            pull += projection * (position - centroid);
        }
        let centre = centroid + across.try_inverse().unwrap_or_default() * pull;
        let hollowness = mean(&|it| it.height_of(&centroid)) / spread;
        let radius = mean(&|it| (it.position - centre).norm());
        Self { surfels, centroid, spread, hollowness, centre, radius }
    }

    /// Whether this is the inside of a vessel, and `other` its outside or more of its inside.
    pub(crate) fn is_lining_of(&self, other: &Self) -> bool {
        if self.hollowness <= CURVED {
            return false;
        }
        let apart = (other.centroid - self.centre).norm() / self.radius;
        if other.hollowness > -CURVED {
            let is_behind = |it: &&Surfel| it.height_of(&other.centroid) < -WALL * self.radius;
            let is_inside = 4 * self.surfels.iter().filter(is_behind).count() < self.surfels.len();
            return apart < REACH && other.spread < self.radius && is_inside;
        }
        // A cup's two sides are seen at different heights, so a shift along its axis counts for little.
        let shift = (other.centre - self.centre) / self.radius;
        let across: f32 = self.surfels.iter().map(|it| it.normal.dot(&shift).powi(2)).sum();
        apart < REACH * REACH
            && (across / self.surfels.len() as f32).sqrt() < CONCENTRIC
            && (1.0 / REACH..REACH).contains(&(other.radius / self.radius))
    }

    /// Whether most of this piece lies in the planes or on the straight lines of `other`.
    pub(crate) fn continues(&self, other: &Self) -> bool {
        /// An occluder seldom hides more than this many times what shows on its two sides.
        const WIDEST_GAP: f32 = 4.0;
        let is_continued = |own: &&Surfel| {
            other.surfels.iter().any(|it| {
                let way = it.position - own.position;
                own.normal.dot(&it.normal) > 1.0 - 2.0 * IN_LINE * IN_LINE
                    && (own.normal + it.normal).dot(&way).powi(2)
                        < IN_LINE * IN_LINE * way.norm_squared()
            })
        };
        (self.centroid - other.centroid).norm() < WIDEST_GAP * (self.spread + other.spread)
            && self.surfels.iter().filter(is_continued).count() as f32
                > MOST * self.surfels.len() as f32
    }
}

/// What hides what, from the sensor.
pub(crate) struct Occluders {
    sensor: Point3<f32>,
    directions: PointTree,
    ranges: Vec<f32>,
}

impl Occluders {
    pub(crate) fn new(members: &[u32], cells: &Cells, sensor: Point3<f32>) -> Self {
        let rays = members.iter().map(|&cell| cells.surfel(cell).position - sensor);
        let (directions, ranges): (Vec<_>, _) =
            rays.map(|ray| (Point3::from(ray.normalize()), ray.norm())).unzip();
        Self { sensor, directions: PointTree::new(&directions), ranges }
    }

    /// Whether other objects hide most of the way between two pieces.
    pub(crate) fn hide_gap(&self, a: &Piece, b: &Piece, cells: &Cells) -> bool {
        const STEPS: usize = 12;
        let nearest = |piece: &Piece, to: Point3<f32>| {
            let places = piece.surfels.iter().map(|it| it.position);
            places.min_by(|a, b| (a - to).norm().total_cmp(&(b - to).norm())).unwrap_or(to)
        };
        let start = nearest(a, b.centroid);
        let end = nearest(b, start);
        // In cells: how far in front of a place the thing is that is seen there, if any.
        let lead = |step: usize| {
            let place = start.lerp(&end, (step as f32 + 0.5) / STEPS as f32);
            let (ray, side) = (place - self.sensor, cells.side_at(&place));
            let seen = self.directions.nearest(&ray.normalize().into(), side / ray.norm())?;
            Some((ray.norm() - self.ranges[seen.index as usize]) / side)
        };
        let leads: Vec<_> = (0..STEPS).filter_map(lead).collect();
        let hidden = leads.iter().filter(|&&lead| lead > 2.0).count();
        leads.len() as f32 > MOST * STEPS as f32
            && 2 * hidden > leads.len()
            && leads.iter().all(|&lead| lead > -2.0)
    }
}
