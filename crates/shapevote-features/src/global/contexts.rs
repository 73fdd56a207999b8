//! How the rest of a surface lies as seen from a keypoint: histograms of point-pair features.
//!
//! A pair has a distance, the angle of each normal to the line between the points, and the angle
//! between the normals (Wahl, Hillenbrand and Hirzinger 2003). No reference frame is needed,
//! and the normals' signs do not matter.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;
use nalgebra::{Point3, Vector3};
use shapevote_geometry::PointBlock;

/// Three bins for the keypoint's angle, three for the other point's, and two for that between them.
pub(super) const ANGLES: usize = 18;

/// The last shell lies here, in units of the shape's size; few pairs are farther apart.
const REACH: f32 = 3.0;

/// Points whose shares are summed in registers before the histograms are touched.
const BATCH: usize = 4;

/// For each keypoint, `SHELLS` rows of [`ANGLES`] bins. Shells widen with the distance, and each
/// is divided by about the area that it holds.
pub(super) fn histograms<const SHELLS: usize>(
    points: &[Point3<f32>],
    normals: &[Vector3<f32>],
    keypoints: &[usize],
) -> Vec<[[f32; ANGLES]; SHELLS]> {
    histograms_at(Level::new(), points, normals, keypoints)
}

fn histograms_at<const SHELLS: usize>(
    level: Level,
    points: &[Point3<f32>],
    normals: &[Vector3<f32>],
    keypoints: &[usize],
) -> Vec<[[f32; ANGLES]; SHELLS]> {
    let places = PointBlock::pack(keypoints.iter().map(|&index| points[index].into()));
    let ways = PointBlock::pack(keypoints.iter().map(|&index| normals[index].into()));
    let mut histograms = Vec::with_capacity(keypoints.len());
    for keypoints in places.iter().zip(&ways) {
        let sums: [_; SHELLS] = dispatch!(level, simd => fill(simd, keypoints, points, normals));
        histograms.extend((0..PointBlock::LEN).map(|lane| {
            std::array::from_fn(|shell| {
                sums[shell].map(|bin| bin[lane] / ((shell + 1) * (shell + 1)) as f32)
            })
        }));
    }
    histograms.truncate(keypoints.len());
    histograms
}

/// Sixteen keypoints lie across the lanes, so no sum crosses lanes and nothing is scattered.
#[simd]
fn fill<S: Simd, const SHELLS: usize>(
    simd: S,
    (places, ways): (&PointBlock, &PointBlock),
    points: &[Point3<f32>],
    normals: &[Vector3<f32>],
) -> [[[f32; 16]; ANGLES]; SHELLS] {
    let (zero, one) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 1.0));
    let (mut place, mut way) = ([zero; 3], [zero; 3]);
    for axis in 0..3 {
        (place[axis], way[axis]) = (places.0[axis].simd_into(simd), ways.0[axis].simd_into(simd));
    }
    let last = (SHELLS - 1) as f32;
    let mut sums = [[zero; ANGLES]; SHELLS];
    for (points, normals) in
        points.as_chunks::<BATCH>().0.iter().zip(normals.as_chunks::<BATCH>().0)
    {
        let (mut shells, mut angles) = ([zero; BATCH], [[zero; ANGLES]; BATCH]);
        for pair in 0..BATCH {
            let (point, normal) = (points[pair], normals[pair]);
            let (x, y, z) = (place[0] - point.x, place[1] - point.y, place[2] - point.z);
            let distance = (x * x + y * y + z * z).sqrt();
            let inverse = distance.max(1e-6).recip();
            let own = (x * way[0] + y * way[1] + z * way[2]) * inverse;
            let other = (x * normal.x + y * normal.y + z * normal.z) * inverse;
            let mutual = way[0] * normal.x + way[1] * normal.y + way[2] * normal.z;
            // The keypoint itself goes to no shell.
            let shell = (distance * (last * last / REACH)).sqrt().min(last);
            shells[pair] = distance.simd_gt(1e-6).select(shell, -one);
            let parallel = (mutual * mutual).min(1.0);
            for (i, own) in thirds(own).into_iter().enumerate() {
                for (j, other) in thirds(other).into_iter().enumerate() {
                    angles[pair][6 * i + 2 * j] = own * other * (one - parallel);
                    angles[pair][6 * i + 2 * j + 1] = own * other * parallel;
                }
            }
        }
        for (shell, sums) in sums.iter_mut().enumerate() {
            let mut shares = shells;
            for share in &mut shares {
                *share = (one - (*share - shell as f32).abs()).max(0.0);
            }
            // Neighbouring points leave most shells empty.
            if (shares[0] + shares[1] + shares[2] + shares[3]).simd_gt(0.0).any_true() {
                for (bin, sum) in sums.iter_mut().enumerate() {
                    for pair in 0..BATCH {
                        *sum = shares[pair].mul_add(angles[pair][bin], *sum);
                    }
                }
            }
        }
    }
    sums.map(|shell| shell.map(Into::into))
}

/// The shares of three bins over the size of a cosine.
#[inline(always)]
fn thirds<S: Simd>(cosine: f32x16<S>) -> [f32x16<S>; 3] {
    let place = cosine.abs() * 2.0 - 1.0;
    [(-place).max(0.0), (-place.abs() + 1.0).max(0.0), place.max(0.0)]
}

/// A shell's bins with only two for each angle: the middle ones are shared out.
pub(super) fn coarser(shell: &[f32; ANGLES]) -> [f32; 8] {
    std::array::from_fn(|bin| {
        let at = |own: usize, other: usize| shell[6 * own + 2 * other + (bin & 1)];
        let (own, other) = (2 * (bin >> 2), 2 * (bin >> 1 & 1));
        at(own, other) + 0.5 * (at(1, other) + at(own, 1)) + 0.25 * at(1, 1)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plain(
        points: &[Point3<f32>],
        normals: &[Vector3<f32>],
        keypoint: usize,
    ) -> [[f32; ANGLES]; 6] {
        let hat = |value: f32, bin: usize| (1.0 - (value - bin as f32).abs()).max(0.0);
        let mut histogram = [[0.0; ANGLES]; 6];
        for other in (0..points.len()).filter(|&other| other != keypoint) {
            let step = points[other] - points[keypoint];
            let cosines = [
                normals[keypoint].dot(&step.normalize()),
                -normals[other].dot(&step.normalize()),
                normals[keypoint].dot(&normals[other]),
            ];
            let [a, b, c] = cosines.map(|cosine| 2.0 * cosine.abs());
            let place = 5.0 * (step.norm() / REACH).sqrt().min(1.0);
            for (shell, bins) in histogram.iter_mut().enumerate() {
                for (bin, sum) in bins.iter_mut().enumerate() {
                    *sum += hat(place, shell)
                        * hat(a, bin / 6)
                        * hat(b, bin / 2 % 3)
                        * hat(c * c / 4.0, bin % 2)
                        / (shell as f32 + 1.0).powi(2);
                }
            }
        }
        histogram
    }

    #[test]
    fn histograms_agree_with_a_plain_loop_at_every_vector_width() {
        let mut rng = fastrand::Rng::with_seed(3);
        let mut vector = || Vector3::from_fn(|_, _| 3.0 * rng.f32() - 1.5);
        let (points, normals): (Vec<_>, Vec<_>) =
            (0..200).map(|_| (Point3::from(vector()), vector().normalize())).unzip();
        let keypoints: Vec<_> = (0..200).step_by(11).collect();
        let mut levels = vec![Level::new(), Level::baseline()];
        #[cfg(target_arch = "x86_64")]
        levels.extend(Level::new().as_avx2().map(Level::Avx2));
        for level in levels {
            for (found, &keypoint) in
                histograms_at::<6>(level, &points, &normals, &keypoints).iter().zip(&keypoints)
            {
                let expected = plain(&points, &normals, keypoint);
                approx::assert_abs_diff_eq!(
                    found.as_flattened(),
                    expected.as_flattened(),
                    epsilon = 1e-4
                );
            }
        }
    }
}
