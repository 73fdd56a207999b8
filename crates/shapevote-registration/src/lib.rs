//! Point-to-plane ICP between shapes.

mod field;
mod icp;
mod lanes;
mod surface;
mod surfel;

/// The stages under ICP, for engines that fit many poses of one shape.
pub mod stages {
    pub use crate::field::{ALIKE, Contact, Field, REACH};
    pub use crate::icp::{Fitter, Twist};
    pub use crate::lanes::{Batch, LANES, Vectors, lanes_in, levels};
    pub use crate::surface::Surface;
    pub use crate::surfel::{Group, Motion, Sides, Surfel, some_of, tangents, thin};
}
