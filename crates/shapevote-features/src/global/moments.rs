use nalgebra::{Matrix3, Vector3};
use shapevote_geometry::Mesh;

/// Meshes whose moments differ by less than this share count as more and more the same. A finer
/// tessellation of a curved part changes them by about a quarter of it.
const NEAR_COPY: f32 = 0.02;

/// Moving or scaling a mesh of `f32` vertices changes them by less than this.
const ROUNDING: f32 = 2e-5;

/// Moments below this, such as a sheet's thickness, are compared as if they were this large.
const SMALL_MOMENT: f32 = 0.003;

/// A shape's size and, for a mesh, a fingerprint that no sampling blurs.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct MomentSignature {
    /// The root-mean-square radius, in the shape's unit.
    pub size: f32,
    /// Integrals over the surface that depend on neither pose, scale, winding nor tessellation.
    /// All are 0 unless it is a mesh.
    pub moments: [f32; 6],
}

impl MomentSignature {
    /// With no moments.
    pub fn of_size(size: f64) -> Self {
        Self { size: size as f32, moments: [0.0; 6] }
    }

    /// Exact, in time linear in the triangles. The mesh must have some area.
    pub fn of_mesh(mesh: &Mesh) -> Self {
        let triangles =
            || mesh.corners().map(|corners| corners.map(|corner| corner.coords.map(f64::from)));
        let twice_area = |[a, b, c]: &[Vector3<f64>; 3]| (b - a).cross(&(c - a));
        let (mut total, mut first, mut second) = (0.0, Vector3::zeros(), Matrix3::zeros());
        for corners @ [a, b, c] in triangles() {
            let (weight, sum) = (twice_area(&corners).norm(), a + b + c);
            total += weight;
            first += sum * (weight / 3.0);
            second +=
                (a * a.transpose() + b * b.transpose() + c * c.transpose() + sum * sum.transpose())
                    * (weight / 12.0);
        }
        let centre = first / total;
        let spread = second / total - centre * centre.transpose();
        let square = spread.trace();
        // How far each triangle's plane passes from the centre, and how it lies to the long axes.
        let (mut heights, mut squares, mut facing) = (0.0, 0.0, 0.0);
        for corners in triangles() {
            let normal = twice_area(&corners);
            let (height, inverse) =
                (normal.dot(&(corners[0] - centre)), normal.norm().max(f64::MIN_POSITIVE).recip());
            heights += height.abs();
            squares += height * height * inverse;
            facing += normal.dot(&(spread * normal)) * inverse;
        }
        let variances = (spread / square)
            .try_symmetric_eigen(1e-12, 100)
            .map_or(Vector3::zeros(), |eigen| eigen.eigenvalues);
        let moments = [
            total / square,
            variances.min(),
            variances.max(),
            heights / total / square.sqrt(),
            squares / total / square,
            facing / total / square,
        ];
        Self { size: square.sqrt() as f32, moments: moments.map(|moment| moment as f32) }
    }

    /// Whether it has moments.
    pub fn is_of_mesh(&self) -> bool {
        self.moments[0] > 0.0
    }

    /// 0 for a copy, and 1 unless both are meshes with nearly the same moments. Distances are
    /// multiplied by it, since two samples of one surface are never described quite alike.
    pub fn difference(&self, other: &Self) -> f32 {
        if !(self.is_of_mesh() && other.is_of_mesh()) {
            return 1.0;
        }
        let gaps = self
            .moments
            .iter()
            .zip(other.moments)
            .map(|(a, b)| (a - b).abs() / a.max(b).max(SMALL_MOMENT));
        ((gaps.fold(0.0, f32::max) - ROUNDING) / NEAR_COPY).clamp(0.0, 1.0)
    }
}
