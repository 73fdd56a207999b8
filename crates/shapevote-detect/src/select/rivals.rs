//! Which candidates cannot both be right: a point lies on one object, and objects do not overlap.

use shapevote_registration::stages::{Motion, Sides, some_of};

use crate::model::Model;
use crate::tuning::{MOST_INSIDE, MOST_SHARED};
use crate::verify::Candidate;

/// Inliers and samples that each test looks at.
const LOOKS: usize = 48;

/// The scan's points are in `points`.
pub(super) fn are_rivals(
    models: &[Model],
    points: &[nalgebra::Point3<f32>],
    a: &Candidate,
    b: &Candidate,
) -> bool {
    let reach = models[a.model].radius + models[b.model].radius;
    let takes_from = |own: &Candidate, other: &Candidate| {
        shares_points(&models[other.model], points, own, other) || lies_in(models, own, other)
    };
    (a.pose.translation.vector - b.pose.translation.vector).norm() < reach
        && (takes_from(a, b) || takes_from(b, a))
}

fn shares_points(
    model: &Model,
    points: &[nalgebra::Point3<f32>],
    own: &Candidate,
    other: &Candidate,
) -> bool {
    let (into_other, tolerance) = (Motion::new(&other.pose.inverse()), other.comparison.tolerance);
    let inliers = some_of(&own.comparison.inliers, LOOKS);
    let contacts = inliers
        .clone()
        .filter_map(|&at| model.field.nearest(&into_other.point(&points[at as usize])));
    // A point that lies on top of another object is near its surface too, but not its inlier.
    let shared = contacts.filter(|at| at.squared_gap < (0.8 * tolerance).powi(2)).count();
    shared as f32 > MOST_SHARED * inliers.count() as f32
}

/// Whether much of one's surface is under the other's, or in the same place and facing alike.
fn lies_in(models: &[Model], own: &Candidate, other: &Candidate) -> bool {
    let (probes, field) = (&models[own.model].probes, &models[other.model].field);
    let (probes, into_other) =
        (&probes[..probes.len().min(LOOKS / 16)], Motion::new(&other.pose.inv_mul(&own.pose)));
    let tolerance = own.comparison.tolerance.min(other.comparison.tolerance);
    let alike = field.matching(probes, &into_other, Sides::Known);
    let is_in = |&at: &usize| {
        let point = into_other.point(&probes[at / 16].positions.0.map(|axis| axis[at % 16]).into());
        let is_under = |contact: shapevote_registration::stages::Contact| {
            contact.height < -1.5 * tolerance && contact.squared_gap < 1.1 * contact.height.powi(2)
        };
        alike[at].squared_gap < (0.5 * tolerance).powi(2)
            || field.nearest(&point).is_some_and(is_under)
    };
    (0..alike.len()).filter(is_in).count() as f32 > MOST_INSIDE * alike.len() as f32
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::Fixture;

    #[test]
    fn boxes_that_overlap_are_rivals_and_boxes_that_touch_are_not() {
        let fixture = Fixture::of_box([40.0, 30.0, 10.0], [80.0, 30.0, 10.0]);
        let at = |x: f64, z: f64| fixture.verifier().judge(&fixture.pose_at([x, 0.0, z]));
        let is_rival = |other| {
            are_rivals(&fixture.detector.models, &fixture.scene.points, &at(-20.0, 5.0), &other)
        };
        assert!(is_rival(at(-20.0, 5.0)) && is_rival(at(0.0, 5.0)) && is_rival(at(-20.0, 2.0)));
        assert!(!is_rival(at(20.0, 5.0)));
    }
}
