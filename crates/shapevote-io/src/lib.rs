//! Reading and writing point clouds, meshes and depth images.
//!
//! [`read()`] takes any [`Format`], and gives the right shape or an error that names the cause.
//! [`ExampleSet`] lists the files of a training folder or manifest. All writers replace their file
//! through [`write_atomically`]. glTF, LAS, LAZ, E57, STEP, 3MF, TIFF and YAML camera files are behind
//! cargo features of those names.
//!
//! ```
//! use shapevote_geometry::Shape;
//!
//! # let folder = tempfile::tempdir()?;
//! # let (obj, ply) = (folder.path().join("tile.obj"), folder.path().join("tile.ply"));
//! std::fs::write(&obj, "v 0 0 0\nv 2 0 0\nv 2 2 0\nv 0 2 0\nf 1 2 3 4\n")?;
//! let shape = shapevote_io::read(&obj)?;
//! assert!(matches!(&shape, Shape::Mesh(mesh) if mesh.area() == 4.0));
//! shapevote_io::write_ply(&ply, &shape)?;
//! # Ok::<(), shapevote_io::Error>(())
//! ```

mod binary;
mod depth;
#[cfg(feature = "e57")]
mod e57;
mod error;
mod fields;
mod format;
#[cfg(feature = "gltf")]
mod gltf;
mod input;
mod kitti;
#[cfg(feature = "las")]
mod las;
mod lines;
mod memory;
mod npy;
mod obj;
mod off;
mod parts;
mod pcd;
mod ply;
mod polygon;
mod read;
mod set;
#[cfg(feature = "step")]
mod step;
mod stl;
mod table;
#[cfg(feature = "3mf")]
mod three_mf;
mod write;

pub use depth::CameraFile;
pub use error::Error;
pub use format::Format;
pub use read::{ReadOptions, read, read_bytes, read_from, read_with_options};
pub use set::{ExampleFile, ExampleSet};
pub use table::Columns;
pub use write::{
    write_atomically, write_coloured_ply, write_depth_png, write_npy, write_pcd, write_ply,
};
