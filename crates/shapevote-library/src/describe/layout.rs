//! What a row of bytes holds.

use std::borrow::Cow;

use shapevote_features::{
    Descriptor, EMBEDDING_LEN, MomentSignature, NormalisedSurface, ShapeDescriptors,
    ViewDescriptors,
};
use shapevote_index::quantise;

use crate::{Error, ShapeKind, Source};

/// From an embedding to bytes.
const EMBEDDING_SCALE: f32 = 500.0;

/// A cloud of this many points is described as well as any.
const DENSE: f32 = 1900.0;

/// A shape as a whole, or as one or more scans.
pub(crate) struct Description {
    pub(crate) kind: ShapeKind,
    /// One short vector, for shortlists.
    pub(crate) summary: Vec<i8>,
    pub(crate) rows: Vec<i8>,
    /// Whether it has the exact normals of a mesh.
    pub(crate) has_facets: bool,
    /// 0 for a dense surface, and 1 at twice the spacing.
    pub(crate) sparseness: f32,
}

impl Description {
    pub(super) fn of_whole(
        surface: &NormalisedSurface,
        signature: impl FnOnce() -> MomentSignature + Send,
    ) -> Result<Self, Error> {
        let (whole, (facets, signature)) =
            rayon::join(|| ShapeDescriptors::new(surface), || (surface.facet_pairs(), signature()));
        let (whole, kind) = (whole?, ShapeKind::Whole);
        let fields = [
            &whole.depth_hog,
            &whole.normal_grid,
            &whole.shape_contexts,
            &whole.local_pairs,
            &facets,
        ];
        Ok(Self {
            kind,
            summary: quantise(&whole.embedding(), EMBEDDING_SCALE),
            rows: kind.row(&fields, signature),
            has_facets: facets.iter().any(|&bin| bin > 0.0),
            sparseness: sparseness(surface),
        })
    }

    /// `views` are of the surface, and at least one.
    pub(super) fn of_scans(views: &[ViewDescriptors], surface: &NormalisedSurface) -> Self {
        let (kind, share) = (ShapeKind::Scan, (views.len() as f32).recip());
        let mean = |bin: usize| views.iter().map(|view| share * view.surface_pairs[bin]).sum();
        let mean: Vec<f32> = (0..kind.summary_len()).map(mean).collect();
        let row = |view: &ViewDescriptors| {
            kind.row(
                &[&view.surface_pairs, &view.polar_hog, &view.edge_pairs],
                MomentSignature::of_size(view.size),
            )
        };
        Self {
            kind,
            summary: quantise(&mean, kind.fields()[0].scale * f32::from(SCAN_SUMMARY_STEPS)),
            rows: views.iter().flat_map(row).collect(),
            has_facets: false,
            sparseness: sparseness(surface),
        }
    }
}

fn sparseness(surface: &NormalisedSurface) -> f32 {
    (DENSE / surface.points().len() as f32).max(1.0).sqrt() - 1.0
}

/// One source's stretch of a row.
pub(crate) struct Field {
    pub(crate) source: Source,
    pub(crate) descriptor: Descriptor,
    /// From values to bytes; few values are large enough to be clipped.
    pub(crate) scale: f32,
    /// The median squared distance between everyday shapes, for libraries too small to tell.
    pub(crate) usual_distance: f32,
    /// How much it counts in classifying, and in a search, as cross-validation found best.
    pub(crate) weights: [f32; 2],
}

impl Field {
    pub(crate) fn len(&self) -> usize {
        self.descriptor.histograms() * self.descriptor.width()
    }
}

static WHOLE_FIELDS: [Field; 5] = [
    Field {
        source: Source::Views,
        descriptor: Descriptor::DepthHog,
        scale: 400.0,
        usual_distance: 0.55,
        weights: [1.0, 1.5],
    },
    Field {
        source: Source::Normals,
        descriptor: Descriptor::NormalGrid,
        scale: 400.0,
        usual_distance: 0.65,
        weights: [1.0, 1.0],
    },
    Field {
        source: Source::Contexts,
        descriptor: Descriptor::ShapeContexts,
        scale: 250.0,
        usual_distance: 0.15,
        weights: [0.5, 1.0],
    },
    Field {
        source: Source::Parts,
        descriptor: Descriptor::LocalPairs,
        scale: 250.0,
        usual_distance: 0.2,
        weights: [0.6, 0.5],
    },
    Field {
        source: Source::Facets,
        descriptor: Descriptor::FacetPairs,
        scale: 300.0,
        usual_distance: 0.38,
        weights: [0.45, 0.0],
    },
];

/// Scans are most of a library, so their values are stored in four bits.
static SCAN_FIELDS: [Field; 3] = [
    Field {
        source: Source::ScanAngles,
        descriptor: Descriptor::SurfacePairs,
        scale: 55.0,
        usual_distance: 0.25,
        weights: [1.0, 0.7],
    },
    Field {
        source: Source::ScanOutline,
        descriptor: Descriptor::PolarHog,
        scale: 70.0,
        usual_distance: 0.55,
        weights: [1.0, 1.0],
    },
    Field {
        source: Source::ScanEdges,
        descriptor: Descriptor::EdgePairs,
        scale: 55.0,
        usual_distance: 0.25,
        weights: [1.0, 0.5],
    },
];

/// A scan's summary is its first field, this many times finer, since it is a mean of rows.
const SCAN_SUMMARY_STEPS: i8 = 8;

impl ShapeKind {
    pub(crate) fn fields(self) -> &'static [Field] {
        match self {
            Self::Whole => &WHOLE_FIELDS,
            Self::Scan => &SCAN_FIELDS,
        }
    }

    /// A stored row is its fields, and then its signature.
    pub(crate) fn row_len(self) -> usize {
        let values: usize = self.fields().iter().map(Field::len).sum();
        self.signature_len() + if self == Self::Scan { values / 2 } else { values }
    }

    /// Of a scan's signature, only the size is stored.
    fn signature_len(self) -> usize {
        size_of::<f32>() * if self == Self::Scan { 1 } else { 7 }
    }

    pub(crate) fn signature(self, row: &[i8]) -> MomentSignature {
        let (mut values, len) = ([0.0_f32; 7], self.signature_len());
        bytemuck::cast_slice_mut(&mut values)[..len].copy_from_slice(&row[row.len() - len..]);
        signature_from(values)
    }

    pub(crate) fn summary_len(self) -> usize {
        match self {
            Self::Whole => EMBEDDING_LEN,
            Self::Scan => Descriptor::SurfacePairs.width(),
        }
    }

    fn row(self, values: &[&Vec<f32>], signature: MomentSignature) -> Vec<i8> {
        let fields = self.fields().iter().zip(values);
        let mut row: Vec<_> =
            fields.flat_map(|(field, values)| quantise(values, field.scale)).collect();
        if self == Self::Scan {
            let (low, high) = row.split_at(row.len() / 2);
            row =
                low.iter().zip(high).map(|(&low, &high)| low.min(15) | high.min(15) << 4).collect();
        }
        row.extend_from_slice(&bytemuck::cast_slice(&values_of(signature))[..self.signature_len()]);
        row
    }

    /// A stored row's values, one a byte.
    pub(crate) fn unpack(self, row: &[i8]) -> Cow<'_, [i8]> {
        let values = &row[..row.len() - self.signature_len()];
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
    values[..Descriptor::SurfacePairs.width()]
        .iter()
        .map(|value| value * SCAN_SUMMARY_STEPS)
        .collect()
}

/// A signature as it is stored: the size, and then the moments.
pub(crate) fn values_of(MomentSignature { size, moments }: MomentSignature) -> [f32; 7] {
    std::array::from_fn(|at| at.checked_sub(1).map_or(size, |at| moments[at]))
}

pub(crate) fn signature_from([size, moments @ ..]: [f32; 7]) -> MomentSignature {
    MomentSignature { size, moments }
}
