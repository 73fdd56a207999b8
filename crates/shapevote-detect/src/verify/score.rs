//! From evidence to a score: the logistic of a weighted sum of logarithms.
//!
//! Every measure is a ratio, so a score means the same for every model and unit. The weights were
//! fitted to right and wrong poses in simulated scans, but for that of the stance, which is about
//! the log odds against a chance one. The benchmarks' `detection calibrate` makes such a fit.

use super::Candidate;
use crate::{Check, Evidence};

/// The check that each of [`Evidence::terms`] belongs to, and its value for a typical right pose.
const TERMS: [(Check, f64); Evidence::TERMS] = [
    (Check::TooLittleSeen, -0.3),
    (Check::TooLittleSeen, -0.5),
    (Check::SurfaceGoesOn, -0.1),
    (Check::Featureless, -2.4),
    (Check::SeenThrough, -4.2),
    (Check::SeenThrough, -3.8),
    (Check::SurfaceGoesOn, -4.2),
    (Check::LooseFit, -3.9),
    (Check::LooseFit, -3.2),
    (Check::SeenThrough, -5.0),
    (Check::LooseFit, -5.5),
    (Check::LooseFit, 0.0),
];

/// A weight for each term, and the sum for a typical right pose.
type Weights = ([f64; Evidence::TERMS], f64);

const WITH_VIEW: Weights =
    ([0.0, 1.9, 1.35, 2.0, -1.1, -0.45, -1.7, -0.85, -1.1, 0.0, -2.85, 1.8], 4.3);
const WITHOUT_VIEW: Weights =
    ([1.35, 0.0, 0.0, 1.9, 0.0, 0.0, -1.85, 0.0, -1.1, -0.2, -3.55, 1.8], 3.45);

/// Added to the log odds with a viewpoint. Real objects fit their models less well than simulated
/// ones do, and the simulated clutter is made to resemble the models.
const REAL_SCAN_ALLOWANCE: f64 = 0.65;

/// The misfit of a depth camera's scans, in diameters.
const USUAL_MISFIT: f64 = 0.005;

/// No fit earns credit for a misfit under this: flawless data makes any two planes fit.
const LEAST_MISFIT: f64 = 0.0011;

/// Without free space, two parts side by side can pass for one larger thing, so this share of what
/// another detection excuses still counts.
const BLIND_DOUBT: f64 = 0.3;

impl Candidate {
    /// The evidence for the pose, less the cells that are `excused` as another object's.
    pub(crate) fn evidence(&self, excused: impl Fn(u32) -> bool) -> Evidence {
        let support = &self.support;
        let per_cell = |count: usize| count as f64 / support.explained.len().max(1) as f64;
        let doubt = if self.sight.is_some() { 0.0 } else { BLIND_DOUBT };
        let against = |cells: &[u32]| {
            let unexcused = cells.iter().filter(|&&cell| !excused(cell)).count();
            per_cell(unexcused) + doubt * per_cell(cells.len() - unexcused)
        };
        let ratio =
            |part: f32, whole: f32| f64::from(part / whole.max(1e-6 * self.diameter.powi(2)));
        Evidence {
            coverage: self
                .sight
                .map_or(f64::from(self.explained_share / self.usual_share).min(1.0), |sight| {
                    ratio(sight.confirmed, sight.total)
                }),
            constraint: self.constraint.into(),
            misfit: f64::from(support.residual / self.diameter),
            overrun: against(&support.spill),
            near_misses: against(&support.near_misses),
            inside: per_cell(support.inside),
            stands: self.stands,
            view: self.sight.map(|sight| crate::ViewEvidence {
                outline: sight.outline.into(),
                flush: sight.flush.into(),
                seen_through: ratio(sight.plainly_seen_through, sight.confirmed),
                blank: ratio(sight.blank, sight.confirmed),
                buried: ratio(sight.buried, sight.confirmed),
            }),
        }
    }

    /// The score if all that runs on beyond the model turns out to be other objects.
    pub(crate) fn best_case(&self) -> f64 {
        self.evidence(|_| true).score()
    }

    /// The area that speaks for the pose, less what speaks against it. It ranks poses that explain
    /// much the same points.
    pub(crate) fn balance(&self) -> f32 {
        let seen_through = self.sight.map_or(0.0, |sight| sight.seen_through);
        self.support.area - self.cell_area() * self.support.spill.len() as f32 - 2.0 * seen_through
    }

    /// Of two explanations of the same points, the larger and cleaner one has more.
    pub(crate) fn merit(&self) -> f32 {
        let closeness = 1.0 - (self.support.residual / (0.03 * self.diameter)).min(0.9);
        self.balance().max(1e-3 * self.support.area)
            * closeness
            * self.evidence(|_| false).score() as f32
    }

    /// How much the balance differs between poses that are equally right.
    pub(crate) fn balance_noise(&self) -> f32 {
        0.015 * self.support.area + 4.0 * self.cell_area()
    }

    fn cell_area(&self) -> f32 {
        self.support.area / self.support.explained.len().max(1) as f32
    }
}

impl Evidence {
    /// How many [`terms`](Self::terms) there are.
    pub const TERMS: usize = 12;

    /// The logarithms that the score weighs, for fitting a score to scans of one's own.
    ///
    /// Each measure has a floor, under which it says no more. What contradicts a pose is measured
    /// against the squared misfit: the cleaner the fit, the less excuse there is.
    pub fn terms(&self) -> [f64; Self::TERMS] {
        let misfit = self.misfit.hypot(LEAST_MISFIT);
        let excuse = self.excuse();
        // The square keeps a plain contradiction from being outweighed by a fine fit elsewhere.
        let beyond_excuse = |share: f64| 0.01 + share / excuse + (share / excuse).powi(2) / 0.5;
        let view = self.view.unwrap_or_default();
        [
            self.coverage + 0.01,
            view.outline + 0.05,
            (view.outline + 0.03) / (view.outline + view.flush + 0.06),
            self.constraint,
            beyond_excuse(view.seen_through),
            view.blank + 0.02,
            beyond_excuse(self.overrun),
            view.buried + 0.01,
            self.near_misses + 0.01,
            self.inside + 0.005,
            misfit,
            // A clean fit speaks for itself, and a larger box stands as well as the right one.
            (f64::from(self.stands) * (excuse / 2.0).min(1.0)).exp(),
        ]
        .map(f64::ln)
    }

    /// What each term adds to the log odds, relative to a typical right pose, and that pose's.
    fn contributions(&self) -> ([f64; Self::TERMS], f64) {
        let ((weights, typical), terms) =
            (if self.view.is_some() { WITH_VIEW } else { WITHOUT_VIEW }, self.terms());
        (std::array::from_fn(|at| weights[at] * (terms[at] - TERMS[at].1)), typical)
    }

    /// The smallest of some ratios that no other evidence makes up for, if under 1.
    fn least_requirement(&self) -> f64 {
        /// Under this coverage a pose has no evidence for it, however little there is against it.
        const LEAST_COVERAGE: f64 = 0.08;
        /// Nor has it under this constraint, which is that of a plane with one edge.
        const LEAST_CONSTRAINT: f64 = 0.012;
        /// With more overrun than this, against the squared misfit, the object is a larger one.
        const MOST_OVERRUN: f64 = 0.5;
        /// With more seen through, likewise, it is another one.
        const MOST_SEEN_THROUGH: f64 = 0.8;
        let ratios = [
            self.coverage / LEAST_COVERAGE,
            self.constraint / LEAST_CONSTRAINT,
            MOST_OVERRUN * self.excuse() / self.overrun,
            MOST_SEEN_THROUGH * self.excuse() / self.view.unwrap_or_default().seen_through,
        ];
        ratios.into_iter().fold(1.0, f64::min)
    }

    fn excuse(&self) -> f64 {
        (self.misfit.hypot(LEAST_MISFIT) / USUAL_MISFIT).powi(2)
    }

    pub(crate) fn score(&self) -> f64 {
        let (contributions, typical) = self.contributions();
        let allowance = if self.view.is_some() { REAL_SCAN_ALLOWANCE } else { 0.0 };
        let log_odds = typical + allowance + contributions.iter().sum::<f64>();
        let odds = log_odds.exp() * self.least_requirement().powi(6);
        odds / (1.0 + odds)
    }

    /// The check whose terms cost most.
    pub(crate) fn weakest(&self) -> Check {
        let contributions = self.contributions().0;
        let cost = |check: &Check| -> f64 {
            (0..Self::TERMS).filter(|&at| TERMS[at].0 == *check).map(|at| -contributions[at]).sum()
        };
        let checks = TERMS.iter().map(|(check, _)| *check);
        checks.max_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap_or(Check::TooLittleSeen)
    }
}
