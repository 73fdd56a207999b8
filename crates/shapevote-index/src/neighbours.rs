/// One row that lies near a query.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Neighbour {
    /// Its place among the indexed rows.
    pub row: u32,
    /// Its squared Euclidean distance from the query.
    pub squared_distance: f32,
}

/// The nearest rows of each query, nearest first. Of equally near rows, the first comes first.
#[derive(Debug, Clone, PartialEq)]
pub struct Neighbours {
    pub(crate) each: usize,
    pub(crate) found: Vec<Neighbour>,
}

impl Neighbours {
    /// How many neighbours each query has: as many as were asked for, or all the rows.
    pub fn per_query(&self) -> usize {
        self.each
    }

    /// Each query's neighbours, in the queries' order.
    pub fn iter(&self) -> std::slice::ChunksExact<'_, Neighbour> {
        self.found.chunks_exact(self.each)
    }

    /// All queries' neighbours, one query after another.
    pub fn as_slice(&self) -> &[Neighbour] {
        &self.found
    }
}
