//! Lines that a model is turned about.

use std::f32::consts::TAU;

use nalgebra::{Isometry3, Point3, Unit, UnitQuaternion, Vector3};
use shapevote_registration::stages::tangents;

#[derive(Debug, Clone, Copy)]
pub(super) struct Axis {
    pub(super) point: Point3<f32>,
    pub(super) direction: Unit<Vector3<f32>>,
}

impl Axis {
    /// The screw axis of a motion (Chasles), through its point nearest to `centre`. A turn of under
    /// a quarter fixes its axis too loosely, and every group has a larger one about each axis.
    pub(super) fn of(motion: &Isometry3<f32>, centre: &Point3<f32>) -> Option<Self> {
        let (direction, angle) = motion.rotation.axis_angle().filter(|(_, at)| *at > TAU / 4.0)?;
        let shift = motion * centre - centre;
        let across = shift - *direction * direction.dot(&shift);
        let offset = (across + direction.cross(&across) / (angle / 2.0).tan()) / 2.0;
        Some(Self { point: centre + offset, direction })
    }

    /// The turn about it by a share of the full circle.
    pub(super) fn turn(&self, share: f32) -> Isometry3<f32> {
        let rotation = UnitQuaternion::from_axis_angle(&self.direction, TAU * share);
        Isometry3::rotation_wrt_point(rotation, self.point)
    }

    /// Turns that no finite group of up to 120 comes near all of.
    pub(super) fn irrational_turns(&self) -> [Isometry3<f32>; 6] {
        [2_f32, 3.0, 5.0, 7.0, 11.0, 13.0].map(|prime| self.turn(prime.sqrt().fract()))
    }

    /// A line that crosses it at a right angle, `along` from its point.
    pub(super) fn across(&self, along: f32) -> Self {
        let direction = Unit::new_unchecked(tangents(&self.direction)[0]);
        Self { point: self.point + *self.direction * along, direction }
    }

    /// How far along it a point lies.
    pub(super) fn along(&self, point: &Point3<f32>) -> f32 {
        self.direction.dot(&(point - self.point))
    }
}
