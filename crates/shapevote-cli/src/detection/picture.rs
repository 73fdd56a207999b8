//! The scan with the posed models, from the sensor's place if that is known.

use std::path::Path;

use anyhow::Result;
use shapevote::Shape;
use shapevote::detect::{Detection, Findings};
use shapevote::geometry::Rendering;

use super::export::posed;
use crate::canvas::Canvas;
use crate::scan_picture::{ScanPicture, smoothed};

/// A model's surface shows if it is within this share of its length of the scan's, or before it.
const SHOWS: f64 = 0.05;

pub(super) fn draw(scene: &Shape, models: &[Shape], findings: &Findings) -> Result<Canvas> {
    let mut picture = ScanPicture::new(scene, findings.sensor.place())?;
    let ScanPicture { viewer, scan, scale, .. } = &picture;
    let mut rendering = Rendering::new(viewer.camera);
    for (found, rank) in findings.detections.iter().zip(0..) {
        viewer.render(&mut rendering, &posed(models, found)?, rank)?;
    }
    let surfaces = smoothed(&rendering.to_image())?;
    let shown = |[x, y]: [usize; 2]| {
        let (depth, rank) = rendering.at(x, y)?;
        let [column, row] = [x, y].map(|at| (at as f32 / scale) as usize);
        // The farthest of the pixels around, as the scan's edges are coarser than the picture's.
        let (width, pixel) = (scan.camera().width(), row * scan.camera().width() + column);
        let around =
            [pixel, pixel + 1, pixel + width, pixel.wrapping_sub(1), pixel.wrapping_sub(width)];
        let seen = around
            .iter()
            .filter_map(|&pixel| scan.depths().get(pixel))
            .copied()
            .fold(0.0, f32::max);
        let margin = SHOWS * findings.detections[rank as usize].bounding_box.extents.x;
        (seen == 0.0 || depth < seen + margin as f32).then_some(rank as usize)
    };
    let owners = picture.owners(shown);
    let labels: Vec<_> =
        findings.detections.iter().map(|found| label(found, models.len())).collect();
    picture.paint(&owners, Some(&surfaces), &labels);
    Ok(picture.canvas)
}

fn label(found: &Detection, models: usize) -> String {
    let stem = Path::new(&found.name).file_stem().filter(|_| models > 1);
    let name = stem.map(|stem| format!("{} ", stem.display())).unwrap_or_default();
    format!("{name}{:.2}{}", found.score, if found.ambiguous { "?" } else { "" })
}
