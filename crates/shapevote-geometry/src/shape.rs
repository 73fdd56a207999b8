use crate::{DepthImage, Mesh, PointCloud};

/// Whatever a file or a sensor gave.
#[derive(Debug, Clone, PartialEq)]
pub enum Shape {
    /// Points, from one scan or from all sides.
    Cloud(PointCloud),
    /// Triangles.
    Mesh(Mesh),
    /// One scan, as pixels.
    Depth(DepthImage),
}

impl From<PointCloud> for Shape {
    fn from(cloud: PointCloud) -> Self {
        Self::Cloud(cloud)
    }
}

impl From<Mesh> for Shape {
    fn from(mesh: Mesh) -> Self {
        Self::Mesh(mesh)
    }
}

impl From<DepthImage> for Shape {
    fn from(image: DepthImage) -> Self {
        Self::Depth(image)
    }
}
