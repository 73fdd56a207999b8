//! What is worked out once about a scan, for all models.
//!
//! Positions are offsets from the cloud's origin, in the detector's unit.

mod layer;
mod patches;
mod planes;
mod rims;
mod units;
mod view;

use std::borrow::Cow;

use nalgebra::Point3;
use rayon::prelude::*;
use shapevote_geometry::{
    Mesh, PointCloud, PointTree, Sensor, Shape, diameter, stratified_indices,
};

pub(crate) use layer::Layer;
use layer::{Fitted, Outlines};
use units::Extent;
pub(crate) use view::View;

use crate::model::Model;
use crate::surfel::Sides;
use crate::{Detector, DetectorOptions, Error, Viewpoint};

/// Points that spacings and extents are estimated from.
const SAMPLE: usize = 4096;

/// A cell's edge in diameters, where the scan is dense enough. Normals are fitted over three cells.
const CELL: f32 = 0.018;

/// A cell is at least this many point spacings, so that three of them hold enough for a normal.
const CELL_SPACINGS: f32 = 1.6;

/// And at most this many diameters, or nothing of the shape would be left.
const WIDEST_CELL: f32 = 0.045;

/// Models up to this many times the size of the smallest share its layer.
const LAYER_RANGE: f32 = 1.9;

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
    extent: Extent,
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
        Ok(Self { cloud, sensor, extent })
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

#[derive(Debug, Clone)]
pub(crate) struct Scene {
    pub(crate) point_count: usize,
    pub(crate) view: Option<View>,
    layers: Vec<Layer>,
    /// For each model, its layer.
    layer_indices: Vec<usize>,
    spacing: f32,
}

impl Scene {
    pub(crate) fn new(
        scan: &Points<'_>,
        models: &[Model],
        unit: f64,
        options: &DetectorOptions,
    ) -> Self {
        let (points, scale) = (scan.cloud.points(), unit.recip() as f32);
        let sensor = scan.sensor.place().map(|place| scan.cloud.to_local(&place) * scale);
        let spacing = scan.extent.spacing * scale;
        let (smallest, layer_indices) = size_classes(models);
        // An object whose centre is in the region reaches beyond it, and is judged by what is around.
        let margin = models.iter().map(|model| model.diameter).fold(0.0, f32::max);
        let region =
            options.region.map(|corners| corners.map(|at| scan.cloud.to_local(&at) * scale));
        let wanted = |point: &Point3<f32>| {
            region.is_none_or(|[low, high]| (low - point).sup(&(point - high)).max() <= margin)
        };
        let fit = |&diameter: &f32| {
            let size = (CELL_SPACINGS * spacing).clamp(CELL * diameter, WIDEST_CELL * diameter);
            Fitted::new(points, scale, wanted, size, sensor)
        };
        let (fitted, view): (Vec<_>, _) = rayon::join(
            || smallest.par_iter().map(fit).collect(),
            || sensor.map(|sensor| View::new(points, scale, sensor)),
        );
        let finish = |(layer, fitted): (usize, Fitted)| {
            let mut users = models.iter().zip(&layer_indices).filter(|(_, index)| **index == layer);
            let is_flat = users.any(|(model, _)| model.has_flat_face());
            fitted.finish(
                points,
                scale,
                view.as_ref(),
                if is_flat { Outlines::Traced } else { Outlines::Skipped },
            )
        };
        let layers = fitted.into_par_iter().enumerate().map(finish).collect();
        Self { point_count: points.len(), view, layers, layer_indices, spacing }
    }

    pub(crate) fn layer(&self, model: usize) -> &Layer {
        &self.layers[self.layer_indices[model]]
    }

    pub(crate) fn has_one_layer(&self) -> bool {
        self.layers.len() == 1
    }

    pub(crate) fn sides(&self) -> Sides {
        if self.view.is_some() { Sides::Known } else { Sides::Unknown }
    }

    /// The distance between the scan's points about a place, on a surface that faces the sensor.
    pub(crate) fn spacing_at(&self, place: &Point3<f32>) -> f32 {
        self.view.as_ref().map_or(self.spacing, |view| view.pitch * (place - view.sensor).norm())
    }
}

/// The smallest diameter of each class, and each model's class.
fn size_classes(models: &[Model]) -> (Vec<f32>, Vec<usize>) {
    let mut smallest: Vec<f32> = models.iter().map(|model| model.diameter).collect();
    smallest.sort_by(f32::total_cmp);
    smallest.dedup_by(|next, first| *next <= LAYER_RANGE * *first);
    let class = |model: &Model| smallest.partition_point(|&first| first <= model.diameter) - 1;
    let classes = models.iter().map(class).collect();
    (smallest, classes)
}

/// The spacing of `count` points on a surface, from an even sample of them.
fn spacing_of_all(sample: &[Point3<f32>], count: usize) -> f32 {
    PointTree::new(sample).spacing() * (sample.len() as f32 / count as f32).sqrt()
}

fn sample_of(points: &[Point3<f32>]) -> Vec<Point3<f32>> {
    stratified_indices(points.len(), SAMPLE).map(|index| points[index]).collect()
}
