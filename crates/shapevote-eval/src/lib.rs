//! Generated shapes, a scan simulator and scores for 3D recognition.

mod error;
mod shapes;

pub use error::Error;
pub use shapes::{Family, Part};
