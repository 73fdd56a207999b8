//! Local reference frames, SHOT and other 3D shape descriptors.

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {}
