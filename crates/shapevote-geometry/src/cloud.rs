use nalgebra::{Isometry3, Point3, Vector3};
use rayon::prelude::*;

use crate::origin::{self, WorldPoint};
use crate::{Error, Sensor};

/// A real shape may have a few points at (0, 0, 0), such as a shared corner. More copies than this
/// are a sensor's mark for no reading.
const MOST_TRUE_ZEROS: usize = 16;

/// At least one finite point, with optional unit normals and the sensor's place.
///
/// ```
/// use shapevote_geometry::PointCloud;
///
/// let cloud = PointCloud::new(&[[1.0, 2.0, 3.0], [f32::NAN, 0.0, 0.0], [4.0, 5.0, 6.0]])?;
/// assert_eq!((cloud.len(), cloud.dropped()), (2, 1));
/// assert_eq!(cloud.input_index(1), 2);
/// assert_eq!(cloud.to_world(&cloud.points()[0]), [1.0, 2.0, 3.0].into());
/// # Ok::<(), shapevote_geometry::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct PointCloud {
    origin: Point3<f64>,
    points: Vec<Point3<f32>>,
    normals: Option<Vec<Vector3<f32>>>,
    viewpoint: Option<Point3<f64>>,
    /// Absent when every input point was kept.
    input_indices: Option<Vec<u32>>,
    dropped: usize,
}

impl PointCloud {
    /// The most points that a cloud may be given.
    pub const MAX_POINTS: usize = 500_000_000;

    /// A cloud of the valid points among `points`, which are in world coordinates.
    ///
    /// Points that are NaN, infinite or beyond ±1e15 are dropped and counted, and so is (0, 0, 0)
    /// if it occurs more than 16 times. Fails if no point is left.
    pub fn new<P: WorldPoint>(points: &[P]) -> Result<Self, Error> {
        Self::from_fn(points.len(), |index| points[index].to_world())
    }

    /// Like [`new`](Self::new), but reuses the memory of `points`.
    pub fn from_vec(mut points: Vec<[f32; 3]>) -> Result<Self, Error> {
        let count = points.len();
        let keeps_all = (1..=Self::MAX_POINTS).contains(&count)
            && origin::zeros_if_all_valid(&points).is_some_and(|zeros| zeros <= MOST_TRUE_ZEROS);
        let reach = |index: usize| {
            let [x, y, z] = points[index].map(|coordinate| coordinate.abs().to_bits());
            f32::from_bits(x.max(y).max(z)).into()
        };
        let input_indices = if keeps_all { None } else { kept_indices(count, reach)? };
        keep_only(&mut points, input_indices.as_deref());
        let (origin, dropped) =
            (origin::median(points.len(), |index| points[index].to_world()), count - points.len());
        let points = origin::to_local_in_place(&origin, points);
        Ok(Self { input_indices, dropped, ..Self::from_local(origin, points, None) })
    }

    /// Like [`new`](Self::new), for `count` points that are decoded on demand, each a few times.
    pub fn from_fn(
        count: usize,
        point: impl Fn(usize) -> Point3<f64> + Sync,
    ) -> Result<Self, Error> {
        let input_indices = kept_indices(count, |index| {
            let bits = point(index).map(|coordinate| coordinate.abs().to_bits());
            f64::from_bits(bits.x.max(bits.y).max(bits.z))
        })?;
        let kept = input_indices.as_ref().map_or(count, Vec::len);
        let kept_point = |index: usize| {
            point(input_indices.as_ref().map_or(index, |indices| indices[index] as usize))
        };
        let origin = origin::median(kept, kept_point);
        let points = origin::all_to_local(&origin, kept, kept_point);
        Ok(Self { input_indices, dropped: count - kept, ..Self::from_local(origin, points, None) })
    }

    /// A cloud from parts that are known to be valid.
    pub(crate) fn from_local(
        origin: Point3<f64>,
        points: Vec<Point3<f32>>,
        normals: Option<Vec<Vector3<f32>>>,
    ) -> Self {
        Self { origin, points, normals, viewpoint: None, input_indices: None, dropped: 0 }
    }

    /// Attaches one normal for each *input* point, dropped ones included.
    ///
    /// They are scaled to unit length. If any kept point's normal is zero or not finite, none are
    /// attached, so that all are estimated where they are needed. Fails on a wrong count.
    pub fn with_normals<N: WorldPoint>(self, normals: &[N]) -> Result<Self, Error> {
        let single = |normal: &N| normal.to_world().map(|component| component as f32).into();
        self.with_normals_from_vec(normals.iter().map(single).collect())
    }

    /// Like [`with_normals`](Self::with_normals), but reuses the memory of `normals`.
    pub fn with_normals_from_vec(mut self, mut normals: Vec<[f32; 3]>) -> Result<Self, Error> {
        Error::check_length("normals", normals.len(), self.len() + self.dropped)?;
        keep_only(&mut normals, self.input_indices.as_deref());
        let to_unit = |normal: &mut [f32; 3]| {
            let double = normal.to_world().coords;
            let scale = double.norm().recip();
            *normal = (double * scale).map(|component| component as f32).into();
            scale.is_normal()
        };
        let all_to_unit = |normals: &mut [[f32; 3]]| normals.iter_mut().all(to_unit);
        let are_usable = normals.par_chunks_mut(origin::POINTS_A_TASK).all(all_to_unit);
        self.normals = are_usable.then(|| normals.into_iter().map(Vector3::from).collect());
        Ok(self)
    }

    pub(crate) fn set_normals(&mut self, normals: Vec<Vector3<f32>>) {
        self.normals = Some(normals);
    }

    /// Forgets the normals.
    #[must_use]
    pub fn without_normals(mut self) -> Self {
        self.normals = None;
        self
    }

    /// Sets or clears the sensor's place, in world coordinates. Fails if it is not finite.
    pub fn with_viewpoint(mut self, viewpoint: Option<Point3<f64>>) -> Result<Self, Error> {
        if viewpoint.is_some_and(|viewpoint| !origin::is_valid(&viewpoint)) {
            return Err(Error::InvalidOption { name: "the viewpoint", requirement: "finite" });
        }
        self.viewpoint = viewpoint;
        Ok(self)
    }

    /// How many points were kept; at least one.
    #[expect(clippy::len_without_is_empty, reason = "a cloud is never empty")]
    pub fn len(&self) -> usize {
        self.points.len()
    }

    /// The points, as offsets from [`origin`](Self::origin).
    pub fn points(&self) -> &[Point3<f32>] {
        &self.points
    }

    /// One unit normal a point, if the cloud has them.
    pub fn normals(&self) -> Option<&[Vector3<f32>]> {
        self.normals.as_deref()
    }

    /// The world position of local (0, 0, 0).
    pub fn origin(&self) -> Point3<f64> {
        self.origin
    }

    /// The sensor's place in world coordinates, if it was given. [`sensor`](Self::sensor) tests it.
    pub fn viewpoint(&self) -> Option<Point3<f64>> {
        self.viewpoint
    }

    /// How many input points were invalid.
    pub fn dropped(&self) -> usize {
        self.dropped
    }

    /// Where the point at `index`, which is below [`len`](Self::len), stood in the input.
    #[inline]
    pub fn input_index(&self, index: usize) -> usize {
        let kept = self.input_indices.as_ref().and_then(|indices| indices.get(index));
        kept.map_or(index, |&input| input as usize)
    }

    /// A local point in world coordinates.
    #[inline]
    pub fn to_world(&self, local: &Point3<f32>) -> Point3<f64> {
        origin::to_world(&self.origin, local)
    }

    /// A world point in local coordinates.
    #[inline]
    pub fn to_local(&self, world: &Point3<f64>) -> Point3<f32> {
        origin::to_local(&self.origin, world)
    }

    /// The lowest and highest corner of the axis-aligned box, in world coordinates.
    pub fn bounds(&self) -> [Point3<f64>; 2] {
        origin::bounds(&self.points).map(|corner| self.to_world(&corner))
    }

    /// A new cloud of the points at `indices`, with their normals, the origin and the viewpoint.
    ///
    /// Fails if `indices` is empty or has one past the end.
    pub fn select(&self, indices: &[u32]) -> Result<Self, Error> {
        if indices.is_empty() || indices.iter().any(|&index| index as usize >= self.len()) {
            let requirement = "one or more indices of points";
            return Err(Error::InvalidOption { name: "the selection", requirement });
        }
        Ok(self.gathered(indices))
    }

    /// Up to `count` points from all over the cloud, and at least one, without its strays: points
    /// four times farther out than 99 % of the others, one of which would set the shape's size.
    #[must_use]
    pub fn bulk(&self, count: usize) -> Self {
        // The local origin is the points' median, which strays do not move.
        let reach = |index: usize| self.points[index].coords.amax();
        let sample = || crate::stratified_indices(self.len(), count.max(1));
        let mut reaches: Vec<f32> = sample().map(reach).collect();
        let rank = (reaches.len() - 1) * 99 / 100;
        let limit = 4.0 * *reaches.select_nth_unstable_by(rank, f32::total_cmp).1;
        let kept = sample().filter(|&index| reach(index) <= limit).map(|index| index as u32);
        self.gathered(&kept.collect::<Vec<_>>())
    }

    fn gathered(&self, indices: &[u32]) -> Self {
        fn gather<T: Copy>(values: &[T], indices: &[u32]) -> Vec<T> {
            indices.iter().map(|&index| values[index as usize]).collect()
        }
        let normals = self.normals().map(|normals| gather(normals, indices));
        let cloud = Self::from_local(self.origin, gather(&self.points, indices), normals);
        Self { viewpoint: self.viewpoint, ..cloud }
    }

    /// The cloud scaled about the world's origin and then moved rigidly.
    ///
    /// Its [`sensor`](Self::sensor) moves along: one that was assumed at the origin becomes the
    /// viewpoint.
    ///
    /// Fails if the scale is not positive or the result is not finite.
    pub fn transformed(
        &self,
        target_from_source: &Isometry3<f64>,
        scale: f64,
    ) -> Result<Self, Error> {
        let (origin, points) =
            origin::transform(&self.origin, &self.points, target_from_source, scale)?;
        let rotation = target_from_source.rotation.cast::<f32>().to_rotation_matrix();
        let normals = self.normals().map(|normals| normals.iter().map(|n| rotation * n).collect());
        let origin_moves = target_from_source.translation.vector != Vector3::zeros();
        let viewpoint = if origin_moves && self.sensor() == Sensor::AssumedAtOrigin {
            Some(Point3::origin())
        } else {
            self.viewpoint
        };
        Self {
            origin,
            points,
            normals,
            viewpoint: None,
            input_indices: self.input_indices.clone(),
            dropped: self.dropped,
        }
        .with_viewpoint(viewpoint.map(|viewpoint| target_from_source * (viewpoint * scale)))
    }
}

/// The indices of the points that a cloud keeps, or `None` if it keeps all. Fails if it keeps none.
///
/// `reach` gives a point's largest absolute coordinate. Compared by their bits, NaN is the largest.
fn kept_indices(
    count: usize,
    reach: impl Fn(usize) -> f64 + Sync,
) -> Result<Option<Vec<u32>>, Error> {
    Error::check_limit("points", count, PointCloud::MAX_POINTS)?;
    // A bit a point, so that each is decoded once, before it is known whether zeros stay.
    let valid_and_zero = |word: usize| {
        let (mut valid, mut zero) = (0_u64, 0_u64);
        for bit in 0..(count - 64 * word).min(64) {
            let reach = reach(64 * word + bit);
            valid |= u64::from(reach <= origin::LARGEST_COORDINATE) << bit;
            zero |= u64::from(reach.to_bits() == 0) << bit;
        }
        [valid, zero]
    };
    let words = (0..count.div_ceil(64)).into_par_iter().with_min_len(origin::POINTS_A_TASK / 64);
    let words: Vec<_> = words.map(valid_and_zero).collect();
    let [valid, zeros] = [0, 1].map(|at| words.iter().map(|it| it[at].count_ones() as usize).sum());
    let keeps_zeros = zeros <= MOST_TRUE_ZEROS;
    let kept = if keeps_zeros { valid } else { valid - zeros };
    if kept == 0 {
        return Err(Error::NoPoints { dropped: count });
    }
    Ok((kept < count).then(|| {
        let stay = |[valid, zero]: [u64; 2]| if keeps_zeros { valid } else { valid & !zero };
        set_bits(&words.into_iter().map(stay).collect::<Vec<_>>(), kept)
    }))
}

/// The places of the `count` bits that are set in `words`.
fn set_bits(words: &[u64], count: usize) -> Vec<u32> {
    let mut indices = vec![0; count];
    let (mut rest, mut tasks) = (indices.as_mut_slice(), Vec::new());
    for words in words.chunks(origin::POINTS_A_TASK / 64) {
        let share;
        (share, rest) = rest.split_at_mut(words.iter().map(|it| it.count_ones() as usize).sum());
        tasks.push((words, share));
    }
    tasks.into_par_iter().enumerate().for_each(|(task, (words, share))| {
        let mut slots = share.iter_mut();
        for (first, mut bits) in
            (task * origin::POINTS_A_TASK..).step_by(64).zip(words.iter().copied())
        {
            while bits != 0
                && let Some(slot) = slots.next()
            {
                *slot = first as u32 + bits.trailing_zeros();
                bits &= bits - 1;
            }
        }
    });
    indices
}

/// Keeps the items at the ascending `indices`, or all if there are none.
fn keep_only(items: &mut Vec<[f32; 3]>, indices: Option<&[u32]>) {
    if let Some(indices) = indices {
        let slice = items.as_mut_slice();
        indices.iter().enumerate().for_each(|(to, &from)| slice[to] = slice[from as usize]);
        items.truncate(indices.len());
        items.shrink_to_fit();
    }
}
