use crate::error::check_length;
use crate::{Error, Pixel};

/// The most pixels or voxels that an image may have; it keeps every count within 32 bits.
pub const MAX_PIXELS: usize = 500_000_000;

/// Which pixels touch.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Connectivity {
    /// Those that share a side: 4 neighbours in an image, 6 in a volume.
    #[doc(alias = "four", alias = "six")]
    Sides,
    /// Those that share at least a corner: 8 neighbours in an image, 26 in a volume.
    #[doc(alias = "eight")]
    Corners,
}

/// A borrowed image or volume; x runs fastest, then y, then z.
///
/// Pixels that are masked out, NaN or infinite belong to no component.
///
/// ```
/// use shapevote_maxtree::{ComponentTree, Connectivity, Image, NO_NODE};
///
/// // The nearest parts of a depth image are the leaves of its min-tree.
/// let depths = [2.0, 1.5, 0.0, 1.0, f32::NAN];
/// let image = Image::new(&depths, [5, 1])?.ignoring(0.0);
/// let tree = ComponentTree::min_tree(&image, Connectivity::Sides);
/// assert_eq!(tree.node_map(), [0, 1, NO_NODE, 2, NO_NODE]);
/// # Ok::<(), shapevote_maxtree::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Image<'a, T> {
    pub(crate) pixels: &'a [T],
    pub(crate) size: [usize; 3],
    mask: Option<&'a [bool]>,
    ignored: Option<T>,
}

impl<'a, T: Pixel> Image<'a, T> {
    /// An image of `[width, height]`. Fails if the length is wrong or over [`MAX_PIXELS`].
    pub fn new(pixels: &'a [T], [width, height]: [usize; 2]) -> Result<Self, Error> {
        Self::volume(pixels, [width, height, 1])
    }

    /// A volume of `[width, height, depth]`. Fails as [`new`](Self::new) does.
    pub fn volume(voxels: &'a [T], size: [usize; 3]) -> Result<Self, Error> {
        let count = size.into_iter().fold(1, usize::saturating_mul);
        if count > MAX_PIXELS {
            return Err(Error::TooLarge);
        }
        check_length("pixels", voxels.len(), count)?;
        Ok(Self { pixels: voxels, size, mask: None, ignored: None })
    }

    /// Keeps only the pixels where `mask` is true. Fails unless it has one value a pixel.
    pub fn with_mask(self, mask: &'a [bool]) -> Result<Self, Error> {
        check_length("mask values", mask.len(), self.pixels.len())?;
        Ok(Self { mask: Some(mask), ..self })
    }

    /// Leaves out the pixels that have this value, such as a depth camera's 0 for no reading.
    #[must_use]
    pub fn ignoring(self, value: T) -> Self {
        Self { ignored: Some(value), ..self }
    }

    /// Which pixels count, or `None` if all do.
    #[inline(always)]
    pub(crate) fn validity(&self) -> Option<Vec<bool>> {
        if self.mask.is_none() && self.ignored.is_none() && T::ALWAYS_FINITE {
            return None;
        }
        let counts = |pixel: &T| pixel.is_finite() & (Some(*pixel) != self.ignored);
        Some(match self.mask {
            Some(mask) => self.pixels.iter().zip(mask).map(|(p, kept)| kept & counts(p)).collect(),
            None => self.pixels.iter().map(counts).collect(),
        })
    }
}
