use nalgebra::Point3;

use super::Maximum;
use super::cells::Cells;
use crate::Error;

/// The discrete voting space: cubic bins, one of them centred on the origin.
///
/// ```
/// use shapevote_ism::HoughBins;
///
/// let votes = [[0.1, 0.0, 0.0].into(), [0.3, 0.0, 0.0].into(), [5.0, 0.0, 0.0].into()];
/// let maxima = HoughBins::new(1.0)?.maxima(&votes, &[1.0; 3])?;
/// assert_eq!((maxima[0].score, &maxima[0].votes[..]), (2.0, &[0, 1][..]));
/// # Ok::<(), shapevote_ism::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct HoughBins {
    size: f32,
}

impl HoughBins {
    /// Bins of this edge length. Fails unless it is finite and above zero.
    pub fn new(size: f32) -> Result<Self, Error> {
        Error::require_length("the bin size", size)?;
        Ok(Self { size })
    }

    /// The bins that outweigh all 26 around them, best first, each at the mean of its votes.
    ///
    /// Votes that are not finite or have no weight are left out. Takes O(n log n) time and O(n)
    /// memory, however far apart the votes are. Fails if the slices differ in length.
    pub fn maxima(&self, votes: &[Point3<f32>], weights: &[f32]) -> Result<Vec<Maximum>, Error> {
        let cells = Cells::new(votes, weights, self.size)?;
        let bins: Vec<_> = (0..cells.len()).map(|bin| cells.centroid(bin)).collect();
        // Of equal neighbours, the first stands for all.
        let beats = |a: usize, b: usize| (bins[a].1, b) > (bins[b].1, a);
        let mut maxima: Vec<_> = (0..cells.len())
            .filter(|&bin| !cells.around(cells.cell(bin)).flatten().any(|other| beats(other, bin)))
            .map(|bin| Maximum {
                position: bins[bin].0,
                score: bins[bin].1,
                votes: cells.votes(bin..bin + 1).iter().map(|vote| vote.index).collect(),
            })
            .collect();
        maxima.sort_by(|a, b| b.score.total_cmp(&a.score));
        Ok(maxima)
    }
}
