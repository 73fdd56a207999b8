//! The detector on simulated scans, judged by the poses that the simulator used.

mod absent;
mod factory;
mod frames;
mod inputs;
mod lookalikes;
mod options;
mod piles;
mod refining;
mod robustness;
mod scenes;
mod symmetry;
