//! What filters, sensors and other programs do to a shape.

use anyhow::{Result, bail};
use fastrand::Rng;
use shapevote::nalgebra::{Isometry3, Point3, Vector3};
use shapevote::{Mesh, PointCloud, Shape};

use crate::queries::{gaussian, rotation};

pub(crate) type Change = fn(&Shape, &mut Rng) -> Result<Shape>;

pub(crate) const OF_CLOUDS: [(&str, Change); 7] = [
    ("clean", |shape, _| Ok(shape.clone())),
    ("voxels", voxels),
    ("500 points", |shape, rng| cloud(rng.choose_multiple(points(shape)?.0, 500))),
    ("strays", strays),
    ("moved", moved),
    ("as a mesh", |shape, _| Ok(meshed(shape)?.into())),
    ("its vertices", |shape, _| {
        let mesh = meshed(shape)?;
        cloud(mesh.vertices().iter().map(|vertex| mesh.to_world(vertex)).collect())
    }),
];

/// A cloud's points, and the longest side of their box.
fn points(shape: &Shape) -> Result<(Vec<Point3<f64>>, f64)> {
    let Shape::Cloud(cloud) = shape else { bail!("the set has a shape that is not a cloud") };
    let [low, high] = cloud.bounds();
    Ok((cloud.points().iter().map(|point| cloud.to_world(point)).collect(), (high - low).max()))
}

fn cloud(points: Vec<Point3<f64>>) -> Result<Shape> {
    Ok(PointCloud::new(&points)?.into())
}

/// The centroid of each cube of 1/25 of the extent.
fn voxels(shape: &Shape, _: &mut Rng) -> Result<Shape> {
    let (points, extent) = points(shape)?;
    let mut cubes = std::collections::BTreeMap::<[i64; 3], (Vector3<f64>, f64)>::new();
    for point in points {
        let cube =
            cubes.entry(point.map(|it| (25.0 * it / extent).floor() as i64).into()).or_default();
        *cube = (cube.0 + point.coords, cube.1 + 1.0);
    }
    cloud(cubes.into_values().map(|(sum, count)| (sum / count).into()).collect())
}

/// 1 % more points, anywhere in a cube of twice the extent.
fn strays(shape: &Shape, rng: &mut Rng) -> Result<Shape> {
    let (mut points, extent) = points(shape)?;
    let centre =
        points.iter().map(|point| point.coords).sum::<Vector3<f64>>() / points.len() as f64;
    for _ in 0..points.len().div_ceil(100) {
        points.push((centre + Vector3::from_fn(|_, _| extent * (2.0 * rng.f64() - 1.0))).into());
    }
    cloud(points)
}

fn moved(shape: &Shape, rng: &mut Rng) -> Result<Shape> {
    let (points, extent) = points(shape)?;
    let pose = Isometry3::from_parts((gaussian(rng) * 5.0 * extent).into(), rotation(rng));
    cloud(points.iter().map(|point| pose * point).collect())
}

/// Triangulated as seen from the origin, without sides of over four times the median.
fn meshed(shape: &Shape) -> Result<Mesh> {
    let (points, _) = points(shape)?;
    let ahead: Vector3<f64> = points.iter().map(|point| point.coords).sum();
    let turn =
        shapevote::nalgebra::Rotation3::face_towards(&ahead, &Vector3::ith(ahead.iamin(), 1.0))
            .inverse();
    let flat = points
        .iter()
        .map(|point| turn * point)
        .map(|it| delaunator::Point { x: it.x / it.z, y: it.y / it.z });
    let corners = delaunator::triangulate(&flat.collect::<Vec<_>>()).triangles;
    let longest = |&[a, b, c]: &[usize; 3]| {
        [(a, b), (b, c), (c, a)]
            .map(|(from, to)| (points[from] - points[to]).norm())
            .into_iter()
            .fold(0.0, f64::max)
    };
    let mut triangles = corners.as_chunks().0.to_vec();
    let mut sides: Vec<_> = triangles.iter().map(longest).collect();
    sides.sort_by(f64::total_cmp);
    triangles.retain(|triangle| longest(triangle) < 4.0 * sides[sides.len() / 2]);
    Ok(Mesh::new(&points, triangles.iter().map(|it| it.map(|corner| corner as u32)).collect())?)
}

/// The triangles on one side of a random plane, with 60 % of the area.
pub(crate) fn cut(shape: &Shape, rng: &mut Rng) -> Result<Shape> {
    let Shape::Mesh(mesh) = shape else { bail!("the set has a shape that is not a mesh") };
    let (way, mut left) = (gaussian(rng).cast::<f32>(), 0.6 * mesh.area());
    let mut triangles: Vec<_> = mesh.corners().zip(mesh.triangles()).collect();
    triangles
        .sort_by_key(|([a, b, c], _)| ((a.coords + b.coords + c.coords).dot(&way) * 1e6) as i64);
    let kept = triangles.into_iter().take_while(|([a, b, c], _)| {
        left -= f64::from((b - a).cross(&(c - a)).norm()) / 2.0;
        left > 0.0
    });
    Ok(Mesh::new(mesh.vertices(), kept.map(|(_, &triangle)| triangle).collect())?.into())
}

/// A scan of which a disc, as of something in front, hides a third to two thirds.
pub(crate) fn occluded(shape: &Shape, rng: &mut Rng) -> Result<Shape> {
    let (mut points, extent) = points(&crate::queries::scanned(shape, rng)?)?;
    let centre = points[rng.usize(..points.len())].xy() + gaussian(rng).xy() * 0.3 * extent;
    points.sort_by(|a, b| (b.xy() - centre).norm().total_cmp(&(a.xy() - centre).norm()));
    points.truncate((points.len() as f64 * (1.0 + rng.f64()) / 3.0) as usize);
    cloud(points)
}

pub(crate) fn sampled(shape: &Shape, rng: &mut Rng) -> Result<Shape> {
    let Shape::Mesh(mesh) = shape else { bail!("the set has a shape that is not a mesh") };
    Ok(mesh.sample(30_000, rng.u64(..))?.without_normals().into())
}
