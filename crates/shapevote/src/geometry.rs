//! Point clouds, meshes and depth images, and the geometry that recognition builds on.

pub use shapevote_geometry::{
    Camera, DepthImage, Error, Mesh, PointCloud, Progress, ProgressCallback, Shape, WorldPoint,
};
