//! All examples as one kind of row, and the search for those near a query.

use rayon::prelude::*;
use shapevote_index::QuantisedIndex;

use super::compare::{Batch, Distances, Query};
use crate::describe::scan_summary;
use crate::store::Block;
use crate::{Error, ShapeKind};

/// Examples read and compared at a time: enough to outweigh packing the query.
const EXAMPLES_PER_JOB: usize = 32;

/// A row of an example.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct RowId(pub(super) usize, pub(super) usize);

/// A row that a query was compared with.
#[derive(Clone, Copy)]
pub(super) struct Hit {
    pub(super) example: usize,
    pub(super) distances: Distances,
    pub(super) size: f32,
}

pub(crate) struct Gallery {
    pub(super) kind: ShapeKind,
    /// One short vector an example. They are all that stays in memory.
    pub(super) summaries: QuantisedIndex<'static>,
    /// Each example's rows.
    pub(super) records: Vec<Block>,
}

impl Gallery {
    pub(super) fn row_count(&self, example: usize) -> usize {
        self.records[example].len() / self.kind.row_len()
    }

    pub(super) fn summary(&self, example: usize) -> &[i8] {
        let len = self.kind.summary_len();
        &self.summaries.rows()[example * len..][..len]
    }

    /// The summary that a row would have as a query of its own.
    pub(super) fn summary_of(&self, RowId(example, row): RowId) -> Result<Vec<i8>, Error> {
        Ok(match self.kind {
            ShapeKind::Whole => self.summary(example).to_vec(),
            ShapeKind::Scan => {
                let record = self.records[example].read()?;
                let len = self.kind.row_len();
                scan_summary(bytemuck::cast_slice(&record[row * len..][..len]))
            }
        })
    }

    /// For each of some summaries, the `count` examples whose own are nearest.
    pub(super) fn shortlists(
        &self,
        summaries: &[i8],
        count: usize,
    ) -> Result<Vec<Vec<usize>>, Error> {
        let found = self.summaries.nearest(summaries, count)?;
        Ok(found
            .iter()
            .map(|list| list.iter().map(|neighbour| neighbour.row as usize).collect())
            .collect())
    }

    pub(super) fn query(&self, RowId(example, row): RowId) -> Result<Query, Error> {
        let len = self.kind.row_len();
        Ok(Query::new(
            self.kind,
            bytemuck::cast_slice(&self.records[example].read()?[row * len..][..len]),
        ))
    }

    pub(super) fn batch(&self, rows: &[RowId]) -> Result<Batch, Error> {
        let (mut batch, len) = (Batch::new(self.kind), self.kind.row_len());
        for rows in rows.chunk_by(|a, b| a.0 == b.0) {
            let record = self.records[rows[0].0].read()?;
            rows.iter().for_each(|RowId(_, row)| {
                batch.push(bytemuck::cast_slice(&record[row * len..][..len]))
            });
        }
        Ok(batch)
    }

    /// Compares a query with every row of some examples, which are read now.
    pub(super) fn compare(&self, query: &Query, examples: &[usize]) -> Result<Vec<Hit>, Error> {
        let jobs = examples.par_chunks(EXAMPLES_PER_JOB).map(|examples| {
            let rows = examples.iter().flat_map(|&example| {
                (0..self.row_count(example)).map(move |row| RowId(example, row))
            });
            let rows: Vec<_> = rows.collect();
            hits(query, &rows, &self.batch(&rows)?)
        });
        Ok(jobs.collect::<Result<Vec<_>, _>>()?.concat())
    }
}

pub(super) fn hits(query: &Query, rows: &[RowId], batch: &Batch) -> Result<Vec<Hit>, Error> {
    let found = rows.iter().zip(query.distances(batch)?).zip(&batch.signatures).map(
        |((row, distances), signature)| {
            let difference = query.signature.difference(signature);
            Hit {
                example: row.0,
                distances: distances.map(|distance| distance * difference),
                size: signature.size,
            }
        },
    );
    Ok(found.collect())
}
