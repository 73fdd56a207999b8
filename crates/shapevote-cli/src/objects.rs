//! How the objects of a scan are printed and drawn.

use anyhow::Result;
use serde::Serialize;
use shapevote::Shape;
use shapevote::geometry::{OrientedBox, Rendering};
use shapevote::segment::Object;

use crate::canvas::Canvas;
use crate::scan_picture::ScanPicture;
use crate::table::significant;

#[derive(Serialize)]
pub(crate) struct BoundingBox {
    pub(crate) centre: [f64; 3],
    /// The unit direction of each side.
    axes: [[f64; 3]; 3],
    pub(crate) extents: [f64; 3],
}

impl BoundingBox {
    pub(crate) fn new(OrientedBox { parent_from_box: frame, extents }: &OrientedBox) -> Self {
        let axes = frame.rotation.to_rotation_matrix().into_inner().into();
        Self { centre: frame.translation.vector.into(), axes, extents: (*extents).into() }
    }
}

#[derive(Serialize)]
pub(crate) struct Place {
    points: usize,
    #[serde(rename = "box")]
    bounding_box: BoundingBox,
    #[serde(skip_serializing_if = "Option::is_none")]
    indices: Option<Vec<u32>>,
}

impl Place {
    pub(crate) const HEADINGS: [&str; 3] = ["points", "size", "centre"];

    pub(crate) fn new(object: &Object) -> Self {
        Self {
            points: object.indices.len(),
            bounding_box: BoundingBox::new(&object.bounding_box),
            indices: None,
        }
    }

    pub(crate) fn with_indices(object: &Object) -> Self {
        Self { indices: Some(object.indices.clone()), ..Self::new(object) }
    }

    pub(crate) fn cells(&self) -> [String; 3] {
        let BoundingBox { centre, extents, .. } = self.bounding_box;
        [
            self.points.to_string(),
            extents.map(significant).join(" x "),
            centre.map(significant).join(", "),
        ]
    }
}

/// The scan, with each object in a colour and under its label.
pub(crate) fn draw(scene: &Shape, objects: &[&Object], labels: &[String]) -> Result<Canvas> {
    let mut picture = ScanPicture::new(scene, scene.sensor().place())?;
    let ScanPicture { viewer, scan, scale, .. } = &picture;
    let owners = if let Shape::Depth(image) = scene {
        let mut owners = vec![None; image.depths().len()];
        for (rank, object) in objects.iter().enumerate() {
            object.indices.iter().for_each(|&pixel| owners[pixel as usize] = Some(rank));
        }
        let coarse = |at: usize, size: usize| ((at as f32 / scale) as usize).min(size - 1);
        let (width, height) = (image.camera().width(), image.camera().height());
        picture.owners(|[x, y]| owners[coarse(y, height) * width + coarse(x, width)])
    } else {
        let mut rendering = Rendering::new(viewer.camera);
        objects
            .iter()
            .zip(0..)
            .try_for_each(|(object, rank)| viewer.render(&mut rendering, object, rank))?;
        picture.owners(|[x, y]| {
            let (depth, rank) = rendering.at(x, y)?;
            let margin = 0.1 * objects[rank as usize].bounding_box.extents.x as f32;
            (depth < scan.depths()[y * scan.camera().width() + x] + margin).then_some(rank as usize)
        })
    };
    picture.paint(&owners, None, labels);
    Ok(picture.canvas)
}
