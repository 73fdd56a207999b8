//! Distances between whole meshes by the shape trees of six views along their principal axes.

#[path = "shape_trees/axes.rs"]
mod axes;

use std::f64::consts::FRAC_PI_2;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Parser;
use rayon::prelude::*;
use shapevote::io::{self, ExampleSet};
use shapevote::nalgebra::{UnitQuaternion, Vector3};
use shapevote::shapetree::{ShapeTree, ShapeTreeOptions, TreeBuilder, TreeComparer, Units};
use shapevote::{Camera, Shape};
use shapevote_benches::timed;

/// Writes the distance from each mesh of a set to each, in the set's order.
#[derive(Parser)]
struct Arguments {
    manifest: PathBuf,
    /// An NPY file
    output: PathBuf,
    /// Depth levels of each tree
    #[arg(long, default_value_t = 4)]
    levels: usize,
}

/// For each principal axis, the views from its two ends.
type Views = Vec<[ShapeTree; 2]>;

fn views(path: &Path, builder: &TreeBuilder) -> Result<Views> {
    let Shape::Mesh(mesh) = io::read(path)? else { bail!("{} is not a mesh", path.display()) };
    // A long lens, so that the views are nearly parallel projections.
    let camera = Camera::centred([160, 160], 640.0)?;
    let turn = axes::principal_axes(&mesh)?;
    let view = |about: Vector3<f64>, quarters: f64| -> Result<_> {
        // A slight tilt keeps a flat mesh in sight from every side.
        let rotation = UnitQuaternion::new(about * (quarters * FRAC_PI_2 + 0.02)) * turn;
        Ok(builder.build(&mesh.render_filling(&camera, &rotation)?)?)
    };
    let ends = |(about, quarters)| Ok([view(about, quarters)?, view(about, quarters + 2.0)?]);
    [(Vector3::x(), 0.0), (Vector3::x(), 1.0), (Vector3::y(), 1.0)].into_iter().map(ends).collect()
}

/// The mean over the axes, each with the better of its two directions.
fn distance(first: &Views, second: &Views) -> Result<f32> {
    let comparer = TreeComparer::new();
    let mut sum = 0.0;
    for ([a, b], [c, d]) in first.iter().zip(second) {
        let apart = |one, other| comparer.compare(one, other).map(|found| found.distance);
        sum += (apart(a, c)? + apart(b, d)?).min(apart(a, d)? + apart(b, c)?);
    }
    Ok(sum as f32 / 6.0)
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let mut options = ShapeTreeOptions::default();
    options.units = Units::Relative { levels: arguments.levels };
    let builder = TreeBuilder::with_options(&options)?;
    let files = ExampleSet::read(&arguments.manifest)?.files;
    let count = files.len();

    let describe =
        || files.par_iter().map(|file| views(&file.path, &builder)).collect::<Result<Vec<_>>>();
    let (shapes, describing) = timed(1, describe);
    let shapes = shapes?;
    let to_earlier =
        |row: usize| shapes[..row].iter().map(|it| distance(it, &shapes[row])).collect();
    let compare = || (0..count).into_par_iter().map(to_earlier).collect::<Result<Vec<Vec<_>>>>();
    let (lower, comparing) = timed(1, compare);
    let lower = lower?;
    let at = |a: usize, b: usize| lower[a.max(b)].get(a.min(b)).copied().unwrap_or(0.0);
    let matrix: Vec<_> = (0..count * count).map(|cell| at(cell / count, cell % count)).collect();
    io::write_npy(&arguments.output, &matrix, count)?;

    let is_right = |&query: &usize| {
        let others = (0..count).filter(|&other| other != query);
        let nearest = others.min_by(|&a, &b| at(query, a).total_cmp(&at(query, b)));
        nearest.is_some_and(|nearest| files[nearest].label == files[query].label)
    };
    println!(
        "{:.1} ms a shape, {:.1} µs a pair, {:.1} % by the nearest other shape",
        1e3 * describing / count as f64,
        2e6 * comparing / (count * count.saturating_sub(1)) as f64,
        100.0 * (0..count).filter(is_right).count() as f64 / count as f64,
    );
    Ok(())
}
