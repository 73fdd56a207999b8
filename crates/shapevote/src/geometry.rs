//! Point clouds, meshes and depth images, and the geometry that recognition builds on.

pub use shapevote_geometry::{
    Camera, DepthImage, Error, Mesh, Neighbour, NeighbourGraph, Orientation, OrientedBox,
    PointBlock, PointCloud, PointTree, Progress, ProgressCallback, Rendering, Sensor, Shape, View,
    WorldPoint, diameter, farthest_keypoints, grid_keypoints, spiral_direction, stratified_indices,
};
