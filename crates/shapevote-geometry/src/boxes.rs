//! Diameters and approximate minimum-volume boxes (Barequet and Har-Peled 2001).

use fearless_simd::{Level, dispatch, f32x16, prelude::*, u32x16};
use fearless_simd_macros::simd;
use nalgebra::{Isometry3, Matrix3, Point3, Rotation3, UnitQuaternion, Vector2, Vector3};

use crate::{PointBlock, spiral_direction};

/// Directions along which both extreme points are kept. Any other is within 13° of one of them.
const DIRECTIONS: usize = 64;

/// The paper's grid of trial axes: whole combinations of the first box's, up to this factor.
const GRID_REACH: i32 = 2;

/// Rounds of turning the box about each of its own axes; it seldom improves after the second.
const POLISH_ROUNDS: usize = 3;

/// A box in any orientation.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct OrientedBox {
    /// Maps the box's own frame, centred and along its edges, to the one that it lies in.
    pub parent_from_box: Isometry3<f64>,
    /// Its full lengths along its own axes.
    pub extents: Vector3<f64>,
}

impl OrientedBox {
    /// A box of nearly least volume around the finite `points`, in their coordinates, with its
    /// longest side first. There is none without a finite point. It takes linear time.
    ///
    /// ```
    /// use nalgebra::Point3;
    /// use shapevote_geometry::OrientedBox;
    ///
    /// let diamond = [[1.0, 0.0], [0.0, 1.0], [-1.0, 0.0], [0.0, -1.0]].map(|[x, y]| Point3::new(x, y, 0.0));
    /// let found = OrientedBox::around(&diamond).unwrap();
    /// assert!((found.extents.x * found.extents.y - 2.0).abs() < 1e-6);
    /// ```
    pub fn around(points: &[Point3<f32>]) -> Option<Self> {
        let mut core = extremes(points, &Matrix3::identity());
        let [start, end] = farthest_pair(&core)?;
        let length = (end - start).norm();
        let first = fit_about(&core, &(end - start), length);
        // Seen in that box's proportions, a thin shape's sides get as many directions as its ends.
        let [low, high] = span(&core, &first.axes);
        let squeeze =
            Matrix3::from_diagonal(&(high - low).map(|side| 1.0 / (side / length + 1e-3)));
        core.extend(extremes(points, &(first.axes * squeeze)));
        core.sort_by(|a, b| {
            a.as_slice().partial_cmp(b.as_slice()).unwrap_or(std::cmp::Ordering::Equal)
        });
        core.dedup();

        let steps = || -GRID_REACH..=GRID_REACH;
        let grid = steps().flat_map(|i| steps().flat_map(move |j| steps().map(move |k| [i, j, k])));
        let trials = grid
            .filter(|&step| step > [0; 3])
            .map(|step| first.axes * Vector3::from(step).cast::<f64>());
        let mut fits: Vec<_> =
            trials.chain([Vector3::z()]).map(|axis| fit_about(&core, &axis, length)).collect();
        fits.sort_by(|a, b| a.volume.total_cmp(&b.volume));
        let polished = fits.into_iter().take(3).map(|mut best| {
            for turn in 0..3 * POLISH_ROUNDS {
                let fit = fit_about(&core, &best.axes.column(turn % 2).into(), length);
                best = if fit.volume <= best.volume { fit } else { best };
            }
            best
        });
        let best = polished.min_by(|a, b| a.volume.total_cmp(&b.volume))?;

        let finite: Vec<_> = points
            .iter()
            .map(|point| point.coords.cast::<f64>())
            .filter(|point| point.sum().is_finite())
            .collect();
        let [low, high] = span(&finite, &best.axes);
        let mut order = [0, 1, 2];
        order.sort_by(|&a, &b| (high[b] - low[b]).total_cmp(&(high[a] - low[a])));
        let (x, y) = (best.axes.column(order[0]), best.axes.column(order[1]));
        let rotation = Rotation3::from_basis_unchecked(&[x.into(), y.into(), x.cross(&y)]);
        let centre = best.axes * (low + high) / 2.0;
        Some(Self {
            parent_from_box: Isometry3::from_parts(
                centre.into(),
                UnitQuaternion::from_rotation_matrix(&rotation),
            ),
            extents: order.map(|axis| high[axis] - low[axis]).into(),
        })
    }

    /// The same box in another frame.
    #[must_use]
    pub fn transformed(&self, target_from_parent: &Isometry3<f64>) -> Self {
        Self { parent_from_box: target_from_parent * self.parent_from_box, ..*self }
    }

    /// The eight corners. Bit `i` of a corner's index says on which side of axis `i` it lies.
    pub fn corners(&self) -> [Point3<f64>; 8] {
        std::array::from_fn(|bits| {
            let corner =
                [0, 1, 2].map(|axis| self.extents[axis] * ((bits >> axis & 1) as f64 - 0.5));
            self.parent_from_box * Point3::from(corner)
        })
    }
}

/// The distance between the two finite points that are farthest apart, at most 3 % too short and
/// usually exact; 0 without points. It takes linear time.
pub fn diameter(points: &[Point3<f32>]) -> f32 {
    farthest_pair(&extremes(points, &Matrix3::identity()))
        .map_or(0.0, |[a, b]| (a - b).norm() as f32)
}

fn farthest_pair(points: &[Vector3<f64>]) -> Option<[Vector3<f64>; 2]> {
    let pairs = (0..points.len()).flat_map(|a| (0..=a).map(move |b| [a, b]));
    let pair = pairs.max_by_key(|&[a, b]| (points[a] - points[b]).norm_squared().to_bits())?;
    Some(pair.map(|index| points[index]))
}

/// The first and last point along each of an even set of directions, mapped by `warp`.
fn extremes(points: &[Point3<f32>], warp: &Matrix3<f64>) -> Vec<Vector3<f64>> {
    let warp = warp.cast::<f32>();
    let directions = PointBlock::pack(
        (0..DIRECTIONS)
            .map(|index| (warp * spiral_direction(index, 2 * DIRECTIONS)).normalize().into()),
    );
    let indices = directions
        .iter()
        .flat_map(|block| dispatch!(Level::new(), simd => extremes_along(simd, points, block)));
    indices
        .flatten()
        .filter_map(|index| points.get(index as usize))
        .map(|point| point.coords.cast())
        .collect()
}

#[simd]
fn extremes_along<S: Simd>(
    simd: S,
    points: &[Point3<f32>],
    directions: &PointBlock,
) -> [[u32; 16]; 2] {
    let [x, y, z] = directions.load(simd);
    let (mut low, mut high) =
        (f32x16::splat(simd, f32::INFINITY), f32x16::splat(simd, f32::NEG_INFINITY));
    let (mut first, mut last) = (u32x16::splat(simd, u32::MAX), u32x16::splat(simd, u32::MAX));
    for (point, index) in points.iter().zip(0..u32::MAX) {
        let along = x * point.x + y * point.y + z * point.z;
        let finite = along.is_finite();
        let (lower, higher) = (along.simd_lt(low) & finite, along.simd_gt(high) & finite);
        let index = u32x16::splat(simd, index);
        (low, first) = (lower.select(along, low), lower.select(index, first));
        (high, last) = (higher.select(along, high), higher.select(index, last));
    }
    [first.into(), last.into()]
}

struct Fit {
    axes: Matrix3<f64>,
    volume: f64,
}

fn span(points: &[Vector3<f64>], axes: &Matrix3<f64>) -> [Vector3<f64>; 2] {
    let start = [Vector3::repeat(f64::INFINITY), Vector3::repeat(f64::NEG_INFINITY)];
    points
        .iter()
        .map(|point| axes.tr_mul(point))
        .fold(start, |[low, high], point| [low.inf(&point), high.sup(&point)])
}

/// The least box that has `axis` as its third: its base has a side along an edge of the outline.
fn fit_about(points: &[Vector3<f64>], axis: &Vector3<f64>, diameter: f64) -> Fit {
    let axis = axis.try_normalize(0.0).unwrap_or_else(Vector3::z);
    let across = axis.cross(&Vector3::ith(axis.iamin(), 1.0)).normalize();
    let down = axis.cross(&across);
    let hull = outline(
        points.iter().map(|point| Vector2::new(point.dot(&across), point.dot(&down))).collect(),
    );
    // With this margin on every side, flat boxes still compare by area.
    let margin = 1e-4 * diameter;
    let area = |side: &Vector2<f64>| {
        let start = [Vector2::repeat(f64::INFINITY), Vector2::repeat(f64::NEG_INFINITY)];
        let turned = hull.iter().map(|point| Vector2::new(side.dot(point), side.perp(point)));
        let [low, high] =
            turned.fold(start, |[low, high], point| [low.inf(&point), high.sup(&point)]);
        (high - low).add_scalar(margin).product()
    };
    let sides = hull.windows(2).filter_map(|edge| (edge[1] - edge[0]).try_normalize(0.0));
    let side = sides.min_by_key(|side| area(side).to_bits()).unwrap_or_else(Vector2::x);
    let first = across * side.x + down * side.y;
    let axes = Matrix3::from_columns(&[first, axis.cross(&first), axis]);
    let [low, high] = span(points, &axes);
    Fit { axes, volume: (high - low).add_scalar(margin).product() }
}

/// The convex hull as a closed loop, by Andrew's monotone chain.
fn outline(mut points: Vec<Vector2<f64>>) -> Vec<Vector2<f64>> {
    points.sort_unstable_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
    let mut hull: Vec<Vector2<f64>> = Vec::new();
    for _ in 0..2 {
        let start = hull.len();
        for point in &points {
            while matches!(hull[start..], [.., a, b] if (b - a).perp(&(point - b)) <= 0.0) {
                hull.pop();
            }
            hull.push(*point);
        }
        points.reverse();
    }
    hull
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;
    use crate::fixtures::{cuboid, random_points};

    #[test]
    fn a_turned_cuboid_gets_its_own_box_back() {
        for (seed, size) in
            [[3.0, 2.0, 1.0], [1.0; 3], [50.0, 2.0, 1.0], [9.0, 8.0, 0.1]].into_iter().enumerate()
        {
            for turn in random_points(10, seed as u64) {
                let pose = Isometry3::new(Vector3::new(5.0, 6.0, 7.0), turn.coords.cast() * 3.0);
                let mesh = cuboid(size).transformed(&pose, 1.0).unwrap();
                let found = OrientedBox::around(mesh.vertices()).unwrap();
                assert_relative_eq!(found.extents, size.into(), max_relative = 0.01);
                let centre = mesh.origin() + found.parent_from_box.translation.vector;
                assert_relative_eq!(centre.coords, pose.translation.vector, epsilon = 1e-4);
            }
        }
    }

    #[test]
    fn the_box_holds_every_point_and_the_diameter_is_nearly_exact() {
        for count in [1, 2, 3, 500] {
            let mut points = random_points(count, 8);
            let exact = points
                .iter()
                .flat_map(|a| points.iter().map(move |b| (a - b).norm()))
                .fold(0.0, f32::max);
            points.push(Point3::new(f32::NAN, f32::INFINITY, 0.0));
            assert_relative_eq!(diameter(&points), exact, max_relative = 0.01);
            let found = OrientedBox::around(&points).unwrap();
            for point in &points[..count] {
                let inside =
                    found.parent_from_box.inverse_transform_point(&point.cast()).coords.abs();
                assert!((inside * 2.0 - found.extents).max() < 1e-9);
            }
        }
        assert_eq!(OrientedBox::around(&[]), None);
    }
}
