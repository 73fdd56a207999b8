//! What a row of bytes holds.

use std::sync::LazyLock;

use shapevote_index::quantise;

use super::symmetry::Orders;
use super::whole::{CONTEXT_LEN, EMBEDDING_LEN, KEYPOINTS, PART_LEN};
use super::{angles, grid, scan, views};
use crate::{ShapeKind, Source};

/// How two rows' values of one source are compared.
#[derive(Clone, Copy)]
pub(crate) enum Comparison {
    /// As one vector.
    Plain,
    /// As one vector, in the order that fits best.
    Aligned(&'static LazyLock<Orders>),
    /// As this many vectors, a multiple of 16 up to 64. Each is matched with the other's nearest.
    Matched(usize),
}

/// One source's stretch of a row.
pub(crate) struct Field {
    pub(crate) source: Source,
    pub(crate) comparison: Comparison,
    /// The length of one vector.
    pub(crate) width: usize,
    /// From values to bytes; few values are large enough to be clipped.
    pub(crate) scale: f32,
    /// The median squared distance between everyday shapes, for libraries too small to tell.
    pub(crate) usual_distance: f32,
    /// How much it counts in classifying, and in a search, as cross-validation found best.
    pub(crate) weights: [f32; 2],
}

impl Field {
    pub(crate) fn len(&self) -> usize {
        match self.comparison {
            Comparison::Matched(vectors) => vectors * self.width,
            _ => self.width,
        }
    }
}

static WHOLE_FIELDS: [Field; 6] = [
    Field {
        source: Source::Views,
        comparison: Comparison::Aligned(&views::ORDERS),
        width: views::LEN,
        scale: 400.0,
        usual_distance: 0.55,
        weights: [1.0, 1.5],
    },
    Field {
        source: Source::Normals,
        comparison: Comparison::Aligned(&grid::ORDERS),
        width: grid::LEN,
        scale: 400.0,
        usual_distance: 0.65,
        weights: [1.0, 1.0],
    },
    Field {
        source: Source::Contexts,
        comparison: Comparison::Matched(KEYPOINTS),
        width: CONTEXT_LEN,
        scale: 250.0,
        usual_distance: 0.15,
        weights: [0.7, 1.0],
    },
    Field {
        source: Source::Parts,
        comparison: Comparison::Matched(KEYPOINTS),
        width: PART_LEN,
        scale: 250.0,
        usual_distance: 0.2,
        weights: [1.0, 0.5],
    },
    Field {
        source: Source::Angles,
        comparison: Comparison::Plain,
        width: angles::LEN,
        scale: 300.0,
        usual_distance: 0.22,
        weights: [0.7, 0.0],
    },
    Field {
        source: Source::Facets,
        comparison: Comparison::Plain,
        width: angles::LEN,
        scale: 300.0,
        usual_distance: 0.38,
        weights: [0.7, 0.0],
    },
];

static SCAN_FIELDS: [Field; 2] = [
    Field {
        source: Source::ScanPairs,
        comparison: Comparison::Plain,
        width: scan::PAIRS_LEN,
        scale: 350.0,
        usual_distance: 0.23,
        weights: [1.0, 1.0],
    },
    Field {
        source: Source::ScanOutline,
        comparison: Comparison::Aligned(&scan::ORDERS),
        width: scan::OUTLINE_LEN,
        scale: 400.0,
        usual_distance: 0.55,
        weights: [1.0, 1.0],
    },
];

impl ShapeKind {
    pub(crate) fn fields(self) -> &'static [Field] {
        match self {
            Self::Whole => &WHOLE_FIELDS,
            Self::Scan => &SCAN_FIELDS,
        }
    }

    /// A row is its fields, and then its size as a little-endian `f32`.
    pub(crate) fn row_len(self) -> usize {
        self.fields().iter().map(Field::len).sum::<usize>() + size_of::<f32>()
    }

    pub(crate) fn summary_len(self) -> usize {
        match self {
            Self::Whole => EMBEDDING_LEN,
            Self::Scan => scan::PAIRS_LEN,
        }
    }

    pub(super) fn row(self, values: &[&[f32]], size: f64) -> Vec<i8> {
        let fields = self
            .fields()
            .iter()
            .zip(values)
            .flat_map(|(field, values)| quantise(values, field.scale));
        fields.chain((size as f32).to_le_bytes().map(u8::cast_signed)).collect()
    }

    pub(crate) fn split(self, mut row: &[i8]) -> impl Iterator<Item = (&'static Field, &[i8])> {
        self.fields().iter().filter_map(move |field| Some((field, row.split_off(..field.len())?)))
    }
}

pub(crate) fn size_of_row(row: &[i8]) -> f32 {
    row.last_chunk().map_or(0.0, |size| f32::from_le_bytes(size.map(i8::cast_unsigned)))
}

/// Whether a whole shape's row is of a mesh; other shapes have no facets.
pub(crate) fn has_facets(row: &[i8]) -> bool {
    ShapeKind::Whole.split(row).any(|(field, values)| {
        field.source == Source::Facets && values.iter().any(|&value| value != 0)
    })
}
