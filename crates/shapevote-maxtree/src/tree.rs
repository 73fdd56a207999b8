use fearless_simd::Level;

use crate::build::{Leaves, build};
use crate::error::check_length;
use crate::{Connectivity, Error, Image, Pixel};

/// In a [node map](ComponentTree::node_map), a pixel that belongs to no component.
pub const NO_NODE: u32 = u32::MAX;

/// A max-tree or a min-tree: an array of parents, with each node's level beside it.
///
/// Node 0 is the root and its own parent; every other node comes after its parent. The root holds
/// every pixel that is not masked out, even in separate pieces. With no such pixel there is no node.
#[derive(Debug, Clone, PartialEq)]
pub struct ComponentTree<T> {
    pub(crate) size: [usize; 3],
    pub(crate) parents: Vec<u32>,
    pub(crate) levels: Vec<T>,
    pub(crate) node_map: Vec<u32>,
}

impl<T: Pixel> ComponentTree<T> {
    /// The tree of the components at or above each level; its leaves are the bright spots.
    ///
    /// Time and memory are linear in the pixels, but types wider than 16 bits are sorted first.
    pub fn max_tree(image: &Image<T>, connectivity: Connectivity) -> Self {
        build(Level::new(), image, connectivity, Leaves::Maxima)
    }

    /// The tree of the components at or below each level; its leaves are the dark spots.
    pub fn min_tree(image: &Image<T>, connectivity: Connectivity) -> Self {
        build(Level::new(), image, connectivity, Leaves::Minima)
    }

    /// The `[width, height, depth]` of the image; a flat one has depth 1.
    pub fn size(&self) -> [usize; 3] {
        self.size
    }

    /// The number of nodes.
    pub fn node_count(&self) -> usize {
        self.parents.len()
    }

    /// Each node's parent.
    pub fn parents(&self) -> &[u32] {
        &self.parents
    }

    /// Each node's level: the value of the pixels that it has and its children do not.
    pub fn levels(&self) -> &[T] {
        &self.levels
    }

    /// For each pixel, the smallest component that holds it, or [`NO_NODE`].
    pub fn node_map(&self) -> &[u32] {
        &self.node_map
    }

    /// An image in which each pixel has its node's value, and masked pixels have `masked`.
    ///
    /// Fails unless there is one value a node.
    ///
    /// ```
    /// use shapevote_maxtree::{Area, ComponentTree, Connectivity, Image};
    ///
    /// let tree = ComponentTree::max_tree(&Image::new(&[1u8, 4, 4], [3, 1])?, Connectivity::Sides);
    /// assert_eq!(tree.reconstruct(&tree.measure(Area::default()), 0)?, [3, 2, 2]);
    /// # Ok::<(), shapevote_maxtree::Error>(())
    /// ```
    pub fn reconstruct<V: Copy>(&self, values: &[V], masked: V) -> Result<Vec<V>, Error> {
        check_length("node values", values.len(), self.node_count())?;
        Ok(self.paint(values, masked))
    }

    pub(crate) fn paint<V: Copy>(&self, values: &[V], masked: V) -> Vec<V> {
        self.node_map.iter().map(|&node| *values.get(node as usize).unwrap_or(&masked)).collect()
    }

    /// Every `(node, parent)` but the root's, parents first.
    pub(crate) fn edges(&self) -> impl DoubleEndedIterator<Item = (usize, usize)> {
        self.parents.iter().map(|&parent| parent as usize).enumerate().skip(1)
    }
}
