use crate::rows::count_finite_rows;
use crate::{DescriptorIndex, Error};

/// Rounds stop once fewer than one row in this many changes its cluster.
const SETTLED_ONE_IN: usize = 1000;
/// Later rounds move the centres too little to matter for a codebook.
const MOST_ROUNDS: usize = 25;

/// Rows, grouped about centres.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Clusters {
    /// The mean of each cluster, one after another. No cluster is empty.
    pub centres: Vec<f32>,
    /// The cluster of each row.
    pub assignments: Vec<u32>,
}

/// Lloyd's k-means, started from rows drawn by `seed`, with a [`DescriptorIndex`] to assign them.
///
/// Clusters that end up empty are dropped, so repeated rows can give fewer than were asked for.
/// Fails on broken rows, values that are not finite, and no or more clusters than rows.
///
/// ```
/// let clusters = shapevote_index::k_means(&[0.0, 1.0, 10.0, 11.0], 1, 2, 0)?;
/// assert_eq!(clusters.centres[clusters.assignments[3] as usize], 10.5);
/// # Ok::<(), shapevote_index::Error>(())
/// ```
pub fn k_means(
    rows: &[f32],
    dimensions: usize,
    clusters: usize,
    seed: u64,
) -> Result<Clusters, Error> {
    let count = count_finite_rows(rows, dimensions)?;
    let is_possible = (1..=count).contains(&clusters);
    Error::require(is_possible, "the cluster count", "from 1 to the row count")?;
    let mut drawn: Vec<_> = rows.chunks_exact(dimensions).collect();
    fastrand::Rng::with_seed(seed).shuffle(&mut drawn);
    let mut index = DescriptorIndex::new(drawn[..clusters].concat(), dimensions)?;
    let (mut previous, mut round) = (vec![u32::MAX; count], 0);
    loop {
        let nearest: Vec<u32> = index.nearest(rows, 1)?.found.iter().map(|x| x.row).collect();
        let moved = nearest.iter().zip(&previous).filter(|(now, before)| now != before).count();
        let grouped = group(rows, dimensions, &nearest);
        round += 1;
        if moved <= count / SETTLED_ONE_IN || round == MOST_ROUNDS {
            return Ok(grouped);
        }
        previous = grouped.assignments;
        index = index.refilled(grouped.centres)?;
    }
}

/// The means of the rows that share a label, numbered anew without gaps.
fn group(rows: &[f32], dimensions: usize, labels: &[u32]) -> Clusters {
    let mut order: Vec<usize> = (0..labels.len()).collect();
    order.sort_by_key(|&row| labels[row]);
    let (mut centres, mut assignments) = (Vec::new(), vec![0; labels.len()]);
    let mut sums = vec![0.0; dimensions];
    for (members, cluster) in order.chunk_by(|&a, &b| labels[a] == labels[b]).zip(0..) {
        sums.fill(0.0);
        for &row in members {
            assignments[row] = cluster;
            let values = &rows[row * dimensions..][..dimensions];
            sums.iter_mut().zip(values).for_each(|(sum, &x)| *sum += f64::from(x));
        }
        centres.extend(sums.iter().map(|sum| (sum / members.len() as f64) as f32));
    }
    Clusters { centres, assignments }
}
