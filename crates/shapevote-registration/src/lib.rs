//! Point-to-plane ICP between 3D shapes, with no radius or threshold to choose. Start at [`Icp`].

mod cleaning;
mod error;
mod field;
mod free_motion;
mod icp;
mod lanes;
mod refine;
mod surface;
mod surfel;
mod tessellation;

pub use error::Error;
pub use free_motion::FreeMotion;
pub use refine::{Fit, Icp};

/// The stages under ICP, for engines that fit many poses of one shape.
pub mod stages {
    pub use crate::field::{ALIKE, Contact, Contacts, Field, REACH};
    pub use crate::icp::{Fitter, LEVER, Twist};
    #[doc(hidden)]
    pub use crate::lanes::levels;
    pub use crate::lanes::{Batch, LANES, Vectors, lanes_in};
    pub use crate::surface::Surface;
    pub use crate::surfel::{Group, Motion, Sides, Surfel, some_of, tangents, thin};
    pub use shapevote_geometry::quantile;
}
