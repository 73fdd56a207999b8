//! 3D shape recognition: what is this shape, what looks like it, and where is it in this scan?

#[cfg(feature = "detect")]
pub mod detect;
mod error;
#[cfg(feature = "eval")]
pub mod eval;
#[cfg(feature = "features")]
pub mod features;
pub mod geometry;
#[cfg(feature = "index")]
pub mod index;
#[cfg(feature = "io")]
pub mod io;
#[cfg(feature = "ism")]
pub mod ism;
#[cfg(feature = "library")]
pub mod library;
#[cfg(feature = "matching")]
pub mod matching;
#[cfg(feature = "maxtree")]
pub mod maxtree;
#[cfg(feature = "shapetree")]
pub mod shapetree;

#[cfg(feature = "detect")]
pub use detect::Detector;
pub use error::Error;
pub use geometry::{Camera, DepthImage, Mesh, PointCloud, Shape};
#[cfg(feature = "library")]
pub use library::Library;
pub use nalgebra;
