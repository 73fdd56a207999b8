//! Any scene as points, with the place that it was seen from.

use std::borrow::Cow;
use std::cell::LazyCell;

use nalgebra::Point3;
use shapevote_geometry::{
    Mesh, PointCloud, PointTree, Sensor, Shape, diameter, stratified_indices,
};

use super::units::{Extent, finest_spacing};
use crate::{Cause, Detector, Error, Unusable, Viewpoint};

/// Points that spacings and extents are estimated from.
pub(super) const SAMPLE: usize = 4096;

/// A mesh is sampled at this spacing, in diameters of the smallest model, up to a limit.
const MESH_SPACING: f64 = 0.006;
const MOST_MESH_POINTS: f64 = 5e6;

/// At that limit, a model may get this many times fewer points than it should.
const SPAREST: f64 = 9.0;

/// A scan as points, where it was seen from, and which models it can show.
#[derive(Debug, Clone)]
pub(crate) struct Points<'a> {
    pub(crate) cloud: Cow<'a, PointCloud>,
    pub(crate) sensor: Sensor,
    pub(crate) extent: Extent,
    /// The models that cannot be searched for in it, in the order in which they were given.
    pub(crate) unusable: Vec<Unusable>,
    /// For each of the detector's usable models.
    searchable: Vec<bool>,
}

impl<'a> Points<'a> {
    /// Fails if it can show no model, and one of them seems to be in another unit.
    pub(crate) fn new(shape: &'a Shape, detector: &Detector) -> Result<Self, Error> {
        let cloud = match shape {
            Shape::Cloud(cloud) => Cow::Borrowed(cloud),
            Shape::Depth(image) => Cow::Owned(image.to_cloud()?),
            Shape::Mesh(mesh) => Cow::Owned(sample(mesh, shape, detector)?),
        };
        let sensor = || match detector.options.viewpoint {
            Viewpoint::Automatic => shape.sensor(),
            Viewpoint::At(place) => Sensor::Given(place),
            Viewpoint::Unknown => Sensor::Unknown,
        };
        let (sensor, extent) = rayon::join(sensor, || Extent::of(cloud.points()));
        let finest = LazyCell::new(|| finest_spacing(cloud.points()));
        let obstacle = |size: f64| match shape {
            Shape::Mesh(mesh) => obstacle_in_mesh(size, mesh, shape, extent.across),
            Shape::Cloud(_) | Shape::Depth(_) => extent.obstacle(size, shape, || *finest),
        };
        let causes: Vec<_> = detector.diameters().map(obstacle).collect();
        check_units(&causes, &extent, detector)?;
        let (unusable, searchable) = (detector.unusable(), vec![true; causes.len()]);
        let mut points = Self { cloud, sensor, extent, unusable, searchable };
        let undescribed = detector.shot.iter().flat_map(|voter| voter.undescribed.clone());
        let obstructed = causes.into_iter().enumerate().filter_map(|(at, it)| Some((at, it?)));
        for (model, cause) in obstructed.chain(undescribed) {
            points.leave_out(model, cause, detector);
        }
        Ok(points)
    }

    /// Whether the scan can show the model at this index into the detector's usable ones.
    pub(crate) fn is_searchable(&self, model: usize) -> bool {
        self.searchable[model]
    }

    /// Marks one of the detector's usable models as not searchable. Its first cause stands.
    pub(crate) fn leave_out(&mut self, model: usize, cause: Cause, detector: &Detector) {
        if std::mem::take(&mut self.searchable[model]) {
            let model = detector.places[model];
            let rank = self.unusable.partition_point(|other| other.model < model);
            let name = detector.names[model].clone();
            self.unusable.insert(rank, Unusable { model, name, cause });
        }
    }
}

/// Fails if every model has a cause not to be searched for, and for one of them it is the unit.
fn check_units(
    causes: &[Option<Cause>],
    extent: &Extent,
    detector: &Detector,
) -> Result<(), Error> {
    let mismatch = |(cause, &place): (&Option<Cause>, &usize)| {
        let (model_size, factor) = extent.unit_mismatch(cause.as_ref()?)?;
        Some(Error::UnitMismatch {
            model: detector.names[place].clone(),
            model_size,
            scene_size: extent.across.into(),
            model_scale: detector.options.model_scale * factor,
        })
    };
    if causes.contains(&None) {
        return Ok(());
    }
    causes.iter().zip(&detector.places).find_map(mismatch).map_or(Ok(()), Err)
}

/// The points that a mesh needs for a model of this diameter.
fn points_needed(mesh: &Mesh, size: f64) -> f64 {
    mesh.area() / (MESH_SPACING * size).powi(2)
}

/// The extent of the densest sample that a mesh may get.
fn finest_extent(mesh: &Mesh, across: f32) -> Extent {
    Extent { spacing: (mesh.area() / MOST_MESH_POINTS).sqrt() as f32, across }
}

fn obstacle_in_mesh(size: f64, mesh: &Mesh, shape: &Shape, across: f32) -> Option<Cause> {
    let extent = finest_extent(mesh, across);
    let is_too_small = points_needed(mesh, size) > SPAREST * MOST_MESH_POINTS;
    let too_small = Cause::TooSmall { size, spacing: extent.spacing.into(), unit_factor: None };
    extent.obstacle(size, shape, || extent.spacing).or(is_too_small.then_some(too_small))
}

/// Samples a mesh for the smallest model that it is not too large for.
fn sample(mesh: &Mesh, shape: &Shape, detector: &Detector) -> Result<PointCloud, Error> {
    let limit = SPAREST * MOST_MESH_POINTS;
    let counts: Vec<_> = detector.diameters().map(|size| points_needed(mesh, size)).collect();
    let Some(count) = counts.iter().copied().filter(|&count| count <= limit).reduce(f64::max)
    else {
        let across = diameter(mesh.vertices());
        let causes: Vec<_> =
            detector.diameters().map(|size| obstacle_in_mesh(size, mesh, shape, across)).collect();
        check_units(&causes, &finest_extent(mesh, across), detector)?;
        let found = counts.into_iter().fold(f64::INFINITY, f64::min) as usize;
        let (what, limit) = ("points on the scene's surface", limit as usize);
        return Err(shapevote_geometry::Error::TooLarge { what, found, limit }.into());
    };
    Ok(mesh.sample(count.clamp(SAMPLE as f64, MOST_MESH_POINTS) as usize, 0)?.without_normals())
}

/// The spacing of `count` points on a surface, from an even sample of them.
pub(super) fn spacing_of_all(sample: &[Point3<f32>], count: usize) -> f32 {
    PointTree::new(sample).spacing() * (sample.len() as f32 / count as f32).sqrt()
}

pub(super) fn sample_of(points: &[Point3<f32>]) -> Vec<Point3<f32>> {
    stratified_indices(points.len(), SAMPLE).map(|index| points[index]).collect()
}
