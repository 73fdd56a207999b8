//! The posed models as one coloured PLY.

use std::path::Path;

use anyhow::Result;
use shapevote::detect::Detection;
use shapevote::nalgebra::Point3;
use shapevote::{Mesh, PointCloud, Shape, io};

use crate::canvas::palette;

/// A file holds triangles or points. Beside clouds, a mesh becomes this many points.
const MESH_POINTS: usize = 30_000;

/// The model where the detection puts it. A depth image becomes a cloud.
pub(super) fn posed(models: &[Shape], found: &Detection) -> Result<Shape> {
    let (pose, scale) = (&found.scene_from_model, found.model_scale);
    Ok(match &models[found.model] {
        Shape::Mesh(mesh) => mesh.transformed(pose, scale)?.into(),
        Shape::Cloud(cloud) => cloud.transformed(pose, scale)?.into(),
        Shape::Depth(image) => image.to_cloud()?.transformed(pose, scale)?.into(),
    })
}

/// Each detection has the colour that it has in the picture.
pub(super) fn write(path: &Path, models: &[Shape], detections: &[Detection]) -> Result<()> {
    let are_meshes = detections.iter().all(|found| matches!(models[found.model], Shape::Mesh(_)));
    let (mut points, mut triangles, mut colours) =
        (Vec::<Point3<f64>>::new(), Vec::new(), Vec::new());
    for (rank, found) in detections.iter().enumerate() {
        match posed(models, found)? {
            Shape::Mesh(mesh) if are_meshes => {
                let first = u32::try_from(points.len())?;
                triangles.extend(
                    mesh.triangles().iter().map(|corners| corners.map(|corner| first + corner)),
                );
                points.extend(mesh.vertices().iter().map(|vertex| mesh.to_world(vertex)));
            }
            Shape::Mesh(mesh) => points.extend(world_points(&mesh.sample(MESH_POINTS, 0)?)),
            Shape::Cloud(cloud) => points.extend(world_points(&cloud)),
            Shape::Depth(image) => points.extend(world_points(&image.to_cloud()?)),
        }
        colours.resize(points.len(), palette(rank));
    }
    let shape = if are_meshes {
        Mesh::new(&points, triangles)?.into()
    } else {
        PointCloud::new(&points)?.into()
    };
    Ok(io::write_coloured_ply(path, &shape, &colours)?)
}

fn world_points(cloud: &PointCloud) -> impl Iterator<Item = Point3<f64>> {
    cloud.points().iter().map(|point| cloud.to_world(point))
}
