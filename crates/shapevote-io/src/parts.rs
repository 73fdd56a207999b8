//! What the readers gather, and its way to a shape.

use nalgebra::{Point3, Vector3};
use shapevote_geometry::{Mesh, PointCloud, Shape};

use crate::{Error, memory, polygon};

/// Points in the precision that the file has. A reader fills one of the two lists.
#[derive(Default)]
pub(crate) struct Points {
    pub(crate) single: Vec<[f32; 3]>,
    pub(crate) double: Vec<[f64; 3]>,
}

impl Points {
    pub(crate) fn len(&self) -> usize {
        self.single.len() + self.double.len()
    }

    #[inline]
    pub(crate) fn get(&self, index: usize) -> Option<Point3<f64>> {
        let single = || self.single.get(index).map(|triple| triple.map(f64::from));
        self.double.get(index).copied().or_else(single).map(Point3::from)
    }
}

/// Takes over the memory of `next` if `items` has none.
fn append<T: Copy>(items: &mut Vec<T>, next: Vec<T>) -> Result<(), Error> {
    if items.capacity() == 0 {
        *items = next;
    } else {
        memory::reserve(items, next.len())?;
        items.extend_from_slice(&next);
    }
    Ok(())
}

/// The content of a file, or of a piece of one.
#[derive(Default)]
pub(crate) struct Parts {
    pub(crate) points: Points,
    /// Used if there is one for each point of a cloud.
    pub(crate) normals: Vec<[f32; 3]>,
    pub(crate) triangles: Vec<[u32; 3]>,
    /// The runs of `triangles` that are fans over polygons.
    pub(crate) fans: Vec<std::ops::Range<u32>>,
    pub(crate) viewpoint: Option<Point3<f64>>,
}

impl Parts {
    /// Adds a polygon as a fan. Fewer than three corners add nothing.
    #[inline]
    pub(crate) fn push_polygon<E>(
        &mut self,
        mut corners: impl Iterator<Item = Result<u32, E>>,
    ) -> Result<(), E> {
        let Some(first) = corners.next().transpose()? else { return Ok(()) };
        let Some(mut previous) = corners.next().transpose()? else { return Ok(()) };
        let start = self.triangles.len();
        for corner in corners {
            let corner = corner?;
            self.triangles.push([first, previous, corner]);
            previous = corner;
        }
        if self.triangles.len() > start + 1 {
            self.fans.push(start as u32..self.triangles.len() as u32);
        }
        Ok(())
    }

    /// Adds a copy of a mesh at its place, wound as before even if that is mirrored.
    #[cfg(any(feature = "step", feature = "3mf"))]
    pub(crate) fn push_mesh(
        &mut self,
        vertices: &[[f64; 3]],
        triangles: &[[u32; 3]],
        scene_from_mesh: &nalgebra::Matrix4<f64>,
    ) -> Result<(), Error> {
        let (first, is_mirrored) = (self.points.len() as u32, scene_from_mesh.determinant() < 0.0);
        memory::reserve(&mut self.points.double, vertices.len())?;
        memory::reserve(&mut self.triangles, triangles.len())?;
        let placed = vertices.iter().map(|&vertex| scene_from_mesh.transform_point(&vertex.into()));
        self.points.double.extend(placed.map(<[f64; 3]>::from));
        self.triangles.extend(triangles.iter().map(|&[a, b, c]| {
            if is_mirrored { [a, c, b] } else { [a, b, c] }.map(|corner| first + corner)
        }));
        Ok(())
    }

    /// For each kind of content that first appears in `piece`, makes room for `times` as much.
    pub(crate) fn expect(&mut self, piece: &Self, times: usize) {
        fn expect<T>(items: &mut Vec<T>, count: usize) {
            if items.capacity() == 0 {
                // The count is a guess, and a list that is refused its room still grows as it must.
                items.try_reserve_exact(count).ok();
            }
        }
        expect(&mut self.points.double, piece.points.len().saturating_mul(times));
        expect(&mut self.normals, piece.normals.len().saturating_mul(times));
        expect(&mut self.triangles, piece.triangles.len().saturating_mul(times));
    }

    /// Adds the piece of the file that follows.
    pub(crate) fn append(&mut self, next: Self) -> Result<(), Error> {
        let shift = self.triangles.len() as u32;
        memory::reserve(&mut self.fans, next.fans.len())?;
        self.fans.extend(next.fans.iter().map(|fan| fan.start + shift..fan.end + shift));
        append(&mut self.triangles, next.triangles)?;
        append(&mut self.points.single, next.points.single)?;
        append(&mut self.points.double, next.points.double)?;
        append(&mut self.normals, next.normals)?;
        self.viewpoint = self.viewpoint.or(next.viewpoint);
        Error::check_limit("points", self.points.len(), PointCloud::MAX_POINTS)?;
        Error::check_limit("triangles", self.triangles.len(), Mesh::MAX_TRIANGLES)
    }

    /// For columns without names, which may as well be colours: normals have unit length, and
    /// unlike colours, some negative component.
    pub(crate) fn drop_doubtful_normals(&mut self) {
        let normals = self.normals.iter().map(|&normal| Vector3::from(normal));
        let mut normals = normals.filter(|normal| normal.norm_squared().is_normal());
        let are_unit = normals.clone().all(|normal| (normal.norm() - 1.0).abs() < 0.02);
        if !are_unit || !normals.any(|normal| normal.min() < 0.0) {
            self.normals = Vec::new();
        }
    }

    /// A mesh if there are triangles, or else a cloud.
    pub(crate) fn into_shape(mut self) -> Result<Shape, Error> {
        polygon::mend_fans(&mut self)?;
        self.triangles.shrink_to_fit();
        self.normals.shrink_to_fit();
        self.points.double.shrink_to_fit();
        // A shape keeps single precision in place, and may add an index a point.
        memory::check(4 * self.points.len() + 12 * self.points.double.len(), 1)?;
        let Self { points: Points { single, double }, normals, triangles, viewpoint, .. } = self;
        let count = single.len() + double.len();
        if !triangles.is_empty() {
            return Ok(Shape::Mesh(if double.is_empty() {
                Mesh::from_vec(single, triangles)?
            } else {
                Mesh::new(&double, triangles)?
            }));
        }
        if count == 0 {
            return Err(Error::NoGeometry("it has no points and no faces".into()));
        }
        let mut cloud = if double.is_empty() {
            PointCloud::from_vec(single)?
        } else {
            PointCloud::new(&double)?
        };
        drop(double);
        if normals.len() == count {
            cloud = cloud.with_normals_from_vec(normals)?;
        }
        Ok(cloud.with_viewpoint(viewpoint)?.into())
    }
}
