//! Along the outline: whether the scanned surface ends where the model does (Vidal et al. 2018), or
//! simply runs on (Aldoma et al. 2012). The image's border says neither.

mod edge;
mod probe;

use nalgebra::{Point3, Vector2};
use shapevote_registration::stages::Surfel;

use self::edge::Edge;
use self::probe::{NEVER, Probe, Ray};
use super::support::SupportPlane;
use super::surface::Fit;
use super::window::{Covered, Window};
use crate::model::Model;
use crate::score::Terms;

/// Places on the outline that are looked at.
const MOST_PROBES: usize = 400;

/// A side of the model's box holds the outline within this share of its length, and a pixel.
const SIDE: f32 = 0.015;

/// Directions in the image, up to their sign.
const LINES: usize = 8;

/// A pose is held along a direction if this share of its outline is real edges across it.
const HELD: f32 = 0.04;

/// An edge is near the outline within the first of these shares of the size, and roughly so within
/// the second; but no nearer than a pixel can tell.
const EDGE_SCALES: [f32; 2] = [0.015, 0.045];

/// A place of the outline at which the scan has an edge, in the camera's frame.
pub(super) struct Sighting {
    /// Its normal points out of the silhouette.
    pub(super) surfel: Surfel,
    /// How far beyond it the edge is.
    pub(super) offset: f32,
    /// The root of its share of the outline, over the deviation of its offset.
    pub(super) weight: f32,
    /// Whether the edge is on the outline.
    pub(super) is_closed: bool,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Outline {
    probes: Vec<Probe>,
    reach: u8,
    /// `EDGE_SCALES` in pixels.
    scales: [f32; 2],
    /// The pixels of the outline that each probe stands for.
    pub(super) length: f32,
}

impl Outline {
    /// Also gives the places at which the scan has an edge.
    pub(super) fn new(
        window: &Window,
        model: &Model,
        fit: &Fit,
        support: Option<&SupportPlane>,
    ) -> (Self, Vec<Sighting>) {
        let all: Vec<_> =
            window.covered.iter().filter(|at| window.insets[at.pixel as usize] == 1).collect();
        let step = all.len().div_ceil(MOST_PROBES).max(1);
        // Pixels come in rows, so a fixed step could keep to one side.
        let chosen = all
            .chunks(step)
            .zip(0_usize..)
            .map(|(run, at)| run[at.wrapping_mul(2_654_435_761) / 1024 % run.len()]);
        let places: Vec<_> = chosen.filter_map(|at| Some((at, way_out(window, at)?))).collect();
        let in_body = |at: &Covered| window.camera_from_body.inverse_transform_point(&at.point);
        let points: Vec<_> = places.iter().map(|(at, _)| in_body(at)).collect();
        let low = points.iter().fold(model.bounds[1], |low, at| low.inf(at));
        let high = points.iter().fold(model.bounds[0], |high, at| high.sup(at));
        let band = ((model.bounds[1] - model.bounds[0]) * SIDE).add_scalar(window.pixel);
        let sides = |point: &Point3<f32>| {
            let ends = |axis: usize| {
                u8::from(point[axis] < low[axis] + band[axis])
                    + 2 * u8::from(point[axis] > high[axis] - band[axis])
            };
            ends(0) | ends(1) << 2 | ends(2) << 4
        };
        let scales = EDGE_SCALES.map(|scale| (scale * model.size / window.pixel).hypot(1.0));
        let (mut probes, mut edges) = (Vec::with_capacity(places.len()), Vec::new());
        for (&(at, out), point) in places.iter().zip(&points) {
            let probe = Probe::new(Ray { window, fit, at, out }, support, sides(point));
            let (offset, closeness) = match probe.edge {
                Edge::At { offset, .. } => (offset, probe.edge.closeness(scales[1])),
                Edge::Hidden | Edge::Missing => (0.0, 0.0),
            };
            if probe.is_closed() || closeness > 0.0 {
                let (out, ray) = (out.push(0.0), at.point.coords.normalize());
                let normal = (out - ray * out.dot(&ray)).normalize();
                edges.push(Sighting {
                    surfel: Surfel { position: at.point, normal },
                    offset: offset * window.pixel,
                    weight: (closeness / places.len() as f32).sqrt() / (scales[0] * window.pixel),
                    is_closed: probe.is_closed(),
                });
            }
            probes.push(probe);
        }
        (Self { probes, reach: window.reach as u8, scales, length: step as f32 }, edges)
    }

    /// The share at which the scan runs on flat, with no sign of a boundary.
    pub(super) fn seamless_share(&self) -> f32 {
        let is_seamless = |at: &&Probe| at.flush_to >= self.reach && !at.has_seam();
        self.probes.iter().filter(is_seamless).count() as f32 / (self.probes.len() as f32 + 1.0)
    }

    pub(super) fn share_on_support(&self) -> f32 {
        self.probes.iter().filter(|at| at.is_over_support).count() as f32
            / (self.probes.len() as f32 + 1.0)
    }

    /// Fills in the terms of the outline, and returns the pixels by which the scan overruns it.
    /// Surface that runs on is no fault where its point is `excused` as another object's. With no
    /// seam between them, the pose must also be held that way by an edge of its own: else any wall or
    /// rail would be a row of parts.
    pub(crate) fn measure(&self, excused: impl Fn(u32) -> bool, terms: &mut Terms) -> f32 {
        let mut probes = self.probes.clone();
        let (mut abutting, mut edges) = (0.0, [0.0; LINES]);
        for probe in probes.iter().filter(|probe| probe.is_closed()) {
            for line in [LINES - 1, 0, 1].map(|turn| (usize::from(probe.line) + turn) % LINES) {
                edges[line] += 1.0 / probes.len() as f32;
            }
        }
        for probe in probes.iter_mut().filter(|probe| probe.flush_to > 1 || probe.is_smooth) {
            if (probe.has_seam() || edges[usize::from(probe.line)] > HELD) && excused(probe.beyond)
            {
                (probe.flush_to, probe.is_smooth, abutting) = (0, false, abutting + 1.0);
                probe.edge = probe.edge.unless_overrun();
            }
        }
        let all = probes.len() as f32 + 1.0;
        let share = |holds: &dyn Fn(&Probe) -> bool| {
            probes.iter().filter(|at| holds(at)).count() as f32 / all
        };
        terms.abutting = abutting / all;
        terms.traced = share(&|at| at.is_traced);
        terms.sharp_outline = share(&|at| at.is_tight && at.falls_at <= 1);
        terms.close_outline = share(&|at| at.is_tight && at.falls_at.min(at.blank_at) <= 2);
        terms.outline = share(&|at| at.falls_at <= 4 || at.is_grounded);
        terms.loose_outline = share(&|at| at.falls_at != NEVER);
        terms.blank_outline = share(&|at| at.falls_at == NEVER && at.blank_at <= 3);
        terms.grounded = share(&|at| at.is_grounded && at.falls_at > 4);
        terms.overhang = share(&|at| at.flush_to >= 2);
        terms.flush = share(&|at| at.flush_to >= 4);
        terms.flush_far = share(&|at| at.flush_to >= self.reach);
        terms.overrun = share(&|at| at.is_smooth);
        let fit = |scale| probes.iter().map(|at| at.edge.closeness(scale)).sum::<f32>() / all;
        [terms.edge_fit, terms.rough_edge_fit] = self.scales.map(fit);
        terms.hidden_outline = share(&|at| at.edge == Edge::Hidden);
        terms.edge_misfit = 1.0 - terms.rough_edge_fit / (1.0 - terms.hidden_outline);
        // A rod's end is a fiftieth of its outline, yet it alone tells the rod from a longer one.
        let by_side = |holds: &dyn Fn(&Probe) -> bool| {
            let mut shares = [0, 1, 2, 3, 4, 5].map(|side| {
                let at_side = probes.iter().filter(|at| at.sides >> side & 1 == 1);
                at_side.clone().filter(|at| holds(at)).count() as f32
                    / (at_side.count() as f32 + 2.0)
            });
            shares.sort_by(f32::total_cmp);
            shares
        };
        terms.side_overhang = by_side(&|at| at.flush_to >= 3)[5] / terms.excuse();
        terms.side_overrun =
            by_side(&|at| at.is_smooth || at.flush_to >= self.reach)[5] / terms.excuse();
        terms.side_seen_through = by_side(&|at| at.is_seen_through)[5] / terms.excuse();
        terms.side_edgeless = by_side(&|at| at.edge == Edge::Missing)[5];
        [terms.least_side, terms.second_side, ..] = by_side(&Probe::is_closed);
        self.length * probes.iter().map(|at| f32::from(at.flush_to.saturating_sub(1))).sum::<f32>()
    }
}

/// The unit direction out of the silhouette, if it has one.
fn way_out(window: &Window, at: &Covered) -> Option<Vector2<f32>> {
    let offsets = (0..25).map(|at| Vector2::new(at % 5 - 2, at / 5 - 2).cast::<f32>());
    let empty = offsets.filter(|&offset| window.insets[window.beside(at.pixel, offset)] == 0);
    // The nearest pixels count most, since a needle's far side is only a few away.
    empty
        .map(|offset| offset / offset.norm_squared().powi(2))
        .sum::<Vector2<f32>>()
        .try_normalize(0.3)
}
