//! Labelled views of meshes, and leave-one-object-out accuracy among them.

use std::ops::ControlFlow;
use std::path::Path;

use anyhow::{Context, Result, bail};
use rayon::prelude::*;
use shapevote::geometry::View;
use shapevote::io::{self, ExampleSet};
use shapevote::nalgebra::UnitQuaternion;
use shapevote::shapetree::{ShapeTree, ShapeTreeOptions, TreeBuilder, TreeComparer};
use shapevote::{Camera, Mesh, Shape};

pub(crate) const SUBSETS: [&str; 3] = ["low", "mixed", "high"];
pub(crate) const VIEWS: usize = View::ALL.len();

pub(crate) struct Object {
    pub(crate) label: String,
    pub(crate) mesh: Mesh,
    /// Applied before the standard views.
    pub(crate) turn: UnitQuaternion<f64>,
}

pub(crate) fn read_objects(manifest: &Path) -> Result<Vec<Object>> {
    let read = |file: io::ExampleFile| {
        let Shape::Mesh(mesh) = io::read(&file.path)? else {
            bail!("{} is not a mesh", file.path.display());
        };
        let label = file.label.context("the set has no labels")?;
        Ok(Object { label, mesh, turn: UnitQuaternion::identity() })
    };
    ExampleSet::read(manifest)?.files.into_par_iter().map(read).collect()
}

/// The trees of each object's four views in turn, seen by the paper's camera.
pub(crate) fn build_trees(
    objects: &[Object],
    options: &ShapeTreeOptions,
) -> Result<Vec<ShapeTree>> {
    let camera = Camera::centred([1200, 900], 525.0)?;
    let builder = TreeBuilder::with_options(options)?;
    let build = |index: usize| {
        let (object, view) = (&objects[index / VIEWS], View::ALL[index % VIEWS]);
        let rotation = view.camera_from_world() * object.turn;
        Ok(builder.build(&object.mesh.render_filling(&camera, &rotation)?)?)
    };
    (0..objects.len() * VIEWS).into_par_iter().map(build).collect()
}

/// The percentage of views whose nearest view of another object has their label, and its
/// standard error.
pub(crate) fn accuracy(
    labels: &[impl PartialEq],
    distance: impl Fn(usize, usize) -> f64,
) -> [f64; 2] {
    let count = labels.len() * VIEWS;
    let is_right = |&query: &usize| {
        let others = (0..count).filter(|other| other / VIEWS != query / VIEWS);
        let by_distance = others.map(|other| (distance(query, other), other));
        let nearest = by_distance.min_by(|a, b| a.0.total_cmp(&b.0));
        nearest.is_some_and(|(_, other)| labels[other / VIEWS] == labels[query / VIEWS])
    };
    let share = (0..count).filter(is_right).count() as f64 / count as f64;
    [share, (share * (1.0 - share) / (count - 1) as f64).sqrt()].map(|value| 100.0 * value)
}

pub(crate) fn labels(objects: &[Object]) -> Vec<&str> {
    objects.iter().map(|object| object.label.as_str()).collect()
}

/// The objects of one of [`SUBSETS`].
pub(crate) fn read_subset(views: &Path, subset: &str) -> Result<Vec<Object>> {
    read_objects(&views.join(subset).with_extension("csv"))
}

pub(crate) fn distances(trees: &[ShapeTree], options: &ShapeTreeOptions) -> Result<Vec<Vec<f64>>> {
    let comparer = TreeComparer::with_options(trees, options)?;
    Ok(comparer.distances(trees, &|_| ControlFlow::Continue(()))?)
}
