//! The reasons for which a pose is rejected.

use std::fmt;

/// What a rejected candidate failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum Check {
    /// The coverage and outline are too small.
    TooLittleSeen,
    /// What is seen is so plain, such as one flat patch, that many shapes would fit it.
    Featureless,
    /// The sensor saw through the place where the model would be, or saw surface inside it.
    SeenThrough,
    /// The scanned surface runs on beyond the model.
    SurfaceGoesOn,
    /// The surfaces are farther apart than noise explains.
    LooseFit,
    /// The same shape at another size or proportion would fit much better.
    OtherSize,
    /// The plane under it explains its points as well, or it would lie in that plane.
    Background,
    /// A detection explains the same points better.
    Outdone,
    /// Its centre lies outside the search region.
    OutsideRegion,
    /// Too few votes agree on it; only where votes alone decide.
    TooFewVotes,
}

impl fmt::Display for Check {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::TooLittleSeen => "too little of it is seen",
            Self::Featureless => "the part that fits is too plain to tell",
            Self::SeenThrough => "the sensor saw through it",
            Self::SurfaceGoesOn => "the scanned surface runs on beyond it",
            Self::LooseFit => "it fits too loosely",
            Self::OtherSize => "another size of it would fit better",
            Self::Background => "it does not stand out from the surface around it",
            Self::Outdone => "another detection explains its points better",
            Self::OutsideRegion => "it lies outside the search region",
            Self::TooFewVotes => "too few votes agree on it",
        })
    }
}
