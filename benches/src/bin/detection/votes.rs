//! The paper's picture of votes, on generated shapes.

use std::path::Path;

use anyhow::{Result, bail};
use plotters::prelude::*;
use shapevote::detect::{Detector, DetectorOptions};
use shapevote::geometry::{OrientedBox, spiral_direction, stratified_indices};
use shapevote::nalgebra::{Point3, Vector3};
use shapevote::{PointCloud, Shape};

const SIZE: [f64; 2] = [900.0, 520.0];
const COLOURS: [RGBColor; 3] =
    [RGBColor(0, 114, 178), RGBColor(0, 158, 115), RGBColor(230, 159, 0)];

/// Few enough dots and lines to keep the file small.
const DOTS: usize = 1800;
const LINES: usize = 90;

/// An ellipsoid with bumps, which give SHOT something to describe.
fn pebble(seed: u64) -> Result<PointCloud> {
    const POINTS: usize = 30_000;
    let mut random = fastrand::Rng::with_seed(seed);
    let waves = [(); 9].map(|()| Vector3::from_fn(|_, _| 44.0 * random.f32() - 22.0));
    let point = |direction: Vector3<f32>| {
        let radius = 1.0 + waves.iter().map(|wave| 0.025 * wave.dot(&direction).sin()).sum::<f32>();
        direction.component_mul(&Vector3::new(1.0, 0.75, 0.55)) * radius
    };
    Ok(PointCloud::new(
        &(0..POINTS).map(|index| point(spiral_direction(index, POINTS))).collect::<Vec<_>>(),
    )?)
}

pub(crate) fn draw(path: &Path) -> Result<()> {
    let models = (0..3).map(pebble).collect::<Result<Vec<_>>>()?;
    let (scene, _) = crate::study::scene(&models, 1)?;
    let Shape::Cloud(cloud) = &scene else { bail!("the scene is not a cloud") };
    let detector = Detector::with_options(
        models.into_iter().map(|model| ("pebble", model)),
        &DetectorOptions::seib2015(),
    )?;
    let scan = detector.prepare(&scene)?;
    let matches = scan.shot_matches(1)?;
    let Some(frame) = OrientedBox::around(cloud.points()) else { bail!("the scene is empty") };
    let scale = 0.8 * (SIZE[0] / frame.extents.x).min(SIZE[1] / frame.extents.y);
    let pixel = |point: &Point3<f64>| {
        let place =
            frame.parent_from_box.inverse_transform_point(&cloud.to_local(point).cast()) * scale;
        ((SIZE[0] / 2.0 + place.x) as i32, (SIZE[1] / 2.0 + place.y) as i32)
    };
    let figure = SVGBackend::new(path, (SIZE[0] as u32, SIZE[1] as u32)).into_drawing_area();
    figure.fill(&WHITE)?;
    for index in stratified_indices(cloud.len(), DOTS) {
        figure.draw(&Circle::new(
            pixel(&cloud.to_world(&cloud.points()[index])),
            1,
            BLACK.mix(0.3).filled(),
        ))?;
    }
    for maximum in matches.maxima(&matches.options())?.iter().take(COLOURS.len()) {
        let colour = COLOURS[maximum.class as usize];
        for vote in stratified_indices(maximum.votes.len(), LINES).map(|index| maximum.votes[index])
        {
            let ends = [vote.keypoint, vote.world_from_box.translation.vector.into()];
            figure.draw(&PathElement::new(ends.map(|end| pixel(&end)), colour.mix(0.7)))?;
        }
        let corners = maximum.bounds.corners().map(|corner| pixel(&corner));
        for (corner, bit) in (0..8)
            .flat_map(|corner| [1, 2, 4].map(|bit| (corner, bit)))
            .filter(|(corner, bit)| corner & bit == 0)
        {
            figure.draw(&PathElement::new(
                [corners[corner], corners[corner | bit]],
                BLACK.mix(0.6),
            ))?;
        }
        figure.draw(&Circle::new(
            pixel(&maximum.bounds.parent_from_box.translation.vector.into()),
            5,
            RED.filled(),
        ))?;
    }
    Ok(figure.present()?)
}
