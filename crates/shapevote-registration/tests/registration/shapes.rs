//! Shapes that the tests share.

use std::f64::consts::TAU;

use nalgebra::Point3;
use shapevote_geometry::{Mesh, PointCloud};

/// A profile of radii and heights, turned about z in `sides` steps.
pub(crate) fn lathe(profile: &[[f64; 2]], sides: u32) -> Mesh {
    let ring = |&[radius, z]: &[f64; 2]| {
        (0..sides).map(move |side| {
            let (sin, cos) = (TAU * f64::from(side) / f64::from(sides)).sin_cos();
            [radius * cos, radius * sin, z]
        })
    };
    let quads = (0..(profile.len() as u32 - 1) * sides).flat_map(|at| {
        let next = at - at % sides + (at + 1) % sides;
        [[at, next, next + sides], [at, next + sides, at + sides]]
    });
    Mesh::new(&profile.iter().flat_map(ring).collect::<Vec<_>>(), quads.collect()).unwrap()
}

pub(crate) fn prism(radius: f64, length: f64, sides: u32) -> Mesh {
    let end = length / 2.0;
    lathe(&[[0.0, -end], [radius, -end], [radius, end], [0.0, end]], sides)
}

/// Points on a mesh, each coordinate with uniform noise of this standard deviation.
pub(crate) fn points_on(mesh: &Mesh, count: usize, noise: f64, seed: u64) -> Vec<Point3<f64>> {
    let (cloud, mut random) = (mesh.sample(count, seed).unwrap(), fastrand::Rng::with_seed(seed));
    let noisy =
        |point| cloud.to_world(point).map(|x| x + noise * 12_f64.sqrt() * (random.f64() - 0.5));
    cloud.points().iter().map(noisy).collect()
}

pub(crate) fn cloud_of(points: &[Point3<f64>]) -> shapevote_geometry::Shape {
    PointCloud::new(points).unwrap().into()
}
