//! Watertight meshes of machined parts, in millimetres.

mod family;
mod outline;
mod part;
mod solid;

pub use family::Family;
pub use part::Part;
pub(crate) use solid::{ball, block};
