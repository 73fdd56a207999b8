use nalgebra::{Isometry3, Point3, Rotation3, UnitQuaternion};
use shapevote_features::{SHOT_LEN, ShotFeatures};
use shapevote_geometry::OrientedBox;

use crate::Error;

/// As in a point cloud; sums of squares of such values stay finite in `f32`.
const LARGEST_VALUE: f64 = 1e15;
/// Far above the rounding of `f32`, and far below any real mistake.
const UNIT_TOLERANCE: f64 = 1e-3;

/// Described keypoints of one shape or scene: at least one, each with a frame and a descriptor.
#[derive(Debug, Clone, PartialEq)]
pub struct Features {
    pub(crate) keypoints: Vec<Keypoint>,
    pub(crate) descriptors: Vec<f32>,
    pub(crate) placement: Placement,
    pub(crate) skipped: usize,
}

impl Features {
    /// Features from any descriptor: one position, one frame and one row of `descriptors` each.
    ///
    /// A frame's columns are its axes, as [`local_frames`](shapevote_features::local_frames) gives
    /// them. Fails if there is no position, the lengths do not fit, a frame is no rotation, or a
    /// position is not finite. Descriptors are checked when they are indexed or looked up.
    pub fn new(
        positions: &[Point3<f32>],
        frames: &[Rotation3<f32>],
        descriptors: Vec<f32>,
    ) -> Result<Self, Error> {
        if positions.is_empty() {
            return Err(Error::NoFeatures);
        }
        Error::require_count("frames", frames.len(), positions.len())?;
        let is_whole = !descriptors.is_empty() && descriptors.len().is_multiple_of(positions.len());
        Error::require(is_whole, "the descriptors", "one row of equal length for each position")?;
        let is_rotation = |frame: &Rotation3<f32>| {
            frame.matrix().is_orthogonal(UNIT_TOLERANCE as f32)
                && frame.matrix().determinant() > 0.0
        };
        Error::require(frames.iter().all(is_rotation), "each frame", "a rotation")?;
        let keypoints = (positions.iter().zip(frames))
            .map(|(&position, frame)| Keypoint::new(position, (*frame).into()))
            .collect::<Result<_, _>>()?;
        let placement = Placement { origin: Point3::origin(), unit: 1.0 };
        Ok(Self { keypoints, descriptors, placement, skipped: 0 })
    }

    /// Features from SHOT on a cloud with this [`origin`](shapevote_geometry::PointCloud::origin).
    ///
    /// Fails if no keypoint had a frame.
    pub fn from_shot(shot: ShotFeatures, origin: Point3<f64>) -> Result<Self, Error> {
        let descriptors = Vec::<[f32; SHOT_LEN]>::into_flattened(shot.descriptors);
        let features = Self::new(&shot.positions, &shot.frames, descriptors)?;
        Self { skipped: shot.skipped, ..features }.placed(origin, 1.0)
    }

    /// Says that a position `p` lies at `origin + unit × p` in the world, where all boxes are.
    ///
    /// Until then, positions are world coordinates. Fails unless both are finite and `unit` above 0.
    pub fn placed(self, origin: Point3<f64>, unit: f64) -> Result<Self, Error> {
        Ok(Self { placement: Placement::new(origin, unit)?, ..self })
    }

    /// How many features there are.
    #[expect(clippy::len_without_is_empty, reason = "there is always one")]
    pub fn len(&self) -> usize {
        self.keypoints.len()
    }

    /// How many keypoints were left out because they had no frame.
    pub fn skipped(&self) -> usize {
        self.skipped
    }

    /// The length of a descriptor.
    pub fn dimensions(&self) -> usize {
        self.descriptors.len() / self.len()
    }

    /// The descriptors, one after another.
    pub fn descriptors(&self) -> &[f32] {
        &self.descriptors
    }

    /// The world length of one unit of position: for a described shape, its radius.
    pub fn unit(&self) -> f64 {
        self.placement.unit
    }

    /// The keypoints, in world coordinates.
    pub fn world_positions(&self) -> impl ExactSizeIterator<Item = Point3<f64>> {
        self.keypoints.iter().map(|keypoint| self.placement.to_world(&keypoint.position))
    }
}

/// A shape to learn from: its features, and the box whose centre and axes they vote for.
#[derive(Debug, Clone, PartialEq)]
pub struct Example {
    pub(crate) features: Features,
    pub(crate) bounds: OrientedBox,
}

impl Example {
    /// `bounds` is in world coordinates. Fails if it is not finite.
    pub fn new(features: Features, bounds: OrientedBox) -> Result<Self, Error> {
        check_bounds(&bounds)?;
        Ok(Self { features, bounds })
    }

    /// Its features.
    pub fn features(&self) -> &Features {
        &self.features
    }

    /// Its box, in world coordinates.
    pub fn bounds(&self) -> &OrientedBox {
        &self.bounds
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Keypoint {
    pub(crate) position: Point3<f32>,
    pub(crate) shape_from_frame: UnitQuaternion<f32>,
}

impl Keypoint {
    pub(crate) fn new(
        position: Point3<f32>,
        shape_from_frame: UnitQuaternion<f32>,
    ) -> Result<Self, Error> {
        Error::require(is_bounded(position.cast().iter()), "each position", "finite")?;
        Error::require(is_unit(&shape_from_frame.cast()), "each frame", "a rotation")?;
        Ok(Self { position, shape_from_frame })
    }
}

/// Where the features' coordinates lie in the world.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Placement {
    pub(crate) origin: Point3<f64>,
    pub(crate) unit: f64,
}

impl Placement {
    pub(crate) fn new(origin: Point3<f64>, unit: f64) -> Result<Self, Error> {
        Error::require(is_bounded(origin.iter()), "the origin", "finite")?;
        Error::require(unit.is_normal() && unit > 0.0, "the unit", "finite and above zero")?;
        Ok(Self { origin, unit })
    }

    pub(crate) fn to_world(self, position: &Point3<f32>) -> Point3<f64> {
        self.origin + position.coords.cast() * self.unit
    }

    pub(crate) fn to_local(self, world: &Point3<f64>) -> Point3<f32> {
        ((world - self.origin) / self.unit).cast().into()
    }
}

pub(crate) fn check_bounds(bounds: &OrientedBox) -> Result<(), Error> {
    let Isometry3 { rotation, translation } = bounds.parent_from_box;
    let is_finite = translation.vector.iter().chain(&bounds.extents).all(|x| x.is_finite());
    Error::require(is_finite && is_unit(&rotation), "an example's box", "finite and rigid")
}

fn is_bounded<'a>(mut values: impl Iterator<Item = &'a f64>) -> bool {
    values.all(|value| value.abs() <= 2.0 * LARGEST_VALUE)
}

fn is_unit(rotation: &UnitQuaternion<f64>) -> bool {
    (rotation.coords.norm_squared() - 1.0).abs() <= UNIT_TOLERANCE
}
