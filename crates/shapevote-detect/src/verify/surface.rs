//! Inside the outline: where the scan confirms the model, hides it or contradicts it, and how well
//! it fits.

use shapevote_registration::stages::quantile;

use super::window::{Covered, Window};
use crate::model::Model;
use crate::score::Terms;

/// What a right pose may be off by: deviations of the scan's noise, pixel widths, and sizes.
const DEVIATIONS: f32 = 2.5;
const PIXELS: f32 = 0.25;
const MODEL_ERROR: f32 = 0.003;

/// Models differ from their objects, and sensors warp, by amounts that only the fit shows. A loose
/// fit gets this many times its median residual, up to this many sizes, and pays in its misfit.
const MEDIANS: f32 = 4.0;
const WIDEST_TOLERANCE: f32 = 0.035;

/// Sensors seldom read a surface that faces them less than this cosine.
pub(super) const READABLE: f32 = 0.2;

/// Surface within this many tolerances of the model just misses it; farther, it is something else.
pub(super) const NEAR_MISS: f32 = 3.0;

/// Shape is compared between pixels this many sizes apart, and three times as far.
const DETAIL: f32 = 0.025;

/// How the scan's readings lie about the model's surface.
#[derive(Debug, Clone, Copy)]
pub(super) struct Fit {
    /// The residual that the sensor and a true model account for.
    pub(super) expected: f32,
    /// The residual within which a reading confirms the model.
    pub(super) tolerance: f32,
}

impl Fit {
    pub(super) fn new(window: &Window, model: &Model) -> Self {
        let parts =
            [DEVIATIONS * window.resolution.noise, PIXELS * window.pixel, MODEL_ERROR * model.size];
        let expected = nalgebra::Vector3::from(parts).norm();
        let widest = (WIDEST_TOLERANCE * model.size).max(expected);
        let step = window.covered.len().div_ceil(500).max(1);
        let mut gaps: Vec<f32> =
            window.covered.iter().step_by(step).map(|at| at.residual.abs()).collect();
        let mut tolerance = widest;
        for _ in 0..2 {
            gaps.retain(|&gap| gap < 1.3 * tolerance);
            let median = quantile(&mut gaps, 0.5).unwrap_or(0.0);
            tolerance = (MEDIANS * median).clamp(expected, widest);
        }
        Self { expected, tolerance }
    }

    #[inline]
    pub(super) fn confirms(&self, covered: &Covered) -> bool {
        covered.residual.abs() < self.tolerance
    }

    /// Fills in the terms of the surface, and returns its agreement in pixels.
    ///
    /// A pixel agrees by 1 if it fits exactly and by less than 0 if the sensor saw through it. That
    /// depends on the sensor alone, not on the tolerance, so it can rank rival poses and models.
    pub(super) fn measure(&self, window: &Window, model: &Model, terms: &mut Terms) -> f32 {
        let tolerance = self.tolerance;
        let (mut readable, mut confirmed, mut squares, mut agreement) = (0.0, 0.0_f32, 0.0, 0.0);
        let (mut through, mut blank, mut just_behind, mut just_before) =
            ([0.0; 3], [0.0; 2], 0.0, 0.0);
        let mut occluded = 0.0;
        for covered in &window.covered {
            let (residual, inset) = (covered.residual, window.insets[covered.pixel as usize]);
            let weight = f32::from(covered.facing > READABLE);
            readable += weight;
            if residual.is_nan() {
                let is_blank = window.scan[covered.pixel as usize].z == 0.0;
                blank[0] += weight * f32::from(is_blank);
                blank[1] += f32::from(is_blank && inset > 2 && covered.facing > 0.6);
                continue;
            }
            let excess = (residual / self.expected).powi(2);
            let cost = if residual > 0.0 {
                0.0
            } else if inset > 1 {
                1.5
            } else {
                0.5
            };
            agreement += 1.0 / (1.0 + excess) - cost * (excess / (4.0 + excess)).powi(2);
            if self.confirms(covered) {
                confirmed += weight;
                squares += weight * residual * residual;
            } else if residual < 0.0 {
                (0..3).for_each(|at| through[at] += f32::from(inset > [0, 1, 3][at]));
                just_behind += f32::from(residual > -NEAR_MISS * tolerance);
            } else {
                just_before += f32::from(residual < NEAR_MISS * tolerance);
                occluded += weight * f32::from(residual >= NEAR_MISS * tolerance);
            }
        }
        let (all, seen) = (readable + 1.0, confirmed + 1.0);
        let misfit = ((squares + tolerance * tolerance) / seen).sqrt();
        terms.pixels = seen;
        (terms.coverage, terms.occluded) = (confirmed / all, occluded / all);
        terms.agreement = (agreement / (window.covered.len() + 1) as f32).max(0.0);
        [terms.seen_through_to_outline, terms.seen_through, terms.seen_through_deep] =
            through.map(|count| count / seen);
        [terms.blank, terms.blank_facing] = blank.map(|count| count / all);
        (terms.inside, terms.buried) = (just_behind / seen, just_before / seen);
        (terms.misfit, terms.misfit_to_noise) = (misfit / model.size, misfit / self.expected);
        terms.plainly_seen_through = terms.seen_through / terms.excuse();
        terms.largest_hole = self.largest_hole(window) / terms.excuse().powi(2);
        terms.drifts_off = self.smooth_exits(window) / seen.sqrt();
        self.measure_shape(window, model, terms);
        agreement
    }

    /// The most connected pixels that the sensor plainly saw through. Noise leaves scattered ones;
    /// a part of another size or hand leaves a patch.
    fn largest_hole(&self, window: &Window) -> f32 {
        let is_hole = |at: &Covered| {
            at.residual < -1.5 * self.tolerance && window.insets[at.pixel as usize] > 1
        };
        let (mut is_seen, mut stack, mut largest) = (vec![false; window.scan.len()], Vec::new(), 0);
        for seed in window.covered.iter().filter(|at| is_hole(at)) {
            let mut count = 0;
            stack.push(seed.pixel as usize);
            while let Some(pixel) = stack.pop() {
                if window.at(pixel).is_some_and(is_hole)
                    && !std::mem::replace(&mut is_seen[pixel], true)
                {
                    count += 1;
                    stack.extend([
                        pixel - 1,
                        pixel + 1,
                        pixel - window.width,
                        pixel + window.width,
                    ]);
                }
            }
            largest = largest.max(count);
        }
        largest as f32
    }

    /// The length along which the scan rises off the model with no edge. What hides an object lies
    /// over it with a step, so this is the same surface, and it is not the model's.
    fn smooth_exits(&self, window: &Window) -> f32 {
        let level = 1.5 * self.tolerance;
        let crosses =
            |a: f32, b: f32| (a < level) != (b < level) && (a - b).abs() < 0.8 * self.tolerance;
        let exits = |covered: &Covered| {
            let next = [1, window.width].map(|step| window.at(covered.pixel as usize + step));
            next.into_iter()
                .flatten()
                .filter(|next| crosses(covered.residual, next.residual))
                .count()
        };
        window.covered.iter().map(exits).sum::<usize>() as f32
    }

    /// Compares slopes and bends, which a sensor's slow errors leave alone, with those of the rival
    /// that any smooth surface is.
    fn measure_shape(&self, window: &Window, model: &Model, terms: &mut Terms) {
        let shortest = (DETAIL * model.size / window.pixel).round().max(2.0) as usize;
        let step = window.covered.len().div_ceil(2500).max(1);
        let [fine, coarse] = [shortest, 3 * shortest].map(|lag| {
            let mut sums = Bends::default();
            for middle in window.covered.iter().step_by(step).filter(|at| self.confirms(at)) {
                for offset in [lag, lag * window.width] {
                    let pixel = middle.pixel as usize;
                    let ends = [pixel.wrapping_sub(offset), pixel + offset].map(|at| window.at(at));
                    // Near misses count too: leaving them out would flatter the fit.
                    let is_near = |at: &Covered| at.residual.abs() < 2.0 * self.tolerance;
                    if let [Some(before), Some(after)] =
                        ends.map(|end| end.filter(|at| is_near(at)))
                    {
                        sums.add(before, middle, after, lag as f32 * window.pixel);
                    }
                }
            }
            sums
        });
        // One triple's worth of noise keeps the ratios sane where there are few.
        let floor = 3.0 * self.expected.powi(2);
        let explained = |sums: &Bends| (sums.scan + floor) / (sums.error + floor);
        (terms.fine_detail, terms.coarse_detail) = (explained(&fine), explained(&coarse));
        terms.bend_error =
            ((fine.shared + coarse.shared + floor) / (fine.model + coarse.model + floor) - 1.0)
                .abs();
        terms.slope_error = ((fine.slope + floor) / (fine.count + 1.0)).sqrt()
            / (2.0 * shortest as f32 * window.pixel);
        terms.coherence = (coarse.drift + floor) / (coarse.count + 1.0) / self.expected.powi(2);
    }
}

/// Sums over triples of pixels in a row, of products of second differences along the normal.
#[derive(Default)]
struct Bends {
    count: f32,
    model: f32,
    scan: f32,
    shared: f32,
    error: f32,
    /// Of the residuals' first differences, and of their means.
    slope: f32,
    drift: f32,
}

impl Bends {
    #[inline]
    fn add(&mut self, before: &Covered, middle: &Covered, after: &Covered, span: f32) {
        let bend =
            middle.normal.dot(&((before.point - middle.point) + (after.point - middle.point)));
        // Across a depth edge of the model, one triple would outweigh all others.
        let bend = bend.clamp(-span, span);
        let error = before.residual + after.residual - 2.0 * middle.residual;
        self.count += 1.0;
        self.model += bend * bend;
        self.scan += (bend + error).powi(2);
        self.shared += bend * (bend + error);
        self.error += error * error;
        self.slope += (after.residual - before.residual).powi(2);
        self.drift += ((before.residual + middle.residual + after.residual) / 3.0).powi(2);
    }
}
