//! The options that `detect` and `evaluate detect` share, and the models that they read.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use rayon::prelude::*;
use shapevote::Shape;
use shapevote::detect::{Detector, DetectorOptions, Error, Viewpoint};
use shapevote::io::{self, ReadOptions};
use shapevote::nalgebra::Point3;

use crate::output::usage_error;

#[derive(clap::Args)]
pub(super) struct Settings {
    /// Reject detections that score less, from 0 to 1 [default: 0.6; for the preset 0.5]
    #[arg(long, value_name = "SCORE", value_parser = share)]
    least_score: Option<f64>,
    /// Keep only this many of each model's detections, the best [default: all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    most_instances: Option<u32>,
    /// Search only this box, by two opposite corners; an object's centre must lie in it
    #[arg(long, value_name = "X,Y,Z,X,Y,Z", value_parser = region, allow_hyphen_values = true)]
    region: Option<[Point3<f64>; 2]>,
    /// The sensor's place, or `none` [default: the file's or the origin, if the scan agrees]
    #[arg(long, value_name = "X,Y,Z|none", value_parser = viewpoint, allow_hyphen_values = true)]
    viewpoint: Option<Viewpoint>,
    /// Run a paper's method as published
    #[arg(long, value_enum)]
    preset: Option<Preset>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Preset {
    /// SHOT votes alone, with no refinement or verification; for clean scans
    Seib2015,
}

impl Settings {
    pub(super) fn options(&self) -> DetectorOptions {
        let mut options = match self.preset {
            Some(Preset::Seib2015) => DetectorOptions::seib2015(),
            None => DetectorOptions::default(),
        };
        options.least_score = self.least_score.unwrap_or(options.least_score);
        options.most_instances = self.most_instances.map(|most| most as usize);
        options.region = self.region;
        options.viewpoint = self.viewpoint.unwrap_or_default();
        options
    }
}

/// Models, and a detector in which each is named by its path as given.
pub(super) struct Models {
    pub(super) shapes: Vec<Shape>,
    pub(super) detector: Detector,
}

impl Models {
    pub(super) fn read(
        paths: &[PathBuf],
        reading: &ReadOptions,
        options: &DetectorOptions,
    ) -> Result<Self> {
        let shapes: Vec<_> =
            paths.par_iter().map(|path| io::read_with_options(path, reading)).collect();
        let shapes = shapes.into_iter().collect::<Result<Vec<_>, _>>()?;
        let names = paths.iter().map(|path| path.display().to_string());
        let detector = Detector::with_options(names.zip(shapes.clone()), options).map_err(
            |error| match error {
                Error::InvalidOption { .. } => usage_error(error),
                other => other.into(),
            },
        )?;
        Ok(Self { shapes, detector })
    }
}

/// The error with its remedy in the command line's terms.
pub(super) fn with_remedy(error: Error, scene: &Shape, detector: &Detector) -> anyhow::Error {
    match error {
        Error::UnitMismatch { model_scale, .. } => {
            let message = error.to_string().replace("set the model scale to", "pass --model-scale");
            anyhow!(
                message + &depth_scale_remedy(scene, model_scale / detector.options().model_scale)
            )
        }
        other => other.into(),
    }
}

/// For a depth image whose models would fit at `factor` times their size, the other way to mend
/// that, as a clause to add. Depths come in decimal units only.
pub(super) fn depth_scale_remedy(scene: &Shape, factor: f64) -> String {
    let power = factor.log10();
    if !matches!(scene, Shape::Depth(_)) || (power - power.round()).abs() > 1e-6 {
        return String::new();
    }
    let verb = if power > 0.0 { "divide" } else { "multiply" };
    let ratio = 10_f64.powf(power.abs().round());
    format!(", or {verb} the camera file's depth_scale by {ratio}")
}

pub(super) fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("expected a number from 0 to 1")
}

fn numbers<const COUNT: usize>(text: &str) -> Option<[f64; COUNT]> {
    let number = |text: &str| text.trim().parse().ok().filter(|number: &f64| !number.is_nan());
    text.split(',').map(number).collect::<Option<Vec<_>>>()?.try_into().ok()
}

fn region(text: &str) -> Result<[Point3<f64>; 2], &'static str> {
    let [a, b, c, x, y, z] = numbers(text).ok_or("expected six numbers with commas between")?;
    let (first, second) = (Point3::new(a, b, c), Point3::new(x, y, z));
    Ok([first.inf(&second), first.sup(&second)])
}

fn viewpoint(text: &str) -> Result<Viewpoint, &'static str> {
    if text == "none" {
        return Ok(Viewpoint::Unknown);
    }
    numbers::<3>(text).map(|place| Viewpoint::At(place.into())).ok_or("expected X,Y,Z or none")
}
