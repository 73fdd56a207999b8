use std::io::{self, Write};
use std::path::Path;

use nalgebra::{Point3, Vector3};
use shapevote_geometry::{PointCloud, Shape};

use super::write_atomically;
use crate::Error;

/// A shape this many times its own radius from (0, 0, 0) would lose six bits in single precision.
const FARTHEST_IN_SINGLE: f64 = 64.0;

/// Records are encoded this many at a time.
const RECORDS_A_WRITE: usize = 4096;

/// Writes binary PLY: a mesh with its triangles, or a cloud with its normals and viewpoint.
///
/// A depth image is written as its cloud. Coordinates are `float`, or `double` if the shape is so
/// far from (0, 0, 0) that they need it.
///
/// ```
/// use shapevote_geometry::{PointCloud, Shape};
///
/// # let folder = tempfile::tempdir()?;
/// let path = folder.path().join("survey.ply");
/// let shape = Shape::from(PointCloud::new(&[[500_000.001, 4e6, 9.0], [500_000.002, 4e6, 9.0]])?);
/// shapevote_io::write_ply(&path, &shape)?;
/// assert_eq!(shapevote_io::read(&path)?, shape);
/// # Ok::<(), shapevote_io::Error>(())
/// ```
pub fn write_ply(path: impl AsRef<Path>, shape: &Shape) -> Result<(), Error> {
    write_any_ply(path.as_ref(), shape, None)
}

/// Like [`write_ply`], with red, green and blue for each of a cloud's `points()`, a mesh's
/// `vertices()` or a depth image's readings. Fails if their number is wrong.
pub fn write_coloured_ply(
    path: impl AsRef<Path>,
    shape: &Shape,
    colours: &[[u8; 3]],
) -> Result<(), Error> {
    write_any_ply(path.as_ref(), shape, Some(colours))
}

/// Writes binary PCD, with the cloud's normals and viewpoint, as precise as [`write_ply`].
pub fn write_pcd(path: impl AsRef<Path>, cloud: &PointCloud) -> Result<(), Error> {
    let table = VertexTable::new(cloud.origin(), cloud.points(), cloud.normals(), None);
    let size = if table.needs_double { 8 } else { 4 };
    let [names, sizes, kinds, counts] = match table.normals {
        Some(_) => [" normal_x normal_y normal_z", " 4 4 4", " F F F", " 1 1 1"],
        None => [""; 4],
    };
    let ([x, y, z], count) = (cloud.viewpoint().unwrap_or_default().into(), cloud.len());
    write_atomically(path, |file| {
        write!(
            file,
            "# .PCD v0.7\nVERSION 0.7\nFIELDS x y z{names}\nSIZE {size} {size} {size}{sizes}\n\
             TYPE F F F{kinds}\nCOUNT 1 1 1{counts}\nWIDTH {count}\nHEIGHT 1\n\
             VIEWPOINT {x} {y} {z} 1 0 0 0\nPOINTS {count}\nDATA binary\n"
        )?;
        table.write(file)
    })
}

fn write_any_ply(path: &Path, shape: &Shape, colours: Option<&[[u8; 3]]>) -> Result<(), Error> {
    let (table, triangles, viewpoint) = match shape {
        Shape::Depth(image) => return write_any_ply(path, &image.to_cloud()?.into(), colours),
        Shape::Mesh(mesh) => (
            VertexTable::new(mesh.origin(), mesh.vertices(), None, colours),
            mesh.triangles(),
            None,
        ),
        Shape::Cloud(cloud) => {
            let table = VertexTable::new(cloud.origin(), cloud.points(), cloud.normals(), colours);
            (table, [].as_slice(), cloud.viewpoint())
        }
    };
    let expected = table.points.len();
    if let Some(found) = colours.map(<[_]>::len).filter(|&found| found != expected) {
        let what = "colours";
        return Err(shapevote_geometry::Error::LengthMismatch { what, expected, found }.into());
    }
    // Readers take a camera at (0, 0, 0) for none, so it is not worth an element.
    let viewpoint = viewpoint.filter(|place| *place != Point3::origin());
    write_atomically(path, |file| {
        writeln!(file, "ply\nformat binary_little_endian 1.0")?;
        table.declare_in_ply(file)?;
        if !triangles.is_empty() {
            let count = triangles.len();
            writeln!(file, "element face {count}\nproperty list uchar int vertex_indices")?;
        }
        if viewpoint.is_some() {
            writeln!(file, "element camera 1")?;
            declare(file, "double", ["view_px", "view_py", "view_pz"])?;
        }
        writeln!(file, "end_header")?;
        table.write(file)?;
        write_records(file, triangles.len(), |index, bytes| {
            bytes.push(3);
            bytes.extend_from_slice(triangles[index].map(u32::to_le_bytes).as_flattened());
        })?;
        let mut place = viewpoint.iter().flat_map(|place| place.iter());
        place.try_for_each(|coordinate| file.write_all(&coordinate.to_le_bytes()))
    })
}

fn declare(file: &mut dyn Write, kind: &str, names: [&str; 3]) -> io::Result<()> {
    names.iter().try_for_each(|name| writeln!(file, "property {kind} {name}"))
}

fn write_records(
    file: &mut dyn Write,
    count: usize,
    encode: impl Fn(usize, &mut Vec<u8>),
) -> io::Result<()> {
    let mut bytes = Vec::new();
    (0..count).step_by(RECORDS_A_WRITE).try_for_each(|start| {
        bytes.clear();
        (start..count.min(start + RECORDS_A_WRITE)).for_each(|index| encode(index, &mut bytes));
        file.write_all(&bytes)
    })
}

/// The records of the vertices, which PLY and PCD lay out alike.
struct VertexTable<'a> {
    origin: Point3<f64>,
    points: &'a [Point3<f32>],
    normals: Option<&'a [Vector3<f32>]>,
    colours: Option<&'a [[u8; 3]]>,
    needs_double: bool,
}

impl<'a> VertexTable<'a> {
    fn new(
        origin: Point3<f64>,
        points: &'a [Point3<f32>],
        normals: Option<&'a [Vector3<f32>]>,
        colours: Option<&'a [[u8; 3]]>,
    ) -> Self {
        // The radius is that of the nearer half of the points, so that strays do not count.
        let near = (origin.coords.amax() / FARTHEST_IN_SINGLE) as f32;
        let within = points.iter().filter(|point| point.coords.amax() < near).count();
        Self { origin, points, normals, colours, needs_double: 2 * within > points.len() }
    }

    fn declare_in_ply(&self, file: &mut dyn Write) -> io::Result<()> {
        if self.colours.is_some() {
            // The command line replaces no PLY without this mark.
            writeln!(file, "comment coloured by shapevote")?;
        }
        writeln!(file, "element vertex {}", self.points.len())?;
        declare(file, if self.needs_double { "double" } else { "float" }, ["x", "y", "z"])?;
        if self.normals.is_some() {
            declare(file, "float", ["nx", "ny", "nz"])?;
        }
        if self.colours.is_some() {
            declare(file, "uchar", ["red", "green", "blue"])?;
        }
        Ok(())
    }

    fn write(&self, file: &mut dyn Write) -> io::Result<()> {
        write_records(file, self.points.len(), |index, bytes| {
            let world: [f64; 3] = (self.origin + self.points[index].coords.map(f64::from)).into();
            if self.needs_double {
                bytes.extend_from_slice(world.map(f64::to_le_bytes).as_flattened());
            } else {
                bytes.extend_from_slice(world.map(|it| (it as f32).to_le_bytes()).as_flattened());
            }
            if let Some(normals) = self.normals {
                let normal: [f32; 3] = normals[index].into();
                bytes.extend_from_slice(normal.map(f32::to_le_bytes).as_flattened());
            }
            if let Some(colours) = self.colours {
                bytes.extend_from_slice(&colours[index]);
            }
        })
    }
}
