//! The `maxtree`, `matching` and `shapetree` modules.

use std::ops::ControlFlow;

use anyhow::Result;
use shapevote::Camera;
use shapevote::geometry::View;
use shapevote::matching::{Goal, Tree, assign, assign_greedily, match_trees};
use shapevote::maxtree::{Area, ComponentTree, Connectivity, Entropy, Image, Moments, Rule};
use shapevote::shapetree::{ShapeTreeOptions, TreeBuilder, TreeComparer, ViewClassifier};

use crate::inputs::{Inputs, SEED, stretched};
use crate::table::Table;

pub(crate) fn kernels(table: &mut Table, inputs: &Inputs) -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(SEED);
    let (camera, depths) = (inputs.image.camera(), inputs.image.depths());
    let size = [camera.width(), camera.height()];
    let pixels: Vec<u16> = depths.iter().map(|depth| (1e3 * depth) as u16 + rng.u16(..8)).collect();
    let (image, floats) = (Image::new(&pixels, size)?, Image::new(depths, size)?);
    table.growing("307k pixels");
    let tree = table.time("max_tree, u16", || ComponentTree::max_tree(&image, Connectivity::Sides));
    table.time("min_tree, u16", || ComponentTree::min_tree(&image, Connectivity::Sides));
    table.time("max_tree, f32", || ComponentTree::max_tree(&floats, Connectivity::Sides));
    table.time("measure, Area", || tree.measure(Area::default()));
    table.time("measure, Entropy", || tree.measure(Entropy::default()));
    let moments = table.time("measure, Moments", || tree.measure(Moments::default()));
    table.time("filter", || tree.filter(Rule::Subtractive, |node| moments[node].area() > 50.0));
    table.time("node_pixels", || tree.node_pixels());
    table.try_time("reconstruct", || tree.reconstruct(tree.levels(), 0))?;
    table.try_time("pattern_spectrum", || tree.pattern_spectrum(&[10.0, 100.0], &[0.2, 0.5]))?;

    table.growing("300 x 300 entries");
    let side = stretched(300, inputs.scale);
    let entries: Vec<f64> = (0..side * side).map(|_| rng.f64()).collect();
    table.try_time("assign", || assign(&entries, [side; 2], Goal::Minimise))?;
    table.try_time("assign_greedily", || assign_greedily(&entries, [side; 2], Goal::Minimise))?;
    let parents: Vec<u32> = (0..side as u32).map(|node| rng.u32(..node.max(1))).collect();
    let tree = Tree::from_parents(&parents)?;
    table.try_time("match_trees", || match_trees(&tree, &tree, &entries))?;
    Ok(())
}

pub(crate) fn shape_trees(table: &mut Table, inputs: &Inputs) -> Result<()> {
    let (builder, comparer, image) = (TreeBuilder::new(), TreeComparer::new(), &inputs.image);
    let paper = TreeBuilder::with_options(&ShapeTreeOptions::bracci2017())?;
    table.growing("307k pixels");
    let tree = table.try_time("TreeBuilder::build", || builder.build(image))?;
    table.try_time("TreeBuilder::build, bracci2017", || paper.build(image))?;
    table.try_time("TreeBuilder::component_map", || builder.component_map(image))?;
    table.try_time("TreeComparer::compare", || comparer.compare(&tree, &tree))?;

    let (camera, view) = (Camera::centred([160, 120], 300.0)?, View::LeftDiagonal);
    let (mut views, mut trees) = (Vec::new(), Vec::new());
    for (label, mesh) in &inputs.examples {
        let image = mesh.render_filling(&camera, &view.camera_from_world())?;
        trees.push(builder.build(&image)?);
        views.push((*label, image));
    }
    table.growing("20 views");
    let classifier =
        table.try_time("ViewClassifier::new", || ViewClassifier::new(views.clone()))?;
    table.try_time("ViewClassifier::classify", || classifier.classify(&views[0].1))?;
    table.growing("20 x 20 pairs");
    let trees = &trees[..stretched(20, inputs.scale)];
    table.try_time("TreeComparer::distances", || {
        comparer.distances(trees, &|_| ControlFlow::Continue(()))
    })?;
    Ok(())
}
