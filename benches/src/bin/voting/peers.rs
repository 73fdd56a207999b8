//! Our side of `peers/voting/compare.py`: times go to stdout as JSON, and arrays to a folder as
//! little-endian `f32`.

use std::path::{Path, PathBuf};

use anyhow::bail;
use serde_json::{Value, json};
use shapevote::features::{SHOT_LEN, Shot};
use shapevote::geometry::{Orientation, OrientedBox, PointTree, grid_keypoints};
use shapevote::index::DescriptorIndex;
use shapevote::ism::{Error, ShapeDescriber, ShapeOptions, VotingOptions};
use shapevote::nalgebra::{Isometry3, Point3};
use shapevote::{PointCloud, Shape, io};
use shapevote_benches::timed;

use crate::sets::{Files, Split, accuracy, each_shape};

const REPEATS: usize = 5;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Times normals and SHOT on a scan whose sensor is at the origin.
    Scan { folder: PathBuf, file: PathBuf, radius: f32, spacing: f32 },
    /// Times a search among the SHOT descriptors of training shapes for those of test shapes.
    Search { folder: PathBuf, train: PathBuf, test: PathBuf, rows: usize, queries: usize, k: usize },
    /// Times classifying, one shape after another.
    Classify { folder: PathBuf, train: PathBuf, test: PathBuf },
}

impl Command {
    pub(crate) fn run(self) -> anyhow::Result<()> {
        let report = match self {
            Self::Scan { folder, file, radius, spacing } => scan(&folder, &file, radius, spacing),
            Self::Search { folder, train, test, rows, queries, k } => {
                search(&folder, &Split::read(&train, &test)?, [rows, queries], k)
            }
            Self::Classify { folder, train, test } => {
                classify(&folder, &Split::read(&train, &test)?)
            }
        };
        println!("{}", report?);
        Ok(())
    }
}

fn write(folder: &Path, name: &str, values: impl IntoIterator<Item = f32>) -> anyhow::Result<()> {
    let bytes: Vec<u8> = values.into_iter().flat_map(f32::to_le_bytes).collect();
    Ok(std::fs::write(folder.join(name), bytes)?)
}

fn world_points(cloud: &PointCloud) -> impl Iterator<Item = f32> {
    cloud.points().iter().flat_map(|point| <[f32; 3]>::from(cloud.to_world(point).cast()))
}

/// Both times include building the search tree, as PCL's do.
fn scan(folder: &Path, file: &Path, radius: f32, spacing: f32) -> anyhow::Result<Value> {
    let Shape::Cloud(cloud) = io::read(file)? else { bail!("the scan must be a point cloud") };
    let toward = Orientation::Toward(cloud.to_local(&Point3::origin()));
    let (normals, normals_time) =
        timed(REPEATS, || PointTree::new(cloud.points()).normals(10, toward));
    let normals = normals?;
    let (shot, keypoints) = (Shot::new(radius)?, grid_keypoints(cloud.points(), spacing)?);
    let (features, shot_time) = timed(REPEATS, || {
        let positions: Vec<_> = keypoints.iter().map(|&i| cloud.points()[i as usize]).collect();
        shot.describe_at(&PointTree::new(cloud.points()), &normals, &positions)
    });
    let features = features?;
    write(folder, "points", world_points(&cloud))?;
    write(folder, "normals", normals.iter().flatten().copied())?;
    write(folder, "keypoints", keypoints.iter().map(|&index| index as f32))?;
    write(folder, "kept", features.kept.iter().map(|&index| index as f32))?;
    write(folder, "frames", features.frames.iter().flat_map(|frame| frame.matrix()).copied())?;
    write(folder, "descriptors", features.descriptors.into_flattened())?;
    Ok(json!({ "normals": normals_time, "shot": shot_time }))
}

fn search(folder: &Path, split: &Split, counts: [usize; 2], k: usize) -> anyhow::Result<Value> {
    // A finer grid than the preset's, so that 907 shapes give over 100,000 descriptors.
    let mut options = ShapeOptions::seib2015();
    options.keypoint_spacing = 0.18;
    let describer = ShapeDescriber::with_options(&options)?;
    let spread = |files: &Files, count: usize| -> anyhow::Result<Vec<f32>> {
        let shapes = each_shape(files, |shape| describer.describe(shape))?;
        let all: Vec<_> =
            shapes.iter().flat_map(|(_, x)| x.descriptors().chunks(SHOT_LEN)).collect();
        let chosen = shapevote::geometry::stratified_indices(all.len(), count);
        Ok(chosen.flat_map(|index| all[index]).copied().collect())
    };
    let asked: Files = split.test.iter().step_by(split.test.len().div_ceil(200)).cloned().collect();
    let (rows, queries) = (spread(&split.train, counts[0])?, spread(&asked, counts[1])?);
    let (index, build) = timed(1, || DescriptorIndex::new(rows.clone(), SHOT_LEN));
    let index = index?;
    let (found, time) = timed(REPEATS, || index.nearest(&queries, k));
    write(folder, "found", found?.as_slice().iter().map(|neighbour| neighbour.row as f32))?;
    write(folder, "rows", rows)?;
    write(folder, "queries", queries)?;
    Ok(json!({ "build": build, "search": time }))
}

/// Both sides get the same clouds, normals and keypoints. Ours is also timed from the files.
fn classify(folder: &Path, split: &Split) -> anyhow::Result<Value> {
    let mut options = ShapeOptions::seib2015();
    let from_file = ShapeDescriber::with_options(&options)?;
    options.trusts_normals = true;
    let from_cloud = ShapeDescriber::with_options(&options)?;
    let [_, test] = [("train", &split.train), ("test", &split.test)].map(|(name, files)| {
        let clouds = each_shape(files, |shape| from_file.unit_cloud(shape))?;
        let records = clouds.iter().map(|(class, cloud)| record(*class, cloud, &options));
        write(folder, name, records.collect::<Result<Vec<_>, _>>()?.concat())?;
        anyhow::Ok(clouds)
    });
    let test: Vec<_> =
        test?.into_iter().map(|(class, cloud)| (class, Shape::from(cloud))).collect();

    let model = split.model(&from_file)?;
    let label = |describer: &ShapeDescriber, shape: &Shape| -> anyhow::Result<u32> {
        Ok(model.classify(&describer.describe(shape)?, &VotingOptions::seib2015())?[0].class)
    };
    let measure = |answer: &dyn Fn(usize) -> anyhow::Result<u32>| {
        let (answers, seconds) =
            timed(2, || (0..test.len()).map(answer).collect::<Result<Vec<_>, _>>());
        let right = accuracy(test.iter().map(|(truth, _)| *truth).zip(answers?));
        anyhow::Ok(json!({ "accuracy": right, "seconds": seconds / test.len() as f64 }))
    };
    Ok(json!({
        "from_cloud": measure(&|index| label(&from_cloud, &test[index].1))?,
        "from_file": measure(&|index| label(&from_file, &io::read(&split.test[index].1)?))?,
    }))
}

/// The class, the point and keypoint counts, the box's centre, the points, normals and keypoints.
fn record(class: u32, cloud: &PointCloud, options: &ShapeOptions) -> Result<Vec<f32>, Error> {
    let points: Vec<Point3<f32>> =
        cloud.points().iter().map(|x| cloud.to_world(x).cast()).collect();
    let keypoints = grid_keypoints(&points, options.keypoint_spacing)?;
    let Isometry3 { translation, .. } =
        OrientedBox::around(&points).ok_or(Error::NoFeatures)?.parent_from_box;
    let mut record = vec![class as f32, points.len() as f32, keypoints.len() as f32];
    record.extend(translation.vector.cast::<f32>().iter());
    record.extend(world_points(cloud));
    record.extend(cloud.normals().into_iter().flatten().flatten());
    record.extend(keypoints.iter().map(|&index| index as f32));
    Ok(record)
}
