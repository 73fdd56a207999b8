//! The main kernels on generated inputs: `cargo bench -p shapevote-benches --bench kernels`.

use std::time::Duration;

use anyhow::Result;
use criterion::Criterion;
use shapevote::eval::Part;
use shapevote::features::{SHOT_LEN, Shot};
use shapevote::geometry::{Orientation, PointTree, View, diameter, farthest_keypoints};
use shapevote::index::DescriptorIndex;
use shapevote::ism::MeanShift;
use shapevote::matching::{Goal, assign};
use shapevote::maxtree::{ComponentTree, Connectivity, Image};
use shapevote::nalgebra::Point3;
use shapevote::{Camera, PointCloud};

fn main() -> Result<()> {
    // `cargo test --all-targets` starts this program too, but without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return Ok(());
    }
    let mut criterion = Criterion::default()
        .sample_size(10)
        .nresamples(10_000)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    let cloud = Part::Flange.mesh().sample(100_000, 1)?;
    neighbourhoods(&mut criterion, &cloud);
    descriptors(&mut criterion, &cloud)?;
    votes(&mut criterion)?;
    images(&mut criterion)?;
    assignment(&mut criterion);
    criterion.final_summary();
    Ok(())
}

fn neighbourhoods(criterion: &mut Criterion, cloud: &PointCloud) {
    let tree = PointTree::new(cloud.points());
    criterion.bench_function("point tree, 100k points", |bencher| {
        bencher.iter(|| PointTree::new(cloud.points()));
    });
    criterion.bench_function("16 neighbours, 100k points", |bencher| {
        bencher.iter(|| tree.neighbour_graph(16).unwrap());
    });
    criterion.bench_function("normals, 100k points", |bencher| {
        bencher.iter(|| tree.normals(16, Orientation::Toward(Point3::origin())).unwrap());
    });
}

fn descriptors(criterion: &mut Criterion, cloud: &PointCloud) -> Result<()> {
    let keypoints = farthest_keypoints(cloud.points(), 11_000);
    let (queries, stored) = keypoints.split_at(1_000);
    let shot = Shot::new(0.06 * diameter(cloud.points()))?;
    criterion.bench_function("SHOT, 1k keypoints", |bencher| {
        bencher.iter(|| shot.describe(cloud, queries).unwrap());
    });
    let rows = shot.describe(cloud, stored)?.descriptors.into_flattened();
    let index = DescriptorIndex::new(rows, SHOT_LEN)?;
    let queries = shot.describe(cloud, queries)?.descriptors.into_flattened();
    criterion.bench_function("descriptor search, 1k in 10k", |bencher| {
        bencher.iter(|| index.nearest(&queries, 5).unwrap());
    });
    Ok(())
}

fn votes(criterion: &mut Criterion) -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(1);
    let votes: Vec<_> = (0..10_000).map(|_| Point3::new(rng.f32(), rng.f32(), rng.f32())).collect();
    let (weights, mean_shift) = (vec![1.0; votes.len()], MeanShift::new(0.1)?);
    criterion.bench_function("mean shift, 10k votes", |bencher| {
        bencher.iter(|| mean_shift.maxima(&votes, &weights).unwrap());
    });
    Ok(())
}

fn images(criterion: &mut Criterion) -> Result<()> {
    let size = [1200, 900];
    let (mesh, camera) = (Part::Flange.mesh(), Camera::centred(size, 525.0)?);
    let view = View::LeftDiagonal.camera_from_world();
    criterion.bench_function("rasteriser, 1200 x 900", |bencher| {
        bencher.iter(|| mesh.render_filling(&camera, &view).unwrap());
    });
    let mut rng = fastrand::Rng::with_seed(1);
    let pixels: Vec<u8> = (0..size[0] * size[1]).map(|_| rng.u8(..)).collect();
    let image = Image::new(&pixels, size)?;
    criterion.bench_function("max-tree, 1200 x 900 of noise", |bencher| {
        bencher.iter(|| ComponentTree::max_tree(&image, Connectivity::Sides));
    });
    Ok(())
}

fn assignment(criterion: &mut Criterion) {
    let mut rng = fastrand::Rng::with_seed(1);
    let costs: Vec<f64> = (0..1_000_000).map(|_| rng.f64()).collect();
    criterion.bench_function("assignment, 1000 x 1000", |bencher| {
        bencher.iter(|| assign(&costs, [1000, 1000], Goal::Minimise).unwrap());
    });
}
