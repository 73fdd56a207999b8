//! Sets the descriptors' weights from training classes, and scores the default options there.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use shapevote::nalgebra::{DMatrix, DVector};
use shapevote::shapetree::ShapeTreeOptions;

use crate::axes::principal_axes;
use crate::views::{Object, accuracy, build_trees, distances, labels, read_objects};

/// Other classes than the limbed ones are used if they have this many meshes.
const LARGE_CLASS: usize = 11;

/// Larger classes are cut to this size.
const CLASS_SIZE: usize = 7;

/// Classes of the Princeton Shape Benchmark with limbs or wings. They are the hard ones to tell
/// apart, so they are scored on their own.
const LIMBED: [&str; 18] = [
    "apatosaurus",
    "bee",
    "biplane",
    "commercial",
    "dolphin",
    "dragon",
    "duck",
    "feline",
    "fighter_jet",
    "helicopter",
    "human",
    "human_arms_out",
    "multi_fuselage",
    "pig",
    "shark",
    "skeleton",
    "spider",
    "trex",
];

/// What each descriptor's values spread over, once weighted. All together then leave most pairs of
/// silhouettes within the cutoff radius of 1.
const SPREAD: f32 = 0.1;

pub(crate) fn run(manifest: &Path) -> Result<()> {
    let pools = tuning_objects(manifest)?;
    let mut options = ShapeTreeOptions::default();
    options.descriptors.iter_mut().for_each(|descriptor| descriptor.1 = 1.0);
    let trees = [build_trees(&pools[0], &options)?, build_trees(&pools[1], &options)?];

    let roots: Vec<_> =
        trees.iter().flatten().filter_map(|tree| tree.descriptor(0)).map(DVector::from).collect();
    ensure!(!roots.is_empty(), "the manifest has no class that is large enough");
    let variances = DMatrix::from_columns(&roots).column_variance();
    let mut variances = variances.iter();
    for (descriptor, weight) in &mut options.descriptors {
        let spread = variances.by_ref().take(descriptor.dimensions()).sum::<f32>().sqrt();
        // Level and position are 0 at the root, and about 1 elsewhere.
        *weight = SPREAD / if spread > 1e-3 { spread } else { 1.0 };
        println!("({descriptor:?}, {weight:.2}),");
    }

    for ((name, objects), trees) in ["limbed", "other"].iter().zip(&pools).zip(trees) {
        let trees = trees.iter().map(|tree| tree.reweighted(&options.descriptors));
        let distances = distances(&trees.collect::<Result<Vec<_>, _>>()?, &options)?;
        let [percent, error] = accuracy(&labels(objects), |a, b| distances[a][b]);
        let classes = objects.chunk_by(|a, b| a.label == b.label).count();
        println!("{percent:.1} ± {error:.1} % among {classes} {name} classes");
    }
    Ok(())
}

/// A few of each class, turned to their principal axes as most meshes of `views` are.
fn tuning_objects(manifest: &Path) -> Result<[Vec<Object>; 2]> {
    let mut objects = read_objects(manifest)?;
    fastrand::Rng::with_seed(0).shuffle(&mut objects);
    let mut classes = BTreeMap::<_, Vec<_>>::new();
    objects
        .into_iter()
        .for_each(|object| classes.entry(object.label.clone()).or_default().push(object));
    let (mut limbed, mut others) = (Vec::new(), Vec::new());
    for (label, class) in classes {
        let pool = match LIMBED.contains(&label.as_str()) {
            true => &mut limbed,
            false if class.len() >= LARGE_CLASS => &mut others,
            false => continue,
        };
        for object in class.into_iter().take(CLASS_SIZE) {
            pool.push(Object { turn: principal_axes(&object.mesh)?, ..object });
        }
    }
    Ok([limbed, others])
}
