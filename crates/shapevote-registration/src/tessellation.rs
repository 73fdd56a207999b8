//! Whether a mesh was drawn or scanned.

use std::collections::HashMap;

use nalgebra::{Point3, Vector3};
use shapevote_geometry::Mesh;

/// Triangles that are looked at, chosen by area.
const PROBES: usize = 64;

/// Normals this near are the same but for the rounding of coordinates.
const COPLANAR: f32 = 3e-4;

/// Whether most of the area is in triangles that are coplanar with one that they touch.
///
/// CAD planes, cylinders and cones are cut into such triangles, and a scanner's noise leaves none.
/// O(n) in the triangles.
pub(crate) fn is_drawn(mesh: &Mesh) -> bool {
    let area_vector = |[a, b, c]: [Point3<f32>; 3]| (b - a).cast::<f64>().cross(&(c - a).cast());
    let normals: Vec<Vector3<f64>> = mesh.corners().map(area_vector).collect();
    let share = normals.iter().map(|normal| normal.norm()).sum::<f64>() / PROBES as f64;
    let (mut probes, mut area) = (Vec::new(), 0.0);
    for (triangle, normal) in normals.iter().enumerate() {
        area += normal.norm();
        while probes.len() < PROBES && (probes.len() as f64 + 0.5) * share < area {
            probes.push(triangle);
        }
    }
    // By place, since each triangle may have vertices of its own.
    let key = |at: &Point3<f32>| [at.x, at.y, at.z].map(|x| (x + 0.0).to_bits());
    let mut probes_at: HashMap<_, Vec<usize>> = HashMap::new();
    for (probe, &triangle) in probes.iter().enumerate() {
        for vertex in mesh.triangles()[triangle] {
            probes_at.entry(key(&mesh.vertices()[vertex as usize])).or_default().push(probe);
        }
    }
    let touched: Vec<_> = mesh.vertices().iter().map(|at| probes_at.get(&key(at))).collect();
    let mut has_twin = [false; PROBES];
    for (triangle, corners) in mesh.triangles().iter().enumerate() {
        for &probe in corners.iter().filter_map(|&vertex| touched[vertex as usize]).flatten() {
            let difference = normals[triangle].normalize() - normals[probes[probe]].normalize();
            has_twin[probe] |= triangle != probes[probe] && difference.norm() < COPLANAR.into();
        }
    }
    2 * has_twin.iter().filter(|&&has| has).count() > PROBES
}
