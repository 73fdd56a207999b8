//! Where the scanned surface really ends, which may be inside a model's outline or beyond it: depth
//! cameras shave and fatten objects by several pixels.

use super::probe::{INWARD, Ray};
use crate::verify::surface::NEAR_MISS;

/// An edge may lie anywhere in a run of missing readings. This share of the run counts as its doubt.
const GAP_DOUBT: f32 = 0.25;

/// A reading this many pixel widths nearer than the last one, beyond a near miss, is in front of it.
const STEP: f32 = 2.0;

/// The scan's edge at one place of the outline.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Edge {
    /// Something lies in front, or the sensor did not look there.
    Hidden,
    /// The sensor saw the place, and the model's surface ends nowhere near.
    Missing,
    /// The pixels by which the surface ends beyond the outline, and how unsure that is.
    At { offset: f32, doubt: f32 },
}

impl Edge {
    /// Follows the surface outward from the last pixel that confirms the model.
    pub(super) fn find(ray: Ray<'_>) -> Self {
        let (Ray { window, fit, .. }, reach) = (ray, ray.window.reach);
        let start = ray.inward(reach).position(|at| fit.confirms(at));
        let tangent = |start| Some((start, ray.tangent(ray.inward(start + INWARD).skip(start))?));
        let Some((start, tangent)) = start.and_then(tangent) else {
            let is_seen_through = ray.inward(2).any(|at| at.residual < 0.0);
            return if is_seen_through { Self::Missing } else { Self::Hidden };
        };
        let mut last = -(start as isize);
        for step in last + 1..=reach as isize {
            let (pixel, near_miss) = (ray.pixel(step), NEAR_MISS * fit.tolerance);
            let seen = window.scan[pixel];
            if seen.z < 0.0 {
                return Self::Hidden;
            } else if seen.z == 0.0 {
                continue;
            }
            let goes_on = match window.at(pixel) {
                // Across a narrow gap in the model, the outline on its other side is met.
                Some(_) if step > 0 => return Self::Hidden,
                Some(covered) if covered.residual > near_miss => return Self::Hidden,
                Some(covered) => covered.residual > -fit.tolerance,
                // Across a seam, a level surface is the next object's.
                None => step - last.max(0) <= 2 && tangent.holds(&seen),
            };
            let rise = window.scan[ray.pixel(last)].z - seen.z;
            if goes_on {
                last = step;
            } else if rise > near_miss + STEP * window.pixel * (step - last) as f32 {
                return Self::Hidden;
            } else {
                let (offset, gap) = (0.clamp(last, step - 1), step - 1 - last);
                return Self::At { offset: offset as f32, doubt: GAP_DOUBT * gap as f32 };
            }
        }
        // With nothing to be read behind it, the surface may go on unread.
        let (offset, doubt) = (last as f32, GAP_DOUBT * reach as f32);
        if last + 2 >= reach as isize { Self::Missing } else { Self::At { offset, doubt } }
    }

    /// Hidden, if the surface runs on beyond the outline.
    pub(super) fn unless_overrun(self) -> Self {
        match self {
            Self::At { offset, .. } if offset <= 1.0 => self,
            _ => Self::Hidden,
        }
    }

    /// From 1 for an edge on the outline, to a half for one that is `scale` pixels off.
    pub(super) fn closeness(self, scale: f32) -> f32 {
        match self {
            Self::At { offset, doubt } => 1.0 / (1.0 + (offset.hypot(doubt) / scale).powi(2)),
            Self::Hidden | Self::Missing => 0.0,
        }
    }
}
