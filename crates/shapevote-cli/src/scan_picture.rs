//! A scan from its sensor's place, if that is known, with things in it marked by colour.

use anyhow::{Context, Result};
use shapevote::geometry::{OrientedBox, PointTree, Rendering, stratified_indices};
use shapevote::nalgebra::{Isometry3, Point2, Point3, UnitQuaternion, Vector2, Vector3};
use shapevote::{Camera, DepthImage, PointCloud, Shape};

use crate::canvas::{Canvas, Colour, INK, mix, palette, shade};

/// The longer side of the picture, in pixels.
const SIDE: usize = 1280;

/// Points that a cloud is framed by, and the share of them on each side that may fall outside.
const FRAMING_POINTS: usize = 20_000;
const STRAYS: f64 = 0.003;

const SCAN_COLOUR: Colour = [235; 3];
const FAR_COLOUR: Colour = [165, 170, 178];
const TAG_HEIGHT: f32 = 17.0;

pub(crate) struct ScanPicture {
    pub(crate) canvas: Canvas,
    pub(crate) viewer: Viewer,
    /// The scan's depths, `scale` times coarser than the picture.
    pub(crate) scan: DepthImage,
    pub(crate) scale: f32,
}

/// What the picture is seen through.
pub(crate) struct Viewer {
    pub(crate) camera: Camera,
    camera_from_scene: Isometry3<f64>,
}

impl ScanPicture {
    /// The scan in grey.
    pub(crate) fn new(scene: &Shape, sensor: Option<Point3<f64>>) -> Result<Self> {
        let (viewer, scan) = match scene {
            Shape::Depth(image) => (Viewer::enlarged(image.camera())?, image.clone()),
            Shape::Cloud(cloud) => Viewer::framing(cloud, sensor)?.with_image_of(scene)?,
            Shape::Mesh(mesh) => {
                Viewer::framing(&mesh.sample(FRAMING_POINTS, 0)?, sensor)?.with_image_of(scene)?
            }
        };
        let (scan, size) = (smoothed(&scan)?, [viewer.camera.width(), viewer.camera.height()]);
        let scale = size[0] as f32 / scan.camera().width() as f32;
        let (mut canvas, [near, far]) = (Canvas::new(size)?, depth_range(&scan));
        canvas.image([0, 0], [scan.camera().width(), scan.camera().height()], scale, |[x, y]| {
            let farness = (scan.depths()[y * scan.camera().width() + x] - near)
                / (far - near + f32::MIN_POSITIVE);
            shade(&scan, [x, y], mix(SCAN_COLOUR, FAR_COLOUR, farness.clamp(0.0, 1.0)))
                .map(|colour| mix(colour, SCAN_COLOUR, 0.25))
        });
        Ok(Self { canvas, viewer, scan, scale })
    }

    /// The thing that shows at each pixel of the picture, row by row.
    pub(crate) fn owners(&self, shown: impl Fn([usize; 2]) -> Option<usize>) -> Vec<Option<usize>> {
        let (width, height) = (self.viewer.camera.width(), self.viewer.camera.height());
        (0..width * height).map(|pixel| shown([pixel % width, pixel / width])).collect()
    }

    /// Colours and outlines each thing, and tags it with its label. It is shaded by `surfaces`, which
    /// are as large as the picture, or else by the scan.
    pub(crate) fn paint(
        &mut self,
        owners: &[Option<usize>],
        surfaces: Option<&DepthImage>,
        labels: &[String],
    ) {
        let (canvas, size) =
            (&mut self.canvas, [self.viewer.camera.width(), self.viewer.camera.height()]);
        let shown =
            |[x, y]: [usize; 2]| owners[(x < size[0] && y < size[1]).then(|| y * size[0] + x)?];
        canvas.image([0, 0], size, 1.0, |[x, y]| {
            let rank = shown([x, y])?;
            let around = [[x + 1, y], [x, y + 1], [x.wrapping_sub(1), y], [x, y.wrapping_sub(1)]];
            let colour = mix(palette(rank), SCAN_COLOUR, 0.25);
            match surfaces {
                _ if around.into_iter().any(|it| shown(it) != Some(rank)) => {
                    Some(mix(palette(rank), INK, 0.7))
                }
                Some(surfaces) => shade(surfaces, [x, y], colour),
                None => {
                    shade(&self.scan, [x, y].map(|at| (at as f32 / self.scale) as usize), colour)
                }
            }
        });
        let mut sums = vec![Vector3::<f32>::zeros(); labels.len()];
        for (pixel, rank) in
            owners.iter().enumerate().filter_map(|(pixel, &rank)| Some((pixel, rank?)))
        {
            sums[rank] += Vector3::new((pixel % size[0]) as f32, (pixel / size[0]) as f32, 1.0);
        }
        for (rank, (text, sum)) in
            labels.iter().zip(sums).enumerate().rev().filter(|it| it.1.1.z > 0.0)
        {
            let corner = [
                sum.x / sum.z - canvas.text_width(TAG_HEIGHT, text) / 2.0,
                sum.y / sum.z - TAG_HEIGHT / 2.0,
            ];
            canvas.tag(corner, TAG_HEIGHT, mix(palette(rank), INK, 0.6), text);
        }
        if labels.is_empty() {
            canvas.tag([20.0, 14.0], TAG_HEIGHT, INK, "nothing found");
        }
    }
}

fn median(mut depths: Vec<f32>) -> f32 {
    depths.sort_by(f32::total_cmp);
    depths[depths.len() / 2]
}

/// The depths between which the scan is shaded from light to dark.
fn depth_range(image: &DepthImage) -> [f32; 2] {
    let mut depths: Vec<_> =
        image.depths().iter().step_by(37).copied().filter(|&depth| depth > 0.0).collect();
    depths.sort_by(f32::total_cmp);
    [2, 98].map(|percent| depths.get(depths.len() * percent / 100).copied().unwrap_or(0.0))
}

impl Viewer {
    fn enlarged(camera: &Camera) -> Result<Self> {
        let scale = SIDE as f64 / camera.width().max(camera.height()) as f64;
        let size =
            [camera.width(), camera.height()].map(|side| (side as f64 * scale).ceil() as usize);
        let centre = camera.centre().map(|at| (at + 0.5) * scale - 0.5);
        let camera = Camera::new(size, camera.focal().map(|focal| focal * scale), centre)?;
        Ok(Self { camera, camera_from_scene: Isometry3::identity() })
    }

    /// From the sensor, or else from afar along the thinnest side of the cloud's box.
    fn framing(cloud: &PointCloud, sensor: Option<Point3<f64>>) -> Result<Self> {
        let sample: Vec<_> =
            stratified_indices(cloud.len(), FRAMING_POINTS).map(|at| cloud.points()[at]).collect();
        let bounds = OrientedBox::around(&sample).context("the scene has no points")?;
        let thinnest = bounds.parent_from_box * Vector3::z();
        let afar =
            cloud.origin() + thinnest * thinnest.z.signum() * 3.0 * bounds.extents.x.max(1e-9);
        let eye = sensor
            .filter(|sensor| (sensor - cloud.origin()).norm() > 0.1 * bounds.extents.x)
            .unwrap_or(afar);
        let ahead = (cloud.origin() - eye).normalize();
        // A camera that looks along +z has y down, and one that looks along -z has it up.
        let down =
            if ahead.z.abs() > 0.7 { Vector3::y() * ahead.z.signum() } else { -Vector3::z() };
        let camera_from_scene =
            Isometry3::from_parts(eye.into(), UnitQuaternion::face_towards(&ahead, &down))
                .inverse();
        let in_front = sample
            .iter()
            .map(|point| camera_from_scene * cloud.to_world(point))
            .filter(|point| point.z > 0.3 * point.coords.norm());
        let [[left, right], [top, bottom]] = [0, 1].map(|axis| {
            let mut slopes: Vec<f64> =
                in_front.clone().map(|point| point[axis] / point.z).collect();
            slopes.sort_by(f64::total_cmp);
            let at = |share: f64| {
                slopes.get((share * slopes.len() as f64) as usize).copied().unwrap_or(0.0)
            };
            [at(STRAYS) - 1e-6, at(1.0 - STRAYS) + 1e-6]
        });
        let span = Vector2::new(right - left, bottom - top);
        let focal = 0.92 * SIDE as f64 / span.max();
        let size = [span.x, span.y].map(|side| (side * focal + 0.08 * SIDE as f64) as usize);
        let centre = Point2::new(
            size[0] as f64 - (left + right) * focal,
            size[1] as f64 - (top + bottom) * focal,
        ) / 2.0;
        Ok(Self { camera: Camera::new(size, [focal; 2], centre.into())?, camera_from_scene })
    }

    fn with_image_of(self, scene: &Shape) -> Result<(Self, DepthImage)> {
        let mut rendering = Rendering::new(self.camera);
        self.render(&mut rendering, scene, 0)?;
        Ok((self, rendering.to_image()))
    }

    pub(crate) fn render(
        &self,
        rendering: &mut Rendering,
        shape: &Shape,
        owner: u32,
    ) -> Result<()> {
        match shape {
            Shape::Mesh(mesh) => rendering.draw_mesh(mesh, &self.camera_from_scene, owner),
            Shape::Cloud(cloud) => {
                let radius = 1.1 * PointTree::new(cloud.points()).spacing();
                rendering.draw_points(cloud, &self.camera_from_scene, radius, owner);
            }
            Shape::Depth(image) => self.render(rendering, &image.to_cloud()?.into(), owner)?,
        }
        Ok(())
    }
}

/// Each depth as the mean of the near ones around it, with small gaps closed: shading would make
/// a scan's noise louder than its shape.
pub(crate) fn smoothed(image: &DepthImage) -> Result<DepthImage> {
    /// Depths that differ by more pixel widths than this are on different surfaces.
    const JUMP: f32 = 8.0;
    let (camera, depths) = (image.camera(), image.depths());
    let (width, height) = (camera.width(), camera.height());
    let reach = (width.max(height) / 400).clamp(2, 3);
    let mean = |pixel: usize| {
        let span = |at: usize, size: usize| at.saturating_sub(reach)..size.min(at + reach + 1);
        let around = span(pixel / width, height)
            .flat_map(|row| &depths[row * width..][span(pixel % width, width)]);
        let around = around.copied().filter(|&depth| depth > 0.0);
        let is_small_gap = || 10 * around.clone().count() > 7 * (2 * reach + 1).pow(2);
        let own = Some(depths[pixel])
            .filter(|&own| own > 0.0)
            .or_else(|| is_small_gap().then(|| median(around.clone().collect())))?;
        let near =
            around.filter(|depth| (depth - own).abs() * (camera.focal()[0] as f32) < JUMP * own);
        let (sum, count) = near.fold((0.0, 0.0), |(sum, count), depth| (sum + depth, count + 1.0));
        Some(sum / count)
    };
    Ok(DepthImage::new(
        *camera,
        (0..depths.len()).map(|pixel| mean(pixel).unwrap_or(0.0)).collect(),
    )?)
}
