//! The library as its users see it, on generated shapes.

mod classify;
mod editing;
mod formats;
mod saving;
mod scans;
mod search;
mod syncing;

use std::sync::LazyLock;

use nalgebra::{Isometry3, Vector3};
use shapevote_eval::Family;
use shapevote_geometry::{Camera, DepthImage, Mesh, PointCloud, Rendering};
use shapevote_library::{Example, Library};

fn example(family: Family, seed: u64) -> Example {
    Example::new(format!("{}-{seed}", family.name()), family.member(seed)).with_label(family.name())
}

fn examples(families: &[Family], each: u64) -> impl Iterator<Item = Example> {
    families.iter().flat_map(move |&family| (0..each).map(move |seed| example(family, seed)))
}

/// Six members of every family.
static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    // A thread and a pool of its own, so that it needs no thread that may be waiting for it.
    let train = || {
        let pool = rayon::ThreadPoolBuilder::new().build().unwrap();
        pool.install(|| Library::train(examples(&Family::ALL, 6)).unwrap())
    };
    std::thread::spawn(train).join().unwrap()
});

fn pose(seed: u64) -> Isometry3<f64> {
    let mut rng = fastrand::Rng::with_seed(seed);
    Isometry3::new(Vector3::new(5e5, 4e6, 100.0), Vector3::from_fn(|_, _| 4.0 * rng.f64() - 2.0))
}

/// From a random side, and as many radii away as sensors usually are.
fn scan(mesh: &Mesh, seed: u64) -> DepthImage {
    let camera = Camera::centred([120, 120], 200.0).unwrap();
    let mut rendering = Rendering::new(camera);
    rendering.draw_mesh(
        mesh,
        &camera.pose_to_fill(&mesh.origin(), mesh.vertices(), &pose(seed).rotation).unwrap(),
        0,
    );
    rendering.to_image()
}

fn world_points(cloud: &PointCloud) -> Vec<[f64; 3]> {
    cloud.points().iter().map(|point| cloud.to_world(point).into()).collect()
}
