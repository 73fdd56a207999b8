use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use nalgebra::{Isometry3, Point3};
use rayon::prelude::*;

use crate::Error;
use crate::origin::{self, WorldPoint};

/// At least one triangle over finite vertices, each of which some triangle uses.
///
/// Nothing is assumed of winding or connectivity: polygon soups are welcome.
///
/// ```
/// use shapevote_geometry::Mesh;
///
/// let mesh = Mesh::new(&[[0.0, 0.0, 0.0], [2.0, 0.0, 0.0], [0.0, 3.0, 0.0]], vec![[0, 1, 2]])?;
/// assert_eq!(mesh.area(), 3.0);
/// # Ok::<(), shapevote_geometry::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Mesh {
    origin: Point3<f64>,
    vertices: Vec<Point3<f32>>,
    triangles: Vec<[u32; 3]>,
}

impl Mesh {
    /// The most triangles that a mesh may have.
    pub const MAX_TRIANGLES: usize = 200_000_000;

    /// A mesh over `vertices`, which are in world coordinates. Unused vertices are left out.
    ///
    /// Fails if there is no triangle, or one uses a vertex that is missing or not finite.
    pub fn new<P: WorldPoint>(vertices: &[P], triangles: Vec<[u32; 3]>) -> Result<Self, Error> {
        Self::from_fn(vertices.len(), |index| vertices[index].to_world(), triangles)
    }

    /// Like [`new`](Self::new), for `count` vertices that are decoded on demand.
    pub fn from_fn(
        count: usize,
        vertex: impl Fn(usize) -> Point3<f64> + Sync,
        triangles: Vec<[u32; 3]>,
    ) -> Result<Self, Error> {
        let used = used_vertices(count, &triangles)?;
        Self::from_used(&used, vertex, triangles)
    }

    /// Like [`new`](Self::new), but reuses the memory of `vertices` if all are used.
    pub fn from_vec(vertices: Vec<[f32; 3]>, triangles: Vec<[u32; 3]>) -> Result<Self, Error> {
        let used = used_vertices(vertices.len(), &triangles)?;
        let vertex = |index: usize| vertices[index].to_world();
        if used.contains(&false) || origin::zeros_if_all_valid(&vertices).is_none() {
            return Self::from_used(&used, vertex, triangles);
        }
        let corners = triangles.as_flattened();
        let origin = origin::median(corners.len(), |corner| vertex(corners[corner] as usize));
        Ok(Self { origin, vertices: origin::to_local_in_place(&origin, vertices), triangles })
    }

    fn from_used(
        used: &[bool],
        vertex: impl Fn(usize) -> Point3<f64> + Sync,
        mut triangles: Vec<[u32; 3]>,
    ) -> Result<Self, Error> {
        let (count, corners) = (used.len(), triangles.as_flattened_mut());
        let origin = origin::median(corners.len(), |corner| vertex(corners[corner] as usize));
        let indices = (0..count).into_par_iter().with_min_len(origin::POINTS_A_TASK);
        let is_invalid = |&index: &usize| used[index] && !origin::is_valid(&vertex(index));
        if let Some(index) = indices.filter(is_invalid).min() {
            let corner = corners.iter().position(|&corner| corner as usize == index);
            return Err(Error::InvalidVertex { triangle: corner.unwrap_or(0) / 3, vertex: index });
        }
        let mut vertices = origin::all_to_local(&origin, count, vertex);
        if used.contains(&false) {
            let mut is_used = used.iter();
            vertices.retain(|_| is_used.next() == Some(&true));
            vertices.shrink_to_fit();
            let used_before = |next: &mut u32, &used: &bool| {
                Some(std::mem::replace(next, *next + u32::from(used)))
            };
            let new_indices: Vec<u32> = used.iter().scan(0, used_before).collect();
            corners.iter_mut().for_each(|corner| *corner = new_indices[*corner as usize]);
        }
        Ok(Self { origin, vertices, triangles })
    }

    /// The vertices, as offsets from [`origin`](Self::origin).
    pub fn vertices(&self) -> &[Point3<f32>] {
        &self.vertices
    }

    /// The triangles, as indices into [`vertices`](Self::vertices).
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    /// The local corners of each triangle.
    pub fn corners(&self) -> impl ExactSizeIterator<Item = [Point3<f32>; 3]> + Clone + '_ {
        self.triangles.iter().map(|&[a, b, c]| {
            [self.vertices[a as usize], self.vertices[b as usize], self.vertices[c as usize]]
        })
    }

    /// The world position of local (0, 0, 0).
    pub fn origin(&self) -> Point3<f64> {
        self.origin
    }

    /// A local point in world coordinates.
    #[inline]
    pub fn to_world(&self, local: &Point3<f32>) -> Point3<f64> {
        origin::to_world(&self.origin, local)
    }

    /// The lowest and highest corner of the axis-aligned box, in world coordinates.
    pub fn bounds(&self) -> [Point3<f64>; 2] {
        origin::bounds(&self.vertices).map(|corner| self.to_world(&corner))
    }

    /// The summed area of the triangles.
    pub fn area(&self) -> f64 {
        self.corners().map(|corners| area_vector(&corners).norm()).sum()
    }

    /// The mesh scaled about the world's origin and then moved rigidly.
    ///
    /// Fails if the scale is not positive or the result is not finite.
    pub fn transformed(
        &self,
        target_from_source: &Isometry3<f64>,
        scale: f64,
    ) -> Result<Self, Error> {
        let (origin, vertices) =
            origin::transform(&self.origin, &self.vertices, target_from_source, scale)?;
        Ok(Self { origin, vertices, triangles: self.triangles.clone() })
    }
}

/// For each of `count` vertices, whether a triangle uses it. Checks the counts and the indices.
fn used_vertices(count: usize, triangles: &[[u32; 3]]) -> Result<Vec<bool>, Error> {
    Error::check_limit("triangles", triangles.len(), Mesh::MAX_TRIANGLES)?;
    Error::check_limit("vertices", count, 3 * Mesh::MAX_TRIANGLES)?;
    if triangles.is_empty() {
        return Err(Error::NoTriangles);
    }
    let used: Vec<_> = (0..count).map(|_| AtomicBool::new(false)).collect();
    let (corners, task) = (triangles.as_flattened(), 3 * origin::POINTS_A_TASK);
    let mark_until_stray = |(chunk, corners): (usize, &[u32])| {
        let used = used.as_slice();
        let mark = |&index: &u32| used.get(index as usize).map(|it| it.store(true, Relaxed));
        corners.iter().position(|index| mark(index).is_none()).map(|at| chunk * task + at)
    };
    match corners.par_chunks(task).enumerate().filter_map(mark_until_stray).min() {
        Some(corner) => {
            let (triangle, vertex) = (corner / 3, corners[corner] as usize);
            Err(Error::VertexOutOfRange { triangle, vertex, vertices: count })
        }
        None => Ok(used.into_iter().map(AtomicBool::into_inner).collect()),
    }
}

/// A triangle's normal by the right-hand rule, as long as its area; in `f64`, so no unit overflows.
#[inline]
pub(crate) fn area_vector([a, b, c]: &[Point3<f32>; 3]) -> nalgebra::Vector3<f64> {
    (b - a).map(f64::from).cross(&(c - a).map(f64::from)) * 0.5
}
