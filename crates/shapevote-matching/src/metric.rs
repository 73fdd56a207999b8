/// The four distances of Torsello, Hidović and Pelillo (2004) between two matched sets or trees.
///
/// With `W` the total similarity of a matching and `a` and `b` the two sizes:
///
/// ```
/// use shapevote_matching::Metric;
///
/// let (total, sizes) = (3.0, [4.0, 5.0]);
/// assert_eq!(Metric::ALL.map(|metric| metric.distance(total, sizes)), [2.0, 3.0, 0.4, 0.5]);
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Metric {
    /// `max(a, b) − W`: what the larger one has left over.
    D1,
    /// `a + b − 2W`: what both have left over.
    D2,
    /// `1 − W / max(a, b)`, from 0 to 1.
    D3,
    /// `1 − W / (a + b − W)`, from 0 to 1.
    D4,
}

impl Metric {
    /// d1 to d4.
    pub const ALL: [Self; 4] = [Self::D1, Self::D2, Self::D3, Self::D4];

    /// The distance, given the total of a matching whose similarities lie between 0 and 1.
    ///
    /// `sizes` are the node counts, or the sums of the nodes' weights if a pair's similarity is
    /// at most its lesser weight. Two empty sets are at distance 0.
    pub fn distance(self, total: f64, sizes: [f64; 2]) -> f64 {
        let (larger, both) = (sizes[0].max(sizes[1]), sizes[0] + sizes[1]);
        let distance = match self {
            Self::D1 => larger - total,
            Self::D2 => both - 2.0 * total,
            _ if larger == 0.0 => 0.0,
            Self::D3 => 1.0 - total / larger,
            Self::D4 => 1.0 - total / (both - total),
        };
        // Rounding can put a total a little above the sizes.
        if distance < 0.0 { 0.0 } else { distance }
    }
}
