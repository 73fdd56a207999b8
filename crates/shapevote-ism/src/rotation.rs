use nalgebra::{Matrix4, Quaternion, UnitQuaternion};

/// A 4x4 matrix needs about ten sweeps; the cap only rules out a hang.
const MOST_SWEEPS: usize = 500;

/// Weighted mean rotation: the principal eigenvector of Σ wᵢ qᵢ qᵢᵀ (Markley et al. 2007).
///
/// Unlike a component-wise mean, it treats `q` and `-q` as the same rotation. Pairs that are not
/// finite, or whose weight is not above zero, are left out; `None` if nothing is left.
///
/// ```
/// use nalgebra::{UnitQuaternion, Vector3};
///
/// let about_z = |degrees: f64| UnitQuaternion::new(Vector3::z() * degrees.to_radians());
/// let mean = shapevote_ism::mean_rotation([(about_z(170.0), 1.0), (about_z(-170.0), 1.0)]);
/// assert!(mean.unwrap().angle_to(&about_z(180.0)) < 1e-6);
/// ```
pub fn mean_rotation(
    weighted: impl IntoIterator<Item = (UnitQuaternion<f64>, f64)>,
) -> Option<UnitQuaternion<f64>> {
    let scatter: Matrix4<f64> = weighted
        .into_iter()
        .filter(|(rotation, weight)| *weight > 0.0 && (rotation.norm() * weight).is_finite())
        .map(|(rotation, weight)| rotation.coords * rotation.coords.transpose() * weight)
        .sum();
    let total = Some(scatter.trace()).filter(|total| total.is_normal())?;
    let eigen = (scatter / total).try_symmetric_eigen(f64::EPSILON, MOST_SWEEPS)?;
    let principal = eigen.eigenvectors.column(eigen.eigenvalues.imax()).into_owned();
    Some(UnitQuaternion::new_normalize(Quaternion::from(principal * principal.w.signum())))
}
