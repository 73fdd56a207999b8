use nalgebra::Vector3;

use crate::mesh::area_vector;
use crate::{Error, Mesh, PointCloud};

/// The step whose multiples fill the unit interval most evenly.
const GOLDEN_STEP: f64 = 0.618_033_988_749_894_9;

impl Mesh {
    /// `count` points spread over the surface by area, each with its triangle's normal.
    ///
    /// The sample is stratified, so it is more even than independent draws, and comes in the
    /// triangles' order. Normals follow the winding. Fails if the mesh has no area.
    pub fn sample(&self, count: usize, seed: u64) -> Result<PointCloud, Error> {
        Error::check_positive("the number of samples", count as f64)?;
        Error::check_limit("points", count, PointCloud::MAX_POINTS)?;
        let mut total = 0.0;
        let ends: Vec<f64> = self
            .corners()
            .map(|corners| {
                total += area_vector(&corners).norm();
                total
            })
            .collect();
        if total == 0.0 {
            return Err(Error::Degenerate("its triangles have no area"));
        }
        let mut rng = fastrand::Rng::with_seed(seed);
        let (mut triangle, mut across) = (0, rng.f64());
        let share = total / count as f64;
        let (points, normals) = (0..count)
            .map(|index| {
                let area = ((index as f64 + rng.f64()) * share).min(total.next_down());
                while ends[triangle] <= area {
                    triangle += 1;
                }
                let start = triangle.checked_sub(1).map_or(0.0, |before| ends[before]);
                // A triangle's area grows with the square of the distance from its first corner.
                let along = (((area - start) / (ends[triangle] - start)) as f32).sqrt();
                across += GOLDEN_STEP;
                across -= f64::from(u8::from(across >= 1.0));
                let corners @ [a, b, c] =
                    self.triangles()[triangle].map(|index| self.vertices()[index as usize]);
                let normal = area_vector(&corners).normalize().map(|component| component as f32);
                (a + (b - a + (c - b) * across as f32) * along, normal)
            })
            .unzip();
        Ok(PointCloud::from_local(self.origin(), points, Some(normals)))
    }
}

/// Up to `count` ascending indices below `len`, one at random from each of equal runs.
///
/// Unlike a fixed stride, it does not fall into step with an image's rows. The seed is fixed.
pub fn stratified_indices(len: usize, count: usize) -> impl ExactSizeIterator<Item = usize> {
    let count = count.min(len);
    let start = move |run: usize| (run as u128 * len as u128 / count as u128) as usize;
    let mut rng = fastrand::Rng::with_seed(0);
    (0..count).map(move |run| {
        if count == len { run } else { rng.u64(start(run) as u64..start(run + 1) as u64) as usize }
    })
}

/// Direction `index` of `count` that cover the sphere evenly, from +z to −z on a Fibonacci spiral.
pub fn spiral_direction(index: usize, count: usize) -> Vector3<f32> {
    let z = (1.0 - (2.0 * index as f64 + 1.0) / count as f64).clamp(-1.0, 1.0);
    let (sine, cosine) = (index as f64 * GOLDEN_STEP * std::f64::consts::TAU).sin_cos();
    let radius = (1.0 - z * z).sqrt();
    Vector3::new(radius * cosine, radius * sine, z).cast()
}

/// The value that this share of the `values` lie under, which it reorders; none if there are none.
pub fn quantile(values: &mut [f32], share: f32) -> Option<f32> {
    let rank = ((share * values.len() as f32) as usize).min(values.len().checked_sub(1)?);
    Some(*values.select_nth_unstable_by(rank, f32::total_cmp).1)
}

#[cfg(test)]
mod tests {
    use crate::fixtures::cuboid;
    use crate::{Error, Mesh};

    #[test]
    fn a_box_of_twelve_triangles_is_sampled_by_area_with_outward_normals() {
        let cloud = cuboid([1.0, 2.0, 4.0]).sample(2800, 1).unwrap();
        let (mut facing, mut central) = ([0_i32; 3], 0_i32);
        for (point, normal) in cloud.points().iter().zip(cloud.normals().unwrap()) {
            let (point, axis) = (cloud.to_world(point), normal.iamax());
            approx::assert_abs_diff_eq!(
                point[axis] * f64::from(normal[axis]),
                [0.5, 1.0, 2.0][axis],
                epsilon = 1e-5
            );
            facing[axis] += 1;
            central += i32::from(axis == 0 && point.y.abs() < 0.5 && point.z.abs() < 1.0);
        }
        assert!(
            facing
                .iter()
                .zip([1600, 800, 400])
                .all(|(found, expected)| (found - expected).abs() <= 2)
        );
        assert!((central - 400).abs() < 20, "{central}");
    }

    #[test]
    fn triangles_without_area_get_no_points() {
        let vertices = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [9.0, 0.0, 0.0]];
        let line = Mesh::new(&vertices, vec![[0, 1, 3]]).unwrap();
        assert!(matches!(line.sample(10, 0), Err(Error::Degenerate(_))));
        let mixed = Mesh::new(&vertices, vec![[0, 1, 3], [0, 1, 2], [3, 3, 3]]).unwrap();
        assert!(mixed.sample(500, 0).unwrap().bounds()[1].x <= 1.0);
    }
}
