//! The `geometry` module.

use anyhow::Result;
use shapevote::geometry::{
    Orientation, OrientedBox, PointTree, Rendering, View, diameter, farthest_keypoints,
    grid_keypoints,
};
use shapevote::nalgebra::{Isometry3, Point3};
use shapevote::{DepthImage, Mesh, PointCloud};

use crate::inputs::{Inputs, SEED};
use crate::table::Table;

pub(crate) fn clouds(table: &mut Table, inputs: &Inputs) -> Result<()> {
    let (cloud, points) = (&inputs.cloud, inputs.cloud.points());
    let (pose, outside) = (Isometry3::translation(1.0, 2.0, 3.0), Point3::new(0.0, 0.0, 9.0));
    let arrays: Vec<[f32; 3]> = points.iter().map(|&point| point.into()).collect();
    let halves: Vec<u32> = (0..points.len() as u32).step_by(2).collect();
    table.growing("50k points");
    let bare = table.try_time("PointCloud::new", || PointCloud::new(&arrays))?;
    table.try_time("PointCloud::with_normals", || bare.clone().with_normals(&arrays))?;
    table.try_time("PointCloud::transformed", || cloud.transformed(&pose, 2.0))?;
    table.try_time("PointCloud::select", || cloud.select(&halves))?;
    table.time("PointCloud::bulk", || cloud.bulk(1_000));
    table.time("PointCloud::bounds", || cloud.bounds());
    table.time("PointCloud::sensor", || bare.sensor());
    table.time("PointCloud::is_one_layer_from", || bare.is_one_layer_from(&outside));
    table.try_time("PointCloud::ensure_normals", || bare.clone().ensure_normals(16))?;
    table.time("OrientedBox::around", || OrientedBox::around(points));
    table.time("diameter", || diameter(points));
    table.try_time("grid_keypoints", || grid_keypoints(points, 0.05))?;
    table.time("farthest_keypoints, 500", || farthest_keypoints(points, 500));
    let tree = table.time("PointTree::new", || PointTree::new(points));
    table.time("PointTree::spacing", || tree.spacing());
    table.try_time("PointTree::neighbour_graph, 16", || tree.neighbour_graph(16))?;
    table.try_time("PointTree::normals, either side", || tree.normals(16, Orientation::Either))?;
    table.time("PointTree::nearest, 10k times", || {
        points[..10_000].iter().filter_map(|point| tree.nearest(&(point * 1.01), 1.0)).count()
    });
    let mut found = Vec::new();
    table.time("PointTree::within, 10k times", || {
        for point in &points[..10_000] {
            found.clear();
            tree.within(point, 0.05, &mut found);
        }
    });
    Ok(())
}

pub(crate) fn surfaces(table: &mut Table, inputs: &Inputs) -> Result<()> {
    let Inputs { mesh, cloud, image, .. } = inputs;
    let (camera, view) = (image.camera(), View::LeftDiagonal.camera_from_world());
    let arrays: Vec<[f32; 3]> = mesh.vertices().iter().map(|&point| point.into()).collect();
    table.growing("20k triangles");
    table.try_time("Mesh::new", || Mesh::new(&arrays, mesh.triangles().to_vec()))?;
    table.time("Mesh::area", || mesh.area());
    let pose = table.try_time("Camera::pose_to_fill", || {
        camera.pose_to_fill(&mesh.origin(), mesh.vertices(), &view)
    })?;
    table.try_time("Mesh::transformed", || mesh.transformed(&pose, 2.0))?;
    table.growing("20k triangles, 50k points");
    table.try_time("Mesh::sample", || mesh.sample(cloud.len(), SEED))?;
    table.growing("20k triangles, 307k pixels");
    table.try_time("Mesh::render_filling", || mesh.render_filling(camera, &view))?;
    let mut rendering = Rendering::new(*camera);
    table.time("Rendering::draw_mesh", || {
        rendering.clear();
        rendering.draw_mesh(mesh, &pose, 0);
    });
    table.growing("50k points, 307k pixels");
    let spacing = PointTree::new(cloud.points()).spacing();
    table.time("Rendering::draw_points", || {
        rendering.clear();
        rendering.draw_points(cloud, &pose, spacing, 0);
    });
    table.growing("307k pixels");
    table.time("Rendering::to_image", || rendering.to_image());
    table.try_time("DepthImage::new", || DepthImage::new(*camera, image.depths().to_vec()))?;
    table.try_time("DepthImage::to_cloud", || image.to_cloud())?;
    Ok(())
}
