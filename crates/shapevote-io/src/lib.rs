//! Reading and writing point clouds, meshes and depth images.

mod binary;
mod depth;
mod error;
mod fields;
mod format;
#[cfg(feature = "gltf")]
mod gltf;
mod input;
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
mod stl;
mod table;
mod write;

pub use depth::CameraFile;
pub use error::Error;
pub use format::Format;
pub use read::{ReadOptions, read, read_bytes, read_from, read_with_options};
pub use set::{ExampleFile, ExampleSet};
pub use write::{
    write_atomically, write_coloured_ply, write_depth_png, write_npy, write_pcd, write_ply,
};
