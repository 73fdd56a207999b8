//! The scan and a rendering of a posed model, pixel for pixel.

use nalgebra::{Isometry3, Point2, Point3, Vector2, Vector3};
use shapevote_geometry::{Camera, Rendering};
use shapevote_registration::stages::Surfel;

use crate::model::Model;
use crate::scene::{Border, RangeImage, Resolution, View};

/// Pixels are skipped where a model would cover more than about this many, or its window this many.
const MOST_COVERED: f32 = 14_000.0;
const MOST_PIXELS: f32 = 250_000.0;

/// The scan is looked at for this many sizes beyond the outline, or this many deviations of its
/// noise, so that a crease shows; but for a range of pixels.
const REACH: f32 = 0.06;
const REACH_DEVIATIONS: f32 = 14.0;
const LEAST_REACH: usize = 6;
pub(super) const MOST_REACH: usize = 18;

/// Seen more obliquely than this cosine, a distance along the normal says little.
const GRAZING: f32 = 0.3;

/// Distances from the outline are counted up to this many pixels.
const DEEPEST_INSET: u8 = 5;

/// A straight end of the readings that is this many diameters long cannot be the model's outline.
const LEAST_BORDER: f32 = 1.3;

/// A pixel that the model covers.
#[derive(Debug, Clone, Copy)]
pub(super) struct Covered {
    pub(super) pixel: u32,
    pub(super) point: Point3<f32>,
    pub(super) normal: Vector3<f32>,
    /// The cosine between the normal and the ray.
    pub(super) facing: f32,
    /// How far the scan lies in front of the model; NaN where there is no reading.
    pub(super) residual: f32,
    /// Whether a model that is one scan ends here.
    pub(super) is_border: bool,
}

impl Covered {
    #[inline]
    pub(super) fn surfel(&self) -> Surfel {
        Surfel { position: self.point, normal: self.normal }
    }
}

/// Points and normals are in the camera's frame.
pub(super) struct Window {
    pub(super) width: usize,
    pub(super) camera_from_body: Isometry3<f32>,
    /// At the model's depth: a pixel's width, and the scan's spacing and noise.
    pub(super) pixel: f32,
    pub(super) resolution: Resolution,
    /// How many pixels beyond the outline are looked at.
    pub(super) reach: usize,
    /// z is 0 where there is no reading, and negative outside the image.
    pub(super) scan: Vec<Point3<f32>>,
    /// For each reading, its point's index.
    pub(super) indices: Vec<u32>,
    pub(super) covered: Vec<Covered>,
    /// For each pixel, its place in `covered`, or past the end.
    slots: Vec<u32>,
    /// For each pixel, 0 off the model, 1 on its outline, and so on inward.
    pub(super) insets: Vec<u8>,
}

impl Window {
    /// None if the model is behind the camera or far out of its sight.
    pub(super) fn new(
        view: &View,
        model: &Model,
        scene_from_body: &Isometry3<f32>,
    ) -> Option<Self> {
        let (image, camera_from_body) =
            (&view.image, view.image.camera_from_scene * scene_from_body);
        let depth = Some(camera_from_body.translation.z).filter(|&z| z > 0.1 * model.radius)?;
        let [low, high] = footprint(&image.camera, model, &camera_from_body)?;
        let (resolution, finest) = (view.sensor.at(depth), image.pixel_size(depth));
        // A convex shape's mean outline holds a quarter of its area.
        let stride = ((model.area / 4.0 / MOST_COVERED).sqrt() / finest)
            .max(((high - low).product() / MOST_PIXELS).sqrt())
            .ceil()
            .max((resolution.spacing / finest).round())
            .min(1e6);
        let pixel = stride * finest;
        let reach = (REACH * model.size).max(REACH_DEVIATIONS * resolution.noise) / pixel;
        let reach = (reach as usize).clamp(LEAST_REACH, MOST_REACH) as f32;
        let corner = low.map(|at| (at - (reach + 2.0) * stride).floor());
        let size = ((high - corner) / stride).map(|side| (side + reach) as usize + 4);
        let camera = Camera::new(
            size.into(),
            image.camera.focal().map(|length| length / f64::from(stride)),
            [0, 1].map(|axis| {
                (image.camera.centre()[axis] - f64::from(corner[axis])) / f64::from(stride)
            }),
        )
        .ok()?;
        let mut window = Self {
            width: size.x,
            camera_from_body,
            pixel,
            resolution,
            reach: reach as usize,
            scan: vec![Point3::new(0.0, 0.0, -1.0); size.product()],
            indices: vec![0; size.product()],
            covered: Vec::new(),
            slots: vec![u32::MAX; size.product()],
            insets: vec![0; size.product()],
        };
        let is_cut = |border: &Border| border.length * finest > LEAST_BORDER * model.diameter;
        let borders: Vec<_> = view.borders.iter().copied().filter(is_cut).collect();
        window.crop(image, &borders, corner.map(|at| at as isize), stride as isize);
        window.render(model, camera);
        window.measure_insets();
        Some(window)
    }

    fn crop(
        &mut self,
        image: &RangeImage,
        borders: &[Border],
        corner: Point2<isize>,
        stride: isize,
    ) {
        let (width, height) = (image.camera.width(), image.camera.height());
        let rows = self.scan.chunks_mut(self.width).zip(self.indices.chunks_mut(self.width));
        for (row, (scan, indices)) in (0..).zip(rows) {
            // A negative place wraps to a large one.
            let y = (corner.y + row * stride) as usize;
            for (column, (point, index)) in (0..).zip(scan.iter_mut().zip(indices)) {
                let x = (corner.x + column * stride) as usize;
                let is_cut = |border: &Border| border.cuts_off(Vector2::new(x, y).cast());
                if x < width
                    && y < height
                    && (image.points[y * width + x].z > 0.0 || !borders.iter().any(is_cut))
                {
                    (*point, *index) = (image.points[y * width + x], image.index(y * width + x));
                }
            }
        }
    }

    fn render(&mut self, model: &Model, camera: Camera) {
        let skin = model.skins.at(self.pixel + 2.0 * self.resolution.noise);
        let mut rendering = Rendering::new(camera);
        rendering.draw_triangles(&skin.mesh, &self.camera_from_body.cast(), |index| index as u32);
        let rotation = self.camera_from_body.rotation.to_rotation_matrix();
        let slope = |axis: usize, at: usize| {
            ((at as f64 - camera.centre()[axis]) / camera.focal()[axis]) as f32
        };
        let across: Vec<f32> = (0..self.width).map(|x| slope(0, x)).collect();
        // The margin stays empty, so that steps from a covered pixel never leave the window.
        let margin = self.reach + 1;
        for y in margin..camera.height() - margin {
            let down = slope(1, y);
            for (x, &across) in across.iter().enumerate().take(self.width - margin).skip(margin) {
                let Some((depth, triangle)) = rendering.at(x, y) else { continue };
                let (ray, pixel) = (Vector3::new(across, down, 1.0), y * self.width + x);
                let normal = rotation * skin.normals[triangle as usize];
                let facing = -normal.dot(&ray) / ray.norm();
                if facing < 0.0 && skin.is_oriented {
                    continue;
                }
                let (normal, facing) = (normal * facing.signum(), facing.abs());
                let (point, seen) = (Point3::from(ray * depth), self.scan[pixel]);
                let residual = match (seen.z > 0.0, facing > GRAZING) {
                    (false, _) => f32::NAN,
                    (true, true) => normal.dot(&(seen - point)),
                    (true, false) => (depth - seen.z) * GRAZING,
                };
                let is_border = skin.is_border.get(triangle as usize) == Some(&true);
                self.slots[pixel] = self.covered.len() as u32;
                self.covered.push(Covered {
                    pixel: pixel as u32,
                    point,
                    normal,
                    facing,
                    residual,
                    is_border,
                });
            }
        }
    }

    /// The city-block distance transform, in two passes.
    fn measure_insets(&mut self) {
        let (insets, width) = (&mut self.insets, self.width);
        for pixel in self.covered.iter().map(|covered| covered.pixel as usize) {
            insets[pixel] = (insets[pixel - 1].min(insets[pixel - width]) + 1).min(DEEPEST_INSET);
        }
        for pixel in self.covered.iter().rev().map(|covered| covered.pixel as usize) {
            insets[pixel] = (insets[pixel + 1].min(insets[pixel + width]) + 1).min(insets[pixel]);
        }
    }

    #[inline]
    pub(super) fn at(&self, pixel: usize) -> Option<&Covered> {
        self.covered.get(*self.slots.get(pixel)? as usize)
    }

    /// The pixel that lies `offset` from a covered one, at most `reach` away.
    #[inline]
    pub(super) fn beside(&self, pixel: u32, offset: Vector2<f32>) -> usize {
        // `round` would be a library call on plain x86-64.
        let [x, y] = [offset.x, offset.y].map(|at| (at + 64.5) as isize - 64);
        (pixel as usize).wrapping_add_signed(y * self.width as isize + x)
    }
}

/// The lowest and highest pixel of the model's box, within one image's width of the image.
fn footprint(
    camera: &Camera,
    model: &Model,
    camera_from_body: &Isometry3<f32>,
) -> Option<[Point2<f32>; 2]> {
    let (mut low, mut high) = (Point2::from([f32::MAX; 2]), Point2::from([f32::MIN; 2]));
    for corner in 0..8 {
        let mut corner = camera_from_body
            * Point3::from([0, 1, 2].map(|axis| model.bounds[corner >> axis & 1][axis]));
        corner.z = corner.z.max(0.05 * model.radius);
        let pixel = camera.project(&corner.cast()).cast();
        (low, high) = (low.inf(&pixel), high.sup(&pixel));
    }
    let size = Point2::new(camera.width() as f32, camera.height() as f32);
    let is_in_sight =
        (0..2).all(|axis| high[axis] >= 0.0 && low[axis] < size[axis] && low[axis] <= high[axis]);
    is_in_sight.then(|| [low.sup(&-size), high.inf(&(size * 2.0))])
}
