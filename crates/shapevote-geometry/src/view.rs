//! Standard views of a whole mesh.

use nalgebra::{Isometry3, Point3, UnitQuaternion, Vector3};

use crate::{Camera, DepthImage, Error, Mesh, Rendering};

/// Pixels left free at each border.
const MARGIN: f64 = 1.0;

/// The camera keeps this share of the shape's depth away, even from a rod that points at it.
const LEAST_CLEARANCE: f64 = 0.05;

/// The four views of Bracci et al. (2017), for a shape with y up that faces +z.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
pub enum View {
    /// From +z.
    #[default]
    Front,
    /// From +y.
    Top,
    /// From (1, 1, −1).
    BackDiagonal,
    /// From (−1, 1, 1).
    LeftDiagonal,
}

impl View {
    /// All four.
    pub const ALL: [Self; 4] = [Self::Front, Self::Top, Self::BackDiagonal, Self::LeftDiagonal];

    /// The rotation from the shape's frame to the camera's.
    pub fn camera_from_world(self) -> UnitQuaternion<f64> {
        let (from, up) = match self {
            Self::Front => (Vector3::z(), Vector3::y()),
            Self::Top => (Vector3::y(), -Vector3::z()),
            Self::BackDiagonal => (Vector3::new(1.0, 1.0, -1.0), Vector3::y()),
            Self::LeftDiagonal => (Vector3::new(-1.0, 1.0, 1.0), Vector3::y()),
        };
        UnitQuaternion::face_towards(&-from, &-up).inverse()
    }
}

impl Camera {
    /// The pose, with the given rotation, from which local `points` about `origin` just fit the
    /// image. Fails if they are all in one place, or the principal point is outside the image.
    pub fn pose_to_fill(
        &self,
        origin: &Point3<f64>,
        points: &[Point3<f32>],
        camera_from_world: &UnitQuaternion<f64>,
    ) -> Result<Isometry3<f64>, Error> {
        let rotation = camera_from_world.to_rotation_matrix();
        let turned: Vec<_> =
            points.iter().map(|point| rotation * point.coords.cast::<f64>()).collect();
        let reach =
            |way: Vector3<f64>| turned.iter().map(|point| point.dot(&way)).fold(f64::MIN, f64::max);
        // For each border: the slope of its plane, and how far the points stand out of it.
        let borders = [0, 1].map(|axis| {
            let last = [self.width(), self.height()][axis] as f64 - 1.0;
            [(1.0, last - self.centre()[axis]), (-1.0, self.centre()[axis])].map(
                |(side, pixels)| {
                    let slope = (pixels - MARGIN) / self.focal()[axis];
                    (slope, reach(Vector3::ith(axis, side) - Vector3::z() * slope))
                },
            )
        });
        if borders.as_flattened().iter().any(|&(slope, _)| slope <= 0.0) {
            let requirement = "more than a pixel inside the image";
            return Err(Error::InvalidOption { name: "the principal point", requirement });
        }
        let (front, back) = (reach(-Vector3::z()), reach(Vector3::z()));
        let fitting = borders.map(|[(a, p), (b, q)]| (p + q) / (a + b));
        let distance = fitting[0].max(fitting[1]).max(front + LEAST_CLEARANCE * (front + back));
        if !(distance - front).is_normal() {
            return Err(Error::Degenerate("it has no extent"));
        }
        let [x, y] = borders.map(|[(a, p), (b, q)]| (q - p + (a - b) * distance) / 2.0);
        Ok(Isometry3::from_parts(
            (Vector3::new(x, y, distance) - rotation * origin.coords).into(),
            *camera_from_world,
        ))
    }
}

impl Mesh {
    /// A depth image from the distance at which the mesh just fits; see [`View::camera_from_world`]
    /// for standard rotations. Fails as [`Camera::pose_to_fill`] does.
    pub fn render_filling(
        &self,
        camera: &Camera,
        camera_from_world: &UnitQuaternion<f64>,
    ) -> Result<DepthImage, Error> {
        let pose = camera.pose_to_fill(&self.origin(), self.vertices(), camera_from_world)?;
        let mut rendering = Rendering::new(*camera);
        rendering.draw_mesh(self, &pose, 0);
        Ok(rendering.to_image())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::cuboid;

    #[test]
    fn every_view_fills_the_image_without_touching_its_border() {
        let camera = Camera::centred([120, 90], 100.0).unwrap();
        let mesh = cuboid([3.0, 1.0, 2.0])
            .transformed(&Isometry3::translation(5e5, 4e6, 9.0), 1.0)
            .unwrap();
        for view in View::ALL {
            let image = mesh.render_filling(&camera, &view.camera_from_world()).unwrap();
            let drawn = || (0..120 * 90).filter(|&pixel| image.depths()[pixel] > 0.0);
            let gaps = [|p| p % 120, |p| 119 - p % 120, |p| p / 120, |p| 89 - p / 120]
                .map(|gap: fn(usize) -> usize| drawn().map(gap).min().unwrap());
            assert!(
                !gaps.contains(&0) && (gaps[0] + gaps[1]).min(gaps[2] + gaps[3]) <= 6,
                "{view:?}: {gaps:?}"
            );
        }
    }

    #[test]
    fn the_front_view_has_x_to_the_right_and_y_up() {
        let turned = View::Front.camera_from_world() * Vector3::new(1.0, 2.0, 3.0);
        approx::assert_relative_eq!(turned, Vector3::new(1.0, -2.0, -3.0), epsilon = 1e-12);
    }
}
