//! The planes that things stand on or against: tables, floors and walls.

use nalgebra::{Matrix3, Point3};
use shapevote_geometry::{Surfel, quantile, stratified_indices};

use crate::cells::Cells;
use crate::planes::Planes;

/// A support has this share of the scan's cells, and spans this share of its width.
const LEAST_SHARE: f32 = 0.04;
const LEAST_SPAN: f32 = 0.5;

/// A flat strip, such as a facet of a shaft, is narrower than this share of its length.
const LEAST_BREADTH: f32 = 0.2;

/// A plane with nothing in front of it is an object's face, unless it is this much of the scan.
const BARE: f32 = 0.8;

/// Something is in front of a plane if this many cells are.
const FEWEST_IN_FRONT: usize = 12;

/// What is within this many deviations of a support is the support's own unevenness.
const DEVIATIONS: f32 = 3.0;

/// In cells: even a flawless plane's cells are this far off it, beside what stands on it.
const LEAST_THICKNESS: f32 = 0.15;

pub(crate) struct Support {
    /// It faces the sensor, or else the side on which most things are.
    pub(crate) plane: Surfel,
    /// In cells.
    thickness: f32,
    /// Of the scan's cells.
    pub(crate) share: f32,
}

impl Support {
    /// A place's height over it, in its thicknesses.
    pub(crate) fn level(&self, place: &Point3<f32>, cells: &Cells) -> f32 {
        self.plane.height_of(place) / (self.thickness * cells.side_at(place))
    }

    /// None if the region is a mere strip.
    fn of(region: &[u32], cells: &Cells) -> Option<Self> {
        let sample: Vec<_> = stratified_indices(region.len(), 1024).map(|at| region[at]).collect();
        let places = || sample.iter().map(|&cell| cells.surfel(cell).position);
        let (mut plane, _) = Surfel::fit(places())?;
        plane.normal *= plane.normal.dot(&cells.surfel(sample[sample.len() / 2]).normal).signum();
        let offsets = places().map(|place| (place - plane.position).cast::<f64>());
        let scatter: Matrix3<f64> = offsets.map(|offset| offset * offset.transpose()).sum();
        let spreads = scatter.try_symmetric_eigen(1e-12, 200)?.eigenvalues;
        if spreads.sum() - spreads.max() < f64::from(LEAST_BREADTH).powi(2) * spreads.max() {
            return None;
        }
        let mut errors: Vec<_> =
            places().map(|place| plane.height_of(&place).abs() / cells.side_at(&place)).collect();
        // Two thirds of normal errors are within one deviation.
        let deviation = quantile(&mut errors, 0.68)?;
        Some(Self {
            plane,
            thickness: (DEVIATIONS * deviation).max(LEAST_THICKNESS),
            share: region.len() as f32 / cells.len() as f32,
        })
    }
}

/// The supports, the largest first, and for each cell the one that it is part of.
pub(crate) fn supports(cells: &Cells, has_sensor: bool) -> (Vec<Support>, Vec<Option<u8>>) {
    let noise = cells.noise();
    let side = |place: &Point3<f32>| cells.side_at(place);
    let planes = Planes::new(&cells.patches, side, |place| Some(noise * side(place)));
    let surface: Vec<_> =
        (0..cells.len() as u32).filter(|&cell| cells.patches.has_plane(cell as usize)).collect();
    let (span, count) = (cells.span(&surface), surface.len() as f32);
    let mut regions = planes.regions();
    regions.sort_by_key(|region| std::cmp::Reverse(region.len()));
    let (mut supports, mut owners) = (Vec::new(), vec![None; cells.len()]);
    for region in regions.iter().take_while(|it| it.len() as f32 >= LEAST_SHARE * count) {
        let is_wide = || cells.span(region) >= LEAST_SPAN * span;
        let is_new = owners[region[0] as usize].is_none();
        let Some(mut support) = Support::of(region, cells).filter(|_| is_new && is_wide()) else {
            continue;
        };
        if !has_sensor {
            // Things stand on a table, and the floor lies far below it.
            let heights =
                surface.iter().map(|&it| support.plane.height_of(&cells.surfel(it).position));
            let reach = 0.25 * cells.span(region);
            support.plane.normal *= heights.filter(|it| it.abs() < reach).sum::<f32>().signum();
        }
        let levels: Vec<_> =
            cells.patches.surfels.iter().map(|it| support.level(&it.position, cells)).collect();
        let in_front = surface.iter().filter(|&&it| levels[it as usize] > 2.0).count();
        if in_front < FEWEST_IN_FRONT && (region.len() as f32) < BARE * count {
            continue;
        }
        // What stands on a table may cut it into several regions.
        let is_level = |other: &&Vec<u32>| {
            let level = other.iter().filter(|&&cell| levels[cell as usize].abs() < 1.0);
            4 * level.count() > 3 * other.len()
        };
        for &cell in regions.iter().filter(is_level).chain([region]).flatten() {
            owners[cell as usize].get_or_insert(supports.len() as u8);
        }
        supports.push(support);
    }
    (supports, owners)
}
