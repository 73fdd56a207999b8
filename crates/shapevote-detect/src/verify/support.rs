//! The scan's surfels against a posed model: which of them it explains, and whether their surface
//! ends where the model's does. It needs no viewpoint.

use nalgebra::{Isometry3, Vector3};

use super::{Ground, Verifier};
use shapevote_registration::stages::Contact;
use shapevote_registration::stages::{Motion, Sides};

/// Explained surface is followed for this many diameters beyond the model.
const SPILL_REACH: f32 = 0.1;

/// It goes on smoothly while its normal stays within 32° of the model's where it left.
const SMOOTH: f32 = 0.85;

/// In tolerances: how far off the model a cell is plainly off it, and how far it is a near miss.
const PLAINLY_OFF: f32 = 1.4;
const NEAR_MISS: f32 = 3.0;

/// Surface within 60° of the direction away from the scans is the model's underside.
const UNDER: f32 = 0.5;

#[derive(Debug, Clone, Default)]
pub(crate) struct Support {
    /// The cells that lie on the model and face as it does.
    pub(crate) explained: Vec<u32>,
    /// Their area.
    pub(crate) area: f32,
    /// Their root mean square distance from the surface.
    pub(crate) residual: f32,
    /// Cells that continue them smoothly, but lie plainly off the model (Aldoma et al. 2012).
    pub(crate) spill: Vec<u32>,
    /// Cells that face as the model does, but just miss it.
    pub(crate) near_misses: Vec<u32>,
    /// How many cells lie plainly inside the model.
    pub(crate) inside: usize,
}

impl Support {
    /// `near` holds every surfel within reach of the model, but for those of the ground.
    pub(super) fn new(
        verifier: &Verifier<'_>,
        near: &[u32],
        pose: &Isometry3<f32>,
        ground: &Ground,
        tolerance: f32,
    ) -> Self {
        let (layer, field, sides) = (verifier.layer, &verifier.model.field, verifier.scene.sides());
        let (into_body, into_scene) =
            (Motion::new(&pose.inverse()), pose.rotation.to_rotation_matrix());
        let within = |contact: &Contact, tolerances: f32| {
            contact.squared_gap < (tolerances * tolerance).powi(2)
        };
        let (mut support, mut front) = (Self::default(), Vec::with_capacity(near.len()));
        let contacts = field.matching(&verifier.surfels(near, usize::MAX), &into_body, sides);
        let cells = || near.iter().zip(&contacts).filter(|(index, _)| !layer.is_rim(**index));
        let normal_at = |contact: &Contact| field.samples()[contact.sample].normal;
        let touching = cells()
            .filter(|(_, contact)| within(contact, 1.0))
            .map(|(_, contact)| normal_at(contact));
        let has_unseen_side =
            || (touching.clone().count() as f32) * layer.size.powi(2) < verifier.model.area;
        let underside =
            if sides == Sides::Unknown && has_unseen_side() { underside(touching) } else { None };
        for (&cell, &contact) in cells() {
            let normal = || normal_at(&contact);
            if underside
                .is_some_and(|down| within(&contact, NEAR_MISS) && down.dot(&normal()) > UNDER)
            {
                continue;
            }
            if within(&contact, 1.0) {
                support.explained.push(cell);
                support.area += layer.surfel(cell).area_in_cell(layer.size);
                support.residual += contact.squared_gap;
                front.push((cell, into_scene * normal()));
                continue;
            }
            let surfel = into_body.surfel(layer.surfel(cell));
            if let Some(nearest) = field.nearest(&surfel.position).filter(|at| !within(at, 1.0)) {
                if within(&contact, NEAR_MISS) && sides.cosine(&normal(), &surfel.normal) > SMOOTH {
                    support.near_misses.push(cell);
                }
                let is_straight_under = nearest.squared_gap < 1.1 * nearest.height * nearest.height;
                support.inside +=
                    usize::from(nearest.height < -PLAINLY_OFF * tolerance && is_straight_under);
            }
        }
        support.residual = (support.residual / support.explained.len().max(1) as f32).sqrt();
        support.spill = spill(verifier, front, &into_body, ground, PLAINLY_OFF * tolerance);
        support
    }
}

/// The side of the model that the scans missed, unless they go all round it. With no viewpoint,
/// what the object lies on would match that side, and then seem to run on beyond it.
fn underside(normals: impl Iterator<Item = Vector3<f32>>) -> Option<Vector3<f32>> {
    const ALL_ROUND: f32 = 0.08;
    let (sum, count) =
        normals.fold((Vector3::zeros(), 0.0), |(sum, count), normal| (sum - normal, count + 1.0));
    sum.try_normalize(ALL_ROUND * count)
}

/// Grows from the explained cells, each with the model's normal there, over smooth surface.
fn spill(
    verifier: &Verifier<'_>,
    mut front: Vec<(u32, Vector3<f32>)>,
    into_body: &Motion,
    ground: &Ground,
    least_gap: f32,
) -> Vec<u32> {
    let (layer, model, sides) = (verifier.layer, verifier.model, verifier.scene.sides());
    let (mut spill, mut visited) = (Vec::new(), vec![0_u64; layer.cells.len().div_ceil(64)]);
    let bit = |cell: u32| (cell as usize / 64, 1 << (cell % 64));
    front.iter().map(|(cell, _)| bit(*cell)).for_each(|(word, mask)| visited[word] |= mask);
    for _ in 0..(SPILL_REACH * model.diameter / layer.size).max(3.0) as usize {
        for (cell, normal) in std::mem::take(&mut front) {
            let from = layer.surfel(cell);
            for &other in layer.patches.touching(cell as usize) {
                let (word, mask) = bit(other);
                if visited[word] & mask != 0 {
                    continue;
                }
                let to = layer.surfel(other);
                if sides.cosine(&to.normal, &normal) < SMOOTH
                    || from.height_of(&to.position).abs() > 0.6 * layer.size
                {
                    continue;
                }
                visited[word] |= mask;
                if ground.holds(&to.position) {
                    continue;
                }
                let contact = model.field.nearest(&into_body.point(&to.position));
                // Past the border of a partial model, anything may follow.
                if !contact.is_some_and(|contact| model.is_border[contact.sample]) {
                    spill.extend(
                        contact
                            .is_none_or(|at| at.squared_gap > least_gap * least_gap)
                            .then_some(other),
                    );
                    front.push((other, normal));
                }
            }
        }
    }
    spill
}
