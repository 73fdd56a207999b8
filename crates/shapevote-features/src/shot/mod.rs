//! SHOT descriptors and their local reference frames (Tombari, Salti and Di Stefano 2010).

mod frame;
mod histogram;
mod support;
#[cfg(test)]
mod tests;

use fearless_simd::{Level, dispatch};
use nalgebra::{Point3, Rotation3, Vector3};
use rayon::prelude::*;
use shapevote_geometry::{PointBlock, PointCloud, PointTree};

use self::support::Support;
use crate::Error;

const VOLUMES: usize = 32;
const COSINE_BINS: usize = 11;
/// Enough keypoints to outweigh a job's scratch memory.
const KEYPOINTS_PER_JOB: usize = 16;

/// The length of a SHOT descriptor: 32 volumes of 11 bins.
pub const SHOT_LEN: usize = VOLUMES * COSINE_BINS;

/// Signatures of histograms of orientations, in the layout and with the values of PCL's `SHOT352`.
///
/// Entry `11 × (4 × sector + 2 × outer + upper) + bin` counts the neighbours in one volume about
/// the keypoint whose normal makes a certain angle with the frame's z axis. Time is in proportion
/// to the neighbours of all keypoints.
///
/// ```
/// use shapevote_features::Shot;
/// use shapevote_geometry::PointCloud;
///
/// let saddle = |i: i32| [i % 30, i / 30, (i % 30) * (i / 30) / 40].map(f64::from);
/// let cloud = PointCloud::new(&(0..900).map(saddle).collect::<Vec<_>>())?.ensure_normals(10)?;
/// let features = Shot::new(6.0)?.describe(&cloud, &[100, 465])?;
/// assert_eq!((features.descriptors.len(), features.skipped), (2, 0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Shot {
    radius: f32,
    frame_radius: f32,
}

/// The keypoints that have a frame, in their order, and their descriptors.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ShotFeatures {
    /// Each one's place among the keypoints that were asked for.
    pub kept: Vec<u32>,
    /// Each one's position.
    pub positions: Vec<Point3<f32>>,
    /// Each one's frame: its columns are the frame's axes in the cloud's coordinates.
    pub frames: Vec<Rotation3<f32>>,
    /// Each one's descriptor, of unit length.
    pub descriptors: Vec<[f32; SHOT_LEN]>,
    /// How many keypoints had under five neighbours, or only neighbours on one line.
    pub skipped: usize,
}

impl Shot {
    /// Describes the surface within `radius` of each keypoint. Fails unless it is above zero.
    pub fn new(radius: f32) -> Result<Self, Error> {
        check_radius("the SHOT radius", radius)?;
        Ok(Self { radius, frame_radius: radius })
    }

    /// Takes the frames from another radius than the descriptors. Fails unless it is above zero.
    pub fn with_frame_radius(self, frame_radius: f32) -> Result<Self, Error> {
        check_radius("the frame radius", frame_radius)?;
        Ok(Self { frame_radius, ..self })
    }

    /// Describes the cloud's points at these indices. Positions are in its local coordinates.
    ///
    /// Fails if the cloud has no normals, an index is past its end, or the radius is so small
    /// beside the points' spacing that no keypoint is described.
    pub fn describe(&self, cloud: &PointCloud, keypoints: &[u32]) -> Result<ShotFeatures, Error> {
        let normals = cloud.normals().ok_or(Error::MissingNormals)?;
        let positions: Option<Vec<_>> =
            keypoints.iter().map(|&index| cloud.points().get(index as usize).copied()).collect();
        let requirement = "indices of the cloud's points";
        let positions = positions.ok_or(Error::InvalidOption { name: "keypoints", requirement })?;
        self.describe_at(&PointTree::new(cloud.points()), normals, &positions)
    }

    /// Describes any positions, on the surface or off it, with a tree that is already built.
    ///
    /// `normals` are those of the points that the tree was built from. Points whose normal is not
    /// finite count only toward the frames. Fails if there are too few normals, or the radius is
    /// so small beside the points' spacing that no keypoint is described.
    pub fn describe_at(
        &self,
        tree: &PointTree,
        normals: &[Vector3<f32>],
        keypoints: &[Point3<f32>],
    ) -> Result<ShotFeatures, Error> {
        self.describe_with(Level::new(), tree, normals, keypoints)
    }

    fn describe_with(
        &self,
        level: Level,
        tree: &PointTree,
        normals: &[Vector3<f32>],
        keypoints: &[Point3<f32>],
    ) -> Result<ShotFeatures, Error> {
        if tree.order().iter().max().is_some_and(|&last| last as usize >= normals.len()) {
            return Err(Error::MissingNormals);
        }
        let normals = PointBlock::pack(tree.order().iter().map(|&i| normals[i as usize].into()));
        let mut descriptors = vec![[0.0; SHOT_LEN]; keypoints.len()];
        let describe = |support: &mut Support,
                        (keypoint, descriptor): (_, &mut [f32; SHOT_LEN])| {
            dispatch!(level, simd => {
                support.gather(simd, tree, keypoint, self.frame_radius);
                let frame = frame::fit(simd, support)?;
                if self.frame_radius != self.radius {
                    support.gather(simd, tree, keypoint, self.radius);
                }
                support.gather_cosines(simd, &normals, &frame);
                histogram::fill(simd, support, &frame, descriptor).then_some(frame)
            })
        };
        let frames: Vec<_> = (keypoints.par_iter().zip(&mut descriptors))
            .with_min_len(KEYPOINTS_PER_JOB)
            .map_init(Support::default, describe)
            .collect();

        if !frames.is_empty() && frames.iter().all(Option::is_none) {
            self.check_against_spacing(tree)?;
        }
        let mut has_frame = frames.iter().map(Option::is_some);
        descriptors.retain(|_| has_frame.next() == Some(true));
        let kept: Vec<u32> =
            (0..).zip(&frames).filter_map(|(i, frame)| frame.and(Some(i))).collect();
        Ok(ShotFeatures {
            positions: kept.iter().map(|&index| keypoints[index as usize]).collect(),
            frames: frames.into_iter().flatten().collect(),
            descriptors,
            skipped: keypoints.len() - kept.len(),
            kept,
        })
    }

    /// Fails if a radius is too small to hold a frame's neighbours anywhere.
    fn check_against_spacing(&self, tree: &PointTree) -> Result<(), Error> {
        /// A keypoint and five neighbours.
        const FEWEST_POINTS: usize = 6;
        /// On a square grid, the fifth neighbour is √2 spacings away.
        const FEWEST_SPACINGS: f32 = 1.6;
        let (name, radius) = if self.frame_radius < self.radius {
            ("the frame radius", self.frame_radius)
        } else {
            ("the SHOT radius", self.radius)
        };
        let spacing = tree.spacing();
        if tree.order().len() >= FEWEST_POINTS && radius < FEWEST_SPACINGS * spacing {
            return Err(Error::RadiusTooSmall { name, radius, spacing });
        }
        Ok(())
    }
}

/// SHOT's reference frame at each keypoint, for use with any descriptor.
///
/// A frame's columns are its axes: x along the neighbours' greatest spread and z along their least,
/// each toward the side that has more of them. There is none where under five neighbours lie within
/// `radius`, or they lie on one line. Fails unless `radius` is above zero.
pub fn local_frames(
    tree: &PointTree,
    keypoints: &[Point3<f32>],
    radius: f32,
) -> Result<Vec<Option<Rotation3<f32>>>, Error> {
    check_radius("the frame radius", radius)?;
    let level = Level::new();
    let fit = |support: &mut Support, keypoint| {
        dispatch!(level, simd => {
            support.gather(simd, tree, keypoint, radius);
            frame::fit(simd, support)
        })
    };
    let jobs = keypoints.par_iter().with_min_len(KEYPOINTS_PER_JOB);
    Ok(jobs.map_init(Support::default, fit).collect())
}

/// Scales to unit length; false if there is no length.
#[inline(always)]
fn normalise(values: &mut [f32]) -> bool {
    let length = nalgebra::DVectorView::from(&*values).norm();
    let scale = if length.is_normal() { length.recip() } else { 0.0 };
    values.iter_mut().for_each(|value| *value *= scale);
    scale > 0.0
}

/// Squares of lengths in this range are normal `f32` values.
fn check_radius(name: &'static str, radius: f32) -> Result<(), Error> {
    let requirement = "a length from 1e-15 to 1e15";
    (1e-15..=1e15).contains(&radius).then_some(()).ok_or(Error::InvalidOption { name, requirement })
}
