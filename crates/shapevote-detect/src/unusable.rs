//! Models that cannot be searched for.

/// A model that was left out of a search, and why.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Unusable {
    /// Its place among the detector's models.
    pub model: usize,
}
