use shapevote_matching::Tree;

use crate::similarity::Packed;
use crate::{Descriptor, Error};

/// A connected part of what lies at least as near as some depth level.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Component {
    /// The component one level farther that holds it; the root is its own parent.
    pub parent: usize,
    /// 0 for the root, and one more for each step toward the sensor.
    pub level: usize,
    /// Its share of the silhouette.
    pub relative_area: f32,
    /// Its mean `[x, y]` in the image.
    pub centroid: [f32; 2],
    /// How much it counts in a matching.
    pub weight: f32,
}

/// The described peak components of one depth image; see [`TreeBuilder`](crate::TreeBuilder).
#[derive(Debug, Clone, PartialEq)]
pub struct ShapeTree {
    components: Vec<Component>,
    pub(crate) structure: Tree,
    pub(crate) described_by: Vec<(Descriptor, f32)>,
    pub(crate) descriptors: Packed,
}

impl ShapeTree {
    /// The most components that a tree may have. Matching two takes 12 bytes a pair of components.
    pub const MAX_COMPONENTS: usize = 8192;

    pub(crate) fn new(
        components: Vec<Component>,
        described_by: &[(Descriptor, f32)],
        values: &[f32],
    ) -> Result<Self, Error> {
        if !values.iter().all(|value| value.is_finite()) {
            return Err(Error::NotFinite);
        }
        let parents: Vec<_> = components.iter().map(|component| component.parent as u32).collect();
        Ok(Self {
            structure: Tree::from_parents(&parents)?,
            described_by: described_by.to_vec(),
            descriptors: Packed::new(values, components.len()),
            components,
        })
    }

    /// The components, the root first and every other after its parent.
    pub fn components(&self) -> &[Component] {
        &self.components
    }

    /// The parents and children, for [`match_trees`](shapevote_matching::match_trees).
    pub fn structure(&self) -> &Tree {
        &self.structure
    }

    /// A component's weighted descriptors, one after another, if the tree has that component.
    pub fn descriptor(&self, component: usize) -> Option<Vec<f32>> {
        (component < self.components.len()).then(|| self.descriptors.row(component).collect())
    }

    /// The same tree with some of its descriptors, or other weights; no image is needed.
    ///
    /// Fails if it lacks one of them, or a weight is not positive and finite.
    pub fn reweighted(&self, descriptors: &[(Descriptor, f32)]) -> Result<Self, Error> {
        crate::options::check_descriptors(descriptors)?;
        let mut sources = Vec::new();
        for &(descriptor, weight) in descriptors {
            let held = self.described_by.iter().position(|held| held.0 == descriptor);
            let held = held.ok_or(Error::DifferentDescriptors)?;
            let start: usize = self.described_by[..held].iter().map(|d| d.0.dimensions()).sum();
            let factor = weight / self.described_by[held].1;
            sources.extend((start..start + descriptor.dimensions()).map(|at| (at, factor)));
        }
        let mut values = Vec::with_capacity(sources.len() * self.components.len());
        for component in 0..self.components.len() {
            let old: Vec<_> = self.descriptors.row(component).collect();
            values.extend(sources.iter().map(|&(at, factor)| old[at] * factor));
        }
        Self::new(self.components.clone(), descriptors, &values)
    }

    /// The sum of the components' weights: the tree's size in the four metrics.
    pub fn weight(&self) -> f64 {
        self.components.iter().map(|component| f64::from(component.weight)).sum()
    }
}
