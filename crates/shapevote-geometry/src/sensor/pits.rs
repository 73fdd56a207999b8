//! A table that was scanned from above is one layer from below too, where its objects look like pits.

use nalgebra::Point3;

use crate::{PointCloud, Surfel, stratified_indices};

/// Points that the plane is found among, by this many trials (Fischler and Bolles 1981).
const POINTS: usize = 512;
const TRIALS: usize = 48;

/// A table has this share of the points, within this share of their spread.
const LEAST_SHARE: f32 = 0.4;
const THICKNESS: f32 = 0.015;

/// Pits have this share of the points, and this many times as many as stand before the plane.
const LEAST_IN_PITS: f32 = 0.015;
const ODDS: usize = 5;

/// Whether the cloud is mostly a plane, and what is near its middle lies behind it from `place`.
pub(super) fn is_pitted_from(cloud: &PointCloud, place: &Point3<f64>) -> bool {
    let points: Vec<_> =
        stratified_indices(cloud.len(), POINTS).map(|at| cloud.points()[at]).collect();
    // The local origin is the points' median.
    let spread = super::quantile(points.iter().map(|point| point.coords.norm()), 0.7);
    let on = |plane: Surfel| {
        points.iter().copied().filter(move |it| plane.height_of(it).abs() < THICKNESS * spread)
    };
    let mut random = fastrand::Rng::with_seed(0);
    let trials = (0..TRIALS).filter_map(|_| {
        let [a, b, c] = [(); 3].map(|()| points[random.usize(..points.len())]);
        Some(Surfel { position: a, normal: (b - a).cross(&(c - a)).try_normalize(0.0)? })
    });
    let best = trials.max_by_key(|&plane| on(plane).count());
    let Some((plane, _)) = best.and_then(|best| Surfel::fit(on(best))) else { return false };
    let side = plane.height_of(&cloud.to_local(place)).signum();
    // A floor beyond the table's edge is behind it too, but farther out.
    let near = points.iter().filter(|&point| (point - plane.position).norm() < spread);
    let [before, behind] = [side, -side].map(|side| {
        near.clone()
            .filter(|point| side * plane.height_of(point) > 3.0 * THICKNESS * spread)
            .count()
    });
    on(plane).count() as f32 > LEAST_SHARE * points.len() as f32
        && behind as f32 > LEAST_IN_PITS * points.len() as f32
        && behind > ODDS * before
}
