//! The split of world coordinates into an `f64` origin and `f32` offsets.

use nalgebra::{Isometry3, Point3, Vector3};
use rayon::prelude::*;

use crate::Error;

/// Squared distances between points within this range fit an `f32`. Scanners that write
/// `FLT_MAX` for no reading fall outside it.
pub(crate) const LARGEST_COORDINATE: f64 = 1e15;

/// The origin only has to lie amid the points, so the median of this many is enough.
const MEDIAN_SAMPLE: usize = 1024;

/// Fewer points than this are converted sooner than another thread wakes up.
pub(crate) const POINTS_A_TASK: usize = 1 << 16;

/// A point as callers hold it: `[f32; 3]`, `[f64; 3]`, or a nalgebra point or vector of either.
pub trait WorldPoint: Copy + Sync {
    /// The point in double precision.
    fn to_world(self) -> Point3<f64>;
}

macro_rules! world_point {
    ($($kind:ty),*) => {$(
        impl WorldPoint for $kind {
            #[inline]
            fn to_world(self) -> Point3<f64> {
                Point3::new(self[0].into(), self[1].into(), self[2].into())
            }
        }
    )*};
}
world_point!([f32; 3], [f64; 3], Point3<f32>, Point3<f64>, Vector3<f32>, Vector3<f64>);

#[inline]
pub(crate) fn is_valid(point: &Point3<f64>) -> bool {
    let fits = |coordinate: f64| coordinate.abs() <= LARGEST_COORDINATE;
    fits(point.x) & fits(point.y) & fits(point.z)
}

/// The per-axis median of an even sample of `count` points: unlike a mean, a stray cannot move it.
pub(crate) fn median(count: usize, point: impl Fn(usize) -> Point3<f64>) -> Point3<f64> {
    let step = count.div_ceil(MEDIAN_SAMPLE);
    let mut sample: Vec<_> = (0..count).step_by(step).map(point).collect();
    let middle = sample.len() / 2;
    Point3::from([0, 1, 2].map(|axis| {
        sample.select_nth_unstable_by(middle, |a, b| a[axis].total_cmp(&b[axis])).1[axis]
    }))
}

#[inline]
pub(crate) fn to_local(origin: &Point3<f64>, point: &Point3<f64>) -> Point3<f32> {
    (point - origin).map(|offset| offset as f32).into()
}

/// How many of `points` are (0, 0, 0), or `None` if any is invalid.
pub(crate) fn zeros_if_all_valid(points: &[[f32; 3]]) -> Option<usize> {
    // Plain loops over coordinates become vector code, so points are looked at only if need be.
    let zeros_if_valid = |points: &[[f32; 3]]| {
        let (mut invalid, mut zeros) = (0_u32, 0_u32);
        for coordinate in points.as_flattened() {
            invalid +=
                u32::from(coordinate.is_nan() | (coordinate.abs() > LARGEST_COORDINATE as f32));
            zeros += u32::from(*coordinate == 0.0);
        }
        let count = || points.iter().filter(|&point| *point == [0.0; 3]).count();
        (invalid == 0).then(|| if zeros < 3 { 0 } else { count() })
    };
    points.par_chunks(POINTS_A_TASK).map(zeros_if_valid).sum()
}

/// [`to_local`] of `count` points.
pub(crate) fn all_to_local(
    origin: &Point3<f64>,
    count: usize,
    point: impl Fn(usize) -> Point3<f64> + Sync,
) -> Vec<Point3<f32>> {
    let indices = (0..count).into_par_iter().with_min_len(POINTS_A_TASK);
    indices.map(|index| to_local(origin, &point(index))).collect()
}

/// [`to_local`] of all `points` in their own memory, for an `origin` that an `f32` holds exactly.
pub(crate) fn to_local_in_place(
    origin: &Point3<f64>,
    mut points: Vec<[f32; 3]>,
) -> Vec<Point3<f32>> {
    let shifts: [f32; 12] = std::array::from_fn(|at| origin[at % 3] as f32);
    points.par_chunks_mut(POINTS_A_TASK).for_each(|points| {
        let shift = |coordinates: &mut [f32]| {
            coordinates.iter_mut().zip(shifts).for_each(|(coordinate, by)| *coordinate -= by);
        };
        let (fours, rest) = points.as_flattened_mut().as_chunks_mut::<12>();
        fours.iter_mut().for_each(|four| shift(four));
        shift(rest);
    });
    points.into_iter().map(Point3::from).collect()
}

#[inline]
pub(crate) fn to_world(origin: &Point3<f64>, point: &Point3<f32>) -> Point3<f64> {
    origin + point.coords.map(f64::from)
}

/// The lowest and highest corner of the axis-aligned box around local points.
pub(crate) fn bounds(points: &[Point3<f32>]) -> [Point3<f32>; 2] {
    let (mut low, mut high) = ([f32::INFINITY; 3], [f32::NEG_INFINITY; 3]);
    for point in points {
        for axis in 0..3 {
            low[axis] = if point[axis] < low[axis] { point[axis] } else { low[axis] };
            high[axis] = if point[axis] > high[axis] { point[axis] } else { high[axis] };
        }
    }
    [low.into(), high.into()]
}

/// An origin and its offsets, scaled about the world's origin and then moved rigidly.
pub(crate) fn transform(
    origin: &Point3<f64>,
    points: &[Point3<f32>],
    target_from_source: &Isometry3<f64>,
    scale: f64,
) -> Result<(Point3<f64>, Vec<Point3<f32>>), Error> {
    Error::check_positive("the scale", scale)?;
    let linear = (target_from_source.rotation.to_rotation_matrix().matrix() * scale).cast::<f32>();
    let origin = target_from_source * (origin * scale);
    let points: Vec<_> = points.iter().map(|point| linear * point).collect();
    if !points.iter().all(|point| is_valid(&to_world(&origin, point))) {
        let requirement = "finite, and keep every point within ±1e15";
        return Err(Error::InvalidOption { name: "the pose and scale", requirement });
    }
    Ok((origin, points))
}

/// The mean of the points that are not strays, and the radius about it that holds 99 % of all.
pub(crate) fn bulk_sphere(points: &[Vector3<f32>]) -> (Vector3<f32>, f32) {
    let sample: Vec<_> = crate::stratified_indices(points.len(), MEDIAN_SAMPLE)
        .map(|index| points[index].cast::<f64>())
        .collect();
    let radius_about = |centre: Vector3<f64>| {
        let mut radii: Vec<f64> = sample.iter().map(|point| (point - centre).norm()).collect();
        *radii.select_nth_unstable_by(sample.len() * 99 / 100, f64::total_cmp).1
    };
    let middle = median(sample.len(), |index| sample[index].into()).coords;
    let reach = 2.0 * radius_about(middle);
    let bulk = || sample.iter().filter(|&point| (point - middle).norm() <= reach);
    let centre = bulk().sum::<Vector3<f64>>() / bulk().count() as f64;
    (centre.cast(), radius_about(centre) as f32)
}
