//! 3D shape recognition with no GPU and no parameter to set.
//!
//! | question | start at |
//! |---|---|
//! | What is this shape? What looks like it? | [`Library`] |
//! | Where is it in this scan? | [`Detector`] |
//! | Which objects are on this table? | [`segment()`] |
//! | How exactly does this shape lie on that one? | [`registration`] |
//! | How alike are these depth images? | [`shapetree`] |
//!
//! ```no_run
//! # #[cfg(all(feature = "library", feature = "detect"))] {
//! use shapevote::{Detector, Library, io};
//!
//! let library = Library::from_folder("parts")?; // parts/<label>/<file>
//! println!("{}", library.classify(&io::read("unknown.stl")?)?.label);
//!
//! let detector = Detector::new([("bracket", io::read("bracket.stl")?)])?;
//! for found in detector.detect(&io::read("bin.pcd")?)? {
//!     println!("{} {:.2} {}", found.name, found.score, found.scene_from_model);
//! }
//! # }
//! # Ok::<(), shapevote::Error>(())
//! ```
//!
//! No file is needed: a [`Shape`] is a [`PointCloud`] from a slice of points, a [`Mesh`], or a
//! [`DepthImage`] with its [`Camera`]. Every stage under the three jobs is a public module too.
//!
//! Work runs on the caller's rayon pool, and gives the same bits on any number of threads.
//!
//! # Cargo features
//!
//! Each module but [`geometry`] has a feature of its name. All but `eval` are on by default, and so
//! are the file formats `gltf`, `las` and `tiff`. `serde` makes options and results serialisable.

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
#[cfg(feature = "registration")]
pub mod registration;
#[cfg(feature = "segment")]
pub mod segment;
#[cfg(feature = "shapetree")]
pub mod shapetree;

#[cfg(feature = "detect")]
pub use detect::Detector;
pub use error::Error;
pub use geometry::{Camera, DepthImage, Mesh, PointCloud, Shape};
#[cfg(feature = "library")]
pub use library::Library;
pub use nalgebra;
#[cfg(feature = "segment")]
pub use segment::segment;
