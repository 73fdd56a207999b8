/// Something measured of a component. Turning or mirroring the image changes none, but for pixel
/// rounding and perspective.
///
/// The first five are those of Bracci et al. (2017). Only `Area` depends on the object's size:
/// lengths are relative to the whole view's. An *edge* is where the silhouette ends or the
/// surface hides something; the *outline* is where the component ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Descriptor {
    /// The area, in the chosen [`Units`](crate::Units).
    Area,
    /// The area over the silhouette's.
    RelativeArea,
    /// The moment of inertia over the squared area.
    Elongation,
    /// The entropy of the histogram of depth levels, in bits.
    Entropy,
    /// The entropy over the logarithm of the number of pixels.
    NormalisedEntropy,
    /// The level, as a share of the highest.
    Level,
    /// The logarithms of its spreads along its principal axes in space.
    Extents,
    /// How far it lies along each of the whole view's principal axes.
    Position,
    /// A histogram of how the surface bends, at four scales.
    Curvatures,
    /// A histogram over edge points: how thick the part is, and how wide the gap beside it.
    Chords,
    /// A histogram over edge points: how thick the part is, and how far from the view's centre.
    Limbs,
    /// A histogram over edge points: their place along its axes in space, thickness and direction.
    EdgePlaces,
    /// A histogram over pairs of its points: their distance, and the angles of their normals.
    SurfacePairs,
    /// The same for pairs of points on its outline.
    OutlinePairs,
    /// The same for pairs of edge points that are close together.
    EdgePairs,
    /// The magnitudes of a cosine transform of its points, along its axes in space.
    PointSpectrum,
    /// The same for its surface's slopes, along its axes in the image.
    SlopeSpectrum,
    /// The same for its edges and their directions.
    EdgeSpectrum,
}

impl Descriptor {
    /// Every descriptor, in the order above.
    pub const ALL: [Self; 18] = [
        Self::Area,
        Self::RelativeArea,
        Self::Elongation,
        Self::Entropy,
        Self::NormalisedEntropy,
        Self::Level,
        Self::Extents,
        Self::Position,
        Self::Curvatures,
        Self::Chords,
        Self::Limbs,
        Self::EdgePlaces,
        Self::SurfacePairs,
        Self::OutlinePairs,
        Self::EdgePairs,
        Self::PointSpectrum,
        Self::SlopeSpectrum,
        Self::EdgeSpectrum,
    ];

    /// How many numbers it has.
    pub const fn dimensions(self) -> usize {
        match self {
            Self::Area | Self::RelativeArea | Self::Elongation | Self::Level => 1,
            Self::Entropy | Self::NormalisedEntropy => 1,
            Self::Extents | Self::Position => 3,
            Self::Curvatures => 28,
            Self::Limbs => 30,
            Self::Chords => 36,
            Self::PointSpectrum => 48,
            Self::SurfacePairs | Self::OutlinePairs => 54,
            Self::EdgePairs => 64,
            Self::SlopeSpectrum => 75,
            Self::EdgeSpectrum => 180,
            Self::EdgePlaces => 192,
        }
    }
}
