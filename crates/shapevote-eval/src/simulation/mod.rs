//! Scenes with known poses, and what a depth sensor makes of them.

mod heights;
mod noise;
mod scanner;
mod stage;

pub use noise::Noise;
pub use scanner::{Scanner, SimulatedScan};
pub use stage::Stage;
