//! From a shape to rows of bytes that can be compared. Nothing here depends on a library, so
//! examples are described once. Any change to the values needs a new format version.

mod angles;
mod bins;
mod frames;
mod gauge;
mod grid;
mod heights;
mod layout;
mod pairs;
mod scan;
mod simulate;
mod surface;
mod symmetry;
mod viewpoint;
mod views;
mod whole;

use nalgebra::Point3;
use shapevote_geometry::{Mesh, PointCloud, Shape};
use shapevote_index::quantise;
pub use whole::EMBEDDING_LEN;

pub(crate) use self::gauge::Gauge;
pub(crate) use self::layout::{Comparison, Field, scan_summary};
use self::scan::Scan;
use self::surface::Surface;
use self::whole::Whole;
use crate::{Error, ShapeKind};

/// Simulated scans of each whole example: six along its axes, and the rest from all around.
pub(crate) const SIMULATED_SCANS: usize = 38;

/// With this many points, clouds of known classes are hardly ever stranger than their meshes.
const CLEAR_POINTS: f32 = 1900.0;

/// From an embedding to bytes.
const EMBEDDING_SCALE: f32 = 500.0;

/// A shape as a whole, or as one or more scans.
pub(crate) struct Description {
    pub(crate) kind: ShapeKind,
    /// One short vector, for shortlists.
    pub(crate) summary: Vec<i8>,
    pub(crate) rows: Vec<i8>,
}

/// A shape that is ready to be described.
pub(crate) struct Subject<'a> {
    surface: Surface,
    mesh: Option<&'a Mesh>,
    /// Where its sensor stood, if it is a scan.
    eye: Option<Point3<f32>>,
}

impl<'a> Subject<'a> {
    pub(crate) fn new(shape: &'a Shape) -> Result<Self, Error> {
        let of_cloud = |cloud: &PointCloud, sensor: Option<Point3<f64>>| {
            let surface = Surface::of_cloud(cloud)?;
            Ok(Self { eye: sensor.map(|place| surface.to_local(&place)), surface, mesh: None })
        };
        match shape {
            Shape::Mesh(mesh) => {
                Ok(Self { surface: Surface::of_mesh(mesh)?, mesh: Some(mesh), eye: None })
            }
            Shape::Depth(image) => of_cloud(&image.to_cloud()?, Some(Point3::origin())),
            Shape::Cloud(cloud) => of_cloud(cloud, cloud.sensor().place()),
        }
    }

    pub(crate) fn kind(&self) -> ShapeKind {
        if self.eye.is_some() { ShapeKind::Scan } else { ShapeKind::Whole }
    }

    /// 1, or less for a cloud so sparse that its gaps alone make it look strange.
    pub(crate) fn clarity(&self) -> f32 {
        (self.surface.points.len() as f32 / CLEAR_POINTS).min(1.0).sqrt()
    }

    pub(crate) fn embedding(&self) -> Result<Vec<f32>, Error> {
        Ok(Whole::of(&self.surface)?.embedding())
    }

    pub(crate) fn as_whole(&self) -> Result<Description, Error> {
        let exact = || {
            (
                whole::facets(&self.surface),
                self.mesh.map_or(Gauge::of_size(self.surface.size), Gauge::of_mesh),
            )
        };
        let (whole, (facets, gauge)) = rayon::join(|| Whole::of(&self.surface), exact);
        let whole = whole?;
        let kind = ShapeKind::Whole;
        let rows =
            kind.row(&[&whole.views, &whole.grid, &whole.contexts, &whole.parts, &facets], gauge);
        Ok(Description { kind, summary: quantise(&whole.embedding(), EMBEDDING_SCALE), rows })
    }

    /// A scan as itself, and a whole shape as `count` simulated scans from all around.
    pub(crate) fn as_scans(&self, count: usize) -> Result<Description, Error> {
        Ok(match &self.eye {
            Some(eye) => self.seen_from(eye),
            None => Description::of_scans(&simulate::scans(&self.surface, self.mesh, count)?),
        })
    }

    /// If a cloud with no known sensor may yet be a scan, moved or not: the scans it could be.
    pub(crate) fn as_possible_scans(&self) -> impl Iterator<Item = Description> {
        let is_open = self.mesh.is_none() && self.eye.is_none();
        let eyes = is_open.then(|| viewpoint::possible_eyes(&self.surface));
        eyes.into_iter().flatten().map(|eye| self.seen_from(&eye))
    }

    fn seen_from(&self, eye: &Point3<f32>) -> Description {
        // From close by, perspective would distort the view. The points themselves are true.
        let eye = &(eye * (viewpoint::USUAL_DISTANCE / eye.coords.norm().max(1e-6)).max(1.0));
        let reach = scan::point_reach(&self.surface, eye);
        Description::of_scans(&[Scan::of(&self.surface.points, eye, reach, self.surface.size)])
    }
}

impl Description {
    fn of_scans(scans: &[Scan]) -> Self {
        let kind = ShapeKind::Scan;
        let angles: Vec<f32> = scans.iter().flat_map(|scan| &scan.angles).copied().collect();
        let mean = &bins::mean_and_spread(&angles, kind.summary_len())[..kind.summary_len()];
        let row = |scan: &Scan| {
            kind.row(&[&scan.angles, &scan.outline, &scan.edges], Gauge::of_size(scan.size))
        };
        Self {
            kind,
            summary: quantise(mean, kind.fields()[0].scale * f32::from(layout::SCAN_SUMMARY_STEPS)),
            rows: scans.iter().flat_map(row).collect(),
        }
    }
}

/// One vector of [`EMBEDDING_LEN`] values and unit length for a shape, whatever its place,
/// orientation and size. Like shapes get near vectors.
///
/// It depends on no library, so collections can be embedded anywhere and searched in a vector
/// database. It is the first stage of [`Library::search`](crate::Library::search), which then
/// ranks more finely. Fails if the shape has no surface.
pub fn embed(shape: &Shape) -> Result<Vec<f32>, Error> {
    Subject::new(shape)?.embedding()
}
