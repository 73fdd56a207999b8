//! A posed model against what the sensor saw: surface that it saw through counts against the pose,
//! hidden surface is neutral, and the outline should meet depth edges (Vidal et al. 2018).

use fearless_simd::{Level, dispatch, f32x16, prelude::*, u32x16};
use fearless_simd_macros::simd;
use nalgebra::{Isometry3, Point3, Vector3};

use super::Ground;
use crate::model::Model;
use crate::scene::View;
use shapevote_registration::stages::{Batch, LANES, Vectors, lanes_in};
use shapevote_registration::stages::{Motion, tangents};

/// Pixels across the model's own small depth image; few enough that its probes leave no gaps.
const PIXELS: usize = 32;
const SIDE: usize = PIXELS + 2;

/// Sensors seldom read a surface that faces them less than this cosine.
const READABLE: f32 = 0.2;

/// Surface this many tolerances under the scan's is inside something, rather than behind it.
const BURIED_TOLERANCES: f32 = 3.0;

/// Areas of the model as the sensor would see them, by what the sensor did see.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Sight {
    pub(crate) total: f32,
    pub(crate) confirmed: f32,
    pub(crate) seen_through: f32,
    /// Seen through even if shifted by the tolerance, which excuses a scan's ragged edges.
    pub(crate) plainly_seen_through: f32,
    /// With no reading anywhere near.
    pub(crate) blank: f32,
    /// Just under the scanned surface.
    pub(crate) buried: f32,
    /// The true, not the foreshortened, area of the confirmed surface.
    pub(crate) confirmed_surface: f32,
    /// The share of the outline at which the scan falls away behind confirmed surface.
    pub(crate) outline: f32,
    /// The share at which it goes on at about the same depth.
    pub(crate) flush: f32,
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Confirmed,
    SeenThrough,
    Buried,
    Hidden,
    Blank,
}

impl Verdict {
    const ALL: [Self; 5] =
        [Self::Confirmed, Self::SeenThrough, Self::Buried, Self::Hidden, Self::Blank];
}

/// What lies just outside a pixel of the outline. The better finding of two probes stands.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Beyond {
    Unknown,
    Flush,
    FallsAway,
}

/// A probe that faces the sensor, in the scene's frame.
struct Probe {
    position: Point3<f32>,
    area: f32,
    facing: f32,
    pixel: usize,
    range: f32,
    verdict: Verdict,
}

/// Sixteen probes against the view.
struct Judged<S: Simd> {
    positions: Vectors<S>,
    ranges: f32x16<S>,
    facing: f32x16<S>,
    /// Indices into `Verdict::ALL`.
    verdicts: u32x16<S>,
}

/// A model at a pose, in a view.
#[derive(Clone, Copy)]
struct Posed<'a> {
    view: &'a View,
    model: &'a Model,
    pose: &'a Isometry3<f32>,
    tolerance: f32,
}

impl Posed<'_> {
    #[inline(always)]
    fn judge<S: Simd>(&self, simd: S, batch: &Batch, motion: &Motion) -> Judged<S> {
        let positions = Vectors::load(simd, &batch.positions).moved(motion);
        let [centre, nearest, ranges] = self.view.toward_each(simd, positions);
        let to_sensor = Vectors::splat(simd, &self.view.sensor.coords).minus(positions);
        let facing = Vectors::load(simd, &batch.normals).turned(motion).dot(to_sensor) / ranges;
        let seen = centre.simd_lt(f32::MAX).select(centre, nearest);
        // Across a pixel, a slanted surface changes its range.
        let slant = (-facing * facing + 1.0).max(0.0).sqrt() * ranges * (0.7 * self.view.pixel);
        let depth = (ranges - seen) * facing;
        let mut verdicts = u32x16::splat(simd, Verdict::Hidden as u32);
        for (holds, verdict) in [
            (
                depth.simd_gt(0.0) & depth.simd_lt(BURIED_TOLERANCES * self.tolerance),
                Verdict::Buried,
            ),
            (nearest.simd_gt(ranges + self.tolerance), Verdict::SeenThrough),
            (depth.abs().simd_lt(slant + self.tolerance), Verdict::Confirmed),
            (seen.simd_gt(f32::MAX), Verdict::Blank),
        ] {
            verdicts = holds.select(u32x16::splat(simd, verdict as u32), verdicts);
        }
        Judged { positions, ranges, facing, verdicts }
    }

    /// The foreshortened area of the first few probes, by verdict.
    #[simd]
    fn tally<S: Simd>(&self, simd: S, batches: usize) -> [f32; 5] {
        let (motion, zero) = (Motion::new(self.pose), f32x16::splat(simd, 0.0));
        let mut sums = [zero; 5];
        for (batch, areas) in self.model.probes.iter().take(batches) {
            let Judged { facing, verdicts, .. } = self.judge(simd, batch, &motion);
            let areas =
                facing.simd_gt(READABLE).select(f32x16::simd_from(simd, *areas) * facing, zero);
            for (sum, verdict) in sums.iter_mut().zip(0_u32..) {
                *sum += verdicts.simd_eq(verdict).select(areas, zero);
            }
        }
        sums.map(|sum| sum.reduce_sum())
    }

    #[simd]
    fn silhouette<S: Simd>(&self, simd: S) -> Silhouette {
        let (centre, motion) = (self.pose.translation.vector, Motion::new(self.pose));
        let ahead = centre - self.view.sensor.coords;
        let axes = tangents(&ahead.try_normalize(0.0).unwrap_or_else(Vector3::z));
        let pixel_size = 2.0 * self.model.radius / PIXELS as f32;
        let mut probes = Vec::with_capacity(self.model.probes.len() * LANES * 2 / 3);
        let mut fronts = [f32::INFINITY; SIDE * SIDE];
        for (batch, areas) in &self.model.probes {
            let Judged { positions, ranges, facing, verdicts } = self.judge(simd, batch, &motion);
            let offsets = positions.minus(Vectors::splat(simd, &centre));
            let scale = f32x16::splat(simd, ahead.norm() / pixel_size) / ranges;
            let mut pixels = f32x16::splat(simd, 0.0);
            for axis in axes.iter().rev() {
                let place = (offsets.along(axis) * scale + SIDE as f32 / 2.0).floor();
                pixels = pixels * SIDE as f32 + place.max(1.0).min(PIXELS as f32);
            }
            let faces = (facing.simd_gt(0.0) & pixels.simd_gt(SIDE as f32)).to_bitmask();
            let (pixels, verdicts): ([u32; LANES], [u32; LANES]) =
                (pixels.to_int::<u32x16<S>>().into(), verdicts.into());
            let ([x, y, z], ranges, facing): (_, [f32; LANES], [f32; LANES]) =
                (positions.store().0, ranges.into(), facing.into());
            for lane in lanes_in(faces) {
                let (pixel, range, verdict) =
                    (pixels[lane] as usize, ranges[lane], Verdict::ALL[verdicts[lane] as usize]);
                fronts[pixel] = if range < fronts[pixel] { range } else { fronts[pixel] };
                let position = Point3::new(x[lane], y[lane], z[lane]);
                probes.push(Probe {
                    position,
                    area: areas[lane],
                    facing: facing[lane],
                    pixel,
                    range,
                    verdict,
                });
            }
        }
        let row = SIDE as isize;
        let ways = [(-1, -axes[0]), (1, axes[0]), (-row, -axes[1]), (row, axes[1])];
        Silhouette { probes, fronts, pixel_size, ways }
    }
}

/// The model alone, from the sensor: its probes that face that way, and the nearest in each pixel.
struct Silhouette {
    probes: Vec<Probe>,
    fronts: [f32; SIDE * SIDE],
    pixel_size: f32,
    /// The step to each neighbouring pixel, in the image and as a direction in the scene.
    ways: [(isize, Vector3<f32>); 4],
}

impl Silhouette {
    /// The direction out of the silhouette, if a filled pixel is on its outline.
    fn way_out(&self, pixel: usize) -> Option<Vector3<f32>> {
        let is_empty = |step: isize| self.fronts[pixel.wrapping_add_signed(step)].is_infinite();
        self.ways
            .iter()
            .filter(|(step, _)| is_empty(*step))
            .map(|(_, way)| *way)
            .reduce(|a, b| a + b)
    }

    fn hides(&self, probe: &Probe) -> bool {
        (probe.range - self.fronts[probe.pixel]) * probe.facing > 1.2 * self.pixel_size
    }
}

impl Sight {
    pub(super) fn new(
        view: &View,
        model: &Model,
        pose: &Isometry3<f32>,
        ground: &Ground,
        tolerance: f32,
    ) -> Self {
        let posed = Posed { view, model, pose, tolerance };
        let silhouette = dispatch!(Level::new(), simd => posed.silhouette(simd));
        let (mut sight, mut beyond) = (Self::default(), [Beyond::Unknown; SIDE * SIDE]);
        for probe in silhouette.probes.iter().filter(|probe| probe.facing > READABLE) {
            let area = probe.area * probe.facing;
            let is_clear_within = |radius: f32| {
                let mut around = silhouette
                    .ways
                    .iter()
                    .map(|(_, way)| view.toward(&(probe.position + way * radius)));
                around.all(|seen| {
                    seen.is_some_and(|(reading, range)| reading.nearest > range + tolerance)
                })
            };
            match probe.verdict {
                Verdict::Hidden | Verdict::Buried if silhouette.hides(probe) => continue,
                Verdict::Confirmed => {
                    sight.confirmed += area;
                    sight.confirmed_surface += probe.area;
                    if let Some(way) = silhouette.way_out(probe.pixel) {
                        let step = silhouette.pixel_size
                            + (1.5 * view.pixel * probe.range).max(0.7 * tolerance);
                        let found = look_beyond(
                            view,
                            ground,
                            &(probe.position + way * step),
                            step + tolerance,
                        );
                        beyond[probe.pixel] = beyond[probe.pixel].max(found);
                    }
                }
                Verdict::SeenThrough => {
                    sight.seen_through += area;
                    sight.plainly_seen_through +=
                        area * f32::from(is_clear_within(0.7 * tolerance));
                }
                Verdict::Blank if is_clear_within(2.0 * tolerance) => sight.blank += area,
                Verdict::Buried => sight.buried += area,
                Verdict::Hidden | Verdict::Blank => {}
            }
            sight.total += area;
        }
        let is_outline = |&pixel: &usize| {
            silhouette.fronts[pixel].is_finite() && silhouette.way_out(pixel).is_some()
        };
        let outline = (0..SIDE * SIDE).filter(is_outline).count().max(1) as f32;
        let share = |kind| beyond.iter().filter(|&&found| found == kind).count() as f32 / outline;
        Self { outline: share(Beyond::FallsAway), flush: share(Beyond::Flush), ..sight }
    }

    /// From a few probes, with no regard to the outline or to what the model hides of itself.
    pub(crate) fn rough(view: &View, model: &Model, pose: &Isometry3<f32>, tolerance: f32) -> Self {
        const BATCHES: usize = 14;
        let posed = Posed { view, model, pose, tolerance };
        let sums = dispatch!(Level::new(), simd => posed.tally(simd, BATCHES));
        let [confirmed, seen_through, buried, _, blank] = sums;
        Self { total: sums.iter().sum(), confirmed, seen_through, buried, blank, ..Self::default() }
    }
}

fn look_beyond(view: &View, ground: &Ground, point: &Point3<f32>, least_drop: f32) -> Beyond {
    let Some((reading, range)) = view.toward(point) else { return Beyond::Unknown };
    let seen = view.sensor + (point - view.sensor) * (reading.range / range);
    match reading.range - range {
        drop if drop > least_drop => Beyond::FallsAway,
        // Meeting the ground marks an outline as well as a depth edge does.
        drop if drop > -least_drop && ground.holds(&seen) => Beyond::FallsAway,
        drop if drop > -least_drop => Beyond::Flush,
        _ => Beyond::Unknown,
    }
}
