//! A scan as a pinhole camera sees it: the nearest point in each pixel.

use nalgebra::{Isometry3, Point2, Point3, UnitQuaternion, Vector2, Vector3};
use shapevote_geometry::{Camera, PointCloud, stratified_indices};

use super::points::{SAMPLE, spacing_of_all};

/// A pixel's side in ray spacings: wide enough that few pixels stay empty.
const PIXEL_RAYS: f32 = 1.1;

/// The cosine of the widest angle off the axis, 65°, that a pinhole image serves.
const WIDEST_VIEW: f32 = 0.42;

/// The most pixels for each point, which bounds memory where a few directions are far off.
const MOST_PIXELS: f32 = 8.0;

/// Empty pixels around a cloud, so that its outline is not taken for the image's border.
const MARGIN: f32 = 12.0;

/// Longer runs of empty pixels are holes in the scan, not gaps between its points.
const LONGEST_GAP: usize = 12;

/// Points this many spacings apart are neighbours on one surface.
const NEIGHBOURS: f32 = 2.2;

/// Marks the index of a pixel that lies between points.
const FILLED: u32 = 1 << 31;

#[derive(Debug, Clone)]
pub(crate) struct RangeImage {
    pub(crate) camera: Camera,
    pub(crate) camera_from_scene: Isometry3<f32>,
    /// In the camera's frame; z is 0 where there is no reading.
    pub(crate) points: Vec<Point3<f32>>,
    indices: Vec<u32>,
}

impl RangeImage {
    fn empty(camera: Camera, camera_from_scene: Isometry3<f32>) -> Self {
        let pixels = camera.width() * camera.height();
        let (points, indices) = (vec![Point3::origin(); pixels], vec![FILLED; pixels]);
        Self { camera, camera_from_scene, points, indices }
    }

    /// The pixels of the depth image that `cloud` was made from. The scene is the cloud times `scale`.
    pub(super) fn of_depth_image(camera: &Camera, cloud: &PointCloud, scale: f32) -> Self {
        let sensor = cloud.to_local(&Point3::origin()).coords * scale;
        let mut image = Self::empty(*camera, Isometry3::from(-sensor));
        for (index, point) in cloud.points().iter().enumerate() {
            let pixel = cloud.input_index(index);
            (image.points[pixel], image.indices[pixel]) = (point * scale - sensor, index as u32);
        }
        image
    }

    /// All of `points`, times `scale`, at their own resolution. None if they surround the sensor.
    pub(super) fn of_cloud(
        points: &[Point3<f32>],
        scale: f32,
        sensor: Point3<f32>,
        spacing: f32,
    ) -> Option<Self> {
        let rays = stratified_indices(points.len(), SAMPLE).map(|at| points[at] * scale - sensor);
        let mut rays: Vec<_> = rays.filter_map(|ray| ray.try_normalize(0.0)).collect();
        let ahead = rays.iter().sum::<Vector3<f32>>().try_normalize(1e-6)?;
        let all = rays.len();
        rays.retain(|ray| ray.dot(&ahead) > WIDEST_VIEW);
        if 100 * rays.len() < 99 * all {
            return None;
        }
        let camera_from_scene = looking(&sensor, &ahead);
        let on_plane = |ray: Vector3<f32>| Point3::new(ray.x / ray.z, ray.y / ray.z, 0.0);
        let places: Vec<_> = rays.iter().map(|ray| on_plane(camera_from_scene * ray)).collect();
        let low = places.iter().fold(places[0], |low, at| low.inf(at)).xy();
        let span = places.iter().fold(places[0], |high, at| high.sup(at)).xy() - low;
        let budget = (MOST_PIXELS * points.len() as f32).min(1e8);
        let pixel = (PIXEL_RAYS * spacing_of_all(&places, points.len()))
            .max((span.product() / budget).sqrt())
            .max(span.max() / budget.min(1e5));
        // The sample misses the outermost points.
        let margin = (0.02 * span).add_scalar(MARGIN * pixel);
        let size = ((span + 2.0 * margin) / pixel).map(|side| side.min(1e6) as usize);
        let centre: Vector2<f64> = ((margin - low.coords) / pixel).cast();
        let camera = Camera::new(size.into(), [pixel.recip().into(); 2], centre.into()).ok()?;
        let scaled = (0..).zip(points).map(|(index, point)| (index, point * scale));
        Some(Self::project(camera, camera_from_scene, scaled, spacing))
    }

    /// Numbered points, which are about `spacing` apart, through any camera.
    pub(crate) fn project(
        camera: Camera,
        camera_from_scene: Isometry3<f32>,
        points: impl Iterator<Item = (u32, Point3<f32>)>,
        spacing: f32,
    ) -> Self {
        let mut image = Self::empty(camera, camera_from_scene);
        let rotation = camera_from_scene.rotation.to_rotation_matrix();
        for (index, point) in points {
            let point = rotation * point + camera_from_scene.translation.vector;
            let Some(pixel) = image.pixel_of(&point) else { continue };
            if image.points[pixel].z == 0.0 || point.z < image.points[pixel].z {
                (image.points[pixel], image.indices[pixel]) = (point, index);
            }
        }
        let (width, height) = (camera.width(), camera.height());
        image.fill_gaps([height, width], [width, 1], spacing);
        image.fill_gaps([width, height], [1, width], spacing);
        image
    }

    /// Interpolates along rows or columns, across the gaps that the scan's own pattern leaves.
    fn fill_gaps(&mut self, [lines, length]: [usize; 2], [next, step]: [usize; 2], spacing: f32) {
        let (mut gaps, mut counts) = (Vec::new(), [0_usize; LONGEST_GAP + 1]);
        for line in 0..lines {
            let mut last = None;
            for at in (0..length).filter(|at| self.points[line * next + at * step].z > 0.0) {
                let gap = last.replace(at).map(|last| at - last - 1);
                if let Some(gap) = gap.filter(|&gap| gap <= LONGEST_GAP) {
                    counts[gap] += 1;
                    gaps.extend((gap > 0).then(|| (line * next + (at - gap - 1) * step, gap)));
                }
            }
        }
        // A gap is of the pattern if a tenth of all steps are as long, as between a lidar's lines.
        let share = |gap: usize| 10 * counts[gap..].iter().sum::<usize>() > counts.iter().sum();
        let usual = (1..=LONGEST_GAP).take_while(|&gap| share(gap)).count() + 1;
        for (first, gap) in gaps {
            let ends = [first, first + (gap + 1) * step];
            let [from, to] = ends.map(|pixel| self.points[pixel]);
            let across = (gap + 1) as f32 * self.pixel_size(from.z);
            if gap > usual && (to - from).norm() > NEIGHBOURS * spacing {
                continue;
            }
            for at in 1..=gap {
                let (pixel, nearer) = (first + at * step, ends[usize::from(2 * at > gap + 1)]);
                self.indices[pixel] = self.indices[nearer] | FILLED;
                self.points[pixel] = if (to.z - from.z).abs() < 3.0 * across {
                    from.lerp(&to, at as f32 / (gap + 1) as f32)
                } else {
                    self.points[nearer]
                };
            }
        }
    }

    /// Closes the pinholes through which a surface's far side shows, where it was scanned too.
    pub(crate) fn hide_far_side(&mut self) {
        /// In pixels: a point this far behind those on both sides of it is another surface's.
        const BEHIND: f32 = 3.0;
        for step in [1, self.camera.width(), 1] {
            for pixel in step..self.points.len().saturating_sub(step) {
                let [before, own, after] =
                    [pixel - step, pixel, pixel + step].map(|at| self.points[at]);
                let is_between = before.z.min(after.z) > 0.0;
                if is_between && own.z > before.z.max(after.z) + BEHIND * self.pixel_size(own.z) {
                    self.points[pixel] = before.lerp(&after, 0.5);
                    self.indices[pixel] = self.indices[pixel - step] | FILLED;
                }
            }
        }
    }

    /// The pixel that shows a point of the camera's frame.
    #[inline]
    pub(crate) fn pixel_of(&self, point: &Point3<f32>) -> Option<usize> {
        let at: Point2<f64> = self.camera.project(&point.cast());
        let (x, y, width) = (at.x + 0.5, at.y + 0.5, self.camera.width());
        let is_inside = x >= 0.0 && y >= 0.0 && x < width as f64 && y < self.camera.height() as f64;
        (point.z > 0.0 && is_inside).then(|| y as usize * width + x as usize)
    }

    /// The side of a square with the area of a pixel at this depth.
    #[inline]
    pub(crate) fn pixel_size(&self, depth: f32) -> f32 {
        let [across, down] = self.camera.focal();
        depth / (across * down).sqrt() as f32
    }

    /// The index of the scan's point at or beside a pixel that has a reading.
    #[inline]
    pub(crate) fn index(&self, pixel: usize) -> u32 {
        self.indices[pixel] & !FILLED
    }

    /// Whether one of the scan's own points lies in the pixel.
    #[inline]
    pub(crate) fn is_measured(&self, pixel: usize) -> bool {
        self.indices[pixel] & FILLED == 0
    }
}

/// The pose of a camera at `eye` that looks along `ahead`, rolled as little as it can be.
pub(crate) fn looking(eye: &Point3<f32>, ahead: &Vector3<f32>) -> Isometry3<f32> {
    let flip = UnitQuaternion::new(Vector3::x() * std::f32::consts::PI);
    let start = if ahead.z < 0.0 { flip } else { UnitQuaternion::identity() };
    let tilt = UnitQuaternion::rotation_between(&(start * Vector3::z()), ahead).unwrap_or_default();
    Isometry3::from_parts((*eye).into(), tilt * start).inverse()
}
