//! What a row of bytes holds.

use std::borrow::Cow;
use std::sync::LazyLock;

use shapevote_index::quantise;

use super::gauge::Gauge;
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

static WHOLE_FIELDS: [Field; 5] = [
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
        weights: [0.5, 1.0],
    },
    Field {
        source: Source::Parts,
        comparison: Comparison::Matched(KEYPOINTS),
        width: PART_LEN,
        scale: 250.0,
        usual_distance: 0.2,
        weights: [0.6, 0.5],
    },
    Field {
        source: Source::Facets,
        comparison: Comparison::Plain,
        width: angles::FACETS.len(),
        scale: 300.0,
        usual_distance: 0.38,
        weights: [0.45, 0.0],
    },
];

/// Scans are most of a library, so their values are stored in four bits.
static SCAN_FIELDS: [Field; 3] = [
    Field {
        source: Source::ScanAngles,
        comparison: Comparison::Plain,
        width: angles::SCAN_SURFACE.len(),
        scale: 55.0,
        usual_distance: 0.25,
        weights: [1.0, 0.7],
    },
    Field {
        source: Source::ScanOutline,
        comparison: Comparison::Aligned(&scan::ORDERS),
        width: scan::OUTLINE_LEN,
        scale: 70.0,
        usual_distance: 0.55,
        weights: [1.0, 1.0],
    },
    Field {
        source: Source::ScanEdges,
        comparison: Comparison::Plain,
        width: angles::SCAN_EDGES.len(),
        scale: 55.0,
        usual_distance: 0.25,
        weights: [1.0, 0.5],
    },
];

/// A scan's summary is its first field, this many times finer, since it is a mean of rows.
pub(super) const SCAN_SUMMARY_STEPS: i8 = 8;

impl ShapeKind {
    pub(crate) fn fields(self) -> &'static [Field] {
        match self {
            Self::Whole => &WHOLE_FIELDS,
            Self::Scan => &SCAN_FIELDS,
        }
    }

    /// A stored row is its fields, and then its gauge.
    pub(crate) fn row_len(self) -> usize {
        let values: usize = self.fields().iter().map(Field::len).sum();
        self.gauge_len() + if self == Self::Scan { values / 2 } else { values }
    }

    /// Of a scan's gauge, only the size is stored.
    fn gauge_len(self) -> usize {
        if self == Self::Scan { size_of::<f32>() } else { size_of::<Gauge>() }
    }

    pub(crate) fn gauge(self, row: &[i8]) -> Gauge {
        let (mut gauge, len) = ([Gauge::of_size(0.0)], self.gauge_len());
        bytemuck::cast_slice_mut(&mut gauge)[..len].copy_from_slice(&row[row.len() - len..]);
        gauge[0]
    }

    pub(crate) fn summary_len(self) -> usize {
        match self {
            Self::Whole => EMBEDDING_LEN,
            Self::Scan => angles::SCAN_SURFACE.len(),
        }
    }

    pub(super) fn row(self, values: &[&[f32]], gauge: Gauge) -> Vec<i8> {
        let fields = self.fields().iter().zip(values);
        let mut row: Vec<_> =
            fields.flat_map(|(field, values)| quantise(values, field.scale)).collect();
        if self == Self::Scan {
            let (low, high) = row.split_at(row.len() / 2);
            row =
                low.iter().zip(high).map(|(&low, &high)| low.min(15) | high.min(15) << 4).collect();
        }
        row.extend_from_slice(&bytemuck::cast_slice(&[gauge])[..self.gauge_len()]);
        row
    }

    /// A stored row's values, one a byte.
    pub(crate) fn unpack(self, row: &[i8]) -> Cow<'_, [i8]> {
        let values = &row[..row.len() - self.gauge_len()];
        match self {
            Self::Whole => values.into(),
            Self::Scan => values
                .iter()
                .map(|pair| pair & 15)
                .chain(values.iter().map(|pair| pair >> 4 & 15))
                .collect(),
        }
    }

    /// The fields of an unpacked row.
    pub(crate) fn split(self, mut row: &[i8]) -> impl Iterator<Item = (&'static Field, &[i8])> {
        self.fields().iter().filter_map(move |field| Some((field, row.split_off(..field.len())?)))
    }
}

/// The summary that one stored row of a scan has as a query of its own.
pub(crate) fn scan_summary(row: &[i8]) -> Vec<i8> {
    let values = ShapeKind::Scan.unpack(row);
    values[..angles::SCAN_SURFACE.len()].iter().map(|value| value * SCAN_SUMMARY_STEPS).collect()
}
