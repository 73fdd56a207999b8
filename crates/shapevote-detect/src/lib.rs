//! Find known objects and their 6-DoF pose in cluttered scans.

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {}
