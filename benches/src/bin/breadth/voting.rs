//! The `features`, `index` and `ism` modules.

use anyhow::Result;
use shapevote::Shape;
use shapevote::features::{SHOT_LEN, Shot, local_frames};
use shapevote::geometry::PointTree;
use shapevote::index::{
    DescriptorIndex, Projection, QuantisedIndex, dot_products, k_means, quantise, quantising_scale,
};
use shapevote::ism::{
    HoughBins, MeanShift, ShapeDescriber, ShapeModel, VotingOptions, mean_rotation,
};
use shapevote::nalgebra::{Point3, UnitQuaternion};

use crate::inputs::{Inputs, SEED};
use crate::table::Table;

pub(crate) fn descriptors(table: &mut Table, inputs: &Inputs) -> Result<()> {
    let (cloud, count) = (&inputs.cloud, 5_000 * inputs.scale);
    // Some 300 neighbours a keypoint at either density.
    let radius = 0.17 / (inputs.scale as f32).sqrt();
    let keypoints: Vec<u32> = (0..cloud.len() as u32).step_by(cloud.len() / count).collect();
    let (tree, places) = (PointTree::new(cloud.points()), cloud.select(&keypoints)?);
    let shot = Shot::new(radius)?;
    table.growing("5k keypoints, 50k points");
    table.try_time("local_frames", || local_frames(&tree, places.points(), radius))?;
    let features = table.try_time("Shot::describe", || shot.describe(cloud, &keypoints))?;

    let rows = features.descriptors.into_flattened();
    let queries = &rows[..500 * SHOT_LEN];
    table.growing("5k descriptors");
    let index =
        table.try_time("DescriptorIndex::new", || DescriptorIndex::new(rows.clone(), SHOT_LEN))?;
    table.try_time("DescriptorIndex::nearest, 500", || index.nearest(queries, 5))?;
    table.try_time("DescriptorIndex::from_parts", || DescriptorIndex::from_parts(index.parts()))?;
    let projection = table.try_time("Projection::fit", || Projection::fit(&rows, SHOT_LEN, 32))?;
    table.try_time("Projection::project", || projection.project(&rows))?;
    table.try_time("k_means, 100", || k_means(&rows, SHOT_LEN, 100, SEED))?;
    let scale = table.try_time("quantising_scale", || quantising_scale(&rows, SHOT_LEN))?;
    let codes = table.time("quantise", || quantise(&rows, scale));
    let queries = &codes[..queries.len()];
    let index =
        table.try_time("QuantisedIndex::new", || QuantisedIndex::new(&codes[..], SHOT_LEN))?;
    table.try_time("QuantisedIndex::nearest, 500", || index.nearest(queries, 5))?;
    table.try_time("dot_products, 100", || {
        dot_products(&queries[..100 * SHOT_LEN], &codes, SHOT_LEN)
    })?;
    Ok(())
}

pub(crate) fn votes(table: &mut Table, inputs: &Inputs) -> Result<()> {
    let (describer, options) = (ShapeDescriber::new(), VotingOptions::seib2015());
    let shape = Shape::from(inputs.mesh.clone());
    table.growing("20k triangles");
    let features = table.try_time("ShapeDescriber::describe", || describer.describe(&shape))?;

    table.growing("8 examples");
    let meshes = &inputs.examples[..8 * inputs.scale];
    let examples = table.try_time("ShapeDescriber::example, each", || {
        let each = meshes.iter().map(|(_, mesh)| describer.example(&mesh.clone().into()));
        each.collect::<Result<Vec<_>, _>>()
    })?;
    let model =
        table.try_time("ShapeModel::train", || ShapeModel::train((0..4).cycle().zip(&examples)))?;
    table.try_time("ShapeModel::with_codebook, 0.1", || model.with_codebook(0.1, SEED))?;
    table.try_time("ShapeModel::classify", || model.classify(&features, &options))?;
    table.try_time("ShapeModel::detect", || model.detect(&features, &options))?;
    table.try_time("ShapeModel::from_parts", || ShapeModel::from_parts(model.parts()))?;

    table.growing("10k votes, same volume");
    let mut rng = fastrand::Rng::with_seed(SEED);
    let votes: Vec<_> =
        (0..10_000 * inputs.scale).map(|_| Point3::new(rng.f32(), rng.f32(), rng.f32())).collect();
    let weights = vec![1.0; votes.len()];
    let (mean_shift, bins) = (MeanShift::new(0.1)?, HoughBins::new(0.1)?);
    table.try_time("MeanShift::maxima", || mean_shift.maxima(&votes, &weights))?;
    table.try_time("HoughBins::maxima", || bins.maxima(&votes, &weights))?;
    let turns = votes.iter().map(|vote| (UnitQuaternion::new(vote.coords.cast::<f64>()), 1.0));
    let turns: Vec<_> = turns.collect();
    table.time("mean_rotation", || mean_rotation(turns.iter().copied()));
    Ok(())
}
