//! Which points of a cloud are surface: not its strays, and none if it is too sparse.

use nalgebra::{Matrix3, Point3, Vector3};
use rayon::prelude::*;
use shapevote_geometry::{Error, NeighbourGraph, PointCloud, PointTree, VoxelGrid, diameter};

/// A point's neighbourhood: enough that its radius varies by under a fifth in a random sample.
const NEIGHBOURS: usize = 10;

/// A point is isolated if its neighbourhood is this many times wider than nine in ten are.
const ISOLATED: f32 = 3.0;

/// A point is off the surface if it lies this many standard deviations from its neighbours.
const OFF_SURFACE: f32 = 6.0;

/// The least such deviation, in neighbourhood radii, so that about one spacing is always allowed.
const LEAST_DEVIATION: f32 = 0.1;

/// The widest that nine in ten neighbourhoods of a surface are, in diameters: a chunky shape then
/// has about 300 points.
const WIDEST_RADIUS: f32 = 0.14;

/// Fewer points than this are no surface, however they lie.
const FEWEST_POINTS: usize = 100;

/// A neighbourhood is a piece of a curve if this share of its variance lies along one line.
const ALONG_A_LINE: f32 = 0.9;

/// Curves this near each other, in diameters, make a surface, as a line scanner's do.
const CURVE_GAP: f32 = 0.02;

/// Curves that fill fewer cells of that width cover under a third of a chunky shape.
const FEWEST_CELLS: usize = 1000;

/// Up to `count` points of the cloud, without copies and strays.
///
/// [`PointCloud::bulk`] drops the far strays, and statistical outlier removal over each point's
/// neighbours those near the surface. O(n log n). Fails if the rest is too sparse to be a surface.
pub(crate) fn surface_points(cloud: &PointCloud, count: usize) -> Result<PointCloud, Error> {
    let cloud = without_copies(&cloud.bulk(count))?;
    let too_sparse = Error::Degenerate(
        "its points are too sparse to be a surface, as the vertices of a CAD file are: \
         its mesh is needed, or a denser scan",
    );
    if cloud.len() == 1 {
        return Err(Error::Degenerate("it has no size"));
    } else if cloud.len() < FEWEST_POINTS {
        return Err(too_sparse);
    }
    let around = Neighbourhoods::new(cloud.points())?;
    let kept = cloud.select(&around.on_surface())?;
    let size = diameter(kept.points());
    let cells = || VoxelGrid::new(kept.len(), CURVE_GAP * size, |at| Some(kept.points()[at])).len();
    let is_sparse = kept.len() < FEWEST_POINTS
        || around.wide > WIDEST_RADIUS * size
        || (around.are_curves() && cells() < FEWEST_CELLS);
    if is_sparse { Err(too_sparse) } else { Ok(kept) }
}

fn without_copies(cloud: &PointCloud) -> Result<PointCloud, Error> {
    let bits = |point: &Point3<f32>| [point.x, point.y, point.z].map(f32::to_bits);
    let mut sorted: Vec<_> = cloud.points().iter().map(bits).zip(0_u32..).collect();
    sorted.par_sort_unstable();
    sorted.dedup_by_key(|(bits, _)| *bits);
    let mut kept: Vec<_> = sorted.into_iter().map(|(_, index)| index).collect();
    kept.sort_unstable();
    cloud.select(&kept)
}

struct Neighbourhoods<'a> {
    points: &'a [Point3<f32>],
    graph: NeighbourGraph,
    /// How far each point's farthest neighbour is.
    radii: Vec<f32>,
    /// The radius that nine in ten stay within.
    wide: f32,
}

impl<'a> Neighbourhoods<'a> {
    fn new(points: &'a [Point3<f32>]) -> Result<Self, Error> {
        let graph = PointTree::new(points).neighbour_graph(NEIGHBOURS + 1)?;
        let radius = |(index, point): (usize, &Point3<f32>)| {
            let squares = graph
                .neighbours(index)
                .iter()
                .map(|&at| (points[at as usize] - point).norm_squared());
            squares.fold(0.0, f32::max).sqrt()
        };
        let radii: Vec<_> = points.par_iter().enumerate().map(radius).collect();
        let wide = shapevote_geometry::quantile(&mut radii.clone(), 0.9).unwrap_or(0.0);
        Ok(Self { points, graph, radii, wide })
    }

    /// From a point to each of its neighbours.
    fn offsets(&self, index: usize) -> impl Iterator<Item = Vector3<f32>> {
        let others = self.graph.neighbours(index).iter().filter(move |&&at| at as usize != index);
        others.map(move |&at| self.points[at as usize] - self.points[index])
    }

    /// The mean and covariance of those offsets, in multiples of `unit`.
    fn moments(&self, index: usize, unit: f32) -> (Vector3<f32>, Matrix3<f32>) {
        let (mut sum, mut products) = (Vector3::zeros(), Matrix3::zeros());
        for offset in self.offsets(index).map(|offset| offset / unit) {
            sum += offset;
            products += offset * offset.transpose();
        }
        let mean = sum / NEIGHBOURS as f32;
        (mean, products / NEIGHBOURS as f32 - mean * mean.transpose())
    }

    fn on_surface(&self) -> Vec<u32> {
        let Self { radii, wide, .. } = self;
        let is_on_surface = |&index: &u32| {
            let neighbours = self.graph.neighbours(index as usize);
            let usual = neighbours.iter().map(|&at| radii[at as usize]).sum::<f32>()
                / neighbours.len() as f32;
            let (mean, covariance) = self.moments(index as usize, usual);
            // No direction allows less than this, so most points need no more.
            let is_amid = mean.norm() < OFF_SURFACE * LEAST_DEVIATION || {
                let widened = covariance + Matrix3::identity() * LEAST_DEVIATION.powi(2);
                (widened.cholesky())
                    .is_some_and(|spread| mean.dot(&spread.solve(&mean)) < OFF_SURFACE.powi(2))
            };
            is_amid && radii[index as usize] <= ISOLATED * wide
        };
        (0..self.points.len() as u32).into_par_iter().filter(is_on_surface).collect()
    }

    /// Whether most points lie along curves, as a CAD file's vertices lie along its edges.
    fn are_curves(&self) -> bool {
        const PROBES: usize = 100;
        let is_curve = |&index: &usize| {
            let covariance = self.moments(index, self.radii[index]).1;
            (covariance.try_symmetric_eigen(1e-6, 100))
                .is_some_and(|eigen| eigen.eigenvalues.max() > ALONG_A_LINE * covariance.trace())
        };
        let probes = shapevote_geometry::stratified_indices(self.points.len(), PROBES);
        2 * probes.filter(is_curve).count() > PROBES
    }
}
