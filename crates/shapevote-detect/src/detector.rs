use std::f64::consts::TAU;

use nalgebra::{Isometry3, UnitQuaternion};
use rayon::prelude::*;
use shapevote_geometry::Shape;

use shapevote_registration::stages::Surface;

use crate::model::{Model, Roundness};
use crate::shot::ShotVoter;
use crate::{Detection, DetectorOptions, Error, Method, PreparedScene, ScoreModel, Symmetry};

/// Finds every instance of its models in a scene, each with its pose.
///
/// A model is a CAD mesh, a whole cloud, or one scan of the object. A scene is a cloud, a mesh or a
/// depth image, from one viewpoint or merged from many.
///
/// ```
/// use shapevote_detect::Detector;
/// use shapevote_eval::{Part, Scanner, Stage};
///
/// let bracket = Part::AngleBracket.mesh();
/// let mut stage = Stage::table([200.0, 150.0], 1)?;
/// stage.drop_objects(0, &bracket.clone().into(), 2)?;
/// let scene = stage.scan(&Scanner::above(300.0, 20.0, 0.0)?)?.image.into();
///
/// let detector = Detector::new([("bracket", bracket)])?;
/// let found = detector.detect(&scene)?;
/// assert_eq!(found.len(), 2);
/// println!("{} {:.2} {}", found[0].name, found[0].score, found[0].scene_from_model);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Detector {
    pub(crate) names: Vec<String>,
    /// Those that can be searched for.
    pub(crate) models: Vec<Model>,
    /// For each of them, its place among the names.
    pub(crate) places: Vec<usize>,
    /// The smallest model's diameter in the scene's unit. Inside, all lengths are multiples of it.
    pub(crate) unit: f64,
    pub(crate) options: DetectorOptions,
    pub(crate) score: ScoreModel,
    pub(crate) shot: Option<ShotVoter>,
}

impl Detector {
    /// A detector of named models, with the default options.
    ///
    /// Each model takes some tens of milliseconds and a few megabytes. Fails if there is none, or
    /// one has no surface.
    pub fn new<N: Into<String>, S: Into<Shape>>(
        models: impl IntoIterator<Item = (N, S)>,
    ) -> Result<Self, Error> {
        Self::with_options(models, &DetectorOptions::default())
    }

    /// Like [`new`](Self::new); it also fails if an option is impossible.
    pub fn with_options<N: Into<String>, S: Into<Shape>>(
        models: impl IntoIterator<Item = (N, S)>,
        options: &DetectorOptions,
    ) -> Result<Self, Error> {
        let (names, shapes) =
            models.into_iter().map(|(name, shape)| (name.into(), shape.into())).unzip();
        Self::build(names, shapes, options.clone())
    }

    fn build(
        names: Vec<String>,
        shapes: Vec<Shape>,
        options: DetectorOptions,
    ) -> Result<Self, Error> {
        /// Models of more unlike sizes cannot share one grid of `f32` coordinates.
        const WIDEST_RANGE: f64 = 1e6;
        options.check()?;
        let surfaces: Vec<_> = shapes.par_iter().map(Surface::new).collect();
        let named = |(surface, name): (Result<_, _>, &String)| {
            surface.map_err(|cause| Error::Model { model: name.clone(), cause })
        };
        let surfaces =
            surfaces.into_iter().zip(&names).map(named).collect::<Result<Vec<Surface>, _>>()?;
        let sizes = || surfaces.iter().map(|surface| surface.diameter * options.model_scale);
        let unit = sizes().reduce(f64::min).ok_or(Error::NoModels)?;
        let are_alike = sizes().all(|size| size <= WIDEST_RANGE * unit);
        Error::require(are_alike, "the models' sizes", "within a factor of a million")?;
        let model = |(shape, surface)| Model::new(shape, surface, options.model_scale, unit);
        let models: Vec<_> = shapes.par_iter().zip(surfaces).map(model).collect();
        let shot = match &options.method {
            Method::PointPairs => None,
            Method::Seib2015(settings) => {
                Some(ShotVoter::new(&shapes, &models, [options.model_scale, unit], settings)?)
            }
        };
        Ok(Self {
            places: (0..models.len()).collect(),
            names,
            models,
            unit,
            options,
            score: ScoreModel::default(),
            shot,
        })
    }

    /// The same detector with a score that was fitted to other scans.
    #[must_use]
    pub fn with_score(self, score: ScoreModel) -> Self {
        Self { score, ..self }
    }

    /// The instances in a scene, best first. None means that they are not there.
    ///
    /// It is [`prepare`](Self::prepare) and then [`PreparedScene::detect`], which also says why a model was
    /// not found.
    pub fn detect(&self, scene: &Shape) -> Result<Vec<Detection>, Error> {
        Ok(self.prepare(scene)?.detect()?.detections)
    }

    /// Prepares a scene once, for any number of searches and for poses of the caller's own.
    ///
    /// Time and memory grow with the scene's points. Fails if it has none, or if it seems to be in
    /// another unit than a model.
    pub fn prepare<'a>(&'a self, scene: &'a Shape) -> Result<PreparedScene<'a>, Error> {
        PreparedScene::new(self, scene)
    }

    /// The models' names, in the order in which they were given.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The options that it was built with.
    pub fn options(&self) -> &DetectorOptions {
        &self.options
    }

    /// The symmetry that was found in the model of this name.
    pub fn symmetry(&self, name: &str) -> Result<Symmetry, Error> {
        Ok(self.symmetry_of(self.index_of(name)?))
    }

    /// The poses that look the same as a detection's, that one first, for choosing a grasp.
    ///
    /// A round model gets `rolls` of them about its axis for each way up, and a sphere only the one.
    pub fn equivalent_poses(
        &self,
        detection: &Detection,
        rolls: u16,
    ) -> Result<Vec<Isometry3<f64>>, Error> {
        let model = &self.models[self.index_of(&detection.name)?];
        let rolls: Vec<Isometry3<f32>> = match model.symmetries.roundness {
            Roundness::About(point, axis) => (0..rolls.max(1))
                .map(|roll| (TAU * f64::from(roll) / f64::from(rolls.max(1))) as f32)
                .map(|angle| {
                    Isometry3::rotation_wrt_point(
                        UnitQuaternion::from_axis_angle(&axis, angle),
                        point,
                    )
                })
                .collect(),
            Roundness::None | Roundness::Sphere => vec![Isometry3::identity()],
        };
        let motions = model
            .symmetries
            .exact
            .iter()
            .flat_map(|exact| rolls.iter().map(move |roll| exact * roll));
        let scene_from_body = detection.scene_from_model * model.model_from_body;
        Ok(motions
            .map(|motion| scene_from_body * self.widened(&motion) * model.model_from_body.inverse())
            .collect())
    }

    pub(crate) fn index_of(&self, name: &str) -> Result<usize, Error> {
        self.names
            .iter()
            .position(|other| other == name)
            .ok_or_else(|| Error::UnknownModel(name.to_owned()))
    }

    pub(crate) fn symmetry_of(&self, model: usize) -> Symmetry {
        let symmetries = &self.models[model].symmetries;
        match (symmetries.roundness, symmetries.exact.len()) {
            (Roundness::Sphere, _) => Symmetry::Sphere,
            (Roundness::About(..), 1) => Symmetry::Revolution,
            (Roundness::About(..), _) => Symmetry::RevolutionWithFlip,
            (Roundness::None, 1) => Symmetry::None,
            (Roundness::None, poses) => Symmetry::Discrete(poses),
        }
    }

    /// A motion in the detector's unit as one in the scene's.
    pub(crate) fn widened(&self, motion: &Isometry3<f32>) -> Isometry3<f64> {
        let mut motion = motion.cast::<f64>();
        motion.translation.vector *= self.unit;
        motion.rotation.renormalize();
        motion
    }
}

impl std::fmt::Debug for Detector {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Detector")
            .field("names", &self.names)
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}
