use super::orders::BinOrders;
use super::whole::{CONTEXT_LEN, KEYPOINTS, LOCAL_LEN};
use super::{depth_hog, normal_grid, pair_histogram, view};

/// One field of [`ShapeDescriptors`](crate::ShapeDescriptors) or
/// [`ViewDescriptors`](crate::ViewDescriptors), and how its values are laid out.
///
/// Each is one or more square-rooted histograms of unit length, to be compared by Euclidean distance.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Descriptor {
    /// [`ShapeDescriptors::depth_hog`](crate::ShapeDescriptors::depth_hog).
    DepthHog,
    /// [`ShapeDescriptors::normal_grid`](crate::ShapeDescriptors::normal_grid).
    NormalGrid,
    /// [`ShapeDescriptors::shape_contexts`](crate::ShapeDescriptors::shape_contexts).
    ShapeContexts,
    /// [`ShapeDescriptors::local_pairs`](crate::ShapeDescriptors::local_pairs).
    LocalPairs,
    /// [`NormalisedSurface::facet_pairs`](crate::NormalisedSurface::facet_pairs).
    FacetPairs,
    /// [`ViewDescriptors::surface_pairs`](crate::ViewDescriptors::surface_pairs).
    SurfacePairs,
    /// [`ViewDescriptors::polar_hog`](crate::ViewDescriptors::polar_hog).
    PolarHog,
    /// [`ViewDescriptors::edge_pairs`](crate::ViewDescriptors::edge_pairs).
    EdgePairs,
}

impl Descriptor {
    /// The bins of one histogram.
    pub const fn width(self) -> usize {
        match self {
            Self::DepthHog => depth_hog::LEN,
            Self::NormalGrid => normal_grid::LEN,
            Self::ShapeContexts => CONTEXT_LEN,
            Self::LocalPairs => LOCAL_LEN,
            Self::FacetPairs => pair_histogram::FACETS.len(),
            Self::SurfacePairs => pair_histogram::SCAN_SURFACE.len(),
            Self::PolarHog => view::POLAR_LEN,
            Self::EdgePairs => pair_histogram::SCAN_EDGES.len(),
        }
    }

    /// How many histograms it has. If more than one, they are of keypoints, in no particular order.
    pub const fn histograms(self) -> usize {
        match self {
            Self::ShapeContexts | Self::LocalPairs => KEYPOINTS,
            _ => 1,
        }
    }

    /// If it is taken in a frame that the shape does not fix: the orders of its bins to try.
    pub fn orders(self) -> Option<&'static BinOrders> {
        match self {
            Self::DepthHog => Some(&depth_hog::ORDERS),
            Self::NormalGrid => Some(&normal_grid::ORDERS),
            Self::PolarHog => Some(&view::ORDERS),
            _ => None,
        }
    }
}
