//! Watertight meshes of machined parts and household goods, in millimetres.

mod family;
mod flat;
mod household;
mod outline;
mod part;
mod solid;
mod thin;

use crate::Error;

pub use family::Family;
pub use flat::FlatPart;
pub use household::Household;
pub use part::Part;
pub(crate) use solid::{ball, block};
pub use thin::ThinPart;

/// Checks a part's length, and the width or thickness that must be well under it.
fn check_lengths(length: f64, across: f64) -> Result<(), Error> {
    let valid = (1e-3..=1e4).contains(&length) && (2.5..=1e4).contains(&(length / across));
    let requirement = "from 0.001 to 10,000, and from 2.5 to 10,000 times its width or thickness";
    Error::require(valid, "a part's length", requirement)
}
