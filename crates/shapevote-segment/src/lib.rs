//! Support planes in a scan, and the objects on them, with no parameter to choose. Start at
//! [`segment`].

mod cells;
mod links;
mod merging;
mod patches;
mod pieces;
mod planes;
mod regions;
mod segmentation;
mod supports;

pub use segmentation::{Object, Segmentation, SupportPlane, segment};

/// The stages under [`segment`], for engines that choose their own cells.
pub mod stages {
    pub use crate::patches::Patches;
    pub use crate::planes::Planes;
}
