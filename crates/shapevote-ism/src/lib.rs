//! Implicit shape models: Hough voting, mean shift and pose averaging.

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {}
