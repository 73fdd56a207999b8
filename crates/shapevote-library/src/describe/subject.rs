//! What a shape is taken for: a whole object, a scan, or either.

use nalgebra::Point3;
use shapevote_features::{
    MomentSignature, NormalisedSurface, ShapeDescriptors, ViewDescriptors, ViewSimulator,
};
use shapevote_geometry::{Mesh, PointCloud, Shape, quantile, stratified_indices};

use super::layout::Description;
use crate::compact::Essence;
use crate::{Error, ShapeKind};

/// Simulated scans of each whole example: six along its axes, and the rest from all around.
pub(crate) const SIMULATED_SCANS: usize = 38;

/// A mesh that is less open is no scan, which spares whole ones the search for a sensor.
const OPEN: f32 = 0.3;

/// A shape that is ready to be described.
pub(crate) struct Subject<'a> {
    pub(super) surface: NormalisedSurface,
    pub(super) mesh: Option<&'a Mesh>,
    /// If it is a scan, the places that its sensor may have stood at, in the surface's coordinates.
    pub(super) eyes: Vec<Point3<f32>>,
    /// Whether it may be a scan that has lost its viewpoint, though it is taken as whole.
    is_in_doubt: bool,
}

impl<'a> Subject<'a> {
    /// `stated` is what the user says that it is.
    pub(crate) fn new(shape: &'a Shape, stated: Option<ShapeKind>) -> Result<Self, Error> {
        let is_looked_for = stated != Some(ShapeKind::Whole);
        let (surface, mesh, sensor) = match shape {
            Shape::Depth(image) => {
                (NormalisedSurface::of_cloud(&image.to_cloud()?)?, None, Some(Point3::origin()))
            }
            Shape::Cloud(cloud) => {
                let surface = NormalisedSurface::of_cloud(cloud)?;
                // Strays would pass for a second layer.
                let clean = || cloud_of(&surface)?.with_viewpoint(cloud.viewpoint());
                let sensor =
                    is_looked_for.then(clean).transpose()?.and_then(|it| it.sensor().place());
                (surface, None, sensor)
            }
            Shape::Mesh(mesh) => {
                let surface = NormalisedSurface::of_mesh(mesh)?;
                let may_be_scan =
                    stated.map_or(surface.openness() > Some(OPEN), |it| it == ShapeKind::Scan);
                let sensor = may_be_scan.then(|| mesh.sensor().place()).flatten();
                match sensor.and_then(|_| readings(mesh, surface.size())) {
                    Some(readings) => (readings, None, sensor),
                    None => (surface, Some(mesh), sensor),
                }
            }
        };
        let eyes = match (stated, sensor) {
            (Some(ShapeKind::Whole), _) | (None, None) => Vec::new(),
            (_, Some(sensor)) => vec![surface.to_local(&sensor)],
            (Some(ShapeKind::Scan), None) => Some(surface.possible_eyes())
                .filter(|eyes| !eyes.is_empty())
                .unwrap_or_else(|| vec![surface.facing_eye(), -surface.facing_eye()]),
        };
        let is_in_doubt =
            stated.is_none() && eyes.is_empty() && surface.openness().is_none_or(|it| it > OPEN);
        Ok(Self { surface, mesh, eyes, is_in_doubt })
    }

    pub(crate) fn kind(&self) -> ShapeKind {
        if self.eyes.is_empty() { ShapeKind::Whole } else { ShapeKind::Scan }
    }

    pub(crate) fn signature(&self) -> MomentSignature {
        self.mesh.map_or(MomentSignature::of_size(self.surface.size()), MomentSignature::of_mesh)
    }

    pub(crate) fn as_whole(&self) -> Result<Description, Error> {
        Description::of_whole(&self.surface, || self.signature())
    }

    /// A scan as itself, and a whole shape as `count` simulated scans from all around.
    pub(crate) fn as_scans(&self, count: usize) -> Result<Description, Error> {
        let views = match self.kind() {
            ShapeKind::Scan => {
                self.eyes.iter().map(|eye| ViewDescriptors::new(&self.surface, eye)).collect()
            }
            ShapeKind::Whole => {
                ViewSimulator::new(&self.surface, self.mesh)?.describe_around(count)?
            }
        };
        Ok(Description::of_scans(&views, &self.surface))
    }

    /// Each scan that it is or, if its viewpoint is lost, could be.
    pub(crate) fn as_possible_scans(&self) -> Vec<Description> {
        let eyes = if self.is_in_doubt { self.surface.possible_eyes() } else { self.eyes.clone() };
        let readings =
            self.mesh.filter(|_| !eyes.is_empty()).and_then(|it| readings(it, self.surface.size()));
        let surface = readings.as_ref().unwrap_or(&self.surface);
        let describe = |eye| {
            let eye = surface.to_local(&self.surface.to_world(eye));
            Description::of_scans(&[ViewDescriptors::new(surface, &eye)], surface)
        };
        eyes.iter().map(describe).collect()
    }

    /// What a library keeps of it: its mesh, or else its even points, with the viewpoint of a scan.
    pub(crate) fn essence(&self) -> Result<Essence<'a>, Error> {
        let viewpoint = self.eyes.first().map(|eye| self.surface.to_world(eye));
        Ok(match self.mesh.filter(|_| viewpoint.is_none()) {
            Some(mesh) => Essence::Mesh(mesh),
            None => Essence::Cloud(cloud_of(&self.surface)?.with_viewpoint(viewpoint)?),
        })
    }
}

fn cloud_of(surface: &NormalisedSurface) -> Result<PointCloud, shapevote_geometry::Error> {
    PointCloud::from_fn(surface.points().len(), |at| surface.to_world(&surface.points()[at]))
}

/// A scan's vertices are its readings, and its triangles also span its depth edges. There are none if
/// the triangles are few or large, as those of a drawn surface are.
fn readings(mesh: &Mesh, size: f64) -> Option<NormalisedSurface> {
    const FEWEST_TRIANGLES: usize = 64;
    /// In sizes: the perimeter that three quarters of them are within.
    const LARGEST: f32 = 1.0;
    let sample = stratified_indices(mesh.triangles().len(), 256);
    let corners =
        sample.map(|at| mesh.triangles()[at].map(|corner| mesh.vertices()[corner as usize]));
    let mut sides: Vec<_> =
        corners.map(|[a, b, c]| (b - a).norm() + (c - b).norm() + (a - c).norm()).collect();
    if sides.len() < FEWEST_TRIANGLES || quantile(&mut sides, 0.75)? > LARGEST * size as f32 {
        return None;
    }
    let vertices =
        PointCloud::from_fn(mesh.vertices().len(), |at| mesh.to_world(&mesh.vertices()[at]));
    NormalisedSurface::of_cloud(&vertices.ok()?).ok()
}

/// One vector of [`EMBEDDING_LEN`](crate::EMBEDDING_LEN) values and unit length for a shape, whatever
/// its place, orientation and size. Like shapes get near vectors.
///
/// It depends on no library, so collections can be embedded anywhere, by releases of one
/// [`EMBEDDING_VERSION`](crate::EMBEDDING_VERSION), and searched in a vector database. It is the first
/// stage of [`Library::search`](crate::Library::search), which then ranks more finely. Fails if the
/// shape has no surface.
pub fn embed(shape: &Shape) -> Result<Vec<f32>, Error> {
    Ok(ShapeDescriptors::new(&Subject::new(shape, Some(ShapeKind::Whole))?.surface)?.embedding())
}
