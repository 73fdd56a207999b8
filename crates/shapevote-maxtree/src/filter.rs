use crate::{ComponentTree, Pixel};

/// What a filter does with the nodes above one that fails (Salembier and Wilkinson 2009).
///
/// The rules agree if a node never passes where its parent fails, as with a least area.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Rule {
    /// They keep their levels if they pass.
    Direct,
    /// They keep their contrast if they pass, and sink by the height of what was removed.
    /// This is the rule for shape attributes such as elongation.
    Subtractive,
    /// They are all removed.
    Min,
    /// If any of them passes, the failing node is kept too.
    Max,
}

impl<T: Pixel> ComponentTree<T> {
    /// The image without the nodes for which `keep` is false; the root always stays.
    ///
    /// Masked pixels come out as 0, or NaN in a float image.
    pub fn filter(&self, rule: Rule, keep: impl FnMut(usize) -> bool) -> Vec<T> {
        let mut kept: Vec<bool> = (0..self.node_count()).map(keep).collect();
        if let Some(root) = kept.first_mut() {
            *root = true;
        }
        match rule {
            Rule::Min => self.edges().for_each(|(node, parent)| kept[node] &= kept[parent]),
            Rule::Max => self.edges().rev().for_each(|(node, parent)| kept[parent] |= kept[node]),
            Rule::Direct | Rule::Subtractive => {}
        }
        let mut levels = self.levels.clone();
        for (node, parent) in self.edges() {
            if !kept[node] {
                levels[node] = levels[parent];
            } else if rule == Rule::Subtractive {
                let sunk = self.levels[parent].into() - levels[parent].into();
                levels[node] = T::from_f64(self.levels[node].into() - sunk);
            }
        }
        self.paint(&levels, T::MISSING)
    }
}
