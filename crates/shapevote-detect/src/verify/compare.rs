//! Render and compare: all the evidence for one pose. Time is linear in the model's triangles and
//! in the pixels of its box.

use nalgebra::{Isometry3, Matrix6};
use shapevote_registration::stages::{Surfel, some_of};

use super::equations::Equations;
use super::outline::Outline;
use super::support::{SupportPlane, fitted};
use super::surface::{Fit, READABLE};
use super::window::Window;
use crate::model::{Model, ascending_eigenvalues, stiffness};
use crate::scene::View;
use crate::score::Terms;

/// Confirmed pixels that stand for all.
const INLIERS: usize = 128;

/// A pixel by which the scan overruns the outline costs this much agreement.
const OVERRUN: f32 = 0.5;

/// Noise makes less of an outline than this seem seamless.
const JOINED: f32 = 0.08;

/// A stiffness under this is that of facets and noise.
const SLACK: f32 = 0.004;

/// A posed model against the scan.
#[derive(Debug, Clone, Default)]
pub(crate) struct Comparison {
    /// All but those of the outline, which depend on the other objects.
    terms: Terms,
    outline: Outline,
    /// Some of the scan's points that confirm the model.
    pub(crate) inliers: Vec<u32>,
    /// The distance within which they do.
    pub(crate) tolerance: f32,
    /// The motion of the body after which its surface and its outline would fit best.
    pub(super) correction: Isometry3<f32>,
    /// The area that speaks for the pose, less what speaks against it, with no regard to others.
    pub(crate) balance: f32,
    /// The agreement of the surface, in pixels, and a pixel's area.
    agreement: f32,
    pixel_area: f32,
}

impl Comparison {
    pub(super) fn new(view: &View, model: &Model, pose: &Isometry3<f32>) -> Option<Self> {
        let window = Window::new(view, model, pose)?;
        let (fit, mut terms) = (Fit::new(&window, model), Terms::default());
        terms.resolution = model.size / window.pixel;
        terms.noise = window.resolution.noise / window.pixel;
        terms.grain = window.resolution.grain / (window.resolution.noise + 0.02 * window.pixel);
        terms.raggedness = view.raggedness
            * view.image.pixel_size(window.camera_from_body.translation.z)
            / window.pixel;
        terms.is_scanned = (!model.is_drawn).into();
        terms.girth = model.size / model.diameter;
        terms.is_one_scan = model.is_partial.into();
        let agreement = fit.measure(&window, model, &mut terms);
        let equations = Equations::of_surface(&window, model, &fit);
        equations.measure_stretch(&mut terms);
        let confirmed: Vec<_> =
            window.covered.iter().filter(|at| fit.confirms(at) && at.facing > READABLE).collect();
        let pixel_area = window.pixel.powi(2);
        let visible = confirmed.iter().map(|at| pixel_area / at.facing).sum::<f32>() / model.area;
        let confirmed: Vec<_> = some_of(&confirmed, INLIERS).copied().collect();
        let support = SupportPlane::find(&window, &fit);
        let (outline, edges) = Outline::new(&window, model, &fit, support.as_ref());
        terms.support = outline.share_on_support();
        support
            .iter()
            .for_each(|plane| plane.measure(&window, model, &fit, &confirmed, &mut terms));
        let flatness = fitted(confirmed.iter().map(|at| window.scan[at.pixel as usize]));
        terms.relief =
            flatness.map_or(0.0, |(_, deviation)| deviation / (terms.misfit * model.size));
        terms.visible = visible.min(1.0);
        let in_body = |Surfel { position, normal }: Surfel| Surfel {
            position: window.camera_from_body.inverse_transform_point(&position),
            normal: window.camera_from_body.inverse_transform_vector(&normal),
        };
        let surfels = confirmed.iter().map(|at| in_body(at.surfel()));
        let surface = stiffness(surfels, model.diameter) / (confirmed.len() as f32 + 1.0);
        // An edge is placed to a pixel, a surface to its noise: it counts as a strip of a few pixels.
        let weight = 3.0 * outline.length / terms.pixels;
        let closed = edges.iter().filter(|edge| edge.is_closed).map(|edge| in_body(edge.surfel));
        let both = surface + stiffness(closed, model.diameter) * weight;
        terms.surface_constraint = constraint(&surface, model);
        terms.constraint = constraint(&both, model);
        terms.least_constraint = least_share(&both, &model.stiffness).unwrap_or(0.0);
        // At the depth of what is seen, not of the centre, so that a deeper model gains nothing.
        let depth =
            confirmed.iter().map(|at| at.point.z).sum::<f32>() / confirmed.len().max(1) as f32;
        let pixel_area = pixel_area * (depth / window.camera_from_body.translation.z).powi(2);
        let inliers = confirmed.iter().map(|at| window.indices[at.pixel as usize]).collect();
        let (tolerance, correction) = (fit.tolerance, equations.correction(&edges));
        let unweighed = Self {
            terms,
            outline,
            inliers,
            tolerance,
            correction,
            balance: 0.0,
            agreement,
            pixel_area,
        };
        Some(Self { balance: unweighed.weigh(|_| false).1, ..unweighed })
    }

    /// Marks a comparison whose view was made up, so that free space is less sure.
    pub(super) fn with_no_view(mut self) -> Self {
        self.terms.has_no_view = 1.0;
        self
    }

    /// The terms of the score, and the area that speaks for the pose less what speaks against it.
    /// Surface that runs on beyond the model is no fault where its point is `excused`.
    pub(crate) fn weigh(&self, excused: impl Fn(u32) -> bool) -> (Terms, f32) {
        let mut terms = self.terms;
        let overrun = self.outline.measure(excused, &mut terms);
        (terms, (self.agreement - OVERRUN * overrun) * self.pixel_area)
    }

    /// Of two poses of one model on one object. Sinking into it hides what contradicts a pose, so here
    /// the readings just in front count against it.
    pub(super) fn fits_better_than(&self, other: &Self) -> bool {
        let merit = |it: &Self| it.balance - it.terms.buried * it.terms.pixels * it.pixel_area;
        merit(self) > merit(other)
    }

    /// The share of the model's pixels that agree with the scan, less those that contradict it.
    pub(crate) fn agreement(&self) -> f32 {
        self.terms.agreement
    }

    /// Whether it meets other detections with no seam, so that they could as well be one larger thing.
    pub(crate) fn is_joined(&self, terms: &Terms) -> bool {
        terms.abutting.min(self.outline.seamless_share()) > JOINED
    }

    /// How much the area of [`weigh`](Self::weigh) differs between poses or models that are equally
    /// right: by chance in each pixel, and by as much of the misfit as the noise does not explain.
    pub(crate) fn doubt(&self) -> f32 {
        let Terms { pixels, misfit_to_noise, .. } = self.terms;
        (0.4 * pixels.sqrt() + 0.05 * pixels * (misfit_to_noise - 0.35).clamp(0.04, 0.5))
            * self.pixel_area
    }
}

/// The geometric mean of the stiffness of the three softest motions, after those that even the whole
/// model leaves free or nearly so.
fn constraint(matrix: &Matrix6<f32>, model: &Model) -> f32 {
    let values = &ascending_eigenvalues(matrix)[model.free_motions..][..3];
    values.iter().map(|value| value.max(0.0) + SLACK / 4.0).product::<f32>().cbrt()
}

/// The least ratio of two stiffnesses over all motions. A motion that the whole model leaves free,
/// as a nearly round one does its roll, gives 1.
fn least_share(seen: &Matrix6<f32>, whole: &Matrix6<f32>) -> Option<f32> {
    let slack = Matrix6::identity() * SLACK;
    let root = (whole + slack).cholesky()?.l().try_inverse()?;
    Some(ascending_eigenvalues(&(root * (seen + slack) * root.transpose()))[0])
}
