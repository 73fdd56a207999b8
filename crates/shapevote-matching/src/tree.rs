use crate::Error;

/// A rooted tree, ready to be matched any number of times.
///
/// ```
/// use shapevote_matching::Tree;
///
/// let tree = Tree::from_parents(&[0, 0, 0, 2])?;
/// assert_eq!((tree.root(), tree.children(0)), (0, &[1, 2][..]));
/// # Ok::<(), shapevote_matching::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tree {
    parents: Vec<u32>,
    /// Breadth first, so parents come before children and siblings are together.
    order: Vec<u32>,
    /// Each node's children, as a range of `order`.
    families: Vec<[u32; 2]>,
}

impl Tree {
    /// A tree from each node's parent, in any order; the root is its own parent.
    ///
    /// Fails unless every node leads to one root.
    pub fn from_parents(parents: &[u32]) -> Result<Self, Error> {
        let parent = |node: &u32| parents[*node as usize];
        let count = u32::try_from(parents.len()).map_err(|_| Error::NotATree)?;
        let root = (0..count).find(|node| parent(node) == *node).ok_or(Error::NotATree)?;
        let mut by_parent: Vec<u32> = (0..count).filter(|&node| node != root).collect();
        by_parent.sort_by_key(parent);

        let mut order = vec![root];
        let mut families = vec![[0; 2]; parents.len()];
        for at in 0..parents.len() {
            let node = *order.get(at).ok_or(Error::NotATree)?;
            let from_first = &by_parent[by_parent.partition_point(|other| parent(other) < node)..];
            let start = order.len() as u32;
            order.extend(from_first.iter().take_while(|other| parent(other) == node));
            families[node as usize] = [start, order.len() as u32];
        }
        Ok(Self { parents: parents.to_vec(), order, families })
    }

    /// The number of nodes, at least one.
    pub fn node_count(&self) -> usize {
        self.parents.len()
    }

    /// The node that is its own parent.
    pub fn root(&self) -> usize {
        self.order[0] as usize
    }

    /// Each node's parent.
    pub fn parents(&self) -> &[u32] {
        &self.parents
    }

    /// A node's children, in rising order; none for a node that the tree does not have.
    #[inline]
    pub fn children(&self, node: usize) -> &[u32] {
        let [start, end] = self.families.get(node).copied().unwrap_or_default();
        &self.order[start as usize..end as usize]
    }

    pub(crate) fn top_down(&self) -> &[u32] {
        &self.order
    }
}
