//! The terms against what the geometry of boxes says that they are.

use crate::fixtures::Fixture;
use crate::score::Terms;

const SIDES: [f64; 3] = [60.0, 40.0, 10.0];

fn terms_at(fixture: &Fixture, place: [f64; 3]) -> Terms {
    fixture.verifier().judge(&fixture.pose_at(place)).comparison.weigh(|_| false).0
}

#[test]
fn a_true_pose_is_confirmed_at_the_noise_and_stands() {
    let fixture = Fixture::of_box(SIDES, SIDES);
    let terms = terms_at(&fixture, [0.0, 0.0, 5.0]);
    let misfit = terms.misfit * fixture.verifier().model.size * fixture.unit();
    assert!(terms.coverage > 0.98 && (misfit - 0.1).abs() < 0.02, "{terms:?}");
    assert!(terms.outline > 0.9 && terms.flush == 0.0 && terms.largest_hole < 3.0, "{terms:?}");
    assert!(terms.contact > 0.8 && terms.stance > 0.1 && terms.on_support < 0.02, "{terms:?}");
}

#[test]
fn a_shorter_object_leaves_a_patch_that_is_seen_through() {
    let terms = terms_at(&Fixture::of_box(SIDES, [54.0, 40.0, 10.0]), [3.0, 0.0, 5.0]);
    // Six millimetres of the sixty, over the 54 that are confirmed.
    assert!((terms.seen_through_to_outline - 6.0 / 54.0).abs() < 0.025, "{terms:?}");
    assert!(terms.largest_hole > 500.0 && terms.side_seen_through > 0.8, "{terms:?}");
}

#[test]
fn a_longer_object_runs_on_at_one_side_unless_that_is_excused() {
    let fixture = Fixture::of_box(SIDES, [80.0, 40.0, 10.0]);
    let comparison = fixture.verifier().judge(&fixture.pose_at([10.0, 0.0, 5.0])).comparison;
    let [(alone, less), (amid, more)] = [false, true].map(|excused| comparison.weigh(|_| excused));
    // One short side is a fifth of the outline.
    assert!((alone.flush - 0.2).abs() < 0.04 && alone.side_overrun > 0.75, "{alone:?}");
    assert!(amid.flush == 0.0 && (amid.abutting - 0.2).abs() < 0.05 && more > less, "{amid:?}");
}

#[test]
fn an_end_face_that_is_hidden_inside_a_longer_box_is_overrun() {
    let fixture = Fixture::of_box([60.0, 40.0, 25.0], [60.0, 70.0, 25.0]);
    // The scanner leans along y, so it would see the end face of one of these.
    for y in [-15.0, 15.0] {
        let terms = terms_at(&fixture, [0.0, y, 12.5]);
        assert!(terms.flush > 0.15, "{y}: {terms:?}");
    }
}

#[test]
fn a_box_under_the_floor_is_the_floor() {
    let terms = terms_at(&Fixture::of_box(SIDES, [2.0; 3]), [45.0, 0.0, -5.0]);
    assert!(terms.on_support > 0.9 && terms.sunk > 10.0 && terms.flush > 0.5, "{terms:?}");
}

#[test]
fn the_images_border_is_no_outline() {
    let terms = terms_at(&Fixture::of_box(SIDES, [400.0, 300.0, 10.0]), [80.0, 0.0, 5.0]);
    assert!(
        terms.loose_outline < 0.05 && terms.blank_outline == 0.0 && terms.blank == 0.0,
        "{terms:?}"
    );
}

#[test]
fn edges_draw_a_sheet_into_place_within_its_plane() {
    let fixture = Fixture::of_box([60.0, 40.0, 1.2], [60.0, 40.0, 1.2]);
    let found = fixture.verifier().refine(&fixture.pose_at([1.8, -1.5, 0.6])).pose;
    let error =
        (found.translation.vector - fixture.pose_at([0.0, 0.0, 0.6]).translation.vector).norm();
    assert!(error * fixture.unit() < 0.3, "{}", error * fixture.unit());
}

#[test]
fn an_edge_is_found_some_pixels_inside_the_outline_or_beyond_it() {
    let fit = |real| terms_at(&Fixture::of_box(SIDES, real), [0.0, 0.0, 5.0]);
    let [exact, smaller, larger, far] =
        [[60.0, 40.0], [57.0, 37.0], [63.0, 43.0], [90.0, 70.0]].map(|[x, y]| fit([x, y, 10.0]));
    assert!(exact.edge_fit > 0.8 && exact.hidden_outline < 0.1, "{exact:?}");
    // 1.5 mm are 1.2 times the first scale, and 0.45 times the second.
    for terms in [smaller, larger] {
        assert!(terms.edge_fit < 0.6 && terms.rough_edge_fit > 0.5, "{terms:?}");
    }
    assert!(far.rough_edge_fit < 0.05 && far.side_edgeless > 0.9, "{far:?}");
}

#[test]
fn a_rendering_draws_a_model_back_that_juts_out_over_its_object() {
    let fixture = Fixture::of_box([60.0, 40.0, 1.2], [60.0, 40.0, 1.2]);
    let (verifier, truth) = (fixture.verifier(), fixture.pose_at([0.0, 0.0, 0.6]));
    let found = verifier.corrected(verifier.judge(&fixture.pose_at([1.6, -1.4, 0.6]))).pose;
    let error = (found.translation.vector - truth.translation.vector).norm() * fixture.unit();
    assert!(error < 0.55, "{error} mm is over a pixel");
}

#[test]
fn a_thin_model_on_a_thick_sheet_floats() {
    let fixture = Fixture::of_box([60.0, 40.0, 2.0], [60.0, 40.0, 6.0]);
    assert!(terms_at(&fixture, [0.0, 0.0, 5.0]).floats > 0.5);
    assert!(terms_at(&Fixture::of_box(SIDES, SIDES), [0.0, 0.0, 5.0]).floats < 0.1);
}
