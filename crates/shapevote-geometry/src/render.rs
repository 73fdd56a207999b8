//! A depth rasteriser.

use fearless_simd::{Level, dispatch, f32x16, prelude::*, u32x16};
use fearless_simd_macros::simd;
use nalgebra::{Isometry3, Matrix3, Point3, Vector3};
use rayon::prelude::*;

use crate::{Camera, DepthImage, Mesh, PointCloud};

const LANES: usize = 16;

/// Edges are this many pixels wider than exact, so that rounding opens no crack between triangles.
const EDGE_SLACK: f64 = 1e-3;

/// Smaller images are not worth another thread.
const BAND_PIXELS: usize = 1 << 17;

/// The nearest surface, and whose it is, at each pixel of a camera.
///
/// Both sides of a triangle are drawn, and what lies behind the camera is cut off.
///
/// ```
/// use nalgebra::Isometry3;
/// use shapevote_geometry::{Camera, Mesh, Rendering};
///
/// let sail = Mesh::new(&[[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [0.0, 1.0, 0.0]], vec![[0, 1, 2]])?;
/// let mut rendering = Rendering::new(Camera::centred([64, 48], 50.0)?);
/// rendering.draw_mesh(&sail, &Isometry3::translation(0.0, 0.0, 4.0), 7);
/// assert_eq!(rendering.at(32, 24), Some((4.0, 7)));
/// assert_eq!(rendering.at(0, 0), None);
/// # Ok::<(), shapevote_geometry::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Rendering {
    camera: Camera,
    /// Pixels a stored row: the width, and room for a vector that starts at its last pixel.
    stride: usize,
    /// One over the depth, which is linear across a triangle; 0 where nothing was drawn.
    nearness: Vec<f32>,
    owners: Vec<u32>,
    level: Level,
}

/// A vertex as `[u z, v z, z]`, and its pixel `[u, v]`, which is NaN behind the camera.
struct Projected {
    homogeneous: Vector3<f64>,
    pixel: [f32; 2],
}

/// Some whole rows of a rendering.
struct Band<'a> {
    first_row: usize,
    width: usize,
    stride: usize,
    nearness: &'a mut [f32],
    owners: &'a mut [u32],
}

impl Rendering {
    /// An empty rendering.
    pub fn new(camera: Camera) -> Self {
        let stride = camera.width() + LANES - 1;
        let pixels = stride * camera.height();
        Self {
            camera,
            stride,
            nearness: vec![0.0; pixels],
            owners: vec![0; pixels],
            level: Level::new(),
        }
    }

    /// The camera that it is seen through.
    pub fn camera(&self) -> &Camera {
        &self.camera
    }

    /// Removes all that was drawn.
    pub fn clear(&mut self) {
        self.nearness.fill(0.0);
    }

    /// Draws a mesh, whose world coordinates the pose maps; its pixels get `owner`.
    pub fn draw_mesh(&mut self, mesh: &Mesh, camera_from_world: &Isometry3<f64>, owner: u32) {
        self.draw_triangles(mesh, camera_from_world, |_| owner);
    }

    /// Like [`draw_mesh`](Self::draw_mesh), with an owner for each triangle's index.
    pub fn draw_triangles(
        &mut self,
        mesh: &Mesh,
        camera_from_world: &Isometry3<f64>,
        owner: impl Fn(usize) -> u32 + Sync,
    ) {
        let project = self.projector(&mesh.origin(), camera_from_world);
        let vertices: Vec<_> = mesh.vertices().iter().map(project).collect();
        let bands = (self.nearness.len() / BAND_PIXELS).clamp(1, rayon::current_num_threads());
        let rows = self.camera.height().div_ceil(bands);
        let (width, stride, level) = (self.camera.width(), self.stride, self.level);
        let bands = self
            .nearness
            .par_chunks_mut(rows * stride)
            .zip(self.owners.par_chunks_mut(rows * stride));
        bands.enumerate().for_each(|(index, (nearness, owners))| {
            let band = Band { first_row: index * rows, width, stride, nearness, owners };
            dispatch!(level, simd => draw_triangles(simd, band, &vertices, mesh.triangles(), &owner));
        });
    }

    /// Draws each point of a cloud as a square that faces the camera and reaches `radius` to each
    /// side, and as at least one pixel. A radius near the point spacing closes a surface.
    pub fn draw_points(
        &mut self,
        cloud: &PointCloud,
        camera_from_world: &Isometry3<f64>,
        radius: f32,
        owner: u32,
    ) {
        let project = self.projector(&cloud.origin(), camera_from_world);
        let (size, focal) = ([self.camera.width(), self.camera.height()], self.camera.focal());
        for point in cloud.points().iter().map(project).filter(|point| !point.pixel[0].is_nan()) {
            let nearness = point.homogeneous.z.recip() as f32;
            let [columns, rows] = [0, 1].map(|axis| {
                let reach = (radius * nearness * focal[axis] as f32).max(0.5);
                pixel_range(point.pixel[axis] - reach, point.pixel[axis] + reach, size[axis])
            });
            for row in rows {
                for pixel in columns.clone().map(|column| row * self.stride + column) {
                    if nearness > self.nearness[pixel] {
                        (self.nearness[pixel], self.owners[pixel]) = (nearness, owner);
                    }
                }
            }
        }
    }

    /// The depth and owner at a pixel, unless it is empty or outside the image.
    #[inline]
    pub fn at(&self, column: usize, row: usize) -> Option<(f32, u32)> {
        let pixel = (column < self.camera.width() && row < self.camera.height())
            .then(|| row * self.stride + column)?;
        (self.nearness[pixel] > 0.0).then(|| (self.nearness[pixel].recip(), self.owners[pixel]))
    }

    /// The depths, as a sensor without noise would give them.
    pub fn to_image(&self) -> DepthImage {
        let width = self.camera.width();
        let mut depths = Vec::with_capacity(width * self.camera.height());
        for row in self.nearness.chunks(self.stride) {
            depths.extend(row[..width].iter().map(|nearness| nearness.recip()));
        }
        DepthImage::cleaned(self.camera, depths)
    }

    fn projector(
        &self,
        origin: &Point3<f64>,
        camera_from_world: &Isometry3<f64>,
    ) -> impl Fn(&Point3<f32>) -> Projected + use<> {
        let ([fx, fy], [cx, cy]) = (self.camera.focal(), self.camera.centre());
        let intrinsics = Matrix3::new(fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0);
        let linear = intrinsics * camera_from_world.rotation.to_rotation_matrix().matrix();
        let shift = intrinsics * (camera_from_world * origin).coords;
        move |local| {
            let homogeneous = linear * local.coords.map(f64::from) + shift;
            let nearness = if homogeneous.z > 0.0 { homogeneous.z.recip() } else { f64::NAN };
            Projected {
                homogeneous,
                pixel: [0, 1].map(|axis| (homogeneous[axis] * nearness) as f32),
            }
        }
    }
}

/// The pixels of a row or column of `size` whose centres lie from `low` to `high`.
#[inline(always)]
fn pixel_range(low: f32, high: f32, size: usize) -> std::ops::Range<usize> {
    let slack = EDGE_SLACK as f32;
    (low + (1.0 - slack)) as usize..((high + (1.0 + slack)) as usize).min(size)
}

/// Edge functions in homogeneous coordinates (Olano and Greer 1997), which need no clipping.
#[simd]
fn draw_triangles<S: Simd>(
    simd: S,
    band: Band<'_>,
    vertices: &[Projected],
    triangles: &[[u32; 3]],
    owner: &impl Fn(usize) -> u32,
) {
    let end_row = band.first_row + band.nearness.len() / band.stride;
    let lanes = f32x16::from_fn(simd, |lane| lane as f32);
    for (index, &[a, b, c]) in triangles.iter().enumerate() {
        let (a, b, c) = (&vertices[a as usize], &vertices[b as usize], &vertices[c as usize]);
        let behind = [a, b, c].iter().filter(|vertex| vertex.pixel[0].is_nan()).count();
        let covered = |axis: usize, size: usize| {
            let (a, b, c) = (a.pixel[axis], b.pixel[axis], c.pixel[axis]);
            if behind > 0 { 0..size } else { pixel_range(a.min(b).min(c), a.max(b).max(c), size) }
        };
        let (columns, rows) = (covered(0, band.width), covered(1, end_row));
        if behind == 3 || columns.is_empty() || rows.end <= rows.start.max(band.first_row) {
            continue;
        }
        // About the first pixel, so that small triangles far from the corner keep their digits.
        let corner = Vector3::new(columns.start as f64, rows.start as f64, 0.0);
        let shifted = |vertex: &Projected| vertex.homogeneous - corner * vertex.homogeneous.z;
        let (a, b, c) = (shifted(a), shifted(b), shifted(c));
        let scale = a.dot(&b.cross(&c)).recip();
        if !scale.is_finite() {
            continue;
        }
        let exact = [b.cross(&c) * scale, c.cross(&a) * scale, a.cross(&b) * scale];
        let plane = (exact[0] + exact[1] + exact[2]).cast::<f32>();
        // The slack lets a nearly edge-on triangle reach pixels where its plane is far off.
        let nearest = if behind > 0 { f32::MAX } else { a.z.min(b.z).min(c.z).recip() as f32 };
        let mut edges = [[0.0_f32; 3]; 3];
        for (edge, exact) in edges.iter_mut().zip(exact) {
            let slack = EDGE_SLACK * (exact.x.abs() + exact.y.abs());
            *edge = [exact.x as f32, exact.y as f32, (exact.z + slack) as f32];
        }
        for row in rows.start.max(band.first_row)..rows.end {
            let y = (row - rows.start) as f32;
            let offsets = [
                edges[0][1] * y + edges[0][2],
                edges[1][1] * y + edges[1][2],
                edges[2][1] * y + edges[2][2],
            ];
            let (mut from, mut to) = (0, columns.len());
            if to > 2 * LANES {
                for (edge, offset) in edges.iter().zip(offsets) {
                    let crossing = (-offset / edge[0]) as usize;
                    if edge[0] > 0.0 {
                        from = from.max(crossing);
                    } else if edge[0] < 0.0 {
                        to = to.min(crossing.saturating_add(2));
                    }
                }
            }
            let row_start = (row - band.first_row) * band.stride + columns.start;
            for column in (from..to).step_by(LANES) {
                let x = lanes + column as f32;
                let margin = (x * edges[0][0] + offsets[0])
                    .min(x * edges[1][0] + offsets[1])
                    .min(x * edges[2][0] + offsets[2]);
                let nearness = (x * plane.x + (plane.y * y + plane.z)).min(nearest);
                let pixels = row_start + column..row_start + column + LANES;
                let (depths, owners) =
                    (&mut band.nearness[pixels.clone()], &mut band.owners[pixels]);
                let held = f32x16::from_slice(simd, depths);
                let drawn = margin.simd_ge(0.0) & nearness.simd_gt(held) & x.simd_lt(to as f32);
                drawn.select(nearness, held).store_slice(depths);
                drawn
                    .select(u32x16::splat(simd, owner(index)), u32x16::from_slice(simd, owners))
                    .store_slice(owners);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::Point2;

    use super::*;
    use crate::fixtures::{cuboid, levels, random_points};

    /// The depth at which a ray from the camera first meets a posed cuboid, by the slab method.
    fn cast(size: [f64; 3], pose: &Isometry3<f64>, ray: Vector3<f64>) -> Option<f64> {
        let (from, way) = (pose.inverse() * Point3::origin(), pose.inverse() * ray);
        let (mut enter, mut leave) = (f64::MIN, f64::MAX);
        for axis in 0..3 {
            let [a, b] = [-0.5, 0.5].map(|side| (side * size[axis] - from[axis]) / way[axis]);
            (enter, leave) = (enter.max(a.min(b)), leave.min(a.max(b)));
        }
        (enter <= leave && leave > 0.0).then_some(if enter > 0.0 { enter } else { leave })
    }

    #[test]
    fn depths_agree_with_ray_casting_from_outside_and_inside_at_every_vector_width() {
        let (size, camera) =
            ([3.0, 2.0, 1.5], Camera::new([97, 61], [70.0, 75.0], [45.2, 30.9]).unwrap());
        for (index, turn) in random_points(12, 1).into_iter().enumerate() {
            let pose =
                Isometry3::new(Vector3::new(0.2, -0.1, index as f64), turn.coords.cast() * 3.0);
            for level in levels() {
                let mut rendering = Rendering { level, ..Rendering::new(camera) };
                rendering.draw_mesh(&cuboid(size), &pose, 3);
                let wrong = rendering
                    .to_image()
                    .depths()
                    .iter()
                    .enumerate()
                    .filter(|&(pixel, &depth)| {
                        let pixel = Point2::new((pixel % 97) as f64, (pixel / 97) as f64);
                        let expected =
                            cast(size, &pose, camera.unproject(&pixel, 1.0).coords).unwrap_or(0.0);
                        (f64::from(depth) - expected).abs() > 1e-3 * expected
                    })
                    .count();
                assert!(wrong <= 1, "{wrong} pixels");
            }
        }
    }

    #[test]
    fn thread_counts_change_no_pixel() {
        let render = |threads| {
            let mut rendering = Rendering::new(Camera::centred([1200, 900], 525.0).unwrap());
            let pose = Isometry3::new(Vector3::z() * 3.0, Vector3::new(0.4, 0.5, 0.6));
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| rendering.draw_mesh(&cuboid([3.0, 2.0, 1.5]), &pose, 0));
            rendering.to_image()
        };
        assert!(render(1) == render(2) && render(1) == render(7));
    }

    #[test]
    fn an_images_cloud_draws_the_same_image() {
        let camera = Camera::centred([40, 30], 35.0).unwrap();
        let depths = random_points(1200, 2)
            .iter()
            .map(|p| if p.x < 0.3 { 0.0 } else { 1.0 + p.y })
            .collect();
        let image = DepthImage::new(camera, depths).unwrap();
        let mut rendering = Rendering::new(camera);
        rendering.draw_points(&image.to_cloud().unwrap(), &Isometry3::identity(), 0.0, 0);
        approx::assert_relative_eq!(
            rendering.to_image().depths(),
            image.depths(),
            max_relative = 1e-5
        );
    }
}
