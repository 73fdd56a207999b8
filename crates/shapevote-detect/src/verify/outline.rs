//! Along the outline: whether the scanned surface ends where the model does (Vidal et al. 2018), or
//! simply runs on (Aldoma et al. 2012). The image's border says neither.

use std::f32::consts::PI;

use nalgebra::{Point3, Vector2, Vector3};
use shapevote_registration::stages::Surfel;

use super::support::SupportPlane;
use super::surface::Fit;
use super::window::{Covered, MOST_REACH, Window};
use crate::model::Model;
use crate::score::Terms;

/// Places on the outline that are looked at.
const MOST_PROBES: usize = 400;

/// The model's surface is looked for this many pixels inside the outline.
const INWARD: usize = 4;

/// Surface that faces the sensor by the first cosine is the best to follow outward, and surface
/// under the second cannot be followed.
const FACING: f32 = 0.5;
const GRAZING: f32 = 0.1;

/// A side of the model's box holds the outline within this share of its length, and a pixel.
const SIDE: f32 = 0.015;

/// Directions in the image, up to their sign.
const LINES: usize = 8;

/// A pose is held along a direction if this share of its outline is real edges across it.
const HELD: f32 = 0.04;

/// A step that nothing reaches.
const NEVER: u8 = u8::MAX;

/// The scan along the outward normal at one place of the outline. Steps are in pixels.
#[derive(Debug, Clone, Copy)]
struct Probe {
    /// A bit for each side of the model's box that it lies at.
    sides: u8,
    /// The line of its outward normal, as one of `LINES`.
    line: u8,
    /// Whether the scan confirms the model just inside, and at the outline itself.
    is_traced: bool,
    is_tight: bool,
    is_seen_through: bool,
    /// The first step at which the scan falls away, and the first with no reading.
    falls_at: u8,
    blank_at: u8,
    /// The last step up to which the scan stays in the model's tangent plane.
    flush_to: u8,
    /// Whether it goes on to the last step with no edge or crease, in that plane or curving.
    is_smooth: bool,
    /// Whether the readings beyond come down to the support plane, and whether the model meets that
    /// plane at an angle.
    is_over_support: bool,
    is_grounded: bool,
    /// The scan's point where it has run on to.
    beyond: u32,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Outline {
    probes: Vec<Probe>,
    reach: u8,
    /// The pixels of the outline that each probe stands for.
    pub(super) length: f32,
}

impl Outline {
    /// Also gives the surfels, in the camera's frame, at which the scan has the model's edge.
    pub(super) fn new(
        window: &Window,
        model: &Model,
        fit: &Fit,
        support: Option<&SupportPlane>,
    ) -> (Self, Vec<Surfel>) {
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
        let (mut probes, mut edges) = (Vec::with_capacity(places.len()), Vec::new());
        for (&(at, out), point) in places.iter().zip(&points) {
            let probe = Probe { sides: sides(point), ..Probe::new(window, fit, support, at, out) };
            if probe.is_closed() {
                let (out, ray) = (out.push(0.0), at.point.coords.normalize());
                edges.push(Surfel {
                    position: at.point,
                    normal: (out - ray * out.dot(&ray)).normalize(),
                });
            }
            probes.push(probe);
        }
        (Self { probes, reach: window.reach as u8, length: step as f32 }, edges)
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

impl Probe {
    fn new(
        window: &Window,
        fit: &Fit,
        support: Option<&SupportPlane>,
        at: &Covered,
        out: Vector2<f32>,
    ) -> Self {
        let pixel = |step: f32| window.beside(at.pixel, out * step);
        let inward = (0..=INWARD).map_while(|step| window.at(pixel(-(step as f32))));
        let confirmed = inward.clone().filter(|at| fit.confirms(at));
        let anchor = confirmed
            .clone()
            .find(|at| at.facing > FACING)
            .or(confirmed.max_by(|a, b| a.facing.total_cmp(&b.facing)));
        let mut probe = Self {
            sides: 0,
            line: (out.y.atan2(out.x).rem_euclid(PI) / PI * LINES as f32) as u8 % LINES as u8,
            is_traced: anchor.is_some(),
            is_tight: inward.clone().take(2).any(|at| fit.confirms(at)),
            is_seen_through: inward
                .clone()
                .take(3)
                .filter(|at| at.residual < -fit.tolerance)
                .count()
                >= 2,
            falls_at: NEVER,
            blank_at: NEVER,
            flush_to: 0,
            is_smooth: false,
            is_over_support: support.is_some_and(|plane| {
                plane.lies_beyond(
                    &inward.clone().last().unwrap_or(at).point,
                    (1..=window.reach).map(|step| window.scan[pixel(step as f32)]),
                )
            }),
            is_grounded: false,
            beyond: 0,
        };
        let Some(anchor) = anchor else {
            if let Some((beyond, blank_at)) = runs_over_hidden_face(window, fit, at, out) {
                (probe.flush_to, probe.is_smooth) = (window.reach as u8, true);
                (probe.beyond, probe.blank_at) = (beyond, blank_at);
            }
            return probe;
        };
        let (mut is_flush, mut path) = (anchor.facing > GRAZING, [None; MOST_REACH + 1]);
        let flatness = flatness(anchor, fit);
        let mut steps = 0;
        for (step, place) in path.iter_mut().enumerate().take(window.reach + 1).skip(1) {
            let pixel = pixel(step as f32);
            let seen = window.scan[pixel];
            if seen.z < 0.0 || window.insets[pixel] > 0 {
                break;
            } else if seen.z == 0.0 {
                probe.blank_at = probe.blank_at.min(step as u8);
                continue;
            }
            (*place, steps) = (Some(seen), step);
            let height = anchor.normal.dot(&(seen - anchor.point));
            // Flush with the model, or with the scan just inside, where the model is a little off it.
            let offset = anchor.normal.dot(&(window.scan[anchor.pixel as usize] - anchor.point));
            is_flush &= height.abs().min((height - offset).abs()) < flatness;
            if is_flush {
                probe.flush_to = step as u8;
            } else if height < -fit.tolerance
                || seen.z > at.point.z.max(anchor.point.z) + fit.tolerance
            {
                probe.falls_at = probe.falls_at.min(step as u8);
            }
            if is_flush || probe.flush_to < 2 {
                probe.beyond = window.indices[pixel];
            }
            probe.is_grounded |=
                step <= 4 && !is_flush && support.is_some_and(|plane| plane.holds(&seen));
        }
        path[0] = Some(window.scan[anchor.pixel as usize]);
        probe.is_smooth =
            steps == window.reach && is_smooth(&path[..=steps], &anchor.normal, window, fit);
        // Past the border of a model that is one scan, anything may follow.
        if at.is_border {
            (probe.flush_to, probe.is_smooth) = (0, false);
        }
        probe
    }

    /// Whether a gap or a drop lies just beyond the outline.
    fn has_seam(&self) -> bool {
        self.blank_at.min(self.falls_at) <= 3
    }

    fn is_closed(&self) -> bool {
        self.falls_at <= 4
            || self.is_grounded
            || (self.is_tight && self.blank_at <= 2 && self.flush_to <= 2)
    }
}

/// In a longer box, the model's end face is hidden, but by its own top running on, which is no
/// occluder. If that is so inward of `at`, gives the point that it runs on to, and its first blank step.
fn runs_over_hidden_face(
    window: &Window,
    fit: &Fit,
    at: &Covered,
    out: Vector2<f32>,
) -> Option<(u32, u8)> {
    /// The widest face that is looked across, in pixels.
    const WIDEST: usize = 56;
    let pixel = |step: f32| window.beside(at.pixel, out * step);
    let mut inward = (0..WIDEST).map_while(|step| window.at(pixel(-(step as f32))));
    let edge = inward.position(|covered| fit.confirms(covered)).filter(|_| at.residual > 0.0)?;
    // The first confirmed pixels may be the hidden face's own, just under the crease.
    let anchor = inward.nth(INWARD - 1).filter(|it| fit.confirms(it) && it.facing > GRAZING)?;
    let (start, flatness) = (window.scan[anchor.pixel as usize], flatness(anchor, fit));
    let (mut beyond, mut blank_at, mut read) = (None, NEVER, 0);
    for step in 1..=window.reach {
        let pixel = pixel(step as f32 - edge as f32);
        match window.scan[pixel] {
            seen if seen.z <= 0.0 => blank_at = blank_at.min(step as u8),
            seen if anchor.normal.dot(&(seen - start)).abs() > flatness => return None,
            _ => (beyond, read) = (Some(window.indices[pixel]), read + 1),
        }
    }
    beyond.filter(|_| 2 * read > window.reach).map(|beyond| (beyond, blank_at))
}

/// How near its tangent plane a reading must be, to lie in it. Beside a steep plane a reading at any
/// depth is near, so there the depth must agree too.
fn flatness(anchor: &Covered, fit: &Fit) -> f32 {
    fit.tolerance * (anchor.facing / FACING).min(1.0)
}

/// Whether a path that starts on the model has no step, and turns by under about 35° in all.
fn is_smooth(
    path: &[Option<Point3<f32>>],
    normal: &Vector3<f32>,
    window: &Window,
    fit: &Fit,
) -> bool {
    const TURN: f32 = 0.3;
    let mut heights = path.iter().flatten().map(|point| normal.dot(&point.coords));
    let (first, mut last, mut count) = (heights.next().unwrap_or(0.0), 0.0, 0.0);
    let is_gradual = heights.all(|height| {
        count += 1.0;
        let rise = height - first;
        let jump = (rise - std::mem::replace(&mut last, rise)).abs();
        jump < fit.expected + TURN * window.pixel
            && rise.abs() < fit.tolerance + TURN * count * window.pixel
    });
    is_gradual && count + 2.0 >= path.len() as f32
}
