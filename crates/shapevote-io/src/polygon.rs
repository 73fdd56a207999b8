//! Triangulates the polygons that a fan does not cover rightly.

use earcut::Earcut;
use nalgebra::{Point3, Vector3};

use crate::Error;
use crate::parts::Parts;

/// Ear clipping can take cubic time on an outline that crosses itself.
const MOST_CONCAVE_CORNERS: usize = 10_000;

/// Replaces each fan that folds over itself, as over a concave polygon, by as many triangles
/// that cover the polygon once.
pub(crate) fn mend_fans(parts: &mut Parts) -> Result<(), Error> {
    let (mut corners, mut places) = (Vec::new(), Vec::new());
    for fan in std::mem::take(&mut parts.fans) {
        let fan = &mut parts.triangles[fan.start as usize..fan.end as usize];
        corners.clear();
        corners.extend(fan[0][..2].iter().chain(fan.iter().map(|triangle| &triangle[2])));
        places.clear();
        places.extend(corners.iter().filter_map(|&corner| parts.points.get(corner as usize)));
        // The mesh will name a corner that is missing or not finite.
        if places.len() < corners.len() {
            continue;
        }
        let area = |pair: &[Point3<f64>]| (pair[0] - places[0]).cross(&(pair[1] - places[0]));
        let areas = places[1..].windows(2).map(area);
        let normal: Vector3<f64> = areas.clone().sum();
        if normal.norm_squared().is_normal() && areas.clone().any(|area| area.dot(&normal) < 0.0) {
            Error::check_limit("corners of a concave polygon", places.len(), MOST_CONCAVE_CORNERS)?;
            let ears = clip_ears(&places, &normal);
            // Corners in line give no ear. Empty triangles keep the count.
            let empty = corners.iter().map(|&corner| [corner; 3]);
            let ears = ears.as_chunks().0.iter().map(|ear| ear.map(|at: usize| corners[at]));
            fan.iter_mut().zip(ears.chain(empty)).for_each(|(old, new)| *old = new);
        }
    }
    Ok(())
}

/// Indices into `places`, three a triangle, wound as the polygon is.
fn clip_ears(places: &[Point3<f64>], normal: &Vector3<f64>) -> Vec<usize> {
    let axis = normal.iamax();
    let [u, v] = if normal[axis] > 0.0 { [1, 2] } else { [2, 1] }.map(|step| (axis + step) % 3);
    let flat = places.iter().map(|place| place - places[0]).map(|offset| [offset[u], offset[v]]);
    let mut ears = Vec::new();
    Earcut::new().earcut(flat, &[], &mut ears);
    ears
}
