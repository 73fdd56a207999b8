//! Detection by SHOT votes alone, as Seib, Link and Paulus (2015) publish it.

use nalgebra::{Isometry3, Point3};
use rayon::prelude::*;
use shapevote_features::Shot;
use shapevote_geometry::{Orientation, PointCloud, PointTree, Shape, grid_keypoints};
use shapevote_ism::{Activation, Example, Features, Hypothesis, ShapeModel, VotingOptions};

use crate::model::Model;
use crate::{Error, Seib2015};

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
    support: f32,
    pub(crate) options: VotingOptions,
}

impl ShotVoter {
    /// `scale` takes the shapes, and `unit` the models, to the scene's unit.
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
                    mesh.sample(count.clamp(1.0, MOST_POINTS) as usize, 0)?
                }
            };
            let cloud = cloud.transformed(&Isometry3::identity(), scale)?;
            let features =
                describe(&cloud, cloud.sensor().place().filter(|_| model.is_partial), support)?;
            Ok(Example::new(features, model.bounding_box)?)
        };
        let examples: Vec<Result<_, Error>> = shapes.par_iter().zip(models).map(example).collect();
        let examples = examples.into_iter().collect::<Result<Vec<_>, _>>()?;
        let mut options = VotingOptions::seib2015_scene(radius as f32);
        (options.neighbours, options.weighting, options.space) =
            (settings.neighbours, settings.weighting, settings.space);
        let feature_counts = examples.iter().map(|example| example.features().len()).collect();
        Ok(Self { pool: ShapeModel::train((0..).zip(examples))?, feature_counts, support, options })
    }

    /// None if no keypoint has enough neighbours.
    pub(crate) fn describe(
        &self,
        cloud: &PointCloud,
        sensor: Option<Point3<f64>>,
    ) -> Option<Features> {
        describe(cloud, sensor, self.support).ok()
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

fn describe(
    cloud: &PointCloud,
    sensor: Option<Point3<f64>>,
    support: f32,
) -> Result<Features, Error> {
    let cloud = cloud.select(&grid_keypoints(cloud.points(), 0.5 * POINT_SPACING * support)?)?;
    let tree = PointTree::new(cloud.points());
    let orientation =
        sensor.map_or(Orientation::Outward, |place| Orientation::Toward(cloud.to_local(&place)));
    let normals = match cloud.normals() {
        Some(normals) => normals.to_vec(),
        None => tree.normals(NORMAL_NEIGHBOURS, orientation)?,
    };
    let keypoints = grid_keypoints(cloud.points(), KEYPOINT_SPACING * support)?;
    let keypoints: Vec<_> = keypoints.iter().map(|&index| cloud.points()[index as usize]).collect();
    let shot = Shot::new(support).and_then(|shot| shot.describe_at(&tree, &normals, &keypoints));
    Ok(Features::from_shot(shot.map_err(shapevote_ism::Error::from)?, cloud.origin())?)
}
