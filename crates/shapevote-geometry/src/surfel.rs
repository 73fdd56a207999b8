use nalgebra::{Matrix3, Point3, Vector3};

/// A small piece of surface.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Surfel {
    /// Its centre.
    pub position: Point3<f32>,
    /// Its unit normal.
    pub normal: Vector3<f32>,
}

impl Surfel {
    /// The least-squares plane of three or more points, and their deviation from it. It may face
    /// either way.
    pub fn fit(points: impl Iterator<Item = Point3<f32>> + Clone) -> Option<(Self, f32)> {
        let count = Some(points.clone().count() as f32).filter(|&count| count >= 3.0)?;
        let mean = Point3::from(points.clone().map(|it| it.coords).sum::<Vector3<f32>>() / count);
        let scatter: Matrix3<f32> = points.map(|it| (it - mean) * (it - mean).transpose()).sum();
        let eigen = (scatter / count).cast::<f64>().try_symmetric_eigen(1e-12, 200)?;
        let (least, variance) = eigen.eigenvalues.argmin();
        let normal = eigen.eigenvectors.column(least).into_owned().cast().try_normalize(0.0)?;
        Some((Self { position: mean, normal }, variance.max(0.0).sqrt() as f32))
    }

    /// The same piece, facing the other way.
    #[inline]
    pub fn flipped(&self) -> Self {
        Self { position: self.position, normal: -self.normal }
    }

    /// The mean area of a plane with this normal in the cells that it cuts, of a grid of `size`.
    #[inline]
    pub fn area_in_cell(&self, size: f32) -> f32 {
        size * size / self.normal.abs().sum()
    }

    /// How far a point lies in front of the tangent plane.
    #[inline]
    pub fn height_of(&self, point: &Point3<f32>) -> f32 {
        self.normal.dot(&(point - self.position))
    }
}
