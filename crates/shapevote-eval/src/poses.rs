//! Scores for detections, by the average distance of model points (Hinterstoisser et al. 2012).

use std::ops::AddAssign;

use nalgebra::{Isometry3, Matrix3, Point3, UnitQuaternion, Vector3};
use shapevote_geometry::{Orientation, PointCloud, PointTree, Shape, diameter, stratified_indices};

use crate::Error;
use crate::surface::surface_points;

/// A detection is right if the model's points are nearer than this many diameters, on average.
const RIGHT_WITHIN: f64 = 0.1;

/// Points that closest distances are measured to; their spacing is about 0.7 % of the diameter.
const SURFACE_POINTS: usize = 30_000;

/// Points that the average is taken over; it is then good to about 1 %.
const AVERAGED_POINTS: usize = 2000;

/// An object that a scene holds.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct TrueObject {
    /// Which model it is an instance of.
    pub model: usize,
    /// Its pose.
    pub scene_from_model: Isometry3<f64>,
    /// The share that it shows of the pixels that it would show alone; 1 where that is not known.
    pub unoccluded: f64,
}

impl TrueObject {
    /// An object that is not known to be occluded.
    pub fn new(model: usize, scene_from_model: Isometry3<f64>) -> Self {
        Self { model, scene_from_model, unoccluded: 1.0 }
    }
}

/// Measures how far apart two poses of a model are.
#[derive(Debug, Clone)]
pub struct Yardstick {
    surface: PointCloud,
    centre: Point3<f64>,
    diameter: f64,
    closest: Option<PointTree>,
    /// Only for a symmetric model whose symmetries are not known.
    normals: Vec<Vector3<f32>>,
    symmetries: Vec<UnitQuaternion<f64>>,
}

/// How far a detection is from the truth.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct PoseError {
    /// The object, as an index into the scene's truth.
    pub object: usize,
    /// The detection, as an index into those given.
    pub detection: usize,
    /// The angle between the rotations, least over the model's symmetries.
    pub degrees: f64,
    /// How far the model's centre is off, in the scene's unit.
    pub distance: f64,
    /// The same in model diameters.
    pub diameters: f64,
}

impl Yardstick {
    /// Compares each of the model's points with itself. Fails if the model has no surface.
    pub fn new(model: &Shape) -> Result<Self, Error> {
        let surface = surface_points(model, SURFACE_POINTS)?;
        let sum: Vector3<f64> = surface.points().iter().map(|point| point.coords.cast()).sum();
        let centre = surface.origin() + sum / surface.len() as f64;
        let diameter = f64::from(diameter(surface.points()));
        Ok(Self {
            surface,
            centre,
            diameter,
            closest: None,
            normals: Vec::new(),
            symmetries: Vec::new(),
        })
    }

    /// Compares each point with the closest one instead, for a model that the data calls symmetric.
    ///
    /// Angles are the least over `symmetries`, which may be empty if they are not known. They are
    /// then measured to the nearest rotation at which the model's surface coincides with itself.
    #[must_use]
    pub fn symmetric(self, symmetries: Vec<UnitQuaternion<f64>>) -> Self {
        const NORMAL_NEIGHBOURS: usize = 12;
        let tree = PointTree::new(self.surface.points());
        let normals = match self.surface.normals() {
            _ if !symmetries.is_empty() => Vec::new(),
            Some(normals) => normals.to_vec(),
            None => tree.normals(NORMAL_NEIGHBOURS, Orientation::Outward).unwrap_or_default(),
        };
        Self { closest: Some(tree), normals, symmetries, ..self }
    }

    /// The model's diameter.
    pub fn diameter(&self) -> f64 {
        self.diameter
    }

    /// The average distance of the model's points between two poses; NaN if one is not finite.
    pub fn distance(&self, truth: &Isometry3<f64>, found: &Isometry3<f64>) -> f64 {
        let truth_from_found = truth.inv_mul(found);
        let indices = stratified_indices(self.surface.len(), AVERAGED_POINTS);
        let count = indices.len() as f64;
        let distance = |index: usize| {
            let point = self.surface.to_world(&self.surface.points()[index]);
            let moved = truth_from_found * point;
            self.closest.as_ref().map_or((moved - point).norm(), |tree| {
                let closest = tree.nearest(&self.surface.to_local(&moved), f32::INFINITY);
                closest.map_or(f64::NAN, |closest| f64::from(closest.squared_distance.sqrt()))
            })
        };
        indices.map(distance).sum::<f64>() / count
    }

    fn centre_distance(&self, truth: &Isometry3<f64>, found: &Isometry3<f64>) -> f64 {
        (truth * self.centre - found * self.centre).norm()
    }

    fn degrees(&self, truth: &Isometry3<f64>, found: &Isometry3<f64>) -> f64 {
        let nearest = self.nearest_symmetry(truth.rotation.inverse() * found.rotation);
        let turns = self.symmetries.iter().chain(&nearest);
        let angles = turns.map(|turn| found.rotation.angle_to(&(truth.rotation * turn)));
        angles.fold(found.rotation.angle_to(&truth.rotation), f64::min).to_degrees()
    }

    /// The rotation near `turn` that lays the surface on itself, by point-to-plane ICP about the
    /// centre, which every symmetry keeps. None unless the symmetries are there but not known.
    fn nearest_symmetry(&self, mut turn: UnitQuaternion<f64>) -> Option<UnitQuaternion<f64>> {
        const STEPS: usize = 20;
        /// A turn is free if less than this share of the points' squared motion is across the
        /// surface. Rolling a rod of 32 facets has 0.003, and a hexagonal one 0.09.
        const FREE: f64 = 0.005;
        /// Normals that differ by over 45° are of two faces that meet at an edge.
        const SAME_FACE: f64 = 0.7;
        let tree = self.closest.as_ref().filter(|_| !self.normals.is_empty())?;
        let offset =
            |index: usize| self.surface.to_world(&self.surface.points()[index]) - self.centre;
        for _ in 0..STEPS {
            let (mut across, mut motion) = (Matrix3::zeros(), Matrix3::zeros());
            let mut pull = Vector3::zeros();
            for index in stratified_indices(self.surface.len(), AVERAGED_POINTS) {
                let moved = turn * offset(index);
                let place = self.surface.to_local(&(self.centre + moved));
                let closest = tree.nearest(&place, f32::INFINITY)?.index as usize;
                let normal = self.normals[closest].cast::<f64>();
                motion += Matrix3::identity() * moved.norm_squared() - moved * moved.transpose();
                if normal.dot(&(turn * self.normals[index].cast())).abs() > SAME_FACE {
                    let lever = moved.cross(&normal);
                    across += lever * lever.transpose();
                    pull += lever * normal.dot(&(offset(closest) - moved));
                }
            }
            // In these coordinates every unit turn moves the points equally far.
            let whiten = motion.cholesky()?.l().try_inverse()?;
            let mut modes = (whiten * across * whiten.transpose()).symmetric_eigen();
            modes.eigenvalues.apply(|it| *it = if *it > FREE { it.recip() } else { 0.0 });
            let step = whiten.transpose() * modes.recompose() * whiten * pull;
            turn = UnitQuaternion::from_scaled_axis(step) * turn;
        }
        Some(turn)
    }
}

/// How a detector did on one scene or, added up with `+=`, on many.
///
/// ```
/// use nalgebra::Isometry3;
/// use shapevote_eval::{DetectionScore, Part, TrueObject, Yardstick};
///
/// let models = [Yardstick::new(&Part::Bolt.mesh().into())?];
/// let truth = [TrueObject::new(0, Isometry3::identity())];
/// let near = Isometry3::translation(1.0, 0.0, 0.0);
/// let score = DetectionScore::new(&models, &truth, &[(0, near), (0, near)], 0.0)?;
/// assert_eq!((score.found.len(), score.false_detections), (1, 1));
/// # Ok::<(), shapevote_eval::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct DetectionScore {
    /// Objects that count.
    pub objects: usize,
    /// The error of each that was found.
    pub found: Vec<PoseError>,
    /// Right detections of objects that are too occluded to count.
    pub uncounted: Vec<PoseError>,
    /// Detections of nothing, and second detections of an object.
    pub false_detections: usize,
}

impl DetectionScore {
    /// Scores detections, each a model's index and its pose, best first.
    ///
    /// A detection is right if it moves the model's points less than a tenth of the diameter from
    /// the nearest object of that model, on average, and is the first to do so. Objects count if
    /// they are at least `least_unoccluded`. Fails if a model's index is past the end.
    pub fn new(
        models: &[Yardstick],
        truth: &[TrueObject],
        detections: &[(usize, Isometry3<f64>)],
        least_unoccluded: f64,
    ) -> Result<Self, Error> {
        let mut used =
            truth.iter().map(|object| object.model).chain(detections.iter().map(|at| at.0));
        Error::require(used.all(|model| model < models.len()), "a model's index", "in range")?;
        let counts = |object: &TrueObject| object.unoccluded >= least_unoccluded;
        let mut score =
            Self { objects: truth.iter().filter(|at| counts(at)).count(), ..Self::default() };
        let mut taken = vec![false; truth.len()];
        for (detection, (model, pose)) in detections.iter().enumerate() {
            let yardstick = &models[*model];
            let true_pose = |object: usize| &truth[object].scene_from_model;
            let nearest = (0..truth.len())
                .filter(|&object| truth[object].model == *model)
                .filter(|&object| {
                    yardstick.centre_distance(true_pose(object), pose) < yardstick.diameter
                })
                .map(|object| (object, yardstick.distance(true_pose(object), pose)))
                .filter(|(_, distance)| *distance < RIGHT_WITHIN * yardstick.diameter)
                .min_by(|a, b| a.1.total_cmp(&b.1));
            let Some((object, _)) = nearest.filter(|&(object, _)| !taken[object]) else {
                score.false_detections += 1;
                continue;
            };
            taken[object] = true;
            let degrees = yardstick.degrees(true_pose(object), pose);
            let distance = yardstick.centre_distance(true_pose(object), pose);
            let errors =
                if counts(&truth[object]) { &mut score.found } else { &mut score.uncounted };
            let diameters = distance / yardstick.diameter;
            errors.push(PoseError { object, detection, degrees, distance, diameters });
        }
        Ok(score)
    }

    /// The share of the objects that were found; 1 if there are none.
    pub fn recall(&self) -> f64 {
        share(self.found.len(), self.objects)
    }

    /// The share of the detections that are right; 1 if there are none.
    pub fn precision(&self) -> f64 {
        let right = self.found.len() + self.uncounted.len();
        share(right, right + self.false_detections)
    }

    /// The harmonic mean of recall and precision.
    pub fn f_score(&self) -> f64 {
        2.0 / (self.recall().recip() + self.precision().recip())
    }

    /// The median of some measure of the found objects' errors; none if nothing was found.
    pub fn median(&self, measure: impl Fn(&PoseError) -> f64) -> Option<f64> {
        let mut values: Vec<f64> = self.found.iter().map(measure).collect();
        values.sort_by(f64::total_cmp);
        let upper = values.get(values.len() / 2)?;
        Some((upper + values[(values.len() - 1) / 2]) / 2.0)
    }
}

impl AddAssign for DetectionScore {
    fn add_assign(&mut self, other: Self) {
        self.objects += other.objects;
        self.found.extend(other.found);
        self.uncounted.extend(other.uncounted);
        self.false_detections += other.false_detections;
    }
}

fn share(part: usize, whole: usize) -> f64 {
    if whole == 0 { 1.0 } else { part as f64 / whole as f64 }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::{PI, TAU};

    use super::*;
    use crate::Part;

    #[test]
    fn angles_are_up_to_symmetry_even_if_the_symmetries_are_not_known() {
        let cases = [
            (Part::HexNut, Vector3::z() * TAU / 3.0),
            (Part::Washer, Vector3::z() * 1.234),
            (Part::Block, Vector3::x() * PI),
        ];
        for (part, symmetry) in cases {
            let yardstick = Yardstick::new(&part.mesh().into()).unwrap().symmetric(Vec::new());
            let truth = Isometry3::rotation(Vector3::new(0.3, -1.0, 2.0));
            for degrees in [0.0_f64, 3.0] {
                let error = Isometry3::rotation(Vector3::y() * degrees.to_radians());
                let found = truth * Isometry3::rotation(symmetry) * error;
                let measured = yardstick.degrees(&truth, &found);
                assert!((measured - degrees).abs() < 0.25, "{part:?}: {measured}, not {degrees}");
            }
        }
    }
}
