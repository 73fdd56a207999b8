//! Puts a descriptor of one's own into the voting: here, a small spin image.

use shapevote::eval::Family;
use shapevote::features::local_frames;
use shapevote::geometry::{OrientedBox, PointTree, grid_keypoints};
use shapevote::ism::{Example, Features, ShapeDescriber, ShapeModel, VotingOptions};
use shapevote::nalgebra::{Point3, SMatrix, Vector3};

const RADIUS: f32 = 0.5;
const BINS: usize = 8;

/// Counts the neighbours by their distance from the keypoint's axis, and their height along it.
fn spin_image(points: &[Point3<f32>], keypoint: Point3<f32>, axis: Vector3<f32>) -> Vec<f32> {
    let mut image = SMatrix::<f32, BINS, BINS>::zeros();
    let offsets = points.iter().map(|point| (point - keypoint) / RADIUS);
    for offset in offsets.filter(|offset| offset.norm() < 1.0) {
        let bin = |length: f32| ((length * BINS as f32) as usize).min(BINS - 1);
        image[(bin(offset.cross(&axis).norm()), bin(offset.dot(&axis).abs()))] += 1.0;
    }
    image.map(f32::sqrt).normalize().as_slice().to_vec()
}

fn describe(family: Family, seed: u64) -> Result<Example, shapevote::Error> {
    let cloud = ShapeDescriber::new().unit_cloud(&family.member(seed).into())?;
    let points = cloud.points();
    let keypoints = cloud.select(&grid_keypoints(points, 0.2)?)?;
    let frames = local_frames(&PointTree::new(points), keypoints.points(), RADIUS)?;
    let (positions, frames): (Vec<_>, Vec<_>) =
        keypoints.points().iter().zip(frames).filter_map(|(&at, frame)| Some((at, frame?))).unzip();
    let descriptors = (positions.iter().zip(&frames))
        .flat_map(|(&at, frame)| spin_image(points, at, frame * Vector3::z()))
        .collect();
    let bounds = OrientedBox::around(points).expect("a cloud has points");
    Ok(Example::new(Features::new(&positions, &frames, descriptors)?, bounds)?)
}

fn main() -> Result<(), shapevote::Error> {
    let mut examples = Vec::new();
    for (class, family) in (0..).zip(Family::ALL) {
        for seed in 0..12 {
            examples.push((class, describe(family, seed)?));
        }
    }
    let model = ShapeModel::train(examples)?;

    for family in Family::ALL {
        let best = model.classify(describe(family, 99)?.features(), &VotingOptions::seib2015())?[0];
        let label = Family::ALL[best.class as usize].name();
        println!("a new {}: {label}, with {:.0} % of the score", family.name(), 100.0 * best.share);
    }
    Ok(())
}
