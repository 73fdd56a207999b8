//! What the scan does along the outward normal, at one place of a model's outline.

use std::f32::consts::PI;

use nalgebra::{Point3, Vector2, Vector3};

use super::LINES;
use super::edge::Edge;
use crate::verify::support::SupportPlane;
use crate::verify::surface::Fit;
use crate::verify::window::{Covered, MOST_REACH, Window};

/// The model's surface is looked for this many pixels inside the outline.
pub(super) const INWARD: usize = 4;

/// Surface that faces the sensor by the first cosine is the best to follow outward, and surface
/// under the second cannot be followed.
const FACING: f32 = 0.5;
const GRAZING: f32 = 0.1;

/// A step that nothing reaches.
pub(super) const NEVER: u8 = u8::MAX;

/// A line of pixels across the outline. Steps count outward from the model's last pixel.
#[derive(Clone, Copy)]
pub(super) struct Ray<'a> {
    pub(super) window: &'a Window,
    pub(super) fit: &'a Fit,
    pub(super) at: &'a Covered,
    pub(super) out: Vector2<f32>,
}

impl<'a> Ray<'a> {
    #[inline]
    pub(super) fn pixel(&self, step: isize) -> usize {
        self.window.beside(self.at.pixel, self.out * step as f32)
    }

    /// The model's pixels from the outline inward, for up to `most` steps.
    pub(super) fn inward(self, most: usize) -> impl Iterator<Item = &'a Covered> + Clone {
        (0..=most as isize).map_while(move |step| self.window.at(self.pixel(-step)))
    }

    /// The tangent plane at the best of these pixels to follow outward, if any is confirmed.
    pub(super) fn tangent(
        &self,
        pixels: impl Iterator<Item = &'a Covered> + Clone,
    ) -> Option<Tangent<'a>> {
        let mut confirmed = pixels.filter(|at| self.fit.confirms(at));
        let best = confirmed.clone().max_by(|a, b| a.facing.total_cmp(&b.facing));
        let anchor = confirmed.find(|at| at.facing > FACING).or(best)?;
        Some(Tangent {
            anchor,
            offset: anchor.normal.dot(&(self.window.scan[anchor.pixel as usize] - anchor.point)),
            // Beside a steep plane a reading at any depth is near, so there the depth must agree too.
            flatness: f32::from(anchor.facing > GRAZING)
                * self.fit.tolerance
                * (anchor.facing / FACING).min(1.0),
        })
    }
}

/// The model's surface at a confirmed pixel, continued as a plane.
pub(super) struct Tangent<'a> {
    pub(super) anchor: &'a Covered,
    /// The scan's height over it there.
    offset: f32,
    flatness: f32,
}

impl Tangent<'_> {
    #[inline]
    pub(super) fn height_of(&self, point: &Point3<f32>) -> f32 {
        self.anchor.normal.dot(&(point - self.anchor.point))
    }

    /// Whether a reading is flush with the model, or with the scan where the model is a little off it.
    #[inline]
    pub(super) fn holds(&self, point: &Point3<f32>) -> bool {
        let height = self.height_of(point);
        height.abs().min((height - self.offset).abs()) < self.flatness
    }
}

/// Steps are in pixels.
#[derive(Debug, Clone, Copy)]
pub(super) struct Probe {
    /// A bit for each side of the model's box that it lies at.
    pub(super) sides: u8,
    /// The line of its outward normal, as one of `LINES`.
    pub(super) line: u8,
    /// Whether the scan confirms the model just inside, and at the outline itself.
    pub(super) is_traced: bool,
    pub(super) is_tight: bool,
    pub(super) is_seen_through: bool,
    /// The first step at which the scan falls away, and the first with no reading.
    pub(super) falls_at: u8,
    pub(super) blank_at: u8,
    /// The last step up to which the scan stays in the model's tangent plane.
    pub(super) flush_to: u8,
    /// Whether it goes on to the last step with no edge or crease, in that plane or curving.
    pub(super) is_smooth: bool,
    /// Whether the readings beyond come down to the support plane, and whether the model meets that
    /// plane at an angle.
    pub(super) is_over_support: bool,
    pub(super) is_grounded: bool,
    /// The scan's point where it has run on to.
    pub(super) beyond: u32,
    pub(super) edge: Edge,
}

impl Probe {
    pub(super) fn new(ray: Ray<'_>, support: Option<&SupportPlane>, sides: u8) -> Self {
        let Ray { window, fit, at, out } = ray;
        let (inward, tangent) = (ray.inward(INWARD), ray.tangent(ray.inward(INWARD)));
        let through = ray.inward(2).filter(|at| at.residual < -fit.tolerance);
        let outward = (1..=window.reach as isize).map(|step| window.scan[ray.pixel(step)]);
        let mut probe = Self {
            sides,
            line: (out.y.atan2(out.x).rem_euclid(PI) / PI * LINES as f32) as u8 % LINES as u8,
            is_traced: tangent.is_some(),
            is_tight: ray.inward(1).any(|at| fit.confirms(at)),
            is_seen_through: through.count() >= 2,
            falls_at: NEVER,
            blank_at: NEVER,
            flush_to: 0,
            is_smooth: false,
            is_over_support: support.is_some_and(|plane| {
                plane.lies_beyond(&inward.last().unwrap_or(at).point, outward)
            }),
            is_grounded: false,
            beyond: 0,
            edge: Edge::find(ray),
        };
        match tangent {
            Some(tangent) => probe.follow(ray, &tangent, support),
            None => drop(probe.follow_hidden_face(ray)),
        }
        // Past the border of a model that is one scan, anything may follow.
        if at.is_border {
            (probe.flush_to, probe.is_smooth) = (0, false);
            probe.edge = probe.edge.unless_overrun();
        } else if probe.is_smooth && !probe.is_traced {
            probe.edge = Edge::Missing;
        }
        probe
    }

    fn follow(&mut self, ray: Ray<'_>, tangent: &Tangent<'_>, support: Option<&SupportPlane>) {
        let (Ray { window, fit, at, .. }, anchor) = (ray, tangent.anchor);
        let (mut is_flush, mut steps, mut path) = (true, 0, [None; MOST_REACH + 1]);
        for (step, place) in path.iter_mut().enumerate().take(window.reach + 1).skip(1) {
            let pixel = ray.pixel(step as isize);
            let seen = window.scan[pixel];
            if seen.z < 0.0 || window.insets[pixel] > 0 {
                break;
            } else if seen.z == 0.0 {
                self.blank_at = self.blank_at.min(step as u8);
                continue;
            }
            (*place, steps) = (Some(seen), step);
            is_flush &= tangent.holds(&seen);
            if is_flush {
                self.flush_to = step as u8;
            } else if tangent.height_of(&seen) < -fit.tolerance
                || seen.z > at.point.z.max(anchor.point.z) + fit.tolerance
            {
                self.falls_at = self.falls_at.min(step as u8);
            }
            if is_flush || self.flush_to < 2 {
                self.beyond = window.indices[pixel];
            }
            self.is_grounded |=
                step <= 4 && !is_flush && support.is_some_and(|plane| plane.holds(&seen));
        }
        path[0] = Some(window.scan[anchor.pixel as usize]);
        self.is_smooth =
            steps == window.reach && is_smooth(&path[..=steps], &anchor.normal, window, fit);
    }

    /// In a longer box, the model's end face is hidden, but by its own top running on, which is no
    /// occluder. Marks the probe as overrun if that is so.
    fn follow_hidden_face(&mut self, ray: Ray<'_>) -> Option<()> {
        /// The widest face that is looked across, in pixels.
        const WIDEST: usize = 55;
        let (Ray { window, fit, at, .. }, mut inward) = (ray, ray.inward(WIDEST));
        let edge = inward.position(|it| fit.confirms(it)).filter(|_| at.residual > 0.0)?;
        // The first confirmed pixels may be the hidden face's own, just under the crease.
        let tangent = ray.tangent(inward.skip(INWARD - 1).take(1))?;
        let (mut beyond, mut blank_at, mut read) = (None, NEVER, 0);
        for step in 1..=window.reach {
            let pixel = ray.pixel(step as isize - edge as isize);
            match window.scan[pixel] {
                seen if seen.z <= 0.0 => blank_at = blank_at.min(step as u8),
                seen if !tangent.holds(&seen) => return None,
                _ => (beyond, read) = (Some(window.indices[pixel]), read + 1),
            }
        }
        self.beyond = beyond.filter(|_| 2 * read > window.reach)?;
        (self.flush_to, self.is_smooth, self.blank_at) = (window.reach as u8, true, blank_at);
        Some(())
    }

    /// Whether a gap or a drop lies just beyond the outline.
    pub(super) fn has_seam(&self) -> bool {
        self.blank_at.min(self.falls_at) <= 3
    }

    pub(super) fn is_closed(&self) -> bool {
        self.falls_at <= 4
            || self.is_grounded
            || (self.is_tight && self.blank_at <= 2 && self.flush_to <= 2)
    }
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
