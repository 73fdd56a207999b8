//! Any shape as evenly spread points of unit size.

use nalgebra::{Point3, Vector3};
use shapevote_geometry::{Mesh, PointCloud, grid_keypoints, stratified_indices};

use super::strays::without_strays;
use crate::Error;

/// Points that a shape's size and views are taken from: several for each pixel of a view.
pub(super) const DENSE_POINTS: usize = 16_384;

/// Points of a large cloud that are looked at before it is evened out.
const MOST_POINTS: usize = 16 * DENSE_POINTS;

/// Fewer distinct points are not a surface, whatever they are.
const FEWEST_POINTS: usize = 12;

/// Points on a surface, with their centroid at the origin and a root-mean-square radius of 1.
#[derive(Debug, Clone)]
pub struct NormalisedSurface {
    pub(super) points: Vec<Point3<f32>>,
    /// A mesh's exact normal at each point.
    pub(super) facets: Option<Vec<Vector3<f32>>>,
    /// The centroid, in the shape's world coordinates.
    pub(super) centre: Point3<f64>,
    /// The root-mean-square radius, in the shape's unit.
    pub(super) size: f64,
}

impl NormalisedSurface {
    /// Samples a mesh. Fails if it has no area.
    pub fn of_mesh(mesh: &Mesh) -> Result<Self, Error> {
        let cloud = mesh.sample(DENSE_POINTS, 0)?;
        Ok(Self { facets: cloud.normals().map(<[_]>::to_vec), ..Self::normalised(&cloud)? })
    }

    /// Leaves out strays, and thins the cloud where it is denser than elsewhere. Fails if fewer
    /// than twelve distinct points are left.
    pub fn of_cloud(cloud: &PointCloud) -> Result<Self, Error> {
        let cloud = cloud.bulk(MOST_POINTS);
        let first = Self::normalised(&cloud)?;
        let mut spacing = 0.02;
        let mut kept = grid_keypoints(&first.points, spacing)?;
        // On a surface, the count falls with the square of the spacing.
        if kept.len() > DENSE_POINTS {
            spacing *= (kept.len() as f32 / DENSE_POINTS as f32).sqrt();
            kept = grid_keypoints(&first.points, spacing)?;
        }
        let kept = without_strays(&first.points, kept);
        if kept.len() < FEWEST_POINTS {
            return Err(Error::TooFewPoints { found: kept.len(), needed: FEWEST_POINTS });
        }
        Self::normalised(&cloud.select(&kept)?)
    }

    fn normalised(cloud: &PointCloud) -> Result<Self, Error> {
        let offsets = || cloud.points().iter().map(|point| point.coords.cast::<f64>());
        let centre = offsets().sum::<Vector3<f64>>() / cloud.len() as f64;
        let squares: f64 = offsets().map(|offset| (offset - centre).norm_squared()).sum();
        let size = (squares / cloud.len() as f64).sqrt();
        if !size.is_normal() {
            return Err(Error::TooFewPoints { found: 1, needed: FEWEST_POINTS });
        }
        let scale = size.recip();
        let points = offsets().map(|offset| ((offset - centre) * scale).cast().into()).collect();
        Ok(Self { points, facets: None, centre: cloud.origin() + centre, size })
    }

    /// The part of it that `is_kept`, centred and scaled anew. Fails if that is next to nothing.
    pub fn part(&self, is_kept: impl Fn(&Point3<f32>) -> bool) -> Result<Self, Error> {
        let kept = || (0..self.points.len()).filter(|&index| is_kept(&self.points[index]));
        let points: Vec<_> = kept().map(|index| self.points[index]).collect();
        if points.len() < FEWEST_POINTS {
            return Err(Error::TooFewPoints { found: points.len(), needed: FEWEST_POINTS });
        }
        let part = Self::normalised(&PointCloud::new(&points)?)?;
        Ok(Self {
            facets: self.facets.as_ref().map(|facets| kept().map(|index| facets[index]).collect()),
            centre: self.to_world(&part.centre.cast()),
            size: self.size * part.size,
            points: part.points,
        })
    }

    /// Up to 16,384 points.
    pub fn points(&self) -> &[Point3<f32>] {
        &self.points
    }

    /// The root-mean-square radius, in the shape's unit.
    pub fn size(&self) -> f64 {
        self.size
    }

    /// The length of a mesh's mean normal: 0 if it is closed, and over 0.5 for most scans.
    pub fn openness(&self) -> Option<f32> {
        let facets = self.facets.as_ref()?;
        Some(facets.iter().sum::<Vector3<f32>>().norm() / facets.len() as f32)
    }

    /// A point of the surface's coordinates in the shape's world.
    pub fn to_world(&self, local: &Point3<f32>) -> Point3<f64> {
        self.centre + local.coords.cast() * self.size
    }

    /// A point of the shape's world in the surface's coordinates.
    pub fn to_local(&self, world: &Point3<f64>) -> Point3<f32> {
        ((world - self.centre) / self.size).cast().into()
    }

    /// Up to `count` points from all over the surface.
    pub(super) fn sample(&self, count: usize) -> Vec<Point3<f32>> {
        stratified_indices(self.points.len(), count).map(|index| self.points[index]).collect()
    }
}
