//! Find known objects and their 6-DoF pose in cluttered scans.

pub use shapevote_detect::Error;
