//! Turning a mesh to its principal axes.

use shapevote::Mesh;
use shapevote::nalgebra::{Matrix3, UnitQuaternion, Vector3};

const SAMPLES: usize = 4000;

/// The rotation that lays the surface's longest axis along x, and its shortest along z.
pub(crate) fn principal_axes(mesh: &Mesh) -> anyhow::Result<UnitQuaternion<f64>> {
    let cloud = mesh.sample(SAMPLES, 0)?;
    let points = || cloud.points().iter().map(|point| point.coords.cast::<f64>());
    let mean = points().sum::<Vector3<f64>>() / cloud.len() as f64;
    let scatter: Matrix3<f64> = points().map(|p| (p - mean) * (p - mean).transpose()).sum();
    let axes = scatter.svd(true, false).u.expect("it was asked for");
    let [x, y] = [0, 1].map(|axis| axes.column(axis).into_owned());
    Ok(UnitQuaternion::from_basis_unchecked(&[x, y, x.cross(&y)]).inverse())
}
