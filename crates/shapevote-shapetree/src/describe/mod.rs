//! The descriptors of components.

mod bins;
mod edges;
mod histograms;
mod patch;
mod sampling;
mod spectra;
mod surface;

use std::cell::OnceCell;

use shapevote_maxtree::{Attribute, Entropy, Moments, Run};

use self::patch::{Patch, Whole};
use crate::peaks::Peaks;
use crate::{Component, Descriptor, ShapeTreeOptions, Units};

/// Added to a spread before its logarithm, so that flat and nearly flat are alike.
const LEAST_EXTENT: f32 = 0.03;

/// Describes the components of one image, working out only what the descriptors ask for.
pub(crate) struct Describer<'a> {
    peaks: &'a Peaks,
    moments: &'a [Moments],
    options: &'a ShapeTreeOptions,
    entropies: OnceCell<Vec<f64>>,
    squared_depths: OnceCell<Vec<f64>>,
    whole: OnceCell<Whole<'a>>,
}

impl<'a> Describer<'a> {
    pub(crate) fn new(
        peaks: &'a Peaks,
        moments: &'a [Moments],
        options: &'a ShapeTreeOptions,
    ) -> Self {
        let (entropies, squared_depths, whole) = Default::default();
        Self { peaks, moments, options, entropies, squared_depths, whole }
    }

    /// The weighted descriptors of each component in turn, given its node in the max-tree.
    pub(crate) fn describe(&self, components: &[Component], nodes: &[usize]) -> Vec<f32> {
        let top = components.iter().map(|component| component.level).fold(1, usize::max);
        let dimensions: usize = self.options.descriptors.iter().map(|d| d.0.dimensions()).sum();
        let mut values = Vec::with_capacity(components.len() * dimensions);
        for (index, (component, &node)) in components.iter().zip(nodes).enumerate() {
            let height = component.level as f64 / top as f64;
            let continues_chain = index > 0 && nodes[index - 1] == node;
            let patch = OnceCell::new();
            for &(descriptor, weight) in &self.options.descriptors {
                if continues_chain && descriptor != Descriptor::Level {
                    let last_link = values.len() - dimensions;
                    values.extend_from_within(last_link..last_link + descriptor.dimensions());
                } else {
                    let measured = self.measure(descriptor, node, height, &patch);
                    debug_assert_eq!(measured.len(), descriptor.dimensions());
                    values.extend(measured.iter().map(|value| value * weight));
                }
            }
        }
        values
    }

    fn measure<'s>(
        &'s self,
        descriptor: Descriptor,
        node: usize,
        height: f64,
        patch: &OnceCell<Patch<'s>>,
    ) -> Vec<f32> {
        let (tree, pixels) = (&self.peaks.tree, self.moments[node].area());
        let entropy = || self.entropies.get_or_init(|| tree.measure(Entropy::default()))[node];
        let whole = || self.whole.get_or_init(|| Whole::new(self.peaks));
        let patch = || patch.get_or_init(|| whole().patch(node, &self.moments[node]));
        let single = |value: f64| vec![value as f32];
        match descriptor {
            Descriptor::Area => single(self.area(node)),
            Descriptor::RelativeArea => single(pixels / self.moments[0].area()),
            Descriptor::Elongation => single(self.moments[node].elongation()),
            Descriptor::Entropy => single(entropy()),
            Descriptor::NormalisedEntropy => single(entropy() / pixels.log2().max(1.0)),
            Descriptor::Level => single(height),
            Descriptor::Extents => patch().frame.spreads.map(|s| (s + LEAST_EXTENT).ln()).to_vec(),
            Descriptor::Position => {
                whole().frame.along(&patch().frame.centre).map(f32::abs).to_vec()
            }
            Descriptor::Curvatures => histograms::curvatures(patch(), &whole().surface),
            Descriptor::Chords => histograms::chords(patch()),
            Descriptor::Limbs => histograms::limbs(patch()),
            Descriptor::EdgePlaces => histograms::edge_places(patch()),
            Descriptor::SurfacePairs => histograms::surface_pairs(patch()),
            Descriptor::OutlinePairs => histograms::outline_pairs(patch()),
            Descriptor::EdgePairs => histograms::edge_pairs(patch()),
            Descriptor::PointSpectrum => spectra::of_points(patch()),
            Descriptor::SlopeSpectrum => spectra::of_slopes(patch()),
            Descriptor::EdgeSpectrum => spectra::of_edges(patch()),
        }
    }

    fn area(&self, node: usize) -> f64 {
        match self.options.units {
            Units::Relative { .. } => self.moments[node].area() * self.peaks.pixel_area(),
            Units::Physical { .. } => {
                let empty = SquaredDepths { depths: self.peaks.image.depths(), sum: 0.0 };
                let [fx, fy] = self.peaks.image.camera().focal();
                self.squared_depths.get_or_init(|| self.peaks.tree.measure(empty))[node] / (fx * fy)
            }
        }
    }
}

/// A pixel covers the square of its depth over the focal lengths.
#[derive(Clone)]
struct SquaredDepths<'a> {
    depths: &'a [f32],
    sum: f64,
}

impl Attribute for SquaredDepths<'_> {
    type Value = f64;

    fn add(&mut self, run: &Run) {
        let squares = self.depths[run.pixels.clone()].iter().map(|&depth| f64::from(depth).powi(2));
        self.sum += squares.sum::<f64>();
    }

    fn merge(&mut self, child: Self) {
        self.sum += child.sum;
    }

    fn value(&self) -> f64 {
        self.sum
    }
}
