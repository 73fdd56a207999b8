//! Writers. Each replaces its file atomically.

mod arrays;
mod atomic;
mod shapes;

pub use arrays::{write_depth_png, write_npy};
pub use atomic::write_atomically;
pub use shapes::{write_coloured_ply, write_pcd, write_ply};
