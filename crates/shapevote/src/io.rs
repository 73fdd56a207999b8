//! Reading and writing point clouds, meshes and depth images.

pub use shapevote_io::Error;
