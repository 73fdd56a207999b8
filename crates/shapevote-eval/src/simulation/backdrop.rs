//! A real depth frame that simulated shapes are set into.

use fastrand::Rng;
use nalgebra::{Isometry3, Matrix3, Point3, UnitQuaternion, Vector2, Vector3};
use shapevote_geometry::{DepthImage, stratified_indices};

use super::heights::Heights;
use super::picture::Picture;
use crate::{Error, Noise, Scanner};

/// Readings that the plane is fitted to.
const PLANE_POINTS: usize = 1500;

/// RANSAC's draws: enough for a plane that holds a third of the readings.
const PLANE_DRAWS: usize = 200;

/// Readings are on a surface if within this share of their depth: about 5 deviations of a Kinect.
const TOLERANCE: f64 = 0.008;

/// The floor's sides in deviations of the plane's points; an even spread spans 3.5.
const FLOOR_DEVIATIONS: f64 = 4.0;

#[derive(Debug, Clone)]
pub(super) struct Backdrop {
    frame: DepthImage,
    camera_from_world: Isometry3<f64>,
}

impl Backdrop {
    /// The backdrop, and a floor that is free where the frame shows its dominant plane.
    pub(super) fn new(frame: DepthImage, random: &mut Rng) -> Result<(Self, Heights), Error> {
        let cloud = frame.to_cloud()?;
        let points: Vec<_> = stratified_indices(cloud.len(), PLANE_POINTS)
            .map(|index| cloud.to_world(&cloud.points()[index]))
            .collect();
        let inliers = dominant_plane(&points, random);
        Error::require(inliers.len() >= 3, "the frame", "a view of a plane")?;
        let (camera_from_world, size) = floor_of(&inliers);
        let backdrop = Self { frame, camera_from_world };
        let mut floor = Heights::new(size.cast());
        floor.keep_to(|place| backdrop.shows(camera_from_world * place.cast()));
        Ok((backdrop, floor))
    }

    pub(super) fn scanner(&self) -> Scanner {
        Scanner::new(*self.frame.camera(), self.camera_from_world)
    }

    /// Adds the frame's readings wherever they are nearer than what the picture has.
    pub(super) fn put_behind(&self, picture: &mut Picture, scanner: &Scanner) -> Result<(), Error> {
        let is_in_place = scanner.with_noise(Noise::default()) == self.scanner();
        Error::require(is_in_place, "the scanner", "the one that came with the frame")?;
        for (pixel, &real) in self.frame.depths().iter().enumerate() {
            if real > 0.0 && (picture.depths[pixel] == 0.0 || real < picture.depths[pixel]) {
                (picture.depths[pixel], picture.owners[pixel]) = (real, None);
            }
        }
        Ok(())
    }

    /// The frame, with noisy readings of the new shapes, their faults at edges and their shadows.
    pub(super) fn scan(
        &self,
        picture: Picture,
        noise: &Noise,
        seed: u64,
    ) -> Result<DepthImage, Error> {
        let (camera, real) = (picture.camera, self.frame.depths());
        let noisy = noise.apply(picture.clone(), seed)?.into_depths();
        let [mut lit_before, mut lit] = [real.to_vec(), picture.depths.clone()];
        noise.cast_shadows(&mut lit_before, &camera);
        noise.cast_shadows(&mut lit, &camera);
        let is_new = |pixel: usize| picture.depths[pixel] != real[pixel];
        let reach = 1.5 + noise.fattening.max(0.0) + noise.edge_gap + noise.jitter;
        let reading = |pixel: usize| {
            let is_changed = f64::from((noisy[pixel] / real[pixel] - 1.0).abs()) > TOLERANCE;
            if is_new(pixel) || is_changed && picture.disc(pixel, reach).any(is_new) {
                noisy[pixel]
            } else if lit[pixel] == 0.0 && lit_before[pixel] > 0.0 {
                0.0
            } else {
                real[pixel]
            }
        };
        Ok(DepthImage::new(camera, (0..real.len()).map(reading).collect())?)
    }

    /// Whether the frame has a reading at a point of the floor.
    fn shows(&self, point: Point3<f64>) -> bool {
        let camera = self.frame.camera();
        let pixel = camera.project(&point).map(f64::round);
        let is_inside = (0.0..camera.width() as f64).contains(&pixel.x)
            && (0.0..camera.height() as f64).contains(&pixel.y);
        is_inside && {
            let depth = self.frame.depths()[pixel.y as usize * camera.width() + pixel.x as usize];
            // Along a slanting ray, a reading is further from the plane than across it.
            (f64::from(depth) - point.z).abs() < 2.0 * TOLERANCE * point.z
        }
    }
}

/// The points of the plane that holds the most, by RANSAC (Fischler and Bolles 1981).
fn dominant_plane(points: &[Point3<f64>], random: &mut Rng) -> Vec<Point3<f64>> {
    let inliers = |_| {
        let [a, b, c] = [(); 3].map(|()| points[random.usize(..points.len())]);
        let normal = (b - a).cross(&(c - a)).try_normalize(0.0)?;
        let is_near = |point: &Point3<f64>| normal.dot(&(point - a)).abs() < TOLERANCE * point.z;
        Some(points.iter().copied().filter(is_near).collect::<Vec<_>>())
    };
    (0..PLANE_DRAWS).filter_map(inliers).max_by_key(Vec::len).unwrap_or_default()
}

/// The pose of a floor amid a plane's points, with z toward the camera, and its sides.
fn floor_of(points: &[Point3<f64>]) -> (Isometry3<f64>, Vector2<f64>) {
    let count = points.len() as f64;
    let centre = points.iter().map(|point| point.coords).sum::<Vector3<f64>>() / count;
    let offsets = points.iter().map(|point| point.coords - centre);
    let scatter = offsets.map(|offset| offset * offset.transpose()).sum::<Matrix3<f64>>() / count;
    let eigen = scatter.symmetric_eigen();
    let axis = |index: usize| eigen.eigenvectors.column(index).into_owned();
    let (normal, y) = (axis(eigen.eigenvalues.imin()), axis(eigen.eigenvalues.imax()));
    let rotation = UnitQuaternion::face_towards(&(normal * -normal.dot(&centre).signum()), &y);
    let side = |axis: Vector3<f64>| FLOOR_DEVIATIONS * axis.dot(&(scatter * axis)).abs().sqrt();
    let size = Vector2::new(side(rotation * Vector3::x()), side(y));
    (Isometry3::from_parts(centre.into(), rotation), size)
}
