//! Labelled sets, and the harder forms of their shapes.

use std::path::Path;

use anyhow::{Context, Result, bail};
use fastrand::Rng;
use rayon::prelude::*;
use shapevote::eval::ClassificationScore;
use shapevote::geometry::Rendering;
use shapevote::io::{self, ExampleSet};
use shapevote::library::{Classification, Example, Trainer};
use shapevote::nalgebra::{Isometry3, Point3, Quaternion, UnitQuaternion, Vector3};
use shapevote::{Camera, Library, Mesh, PointCloud, Shape};

#[derive(Clone)]
pub(crate) struct Labelled {
    pub(crate) name: String,
    pub(crate) label: String,
    pub(crate) shape: Shape,
}

pub(crate) fn read(manifest: &Path) -> Result<Vec<Labelled>> {
    let files = ExampleSet::read(manifest)?.files.into_par_iter().map(|file| {
        let (name, shape) = (file.path.display().to_string(), io::read(&file.path)?);
        Ok(Labelled { name, label: file.label.context("a label is missing")?, shape })
    });
    files.collect()
}

pub(crate) fn describe(set: &[Labelled]) -> Result<Trainer> {
    let mut trainer = Trainer::new();
    trainer.add(
        set.iter().map(|one| Example::new(&one.name, one.shape.clone()).with_label(&one.label)),
    )?;
    Ok(trainer)
}

pub(crate) fn classify<'a>(
    library: &Library,
    set: impl IntoParallelIterator<Item = &'a Labelled>,
) -> Result<Vec<(&'a str, Classification)>> {
    set.into_par_iter().map(|one| Ok((one.label.as_str(), library.classify(&one.shape)?))).collect()
}

pub(crate) fn score(answers: &[(&str, Classification)]) -> ClassificationScore {
    ClassificationScore::new(
        answers.iter().map(|(truth, answer)| (*truth, answer.label.as_str(), answer.score)),
    )
}

/// Each shape in another form, with randomness of its own.
pub(crate) fn changed(
    set: &[Labelled],
    seed: u64,
    change: fn(&Shape, &mut Rng) -> Result<Shape>,
) -> Result<Vec<Labelled>> {
    let changed = set.par_iter().enumerate().map(|(index, Labelled { name, label, shape })| {
        let shape = change(shape, &mut Rng::with_seed(seed << 32 | index as u64))?;
        Ok(Labelled { name: name.clone(), label: label.clone(), shape })
    });
    changed.collect()
}

pub(crate) fn gaussian(rng: &mut Rng) -> Vector3<f64> {
    Vector3::from_fn(|_, _| {
        (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (rng.f64() * std::f64::consts::TAU).cos()
    })
}

pub(crate) fn rotation(rng: &mut Rng) -> UnitQuaternion<f64> {
    UnitQuaternion::from_quaternion(Quaternion::from_parts(gaussian(rng).x, gaussian(rng)))
}

/// Any rotation, and a scale from 0.1 to 10. A scan loses its viewpoint, and is centred.
pub(crate) fn turned(shape: &Shape, rng: &mut Rng) -> Result<Shape> {
    let (turn, scale) = (rotation(rng), 10_f64.powf(2.0 * rng.f64() - 1.0));
    let about =
        |centre: Point3<f64>| Isometry3::from_parts((turn * centre.coords * -scale).into(), turn);
    Ok(match shape {
        Shape::Mesh(mesh) => mesh.transformed(&about(mesh.origin()), scale)?.into(),
        Shape::Cloud(cloud) => {
            cloud.transformed(&about(cloud.origin()), scale)?.with_viewpoint(None)?.into()
        }
        Shape::Depth(_) => bail!("the set has a depth image"),
    })
}

/// A dense sample of a mesh, its centroid, and its greatest distance from that.
type Measures = (Vec<Point3<f64>>, Point3<f64>, f64);

fn measured(shape: &Shape) -> Result<(&Mesh, Measures)> {
    let Shape::Mesh(mesh) = shape else { bail!("the set has a shape that is not a mesh") };
    let cloud = mesh.sample(40_000, 1)?;
    let points: Vec<_> = cloud.points().iter().map(|point| cloud.to_world(point)).collect();
    let centre = Point3::from(
        points.iter().map(|point| point.coords).sum::<Vector3<f64>>() / points.len() as f64,
    );
    let radius = points.iter().map(|point| (point - centre).norm()).fold(0.0, f64::max);
    Ok((mesh, (points, centre, radius)))
}

/// 2,000 independent points, with Gaussian noise of 1 % of the radius along each axis.
pub(crate) fn noisy_points(shape: &Shape, rng: &mut Rng) -> Result<Shape> {
    let (_, (points, _, radius)) = measured(shape)?;
    let noisy: Vec<_> = (0..2000)
        .map(|_| points[rng.usize(..points.len())] + gaussian(rng) * 0.01 * radius)
        .collect();
    Ok(PointCloud::new(&noisy)?.into())
}

/// From any side and 3 to 6 radii away, 100 to 180 pixels across, with noise of 0.4 % of the radius.
pub(crate) fn scanned(shape: &Shape, rng: &mut Rng) -> Result<Shape> {
    let (mesh, (_, centre, radius)) = measured(shape)?;
    let (turn, radii) = (rotation(rng), 3.0 + 3.0 * rng.f64());
    let mut rendering =
        Rendering::new(Camera::centred([200, 200], radii * (50.0 + 40.0 * rng.f64()))?);
    rendering.draw_mesh(
        mesh,
        &Isometry3::from_parts((Vector3::z() * radii * radius - turn * centre.coords).into(), turn),
        0,
    );
    let cloud = rendering.to_image().to_cloud()?;
    let noisy = cloud
        .points()
        .iter()
        .map(|point| cloud.to_world(point) * (1.0 + gaussian(rng).x * 0.004 / radii));
    Ok(PointCloud::new(&noisy.collect::<Vec<_>>())?.into())
}
