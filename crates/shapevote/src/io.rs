//! Reading and writing point clouds, meshes and depth images.

pub use shapevote_io::{
    CameraFile, Columns, Error, ExampleFile, ExampleSet, Format, ReadOptions, read, read_bytes,
    read_from, read_with_options, write_atomically, write_coloured_ply, write_depth_png, write_npy,
    write_pcd, write_ply,
};
