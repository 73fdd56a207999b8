//! A range image's depth edges, as surfels of the surface that turns out of sight there.
//!
//! A flat part seen from above shows one plane, and a rod does not show where it ends. Their edges
//! fix the rest of the pose, in voting and in ICP alike (Choi et al. 2012; Drost and Ilic 2012).
//! Time is linear in the pixels.

use nalgebra::{Point3, Vector2, Vector3};
use rayon::prelude::*;
use shapevote_registration::stages::Surfel;

use super::image::RangeImage;
use super::sensor::SensorModel;

/// A drop is an edge from this many deviations of the noise, and this many pixel widths.
const DEVIATIONS: f32 = 5.5;
const LEAST_DROP: f32 = 0.5;

/// A surface steeper than this many pixel widths a pixel is a drop itself.
const STEEPEST: f32 = 2.5;

/// Missing readings are looked across for this many pixels.
const LONGEST_SHADOW: isize = 40;

/// An edge is followed for this many pixel sides each way, for its direction.
const TRACE: usize = 6;

/// The surface inside an edge is looked at over twice this many pixels.
const INSET: f32 = 3.0;

/// The steps to a pixel's neighbours, clockwise.
const WAYS: [[isize; 2]; 4] = [[1, 0], [0, 1], [-1, 0], [0, -1]];

/// A side of a pixel: its column and row, and an index into `WAYS`.
type Crack = ([isize; 2], usize);

/// Each edge surfel in the scene's frame, with the index of the scan's point there; and how many pixels
/// the edges typically stray from a straight line.
pub(super) fn edges(image: &RangeImage, sensor: &SensorModel) -> (Vec<(u32, Surfel)>, f32) {
    let mut tracer = Tracer { image, sensor, sides: Vec::new() };
    let (width, height) = (image.camera.width() as isize, image.camera.height() as isize);
    let mut sides = vec![0; image.points.len()];
    sides.par_chunks_mut(width as usize).enumerate().with_min_len(16).for_each(|(y, row)| {
        (0..).zip(row).for_each(|(x, sides)| *sides = tracer.drops([x, y as isize]));
    });
    tracer.sides = sides;
    let (tracer, scene_from_camera) = (&tracer, image.camera_from_scene.inverse());
    let in_row = |y: isize| {
        (0..width).filter_map(move |x| {
            let pixel = (y * width + x) as usize;
            let way = Some(tracer.sides[pixel]).filter(|&sides| sides != 0)?.trailing_zeros();
            let (Surfel { position, normal }, stray) = tracer.surfel(([x, y], way as usize))?;
            let (position, normal) = (scene_from_camera * position, scene_from_camera * normal);
            Some(((image.index(pixel), Surfel { position, normal }), stray))
        })
    };
    let (edges, mut strays): (Vec<_>, Vec<f32>) =
        (0..height).into_par_iter().with_min_len(16).flat_map_iter(in_row).unzip();
    // The rest holds corners and curves too. The least 60 % of normal errors average 0.4 deviations.
    strays.sort_unstable_by(f32::total_cmp);
    strays.truncate(strays.len() * 3 / 5);
    (edges, strays.iter().sum::<f32>() / strays.len().max(1) as f32 / 0.4)
}

struct Tracer<'a> {
    image: &'a RangeImage,
    sensor: &'a SensorModel,
    /// For each pixel, a bit for each way in which its surface ends.
    sides: Vec<u8>,
}

#[inline]
fn step([x, y]: [isize; 2], way: usize, count: isize) -> [isize; 2] {
    [x + count * WAYS[way % 4][0], y + count * WAYS[way % 4][1]]
}

impl Tracer<'_> {
    #[inline]
    fn pixel(&self, [x, y]: [isize; 2]) -> Option<usize> {
        let (width, height) = (self.image.camera.width(), self.image.camera.height());
        ((x as usize) < width && (y as usize) < height).then(|| y as usize * width + x as usize)
    }

    /// None outside the image, and 0 where there is no reading.
    #[inline]
    fn depth(&self, at: [isize; 2]) -> Option<f32> {
        Some(self.image.points[self.pixel(at)?].z)
    }

    #[inline]
    fn drops(&self, at: [isize; 2]) -> u8 {
        let depth = self.depth(at).unwrap_or(0.0);
        let least = depth + 0.35 * LEAST_DROP * self.image.pixel_size(depth);
        let could_end =
            |way| self.depth(step(at, way, 1)).is_some_and(|next| next == 0.0 || next > least);
        let mut threshold = None;
        let mut ends = |way| {
            let threshold = *threshold.get_or_insert_with(|| {
                let resolution = self.sensor.at(depth);
                (DEVIATIONS * resolution.step_noise).max(LEAST_DROP * resolution.spacing)
            });
            self.ends(at, way, threshold).unwrap_or(false)
        };
        (0..4).map(|way| u8::from(depth > 0.0 && could_end(way) && ends(way)) << way).sum()
    }

    /// Whether the surface ends here: the next one is farther, or not there to be read.
    fn ends(&self, at: [isize; 2], way: usize, threshold: f32) -> Option<bool> {
        let along = |count: isize| self.depth(step(at, way, count));
        let (own, next) = (along(0)?, along(1)?);
        let steepest = STEEPEST * self.image.pixel_size(own);
        if next == 0.0 {
            for count in 2..LONGEST_SHADOW {
                let beyond = along(count)?;
                if beyond > 0.0 {
                    // A nearer surface has cast the shadow, and this one may go on under it.
                    return Some(beyond > own - threshold - 0.3 * steepest * count as f32);
                }
            }
            return Some(true);
        }
        // Over two pixels, since a flying pixel splits a drop.
        let far = along(2).filter(|&far| far > 0.0).unwrap_or(next).max(next);
        if far - own < threshold {
            return Some(false);
        }
        let rise = |from, to| {
            Some(
                (along(to).filter(|&z| z > 0.0)? - along(from).filter(|&z| z > 0.0)?)
                    / (to - from) as f32,
            )
        };
        let slope = rise(-2, 0).unwrap_or(0.0).max(rise(2, 4).unwrap_or(0.0)).clamp(0.0, steepest);
        let drop = far - own - 2.0 * slope;
        let starts = |rise: f32| rise - slope > (0.35 * drop).min(threshold.max(steepest));
        Some(drop > threshold + slope && starts(next - own) && !rise(-1, 0).is_some_and(starts))
    }

    /// The farthest crack that the edge leads to, turning clockwise (1) or against (3), and its steps.
    fn follow(&self, mut crack: Crack, turn: usize) -> (Crack, usize) {
        for steps in 0..TRACE {
            let ((at, way), ahead) = (crack, step(crack.0, crack.1 + turn, 1));
            let choices =
                [(step(ahead, way, 1), (way + 4 - turn) % 4), (ahead, way), (at, (way + turn) % 4)];
            let is_edge = |&(at, way): &Crack| {
                self.pixel(at).is_some_and(|at| self.sides[at] >> way & 1 == 1)
            };
            let Some(next) = choices.into_iter().find(is_edge) else { return (crack, steps) };
            crack = next;
        }
        (crack, TRACE)
    }

    fn point(&self, at: [isize; 2]) -> Option<Point3<f32>> {
        Some(self.image.points[self.pixel(at)?]).filter(|point| point.z > 0.0)
    }

    /// In the camera's frame, and the crack's distance from the edge's chord. None where
    /// the edge is too short or crooked to have a direction.
    fn surfel(&self, crack: Crack) -> Option<(Surfel, f32)> {
        let [(first, back), (last, on)] = [3, 1].map(|turn| self.follow(crack, turn));
        let middle = |([x, y], way): Crack| {
            Vector2::new(2 * x + WAYS[way][0], 2 * y + WAYS[way][1]).map(|at| at as f32 / 2.0)
        };
        let chord = middle(last) - middle(first);
        if back + on < TRACE + 1 || chord.norm() < 0.62 * (back + on) as f32 {
            return None;
        }
        let (own, out) = (self.point(crack.0)?, Vector2::new(chord.y, -chord.x).normalize());
        let (pixel, ray) = (self.image.pixel_size(own.z), own.coords.normalize());
        let rise = self.point(last.0)?.z - self.point(first.0)?.z;
        if rise.abs() > STEEPEST * pixel * chord.norm() {
            return None;
        }
        let tangent = ((chord * pixel).push(0.0) + own.coords * (rise / own.z)).normalize();
        let position = own + (out * 0.4 * pixel).push(0.0);
        let inside = [0.0, 1.0, 2.0].map(|count| {
            let offset = -out * (1.0 + count * INSET);
            self.point([0, 1].map(|axis| crack.0[axis] + offset[axis].round() as isize))
        });
        let contour = tangent.cross(&ray).try_normalize(0.1)?;
        let normal = match self.wall(inside, &tangent, &contour) {
            Some(normal) => normal,
            // A curved surface that fades into missing readings may go on well beyond them.
            None if (1..=2).all(|count| self.point(step(crack.0, crack.1, count)).is_none()) => {
                return None;
            }
            None => contour,
        };
        Some((Surfel { position, normal }, out.dot(&(middle(crack) - middle(first))).abs()))
    }

    /// If the points inside an edge are on a flat face, the normal of a wall at right angles to it.
    fn wall(
        &self,
        [near, middle, far]: [Option<Point3<f32>>; 3],
        tangent: &Vector3<f32>,
        contour: &Vector3<f32>,
    ) -> Option<Vector3<f32>> {
        /// Seen more obliquely than this cosine, a surface may merely curve out of sight.
        const FACING: f32 = 0.55;
        let (near, middle, far) = (near?, middle?, far?);
        let out = ((near - far) - tangent * (near - far).dot(tangent)).try_normalize(0.0)?;
        let resolution = self.sensor.at(near.z);
        let bulge = (middle - near).dot(&tangent.cross(&out)).abs();
        let is_flat = bulge < 2.5 * resolution.step_noise + 0.1 * resolution.spacing;
        (is_flat && out.dot(contour) > FACING).then_some(out)
    }
}
