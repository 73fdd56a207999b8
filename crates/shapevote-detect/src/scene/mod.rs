//! What is worked out once about a scan, for all models.
//!
//! Positions are offsets from the cloud's origin, in the detector's unit.

mod borders;
mod edges;
mod image;
mod layer;
mod points;
mod rims;
mod sensor;
#[cfg(test)]
mod tests;
mod units;

use nalgebra::Point3;
use rayon::prelude::*;
use shapevote_geometry::{PointCloud, Shape};
use shapevote_registration::stages::Sides;

pub(crate) use borders::Border;
pub(crate) use image::{RangeImage, looking};
use layer::Fitted;
pub(crate) use layer::Layer;
pub(crate) use points::Points;
pub(crate) use sensor::{Resolution, SensorModel};

use crate::Detector;
use crate::model::Model;
use crate::tuning::{CELL, CELL_SPACINGS, LAYER_RANGE, WIDEST_CELL};

/// An even scan's median spacing is under this many times that of its densest part.
const DENSEST_SPACINGS: f32 = 2.0;

/// The scan as its sensor saw it.
#[derive(Debug, Clone)]
pub(crate) struct View {
    pub(crate) image: RangeImage,
    pub(crate) sensor: SensorModel,
    /// The pixels by which its edges stray from a smooth line; 0 until they are traced.
    pub(crate) raggedness: f32,
    /// Found with the edges.
    pub(crate) borders: Vec<Border>,
}

impl View {
    pub(crate) fn new(image: RangeImage, point: impl Fn(u32) -> Point3<f32>) -> Self {
        Self {
            sensor: SensorModel::new(&image, point),
            image,
            raggedness: 0.0,
            borders: Vec::new(),
        }
    }

    pub(crate) fn resolution_at(&self, place: &Point3<f32>) -> Resolution {
        self.sensor.at((self.image.camera_from_scene * place).z)
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Scene {
    /// The scan's points, by their index in the cloud.
    pub(crate) points: Vec<Point3<f32>>,
    pub(crate) sensor: Option<Point3<f32>>,
    /// None with no viewpoint, or if the scan surrounds it.
    pub(crate) view: Option<View>,
    layers: Vec<Layer>,
    /// For each model, its layer.
    layer_indices: Vec<usize>,
    spacing: f32,
}

impl Scene {
    pub(crate) fn new(shape: &Shape, scan: &Points<'_>, detector: &Detector) -> Self {
        let (cloud, models, scale) = (&*scan.cloud, &detector.models, detector.unit.recip() as f32);
        let points: Vec<_> = cloud.points().iter().map(|point| point * scale).collect();
        let point = |index: u32| points[index as usize];
        let sensor = scan.sensor.place().map(|place| cloud.to_local(&place) * scale);
        let median = scan.extent.spacing * scale;
        let view =
            scan.sensor.place().and_then(|place| image_of(shape, cloud, scale, &place, median));
        // With no image to model the sensor by, a far wall must not set the spacing of what is near.
        let densest = || DENSEST_SPACINGS * scale * units::finest_spacing(cloud.points());
        let spacing = if view.is_some() { median } else { median.min(densest()) };
        let mut view = view.map(|image| View::new(image, point));
        // An object whose centre is in the region reaches beyond it, and is judged by what is around.
        let margin = models.iter().map(|model| model.diameter).fold(0.0, f32::max);
        let region =
            detector.options.region.map(|corners| corners.map(|at| cloud.to_local(&at) * scale));
        let wanted = |point: &Point3<f32>| {
            region.is_none_or(|[low, high]| (low - point).sup(&(point - high)).max() <= margin)
        };
        let (smallest, layer_indices) = size_classes(models, scan);
        let fit = |&size: &f32| {
            let cell = (CELL_SPACINGS * spacing).clamp(CELL * size, WIDEST_CELL * size);
            Fitted::new(cloud.points(), scale, wanted, cell, sensor)
        };
        let trace = |view: &mut View| {
            let mut edges;
            (edges, view.raggedness) = edges::edges(&view.image, &view.sensor);
            view.borders = borders::borders(&view.image);
            edges.retain(|(_, edge)| wanted(&edge.position));
            edges
        };
        let (fitted, edges): (Vec<_>, _) =
            rayon::join(|| smallest.par_iter().map(fit).collect(), || view.as_mut().map(trace));
        let noise = |place: &Point3<f32>| Some(view.as_ref()?.resolution_at(place).noise);
        let finish = |fitted: Fitted| fitted.finish(point, edges.as_deref(), noise);
        let layers = fitted.into_par_iter().map(finish).collect();
        Self { points, sensor, view, layers, layer_indices, spacing }
    }

    pub(crate) fn layer(&self, model: usize) -> &Layer {
        &self.layers[self.layer_indices[model]]
    }

    pub(crate) fn sides(&self) -> Sides {
        if self.sensor.is_some() { Sides::Known } else { Sides::Unknown }
    }

    /// The scan's spacing about a place, and its noise as far as that is known.
    pub(crate) fn resolution_at(&self, place: &Point3<f32>) -> Resolution {
        let plain = Resolution { spacing: self.spacing, ..Resolution::default() };
        self.view.as_ref().map_or(plain, |view| view.resolution_at(place))
    }
}

fn image_of(
    shape: &Shape,
    cloud: &PointCloud,
    scale: f32,
    sensor: &Point3<f64>,
    spacing: f32,
) -> Option<RangeImage> {
    match shape {
        Shape::Depth(image) if *sensor == Point3::origin() => {
            Some(RangeImage::of_depth_image(image.camera(), cloud, scale))
        }
        _ => RangeImage::of_cloud(cloud.points(), scale, cloud.to_local(sensor) * scale, spacing),
    }
}

/// The smallest size of each class of the models that the scan can show, and each model's class.
fn size_classes(models: &[Model], scan: &Points<'_>) -> (Vec<f32>, Vec<usize>) {
    let searchable = (0..models.len()).filter(|&model| scan.is_searchable(model));
    let mut smallest: Vec<f32> = searchable.map(|model| models[model].size).collect();
    if smallest.is_empty() {
        smallest.push(models.iter().map(|model| model.size).fold(0.0, f32::max));
    }
    smallest.sort_by(f32::total_cmp);
    smallest.dedup_by(|next, first| *next <= LAYER_RANGE * *first);
    let class = |model: &Model| smallest.partition_point(|&first| first <= model.size).max(1) - 1;
    let classes = models.iter().map(class).collect();
    (smallest, classes)
}
