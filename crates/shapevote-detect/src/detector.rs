use std::f64::consts::TAU;
use std::ops::ControlFlow;

use nalgebra::{Isometry3, UnitQuaternion};
use rayon::prelude::*;
use shapevote_geometry::{ProgressCallback, Shape};

use shapevote_registration::stages::Surface;

use crate::model::{Model, Roundness};
use crate::shot::ShotVoter;
use crate::{
    Cause, Detection, DetectorOptions, Error, Method, PreparedScene, ScoreModel, Symmetry, Unusable,
};

/// A model whose size is further than this factor from the median cannot share the others' `f32`
/// coordinates.
const WIDEST_RANGE: f64 = 1e6;

/// A model this many times smaller than the median does not set the unit. Among models in
/// millimetres, that leaves out one in metres, yet keeps a screw among pallets.
const UNIT_RANGE: f64 = 500.0;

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
    /// The places of the others, and what is wrong with each.
    faults: Vec<(usize, shapevote_geometry::Error)>,
    /// The diameter of the smallest model that is not tiny beside the others, in the scene's unit.
    /// Inside, all lengths are multiples of it.
    pub(crate) unit: f64,
    pub(crate) options: DetectorOptions,
    pub(crate) score: ScoreModel,
    pub(crate) shot: Option<ShotVoter>,
}

impl Detector {
    /// A detector of named models, with the default options.
    ///
    /// Each model takes some tens of milliseconds and a few megabytes. One that has no surface is
    /// left out, and is listed as [`unusable`](Self::unusable). Fails if none is left.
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
        options.check()?;
        let mut surfaces: Vec<_> = shapes.par_iter().map(Surface::new).collect();
        let size = |surface: &Surface| surface.diameter * options.model_scale;
        let mut sizes: Vec<_> = surfaces.iter().flatten().map(size).collect();
        sizes.sort_by(f64::total_cmp);
        let Some(&median) = sizes.get(sizes.len() / 2) else {
            let first = names.into_iter().zip(surfaces).next();
            let fault =
                first.and_then(|(model, it)| Some(Error::Model { model, cause: it.err()? }));
            return Err(fault.unwrap_or(Error::NoModels));
        };
        let unit = sizes[sizes.partition_point(|size| size * UNIT_RANGE < median)];
        let is_apart = |it: &Surface| size(it).max(median) > WIDEST_RANGE * size(it).min(median);
        for surface in surfaces.iter_mut().filter(|it| it.as_ref().is_ok_and(is_apart)) {
            let (name, requirement) = ("its size", "within a factor of a million of the others'");
            *surface = Err(shapevote_geometry::Error::InvalidOption { name, requirement });
        }
        let (mut places, mut usable, mut faults) = (Vec::new(), Vec::new(), Vec::new());
        for (place, (shape, surface)) in shapes.into_iter().zip(surfaces).enumerate() {
            match surface {
                Ok(surface) => {
                    places.push(place);
                    usable.push((shape, surface));
                }
                Err(fault) => faults.push((place, fault)),
            }
        }
        let (shapes, surfaces): (Vec<_>, Vec<_>) = usable.into_iter().unzip();
        let model = |(shape, surface)| Model::new(shape, surface, options.model_scale, unit);
        let models: Vec<_> = shapes.par_iter().zip(surfaces).map(model).collect();
        let shot = match &options.method {
            Method::PointPairs => None,
            Method::Seib2015(settings) => {
                Some(ShotVoter::new(&shapes, &models, [options.model_scale, unit], settings)?)
            }
        };
        Ok(Self {
            places,
            faults,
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
    /// another unit than the models. If only some models do not suit it, the search leaves them out
    /// and lists them in [`Findings::unusable`](crate::Findings::unusable).
    pub fn prepare<'a>(&'a self, scene: &'a Shape) -> Result<PreparedScene<'a>, Error> {
        self.prepare_with_progress(scene, &|_| ControlFlow::Continue(()))
    }

    /// Like [`prepare`](Self::prepare), with a call before each stage. Fails with
    /// [`Error::Cancelled`] if the callback breaks.
    pub fn prepare_with_progress<'a>(
        &'a self,
        scene: &'a Shape,
        progress: ProgressCallback<'_>,
    ) -> Result<PreparedScene<'a>, Error> {
        PreparedScene::new(self, scene, progress)
    }

    /// The models that cannot be searched for in any scene, each with the cause.
    pub fn unusable(&self) -> Vec<Unusable> {
        let unusable = |(model, fault): &(usize, shapevote_geometry::Error)| Unusable {
            model: *model,
            name: self.names[*model].clone(),
            cause: Cause::BadShape { reason: fault.to_string() },
        };
        self.faults.iter().map(unusable).collect()
    }

    /// The models' names, in the order in which they were given.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The options that it was built with.
    pub fn options(&self) -> &DetectorOptions {
        &self.options
    }

    /// The symmetry that was found in the model of this name. Fails unless just one has it.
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
        // A detection from another detector may have its model in another place.
        let is_own = self.names.get(detection.model) == Some(&detection.name);
        let index =
            if is_own { self.index_at(detection.model) } else { self.index_of(&detection.name) };
        let model = &self.models[index?];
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

    /// The index among the usable models of the only one of this name.
    pub(crate) fn index_of(&self, name: &str) -> Result<usize, Error> {
        let mut places = (0..self.names.len()).filter(|&place| self.names[place] == name);
        match (places.next(), places.next()) {
            (Some(place), None) => self.index_at(place),
            (Some(_), Some(_)) => Err(Error::AmbiguousModel(name.to_owned())),
            (None, _) => Err(Error::UnknownModel(name.to_owned())),
        }
    }

    /// The index among the usable models of the one that was given in this place.
    fn index_at(&self, place: usize) -> Result<usize, Error> {
        // Each place before it has either a model or a fault.
        self.places.binary_search(&place).map_err(|models_before| Error::Model {
            model: self.names[place].clone(),
            cause: self.faults[place - models_before].1.clone(),
        })
    }

    /// The usable models' diameters, in the scene's unit.
    pub(crate) fn diameters(&self) -> impl Iterator<Item = f64> {
        self.models.iter().map(|model| f64::from(model.diameter) * self.unit)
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
