//! Generated shapes, a scan simulator and scores for 3D recognition.

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {}
