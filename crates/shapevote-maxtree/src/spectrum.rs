use crate::{ComponentTree, Error, Moments, Pixel};

const MAX_LIMITS: usize = 1000;

/// How much of an image lies in components of each size and shape.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct PatternSpectrum {
    /// `volumes[size][shape]` sums area times contrast with the parent over that bin's nodes.
    pub volumes: Vec<Vec<f64>>,
}

impl<T: Pixel> ComponentTree<T> {
    /// The shape-size pattern spectrum of Urbach, Roerdink and Wilkinson (2007).
    ///
    /// The arguments are the limits between bins, so `n` limits make `n + 1` bins; a value on a
    /// limit goes in the upper one. Shape is [`Moments::elongation`], or for a volume
    /// [`Moments::elongation_3d`]. The bins add up to the image's volume above its root.
    ///
    /// Fails unless the limits rise, with at most 1,000 on each axis.
    ///
    /// ```
    /// use shapevote_maxtree::{ComponentTree, Connectivity, Image};
    ///
    /// let dot_and_bar = Image::new(&[7u8, 0, 2, 2, 2, 2], [6, 1])?;
    /// let tree = ComponentTree::max_tree(&dot_and_bar, Connectivity::Sides);
    /// assert_eq!(tree.pattern_spectrum(&[2.0], &[0.25])?.volumes, [[7.0, 0.0], [0.0, 8.0]]);
    /// # Ok::<(), shapevote_maxtree::Error>(())
    /// ```
    pub fn pattern_spectrum(
        &self,
        areas: &[f64],
        elongations: &[f64],
    ) -> Result<PatternSpectrum, Error> {
        let rise = |limits: &[f64]| {
            limits.len() <= MAX_LIMITS
                && limits.is_sorted_by(|a, b| a < b)
                && !limits.iter().any(|limit| limit.is_nan())
        };
        if !(rise(areas) && rise(elongations)) {
            return Err(Error::InvalidBins);
        }
        let bin = |limits: &[f64], value| limits.partition_point(|&limit| limit <= value);
        let shape = if self.size[2] > 1 { Moments::elongation_3d } else { Moments::elongation };
        let moments = self.measure(Moments::default());
        let mut volumes = vec![vec![0.0; elongations.len() + 1]; areas.len() + 1];
        for (node, parent) in self.edges() {
            let contrast = (self.levels[node].into() - self.levels[parent].into()).abs();
            let area = moments[node].area();
            volumes[bin(areas, area)][bin(elongations, shape(&moments[node]))] += area * contrast;
        }
        Ok(PatternSpectrum { volumes })
    }
}
