//! Distances between rows, by source.

use fearless_simd::{Level, dispatch, i32x16, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;
use shapevote_features::MomentSignature;
use shapevote_index::dot_products;

use crate::describe::Field;
use crate::{Error, ShapeKind};

/// The most fields of any kind of row.
pub(crate) const FIELDS: usize = 5;

/// Squared distances by field; 0 past the last.
pub(crate) type Distances = [f32; FIELDS];

/// Vectors multiplied at a time, so that their products stay in the second-level cache.
const VECTORS_PER_JOB: usize = 1536;

/// Vectors of one width, one after another, and their squared lengths.
#[derive(Default)]
struct Vectors {
    values: Vec<i8>,
    norms: Vec<i32>,
}

impl Vectors {
    fn extend(&mut self, values: &[i8], width: usize) {
        self.values.extend_from_slice(values);
        dispatch!(Level::new(), simd => push_norms(simd, values, width, &mut self.norms));
    }
}

#[simd]
fn push_norms<S: Simd>(_: S, values: &[i8], width: usize, norms: &mut Vec<i32>) {
    for vector in values.chunks_exact(width) {
        let mut norm = 0;
        for &value in vector {
            norm += i32::from(i16::from(value) * i16::from(value));
        }
        norms.push(norm);
    }
}

/// Rows laid out by field, to be compared with queries.
pub(crate) struct Batch {
    kind: ShapeKind,
    fields: [Vectors; FIELDS],
    pub(crate) signatures: Vec<MomentSignature>,
}

impl Batch {
    pub(crate) fn new(kind: ShapeKind) -> Self {
        Self { kind, fields: Default::default(), signatures: Vec::new() }
    }

    pub(crate) fn push(&mut self, row: &[i8]) {
        let values = self.kind.unpack(row);
        for ((field, values), vectors) in self.kind.split(&values).zip(&mut self.fields) {
            vectors.extend(values, field.descriptor.width());
        }
        self.signatures.push(self.kind.signature(row));
    }
}

/// One row, with every order of its aligned fields.
pub(crate) struct Query {
    fields: Vec<(&'static Field, Vectors)>,
    pub(crate) signature: MomentSignature,
}

impl Query {
    pub(crate) fn new(kind: ShapeKind, row: &[i8]) -> Self {
        let values = kind.unpack(row);
        let fields = kind.split(&values).map(|(field, values)| {
            let mut vectors = Vectors::default();
            match field.descriptor.orders() {
                Some(orders) => vectors.extend(&orders.all_of(values), field.descriptor.width()),
                None => vectors.extend(values, field.descriptor.width()),
            }
            (field, vectors)
        });
        Self { fields: fields.collect(), signature: kind.signature(row) }
    }

    /// The distances to each row of a batch of the same kind.
    pub(crate) fn distances(&self, batch: &Batch) -> Result<Vec<Distances>, Error> {
        let by_field = self.fields.par_iter().zip(&batch.fields).map(|((field, query), rows)| {
            let mut distances = Vec::with_capacity(batch.signatures.len());
            let per_row = field.descriptor.histograms();
            let vectors = VECTORS_PER_JOB / per_row * per_row;
            for (values, norms) in rows.values.chunks(vectors * field.descriptor.width()).zip(rows.norms.chunks(vectors)) {
                let products = dot_products(values, &query.values, field.descriptor.width())?;
                let rows = products.chunks_exact(per_row * query.norms.len()).zip(norms.chunks_exact(per_row));
                dispatch!(Level::new(), simd => distances.extend(rows.map(#[inline(always)] |(products, norms)| {
                    distance(simd, products, norms, &query.norms) / (field.scale * field.scale)
                })));
            }
            Ok(distances)
        });
        let by_field: Vec<Vec<f32>> = by_field.collect::<Result<_, Error>>()?;
        let of_row = |row| {
            std::array::from_fn(|field| by_field.get(field).map_or(0.0, |all: &Vec<f32>| all[row]))
        };
        Ok((0..batch.signatures.len()).map(of_row).collect())
    }
}

/// The row has one vector, or a multiple of 16 up to 64. `products` has a line for each of the row's vectors, and a column for each of the query's.
#[simd]
fn distance<S: Simd>(simd: S, products: &[i32], norms: &[i32], query_norms: &[i32]) -> f32 {
    let vectors = norms.len();
    if vectors == 1 {
        // Reordering leaves the query's length as it is.
        return (norms[0] + query_norms[0]
            - 2 * products.iter().fold(i32::MIN, |best, &x| best.max(x))) as f32;
    }
    // Each vector of either side votes with the distance to its best match.
    const MOST_LINES: usize = 4;
    let mut nearest_to_query = [i32x16::splat(simd, i32::MAX); MOST_LINES];
    let mut total = 0_i64;
    for (line, &norm) in products.chunks_exact(vectors).zip(norms) {
        let mut nearest = i32x16::splat(simd, i32::MAX);
        for ((products, query_norms), held) in
            line.chunks_exact(16).zip(query_norms.chunks_exact(16)).zip(&mut nearest_to_query)
        {
            let products = i32x16::from_slice(simd, products);
            let distances = i32x16::from_slice(simd, query_norms) + norm - products - products;
            nearest = nearest.min(distances);
            *held = held.min(distances);
        }
        total += i64::from(nearest.reduce_min());
    }
    for nearest in &nearest_to_query[..vectors / 16] {
        total += i64::from(nearest.reduce_sum());
    }
    total as f32 / (2 * vectors) as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plain(field: &Field, query: &[i8], row: &[i8]) -> f32 {
        let squared = |a: &[i8], b: &[i8]| {
            a.iter().zip(b).map(|(&a, &b)| (f64::from(a) - f64::from(b)).powi(2)).sum::<f64>()
        };
        let nearest = |vector: &[i8], all: &[i8]| {
            all.chunks(field.descriptor.width())
                .map(|other| squared(vector, other))
                .fold(f64::MAX, f64::min)
        };
        let votes = |from: &[i8], to: &[i8]| {
            from.chunks(field.descriptor.width()).map(|vector| nearest(vector, to)).sum::<f64>()
        };
        let distance = match (field.descriptor.orders(), field.descriptor.histograms()) {
            (Some(orders), _) => nearest(row, &orders.all_of(query)),
            (None, count) => (votes(query, row) + votes(row, query)) / (2 * count) as f64,
        };
        distance as f32 / field.scale.powi(2)
    }

    #[test]
    fn distances_agree_with_brute_force() {
        let mut rng = fastrand::Rng::with_seed(2);
        for kind in [ShapeKind::Whole, ShapeKind::Scan] {
            let rows: Vec<Vec<i8>> =
                (0..40).map(|_| (0..kind.row_len()).map(|_| rng.i8(..)).collect()).collect();
            let mut batch = Batch::new(kind);
            rows.iter().for_each(|row| batch.push(row));
            for (found, row) in
                Query::new(kind, &rows[0]).distances(&batch).unwrap().iter().zip(&rows)
            {
                for (((field, query), (_, row)), &found) in
                    kind.split(&kind.unpack(&rows[0])).zip(kind.split(&kind.unpack(row))).zip(found)
                {
                    approx::assert_relative_eq!(
                        found,
                        plain(field, query, row),
                        max_relative = 1e-5
                    );
                }
            }
        }
    }
}
