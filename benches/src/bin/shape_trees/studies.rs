//! Accuracy by descriptors, and by options.

use std::f64::consts::PI;
use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;
use shapevote::nalgebra::{UnitQuaternion, Vector3};
use shapevote::shapetree::{Descriptor, Matcher, ShapeTree, ShapeTreeOptions, TreeComparer};
use shapevote_benches::timed;

use crate::views::{Object, SUBSETS, VIEWS, accuracy, build_trees, distances, labels, read_subset};

fn score(objects: &[Object], trees: &[ShapeTree], options: &ShapeTreeOptions) -> Result<String> {
    let distances = distances(trees, options)?;
    let [percent, error] = accuracy(&labels(objects), |a, b| distances[a][b]);
    Ok(format!("{percent:.1} ± {error:.1}"))
}

pub(crate) fn descriptors(views: &Path) -> Result<()> {
    let mut options = ShapeTreeOptions::bracci2017();
    options.matcher = Matcher::Greedy;
    options.descriptors =
        Descriptor::ALL[..5].iter().map(|&descriptor| (descriptor, 1.0)).collect();
    let described = |subset| {
        let objects = read_subset(views, subset)?;
        Ok((build_trees(&objects, &options)?, objects))
    };
    let subsets: Vec<_> = SUBSETS.into_iter().map(described).collect::<Result<_>>()?;

    println!("| descriptors | low | mixed | high |\n|---|---|---|---|");
    for choice in 1..1 << options.descriptors.len() {
        let chosen = options.descriptors.iter().enumerate().filter(|(at, _)| choice >> at & 1 == 1);
        let chosen: Vec<_> = chosen.map(|(_, &descriptor)| descriptor).collect();
        let names: Vec<_> =
            chosen.iter().map(|(descriptor, _)| format!("{descriptor:?}")).collect();
        print!("| {} |", names.join(", "));
        for (trees, objects) in &subsets {
            let trees: Result<Vec<_>, _> = trees.iter().map(|t| t.reweighted(&chosen)).collect();
            print!(" {} |", score(objects, &trees?, &options)?);
        }
        println!();
    }
    Ok(())
}

pub(crate) fn default_accuracy(views: &Path) -> Result<()> {
    println!("| options | subset | matcher | accuracy, % | ms a view | µs a pair |");
    println!("|---|---|---|---|---|---|");
    for (name, mut options, matchers) in [
        ("default", ShapeTreeOptions::default(), &Matcher::ALL[..]),
        ("bracci2017", ShapeTreeOptions::bracci2017(), &[Matcher::Optimal]),
    ] {
        for subset in SUBSETS {
            let objects = read_subset(views, subset)?;
            let (trees, seconds) = timed(1, || build_trees(&objects, &options));
            let trees = trees?;
            let per_view = 1e3 * seconds / trees.len() as f64;
            for &matcher in matchers {
                options.matcher = matcher;
                let (found, seconds) = timed(1, || score(&objects, &trees, &options));
                let per_pair = 2e6 * seconds / (trees.len() * (trees.len() - 1)) as f64;
                println!(
                    "| {name} | {subset} | {matcher:?} | {} | {per_view:.1} | {per_pair:.1} |",
                    found?
                );
            }
        }
    }
    Ok(())
}

/// The queries stay the same, but each example is also seen after a half turn about each axis.
pub(crate) fn more_views(views: &Path) -> Result<()> {
    let (options, comparer) = (ShapeTreeOptions::default(), TreeComparer::new());
    for subset in SUBSETS {
        let mut objects = read_subset(views, subset)?;
        let mut turned = Vec::new();
        for axis in [Vector3::zeros(), Vector3::x(), Vector3::y(), Vector3::z()] {
            objects.iter_mut().for_each(|object| object.turn = UnitQuaternion::new(axis * PI));
            turned.push(build_trees(&objects, &options)?);
        }
        let least = |query: &ShapeTree, view: usize| {
            turned.iter().try_fold(f64::MAX, |least, trees| {
                comparer.compare(query, &trees[view]).map(|found| found.distance.min(least))
            })
        };
        let row = |query| (0..objects.len() * VIEWS).map(|view| least(query, view)).collect();
        let distances: Vec<Vec<_>> = turned[0].par_iter().map(row).collect::<Result<_, _>>()?;
        let [percent, error] = accuracy(&labels(&objects), |a, b| distances[a][b]);
        println!(
            "{subset}: {percent:.1} ± {error:.1} % with {} views of each example",
            turned.len() * VIEWS
        );
    }
    Ok(())
}
