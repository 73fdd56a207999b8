//! Scenes with known poses, and what a depth sensor makes of them.

mod backdrop;
mod edges;
mod field;
mod heights;
mod materials;
mod noise;
mod picture;
mod scanner;
mod stage;

pub use noise::Noise;
pub use scanner::{Scanner, SimulatedScan};
pub use stage::Stage;
