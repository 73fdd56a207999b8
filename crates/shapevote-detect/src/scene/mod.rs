//! What is worked out once about a scan, for all models.
//!
//! Positions are offsets from the cloud's origin, in the detector's unit.

mod layer;
mod patches;
mod planes;
mod points;
mod rims;
mod units;
mod view;

use nalgebra::Point3;
use rayon::prelude::*;
use shapevote_registration::stages::Sides;

pub(crate) use layer::Layer;
use layer::{Fitted, Outlines};
pub(crate) use points::Points;
pub(crate) use view::View;

use crate::DetectorOptions;
use crate::model::Model;

/// A cell's edge in diameters, where the scan is dense enough. Normals are fitted over three cells.
const CELL: f32 = 0.018;

/// A cell is at least this many point spacings, so that three of them hold enough for a normal.
const CELL_SPACINGS: f32 = 1.6;

/// And at most this many diameters, or nothing of the shape would be left.
const WIDEST_CELL: f32 = 0.045;

/// Models up to this many times the size of the smallest share its layer.
const LAYER_RANGE: f32 = 1.9;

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
