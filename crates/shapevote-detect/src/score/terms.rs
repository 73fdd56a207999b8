//! The named measures that a score is made of.

use crate::Check;

/// Which way a term may move the score. The fit keeps to it, so that no amount of one kind of
/// evidence can be read backward on scans unlike those that it saw.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    For(Check),
    Against(Check),
    /// It tells how to read the others.
    Context,
}

macro_rules! terms {
    ($($(#[$doc:meta])* $name:ident: $role:expr, $floor:literal;)*) => {
        /// The measures that a [`ScoreModel`](crate::ScoreModel) weighs. None has a unit.
        ///
        /// Their names and number may change between releases; the fields of
        /// [`Evidence`](crate::Evidence) do not.
        #[derive(Debug, Clone, Copy, PartialEq, Default)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
        pub struct Terms {
            $($(#[$doc])* pub(crate) $name: f32,)*
        }

        pub(super) const COUNT: usize = [$($floor),*].len();
        pub(super) const NAMES: [&str; COUNT] = [$(stringify!($name)),*];
        pub(super) const ROLES: [Role; COUNT] = {
            use {Check::*, Role::*};
            [$($role),*]
        };

        impl Terms {
            /// Each term's name and value.
            pub fn iter(&self) -> impl Iterator<Item = (&'static str, f32)> {
                NAMES.into_iter().zip([$(self.$name),*])
            }

            /// Each term's logarithm, with a floor under which it says no more.
            pub(super) fn logarithms(&self) -> [f32; COUNT] {
                [$((self.$name.max(0.0).min(1e9) + $floor).ln()),*]
            }
        }
    };
}

terms! {
    /// The model's size in pixels.
    resolution: Context, 1.0;
    /// The scan's noise in pixel widths.
    noise: Context, 0.1;
    /// The share of that noise that adjacent pixels do not have in common.
    grain: Context, 0.3;
    /// How far the scan's edges stray from a smooth line, in pixels.
    raggedness: Context, 0.15;
    /// The model's size over its diameter.
    girth: Context, 0.2;
    /// 1 if the model was scanned and not drawn, and so has errors of its own.
    is_scanned: Context, 1.0;
    /// 1 if the model is one scan.
    is_one_scan: Context, 1.0;
    /// 1 if there is no range image, so that the view was made up.
    has_no_view: Context, 1.0;

    /// The confirmed pixels.
    pixels: For(TooLittleSeen), 20.0;
    /// Their share of those that the model covers.
    coverage: For(TooLittleSeen), 0.1;
    /// The share of the model's whole surface that they show.
    visible: For(TooLittleSeen), 0.05;
    /// The mean agreement of the covered pixels, from 1 for an exact fit.
    agreement: For(LooseFit), 0.2;
    /// The share of them that something well in front hides.
    occluded: Context, 0.15;
    /// The share of them that have no reading.
    blank: Against(SeenThrough), 0.1;
    /// The same where the model faces the sensor, away from the outline.
    blank_facing: Against(SeenThrough), 0.03;
    /// Pixels that the sensor saw through, over the confirmed ones.
    seen_through_to_outline: Against(SeenThrough), 0.01;
    /// The same without the outline's own pixels.
    seen_through: Against(SeenThrough), 0.004;
    /// The same from four pixels inside it.
    seen_through_deep: Against(SeenThrough), 0.004;
    /// The same as `seen_through` over the misfit in pixels: a clean fit leaves no excuse.
    plainly_seen_through: Against(SeenThrough), 0.03;
    /// The largest patch of them, over the squared misfit.
    largest_hole: Against(SeenThrough), 10.0;
    /// Readings just inside the model, over the confirmed ones.
    inside: Against(LooseFit), 0.01;
    /// Readings just in front of it, likewise.
    buried: Against(LooseFit), 0.01;
    /// The length along which the scan rises off the model smoothly, over the confirmed width.
    drifts_off: Against(LooseFit), 0.1;

    /// The confirmed pixels' deviation from the model, in sizes.
    misfit: Against(LooseFit), 0.002;
    /// The same over what the sensor accounts for.
    misfit_to_noise: Against(LooseFit), 0.2;
    /// Likewise the variance of its part that distant pixels share.
    coherence: Against(LooseFit), 0.05;
    /// The deviation of the scan's slope from the model's.
    slope_error: Against(LooseFit), 0.05;
    /// The share by which the scan bends more or less than the model.
    bend_error: Against(LooseFit), 0.05;
    /// The largest share by which the model would be stretched along an axis, to fit best.
    stretch: Against(OtherSize), 0.03;
    /// The squared residuals that this takes away, over those that it leaves.
    stretch_gain: Against(OtherSize), 0.15;
    /// The same over those that it leaves beyond the noise: another size then fits exactly, and a
    /// flawed model still does not.
    stretch_explains: Against(OtherSize), 0.3;
    /// The stretch over the deviation that it leaves.
    plain_stretch: Against(OtherSize), 0.1;
    /// The deviation that it leaves, over what the sensor accounts for.
    stretched_misfit: Against(LooseFit), 0.2;
    /// The scan's small bends, over what the model leaves of them.
    fine_detail: For(Featureless), 0.2;
    /// Likewise its large ones.
    coarse_detail: For(Featureless), 0.2;
    /// The confirmed points' deviation from a plane, over that from the model.
    relief: For(Featureless), 0.5;
    /// How firmly the confirmed surface holds the pose.
    surface_constraint: For(Featureless), 0.005;
    /// The same with the outline's edges.
    constraint: For(Featureless), 0.005;
    /// The share that they keep of the whole model's hold, for the motion that keeps least.
    least_constraint: For(Featureless), 0.05;

    /// The share of the outline that has confirmed surface just inside.
    traced: For(TooLittleSeen), 0.3;
    /// The share at which the scan falls away in the very next pixel.
    sharp_outline: For(TooLittleSeen), 0.15;
    /// The share at which it falls away or ends within two.
    close_outline: For(TooLittleSeen), 0.15;
    /// The share at which it falls away or meets the support within four.
    outline: For(TooLittleSeen), 0.15;
    /// The share at which it falls away at all.
    loose_outline: For(TooLittleSeen), 0.15;
    /// How near the scan's own edge is, within or beyond, as a mean over the outline.
    edge_fit: For(TooLittleSeen), 0.1;
    /// The same with three times the allowance.
    rough_edge_fit: For(TooLittleSeen), 0.1;
    /// One less that fit, over the part of the outline that is not hidden.
    edge_misfit: Against(SurfaceGoesOn), 0.1;
    /// The share that is hidden.
    hidden_outline: Context, 0.15;
    /// The share beyond which there is no reading.
    blank_outline: Context, 0.15;
    /// The share that meets the support with no drop.
    grounded: Context, 0.1;
    /// The share at which it runs on into another detection.
    abutting: Context, 0.1;
    /// The share at which it stays in the model's tangent plane for two pixels.
    overhang: Against(SurfaceGoesOn), 0.02;
    /// The same for four.
    flush: Against(SurfaceGoesOn), 0.01;
    /// The same for as far as is looked.
    flush_far: Against(SurfaceGoesOn), 0.01;
    /// The share at which it runs on with no edge or crease.
    overrun: Against(SurfaceGoesOn), 0.1;
    /// The worst overhang at one side of the model's box, over the misfit in pixels.
    side_overhang: Against(SurfaceGoesOn), 0.3;
    /// The worst overrun there, likewise.
    side_overrun: Against(SurfaceGoesOn), 0.3;
    /// The worst share that was seen through there, likewise.
    side_seen_through: Against(SeenThrough), 0.3;
    /// The worst share there that is in plain view and has no edge near it.
    side_edgeless: Against(SurfaceGoesOn), 0.2;
    /// The share of the outline that has an edge, at the side that has least.
    least_side: For(TooLittleSeen), 0.2;
    /// The same at the next side.
    second_side: For(TooLittleSeen), 0.2;

    /// The share of the outline that has the support plane just beyond it.
    support: Context, 0.3;
    /// The share of the confirmed points that this plane explains as well, times its share.
    on_support: Against(Background), 0.05;
    /// How many tolerances the model reaches under it, times its share.
    sunk: Against(Background), 0.5;
    /// 1 if the model's lowest point just touches it.
    contact: For(Background), 0.5;
    /// Whether it just misses it, as a model on a thicker or thinner part does, over the misfit in pixels.
    hovers: Against(Background), 0.1;
    /// Whether it is above a plane that lies all around it, with nothing in sight to hold it up.
    floats: Against(Background), 0.1;
    /// How far the model's feet then reach around its centre, in sizes.
    stance: For(Background), 0.05;
}

impl Terms {
    /// The misfit in pixels, and no less than rounding leaves: the scale of what is no contradiction.
    pub(crate) fn excuse(&self) -> f32 {
        self.misfit * self.resolution + 0.05
    }
}
