use std::collections::BTreeSet;

use crate::origin::Sets;
use crate::store::Block;
use crate::{ExampleInfo, ShapeKind};

/// A library's examples and their classes. A class is a label's place in alphabetical order.
pub(crate) struct Catalogue {
    pub(crate) examples: Vec<ExampleInfo>,
    /// None for an example from format version 1.
    pub(crate) surfaces: Vec<Option<Block>>,
    pub(crate) sets: Sets,
    pub(crate) labels: Vec<String>,
    /// Each example's class.
    pub(crate) classes: Vec<Option<usize>>,
    pub(crate) class_sizes: Vec<usize>,
    /// Whether a whole query would find a whole example in every class.
    pub(crate) every_class_has_a_whole_shape: bool,
}

impl Catalogue {
    pub(crate) fn new(
        examples: Vec<ExampleInfo>,
        surfaces: Vec<Option<Block>>,
        sets: Sets,
    ) -> Self {
        let labels: BTreeSet<_> =
            examples.iter().filter_map(|example| example.label.as_ref()).collect();
        let labels: Vec<_> = labels.into_iter().cloned().collect();
        let classes: Vec<_> = examples
            .iter()
            .map(|example| labels.binary_search(example.label.as_ref()?).ok())
            .collect();
        let (mut class_sizes, mut has_whole) = (vec![0; labels.len()], vec![false; labels.len()]);
        for (example, &class) in examples.iter().zip(&classes) {
            if let Some(class) = class {
                class_sizes[class] += 1;
                has_whole[class] |= example.kind == ShapeKind::Whole;
            }
        }
        Self {
            examples,
            surfaces,
            sets,
            labels,
            classes,
            class_sizes,
            every_class_has_a_whole_shape: !has_whole.contains(&false),
        }
    }
}
