//! Detection by SHOT votes alone, as Seib, Link and Paulus (2015) publish it.

use std::ops::ControlFlow;

use nalgebra::{Isometry3, Point3};
use rayon::prelude::*;
use shapevote_features::Shot;
use shapevote_geometry::{
    Orientation, PointCloud, PointTree, ProgressCallback, Shape, grid_keypoints,
};
use shapevote_ism::{Activation, Example, Features, Hypothesis, ShapeModel, VotingOptions};

use crate::model::Model;
use crate::{Cause, Error, Seib2015};

/// The paper's SHOT radius, in scene radii.
const SUPPORT: f64 = 0.03;

/// The spacing of keypoints in SHOT radii, as in its authors' later code. The paper gives none.
const KEYPOINT_SPACING: f32 = 2.0 / 3.0;

/// Meshes are sampled, and far denser clouds thinned, to this spacing in SHOT radii: about 200
/// points a support.
const POINT_SPACING: f32 = 0.125;
const MOST_POINTS: f64 = 2e6;

const NORMAL_NEIGHBOURS: usize = 20;

/// The threshold on maxima, which the paper leaves open: a maximum scores 0.5 if its density is
/// that of this many typical votes for each keypoint of the model. Of a keypoint's k matches about
/// √k vote alike, so the threshold grows by that.
const THRESHOLD: f64 = 0.14;

#[derive(Debug, Clone)]
pub(crate) struct ShotVoter {
    pool: ShapeModel,
    /// For each model, how many features it has.
    feature_counts: Vec<usize>,
    /// The models that have none, each with the cause.
    pub(crate) undescribed: Vec<(usize, Cause)>,
    support: f32,
    pub(crate) options: VotingOptions,
}

impl ShotVoter {
    /// `scale` takes the shapes, and `unit` the models, to the scene's unit. Fails if no model has
    /// a feature.
    pub(crate) fn new(
        shapes: &[Shape],
        models: &[Model],
        [scale, unit]: [f64; 2],
        settings: &Seib2015,
    ) -> Result<Self, Error> {
        let largest =
            models.iter().map(|model| f64::from(model.diameter) * unit).fold(0.0, f64::max);
        let radius = settings.scene_radius.unwrap_or(2.0 * largest);
        let support = (SUPPORT * radius) as f32;
        let example = |(shape, model): (&Shape, &Model)| {
            let cloud = match shape {
                Shape::Cloud(cloud) => cloud.clone(),
                Shape::Depth(image) => image.to_cloud()?,
                Shape::Mesh(mesh) => {
                    let count = mesh.area() * (scale / f64::from(POINT_SPACING * support)).powi(2);
                    // Faces may be wound either way, so normals are oriented as the scene's are.
                    mesh.sample(count.clamp(1.0, MOST_POINTS) as usize, 0)?.without_normals()
                }
            };
            let cloud = cloud.transformed(&Isometry3::identity(), scale)?;
            let sensor = model.is_partial.then(|| shape.sensor().place()).flatten();
            let sensor = sensor.map(|place| place * scale);
            let features = describe(&cloud, sensor, support, &|_| ControlFlow::Continue(()))?;
            Ok(Example::new(features, model.bounding_box)?)
        };
        let results: Vec<Result<_, Error>> = shapes.par_iter().zip(models).map(example).collect();
        let count = |example: &Example| example.features().len();
        let feature_counts = results.iter().map(|it| it.as_ref().map_or(0, count)).collect();
        let (mut examples, mut failures) = (Vec::new(), Vec::new());
        for (model, result) in results.into_iter().enumerate() {
            match result {
                Ok(example) => examples.push((model as u32, example)),
                Err(error) => failures.push((model, error)),
            }
        }
        if examples.is_empty() {
            return Err(failures.swap_remove(0).1);
        }
        let cause = |error: &Error| {
            radius_as_cause(error).unwrap_or_else(|| Cause::BadShape { reason: error.to_string() })
        };
        let undescribed = failures.iter().map(|(model, error)| (*model, cause(error))).collect();
        let mut options = VotingOptions::seib2015_scene(radius as f32);
        (options.neighbours, options.weighting, options.space) =
            (settings.neighbours, settings.weighting, settings.space);
        Ok(Self {
            pool: ShapeModel::train(examples)?,
            feature_counts,
            undescribed,
            support,
            options,
        })
    }

    /// Fails if no keypoint has enough neighbours, or the callback breaks.
    pub(crate) fn describe(
        &self,
        cloud: &PointCloud,
        sensor: Option<Point3<f64>>,
        progress: ProgressCallback<'_>,
    ) -> Result<Features, Error> {
        describe(cloud, sensor, self.support, progress)
    }

    pub(crate) fn activate<'a>(
        &'a self,
        features: &'a Features,
        neighbours: usize,
    ) -> Result<Activation<'a>, Error> {
        Ok(self.pool.activate(features, neighbours)?)
    }

    /// From 0 to 1.
    pub(crate) fn score(&self, hypothesis: &Hypothesis, neighbours: usize) -> f64 {
        let weight: f64 = hypothesis.votes.iter().map(|vote| f64::from(vote.weight)).sum();
        let votes = f64::from(hypothesis.score) * hypothesis.votes.len() as f64 / weight;
        let share = votes
            / (self.feature_counts[hypothesis.class as usize] as f64 * (neighbours as f64).sqrt());
        share / (share + THRESHOLD)
    }
}

/// The cause to report, if describing failed because the SHOT radius is too small.
pub(crate) fn radius_as_cause(error: &Error) -> Option<Cause> {
    match *error {
        Error::Voting(shapevote_ism::Error::Features(
            shapevote_features::Error::RadiusTooSmall { radius, spacing, .. },
        )) => Some(Cause::ShotRadius { radius: radius.into(), spacing: spacing.into() }),
        _ => None,
    }
}

fn describe(
    cloud: &PointCloud,
    sensor: Option<Point3<f64>>,
    support: f32,
    progress: ProgressCallback<'_>,
) -> Result<Features, Error> {
    const STAGES: usize = 3;
    Error::unless_cancelled(progress, 0, STAGES)?;
    let cloud = cloud.select(&grid_keypoints(cloud.points(), 0.5 * POINT_SPACING * support)?)?;
    let tree = PointTree::new(cloud.points());
    Error::unless_cancelled(progress, 1, STAGES)?;
    let orientation =
        sensor.map_or(Orientation::Outward, |place| Orientation::Toward(cloud.to_local(&place)));
    let normals = match cloud.normals() {
        Some(normals) => normals.to_vec(),
        None => tree.normals(NORMAL_NEIGHBOURS, orientation)?,
    };
    Error::unless_cancelled(progress, 2, STAGES)?;
    let keypoints = grid_keypoints(cloud.points(), KEYPOINT_SPACING * support)?;
    let keypoints: Vec<_> = keypoints.iter().map(|&index| cloud.points()[index as usize]).collect();
    let shot = Shot::new(support).and_then(|shot| shot.describe_at(&tree, &normals, &keypoints));
    Ok(Features::from_shot(shot.map_err(shapevote_ism::Error::from)?, cloud.origin())?)
}
