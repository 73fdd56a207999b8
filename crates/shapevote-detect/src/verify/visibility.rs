//! A quick visibility check, from a few of the model's samples and with no rendering.

use fearless_simd::{Level, dispatch, f32x16, prelude::*, u32x16};
use fearless_simd_macros::simd;
use nalgebra::{Isometry3, Translation3};
use shapevote_registration::stages::{Batch, LANES, Motion, Vectors};

use crate::scene::RangeImage;

/// A rough pose misplaces surface that faces the sensor less than this cosine.
const FACING: f32 = 0.3;

/// Surface this many tolerances under the scan's is inside something, rather than behind it.
const BURIED: f32 = 3.0;

/// Areas of the model as the sensor would see them, by what the sensor did see.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Visibility {
    confirmed: f32,
    seen_through: f32,
    buried: f32,
    blank: f32,
}

impl Visibility {
    pub(crate) fn new(
        image: &RangeImage,
        probes: &[Batch],
        pose: &Isometry3<f32>,
        tolerance: f32,
    ) -> Self {
        let motion = Motion::new(&(image.camera_from_scene * pose));
        dispatch!(Level::new(), simd => tally(simd, image, probes, &motion, tolerance))
    }

    /// From 1 if nothing contradicts the confirmed area, toward 0.
    pub(crate) fn consistency(&self) -> f32 {
        self.confirmed
            / (self.confirmed
                + 4.0 * self.seen_through
                + 0.6 * self.blank
                + 2.0 * self.buried
                + 1e-9)
    }
}

/// The pose moved along the body's x, by up to `count` times `step`, to where the scan confirms
/// most of the probes.
pub(super) fn slid(
    image: &RangeImage,
    probes: &[Batch],
    pose: &Isometry3<f32>,
    tolerance: f32,
    (step, count): (f32, i32),
) -> Isometry3<f32> {
    let shifted = |steps: i32| pose * Translation3::new(step * steps as f32, 0.0, 0.0);
    let merit = |steps: i32| {
        let seen = Visibility::new(image, probes, &shifted(steps), tolerance);
        (seen.confirmed - seen.seen_through, steps)
    };
    // Of equals, the last is taken, which is the shortest move.
    let merits = (0..=count).rev().flat_map(|steps| [steps, -steps]).map(merit);
    shifted(merits.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |best| best.1))
}

#[simd]
fn tally<S: Simd>(
    simd: S,
    image: &RangeImage,
    probes: &[Batch],
    motion: &Motion,
    tolerance: f32,
) -> Visibility {
    let (camera, zero) = (&image.camera, f32x16::splat(simd, 0.0));
    let (width, height) = (camera.width() as f32, camera.height() as f32);
    let mut sums = [zero; 4];
    for batch in probes {
        let points = Vectors::load(simd, &batch.positions).moved(motion);
        let depth = points.0[2];
        let facing = -Vectors::load(simd, &batch.normals).turned(motion).dot(points)
            / points.dot(points).sqrt();
        let x = points.0[0] / depth * camera.focal()[0] as f32 + (camera.centre()[0] as f32 + 0.5);
        let y = points.0[1] / depth * camera.focal()[1] as f32 + (camera.centre()[1] as f32 + 0.5);
        let counts = (x.simd_ge(0.0) & y.simd_ge(0.0) & x.simd_lt(width) & y.simd_lt(height))
            & (depth.simd_gt(0.0) & facing.simd_gt(FACING));
        let pixels = counts.select(y, zero).to_int::<u32x16<S>>() * camera.width() as u32
            + counts.select(x, zero).to_int::<u32x16<S>>();
        let pixels: [u32; LANES] = pixels.into();
        let seen = f32x16::from_fn(simd, |lane| image.points[pixels[lane] as usize].z);
        // Across a pixel, a slanted surface changes its depth.
        let slack =
            (-facing * facing + 1.0).max(0.0).sqrt() * depth * image.pixel_size(0.6) + tolerance;
        let (gap, is_read) = ((depth - seen) * facing, seen.simd_gt(0.0));
        let verdicts = [
            is_read & gap.abs().simd_lt(slack),
            is_read & gap.simd_le(-slack),
            is_read & gap.simd_ge(slack) & gap.simd_lt(BURIED * tolerance),
            !is_read,
        ];
        for (sum, holds) in sums.iter_mut().zip(verdicts) {
            *sum += (counts & holds).select(facing, zero);
        }
    }
    let [confirmed, seen_through, buried, blank] =
        [sums[0].reduce_sum(), sums[1].reduce_sum(), sums[2].reduce_sum(), sums[3].reduce_sum()];
    Visibility { confirmed, seen_through, buried, blank }
}

#[cfg(test)]
mod tests {
    use nalgebra::{Point3, Vector3};
    use shapevote_registration::stages::levels;

    use super::*;
    use crate::fixtures::Fixture;

    #[test]
    fn confirmed_and_seen_through_areas_match_a_plain_loop_at_every_vector_width() {
        let fixture = Fixture::of_box([60.0, 40.0, 10.0], [60.0, 40.0, 10.0]);
        let (image, probes) =
            (&fixture.scene.view.as_ref().unwrap().image, &fixture.verifier().model.probes);
        let (pose, tolerance) = (image.camera_from_scene * fixture.pose_at([20.0, 0.0, 5.0]), 0.02);
        let mut expected = [0.0; 2];
        for (batch, lane) in
            probes.iter().flat_map(|batch| (0..LANES).map(move |lane| (batch, lane)))
        {
            let point = pose * Point3::from(batch.positions.0.map(|axis| axis[lane]));
            let facing = -(pose * Vector3::from(batch.normals.0.map(|axis| axis[lane])))
                .dot(&point.coords.normalize());
            let gap = (point.z - image.points[image.pixel_of(&point).unwrap()].z) * facing;
            if facing > FACING && gap < tolerance {
                expected[usize::from(gap < -tolerance)] += facing;
            }
        }
        for level in levels() {
            let found = dispatch!(level, simd => tally(simd, image, probes, &Motion::new(&pose), tolerance));
            assert!(
                (found.confirmed - expected[0]).abs() < 1.0
                    && (found.seen_through - expected[1]).abs() < 1.0
            );
            assert!(found.confirmed > found.seen_through && found.seen_through > 10.0);
        }
    }
}
