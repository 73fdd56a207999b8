//! Point clouds, meshes and depth images, and the geometry that recognition builds on.
//!
//! Points are stored as `f32` offsets from an `f64` origin amid them, so survey coordinates keep
//! their detail. *Local* coordinates are those offsets; *world* coordinates are the caller's own.

mod boxes;
mod camera;
mod cloud;
mod depth;
mod error;
#[cfg(test)]
mod fixtures;
mod keypoints;
mod mesh;
mod normals;
mod origin;
mod progress;
mod render;
mod sampling;
mod sensor;
mod shape;
mod surfel;
mod tree;
mod view;
mod voxels;

pub use boxes::{OrientedBox, diameter};
pub use camera::Camera;
pub use cloud::PointCloud;
pub use depth::DepthImage;
pub use error::Error;
pub use keypoints::{farthest_keypoints, grid_keypoints};
pub use mesh::Mesh;
pub use normals::Orientation;
pub use origin::WorldPoint;
pub use progress::{Progress, ProgressCallback};
pub use render::Rendering;
pub use sampling::{quantile, spiral_direction, stratified_indices};
pub use sensor::Sensor;
pub use shape::Shape;
pub use surfel::Surfel;
pub use tree::{Neighbour, NeighbourGraph, PointBlock, PointTree};
pub use view::View;
pub use voxels::VoxelGrid;
