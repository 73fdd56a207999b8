//! Point clouds, meshes and depth images, and the geometry that recognition builds on.
//!
//! Points are stored as `f32` offsets from an `f64` origin amid them, so survey coordinates keep
//! their detail. *Local* coordinates are those offsets; *world* coordinates are the caller's own.

mod camera;
mod cloud;
mod depth;
mod error;
mod mesh;
mod origin;
mod progress;
mod shape;

pub use camera::Camera;
pub use cloud::PointCloud;
pub use depth::DepthImage;
pub use error::Error;
pub use mesh::Mesh;
pub use origin::WorldPoint;
pub use progress::{Progress, ProgressCallback};
pub use shape::Shape;
