use shapevote_geometry::DepthImage;
use shapevote_maxtree::{Moments, NO_NODE};

use crate::describe::Describer;
use crate::peaks::Peaks;
use crate::{Component, Error, ShapeTree, ShapeTreeOptions, Weighting};

/// Turns depth images into shape trees.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct TreeBuilder {
    options: ShapeTreeOptions,
}

/// The max-tree's nodes that are large enough, with each jump of several levels made a chain.
struct Chains {
    components: Vec<Component>,
    /// Of each component.
    nodes: Vec<usize>,
    /// Of each node: the last link of its chain, or of its nearest ancestor's if it was dropped.
    ends: Vec<usize>,
}

impl TreeBuilder {
    /// A builder with the default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Fails if an option is out of range.
    pub fn with_options(options: &ShapeTreeOptions) -> Result<Self, Error> {
        options.check()?;
        Ok(Self { options: options.clone() })
    }

    /// The image's shape tree.
    ///
    /// Fails if it has no reading, or more than [`ShapeTree::MAX_COMPONENTS`], which the default
    /// options never give.
    pub fn build(&self, image: &DepthImage) -> Result<ShapeTree, Error> {
        let peaks = Peaks::new(image, &self.options)?;
        let moments = peaks.tree.measure(Moments::default());
        let Chains { components, nodes, .. } = self.chains(&peaks, &moments)?;
        let values = Describer::new(&peaks, &moments, &self.options).describe(&components, &nodes);
        ShapeTree::new(components, &self.options.descriptors, &values)
    }

    /// For each pixel, the smallest component of the image's tree that holds it.
    ///
    /// Fails as [`build`](Self::build) does.
    pub fn component_map(&self, image: &DepthImage) -> Result<Vec<Option<u16>>, Error> {
        let peaks = Peaks::new(image, &self.options)?;
        let ends = self.chains(&peaks, &peaks.tree.measure(Moments::default()))?.ends;
        let component = |node| (node != NO_NODE).then(|| ends[node as usize] as u16);
        Ok(peaks.original_nodes(image).map(component).collect())
    }

    fn chains(&self, peaks: &Peaks, moments: &[Moments]) -> Result<Chains, Error> {
        let (parents, levels) = (peaks.tree.parents(), peaks.tree.levels());
        let relative_area = |node: usize| (moments[node].area() / moments[0].area()) as f32;
        let links = |node: usize| match node {
            0 => 1,
            _ if relative_area(node) < self.options.least_area => 0,
            _ => usize::from(levels[node] - levels[parents[node] as usize]),
        };
        let count = (0..parents.len()).map(links).sum();
        if count > ShapeTree::MAX_COMPONENTS {
            return Err(Error::TooManyComponents(count));
        }

        let mut chains = Chains { components: vec![], nodes: vec![], ends: vec![0; parents.len()] };
        for (node, &parent) in parents.iter().enumerate() {
            let mut end = chains.ends[parent as usize];
            let [x, y, _] = moments[node].centroid();
            for _ in 0..links(node) {
                chains.components.push(Component {
                    parent: end,
                    level: chains.components.get(end).map_or(0, |parent| parent.level + 1),
                    relative_area: relative_area(node),
                    centroid: peaks.original_place([x, y]).map(|at| at as f32),
                    weight: 1.0,
                });
                chains.nodes.push(node);
                end = chains.components.len() - 1;
            }
            chains.ends[node] = end;
        }
        weigh(&mut chains.components, self.options.weighting);
        Ok(chains)
    }
}

fn weigh(components: &mut [Component], weighting: Weighting) {
    if let (Weighting::BySize { root_share }, [root, others @ ..]) = (weighting, components) {
        let size = |component: &Component| component.relative_area.sqrt();
        let per_size = (1.0 - root_share) / others.iter().map(size).sum::<f32>();
        others.iter_mut().for_each(|component| component.weight = size(component) * per_size);
        root.weight = root_share;
    }
}
