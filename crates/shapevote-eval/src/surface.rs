use shapevote_geometry::{Error, PointCloud, Shape, stratified_indices};

/// `count` points of a mesh's surface, or up to that many of a cloud's or image's own.
pub(crate) fn surface_points(shape: &Shape, count: usize) -> Result<PointCloud, Error> {
    let thinned = |cloud: &PointCloud| {
        let indices = stratified_indices(cloud.len(), count).map(|index| index as u32);
        cloud.select(&indices.collect::<Vec<_>>())
    };
    match shape {
        Shape::Mesh(mesh) => mesh.sample(count, 0),
        Shape::Cloud(cloud) => thinned(cloud),
        Shape::Depth(image) => thinned(&image.to_cloud()?),
    }
}
