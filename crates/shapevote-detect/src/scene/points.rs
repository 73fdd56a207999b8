//! Any scene as points, with the place that it was seen from.

use std::borrow::Cow;

use nalgebra::Point3;
use shapevote_geometry::{
    Mesh, PointCloud, PointTree, Sensor, Shape, diameter, stratified_indices,
};

use super::units::Extent;
use crate::{Detector, Error, Unusable, Viewpoint};

/// Points that spacings and extents are estimated from.
pub(super) const SAMPLE: usize = 4096;

/// A mesh is sampled at this spacing, in diameters of the smallest model, up to a limit.
const MESH_SPACING: f64 = 0.006;
const MOST_MESH_POINTS: f64 = 5e6;

/// The origin is not taken for a sensor from more than this many times the scan's width.
const FARTHEST_SENSOR: f64 = 50.0;

/// A scan as points, and where it was seen from.
#[derive(Debug, Clone)]
pub(crate) struct Points<'a> {
    pub(crate) cloud: Cow<'a, PointCloud>,
    pub(crate) sensor: Sensor,
    pub(crate) extent: Extent,
    /// The models that cannot be searched for in it.
    pub(crate) unusable: Vec<Unusable>,
}

impl<'a> Points<'a> {
    /// Fails if the scan seems to be in another unit than one of the detector's models.
    pub(crate) fn new(shape: &'a Shape, detector: &Detector) -> Result<Self, Error> {
        let cloud = match shape {
            Shape::Cloud(cloud) => Cow::Borrowed(cloud),
            Shape::Depth(image) => Cow::Owned(image.to_cloud()?),
            Shape::Mesh(mesh) => Cow::Owned(sample(mesh, detector)?),
        };
        let sensor = || match detector.options.viewpoint {
            Viewpoint::Automatic => cloud.sensor(),
            Viewpoint::At(place) => Sensor::Given(place),
            Viewpoint::Unknown => Sensor::Unknown,
        };
        let (sensor, extent) = rayon::join(sensor, || Extent::of(cloud.points()));
        extent.check(detector)?;
        // A centred object, or a patch in survey coordinates, is often one layer from the origin too.
        let sensible_ranges = detector.unit..FARTHEST_SENSOR * f64::from(extent.across);
        let is_sensible = sensor != Sensor::AssumedAtOrigin
            || sensible_ranges.contains(&cloud.origin().coords.norm());
        let sensor = if is_sensible { sensor } else { Sensor::Unknown };
        Ok(Self { cloud, sensor, extent, unusable: Vec::new() })
    }
}

fn sample(mesh: &Mesh, detector: &Detector) -> Result<PointCloud, Error> {
    /// The sample may get this many times sparser than it should be.
    const SPAREST: f64 = 9.0;
    let count = mesh.area() / (MESH_SPACING * detector.unit).powi(2);
    if count > SPAREST * MOST_MESH_POINTS {
        let spacing = (mesh.area() / MOST_MESH_POINTS).sqrt() as f32;
        Extent { spacing, across: diameter(mesh.vertices()) }.check(detector)?;
        let (what, limit) =
            ("points on the scene's surface", (SPAREST * MOST_MESH_POINTS) as usize);
        return Err(
            shapevote_geometry::Error::TooLarge { what, found: count as usize, limit }.into()
        );
    }
    Ok(mesh.sample(count.clamp(SAMPLE as f64, MOST_MESH_POINTS) as usize, 0)?.without_normals())
}

/// The spacing of `count` points on a surface, from an even sample of them.
pub(super) fn spacing_of_all(sample: &[Point3<f32>], count: usize) -> f32 {
    PointTree::new(sample).spacing() * (sample.len() as f32 / count as f32).sqrt()
}

pub(super) fn sample_of(points: &[Point3<f32>]) -> Vec<Point3<f32>> {
    stratified_indices(points.len(), SAMPLE).map(|index| points[index]).collect()
}
