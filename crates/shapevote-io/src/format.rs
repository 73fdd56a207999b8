//! Tells the formats apart.

use std::borrow::Cow;
use std::path::Path;

use crate::Error;

/// A file format that is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// Polygon file format, ASCII or binary.
    Ply,
    /// The Point Cloud Library's format: ASCII, binary or compressed.
    Pcd,
    /// Geomview's object file format.
    Off,
    /// Wavefront OBJ.
    Obj,
    /// STL, ASCII or binary.
    Stl,
    /// glTF 2.0, as JSON or as GLB. Needs the cargo feature `gltf`.
    Gltf,
    /// ASPRS LAS, which needs the cargo feature `las`, or its compressed form, which needs `laz`.
    Las,
    /// A NumPy array of points or of depths.
    Npy,
    /// One point a line: XYZ, PTS, CSV or ASC.
    TextPoints,
    /// A 16-bit depth image.
    Png,
    /// A depth image of integers or floats. Needs the cargo feature `tiff`.
    Tiff,
    /// A lidar scan of the KITTI data set: four `f32` a point, and no header.
    Kitti,
    /// The solids of a STEP file, as a mesh. Needs the cargo feature `step`.
    Step,
    /// The 3D Manufacturing Format. Needs the cargo feature `3mf`.
    ThreeMf,
    /// ASTM E57, of laser scanners. Needs the cargo feature `e57`.
    E57,
}

/// Extensions of shape files that are not read, what they are, and what to do with them.
const FOREIGN: &[(&str, &str, &str)] = &[
    (
        "iges igs brep sat sab x_t x_b jt sldprt sldasm ipt iam catpart catproduct prt par f3d \
         fcstd 3dm dwg dxf skp scad ifc",
        "a CAD file",
        "export it from your CAD program as STEP, STL, OBJ or PLY",
    ),
    (
        "amf fbx dae 3ds blend max usd usda usdc usdz x3d wrl vrml vtk vtp vtu msh drc",
        "a mesh format that is not read",
        "convert it to PLY, OBJ, STL or GLB, for example with MeshLab or Blender",
    ),
    (
        "ptx fls rcp rcs zdf",
        "a scan format that is not read",
        "convert it to E57, PLY or LAS, for example with CloudCompare",
    ),
    ("exr pfm", "an image format that is not read", "save the depth as 16-bit PNG, TIFF or NPY"),
    ("npz gz bz2 xz zst zip 7z rar tar tgz stpz", "an archive", "unpack it first"),
];

pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

impl Format {
    /// The format that a path's extension stands for, in upper or lower case.
    ///
    /// ```
    /// use shapevote_io::Format;
    ///
    /// assert_eq!(Format::from_path("PART.STL"), Some(Format::Stl));
    /// ```
    pub fn from_path(path: impl AsRef<Path>) -> Option<Self> {
        Some(match extension(path.as_ref()).as_str() {
            "ply" => Self::Ply,
            "pcd" => Self::Pcd,
            "off" | "coff" | "noff" => Self::Off,
            "obj" => Self::Obj,
            "stl" => Self::Stl,
            "gltf" | "glb" => Self::Gltf,
            "las" | "laz" => Self::Las,
            "e57" => Self::E57,
            "step" | "stp" | "p21" => Self::Step,
            "3mf" => Self::ThreeMf,
            "npy" => Self::Npy,
            "xyz" | "xyzn" | "xyzrgb" | "pts" | "csv" | "tsv" | "asc" | "txt" => Self::TextPoints,
            "png" => Self::Png,
            "tif" | "tiff" => Self::Tiff,
            "bin" => Self::Kitti,
            _ => return None,
        })
    }

    /// The format whose signature a file starts with. OBJ, text points, glTF as JSON, KITTI, 3MF and
    /// most binary STL have none of their own.
    pub fn from_signature(head: &[u8]) -> Option<Self> {
        const SIGNATURES: &[(&[u8], Format)] = &[
            (b"ply\n", Format::Ply),
            (b"ply\r", Format::Ply),
            (b"# .PCD", Format::Pcd),
            (b"VERSION ", Format::Pcd),
            (b"OFF", Format::Off),
            (b"COFF", Format::Off),
            (b"NOFF", Format::Off),
            (b"solid ", Format::Stl),
            (b"glTF\x02\0", Format::Gltf),
            (b"LASF", Format::Las),
            (b"ASTM-E57", Format::E57),
            (b"ISO-10303-21;", Format::Step),
            (b"\x93NUMPY", Format::Npy),
            (b"\x89PNG", Format::Png),
            (b"II*\0", Format::Tiff),
            (b"MM\0*", Format::Tiff),
        ];
        SIGNATURES.iter().find(|(start, _)| head.starts_with(start)).map(|&(_, format)| format)
    }

    /// The unit of the shapes that are read from it, `"mm"` or `"m"`, if the format states one.
    ///
    /// STEP and 3MF files each have their own, which is converted to millimetres.
    pub fn unit(self) -> Option<&'static str> {
        match self {
            Self::Step | Self::ThreeMf => Some("mm"),
            Self::Gltf | Self::E57 | Self::Kitti => Some("m"),
            _ => None,
        }
    }

    /// The format that [`read`](crate::read()) takes a file for, given its path and first bytes.
    ///
    /// Fails, with what to do, if it is none that is read.
    pub fn of_file(path: &Path, head: &[u8]) -> Result<Self, Error> {
        let named = Self::from_path(path);
        // Files of all kinds are called `.bin`.
        let format = named.filter(|&it| it != Self::Kitti).or(Self::from_signature(head)).or(named);
        format.ok_or_else(|| {
            Error::Unsupported(foreign_advice(path).unwrap_or_else(|| {
                "the format is unknown: the extension must be ply, pcd, off, obj, stl, gltf, glb, \
                 step, 3mf, las, laz, e57, npy, bin, xyz, pts, csv, asc, txt, png or tiff"
                    .into()
            }))
        })
    }
}

/// What to do with a shape file of a format that is not read, if `path` is one.
pub(crate) fn foreign_advice(path: &Path) -> Option<String> {
    let extension = extension(path);
    let foreign = FOREIGN.iter().find(|it| it.0.split(' ').any(|known| known == extension));
    foreign.map(|(_, kind, remedy)| format!("this is {kind}: {remedy}"))
}

/// Refuses what often stands in the place of a shape file after a download or a clone.
pub(crate) fn check_not_placeholder(head: &[u8]) -> Result<(), Error> {
    let text = head.trim_ascii_start();
    let starts =
        |it: &[u8]| text.get(..it.len()).is_some_and(|start| start.eq_ignore_ascii_case(it));
    if head.is_empty() {
        Err(Error::NoGeometry("it is empty".into()))
    } else if starts(b"version https://git-lfs") {
        Err(Error::Unsupported(
            "this is a Git LFS pointer, not the file: run `git lfs pull`".into(),
        ))
    } else if starts(b"<!doctype html") || starts(b"<html") {
        Err(Error::Unsupported("this is a web page: download the raw file".into()))
    } else {
        Ok(())
    }
}

/// Text in UTF-8, or in the encoding that its byte-order mark names.
pub(crate) fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}
