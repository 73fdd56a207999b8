use std::ops::Range;

use crate::{ComponentTree, Pixel};

/// Pixels side by side in one row, all of one node.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Run {
    /// Their columns.
    pub x: Range<usize>,
    /// Their row.
    pub y: usize,
    /// Their slice; 0 in a flat image.
    pub z: usize,
    /// Their places in the image's slice, to look them up in another image.
    pub pixels: Range<usize>,
    /// Their value.
    pub level: f64,
}

/// Something measured of every component, by [`ComponentTree::measure`].
///
/// A tuple of attributes is an attribute, so any number are measured in one pass.
///
/// ```
/// use shapevote_maxtree::{Area, Attribute, ComponentTree, Connectivity, Image, Run};
///
/// /// The sum of a second image over the component.
/// #[derive(Clone)]
/// struct Sum<'a>(&'a [f32], f32);
///
/// impl Attribute for Sum<'_> {
///     type Value = f32;
///     fn add(&mut self, run: &Run) {
///         self.1 += self.0[run.pixels.clone()].iter().sum::<f32>();
///     }
///     fn merge(&mut self, child: Self) {
///         self.1 += child.1;
///     }
///     fn value(&self) -> f32 {
///         self.1
///     }
/// }
///
/// let tree = ComponentTree::max_tree(&Image::new(&[1u8, 4, 4], [3, 1])?, Connectivity::Sides);
/// let measured = tree.measure((Area::default(), Sum(&[0.5, 1.0, 2.0], 0.0)));
/// assert_eq!(measured, [(3, 3.5), (2, 3.0)]);
/// # Ok::<(), shapevote_maxtree::Error>(())
/// ```
pub trait Attribute: Clone {
    /// What is kept of each node.
    type Value;

    /// Takes in some of the node's own pixels. All of them come before any child.
    fn add(&mut self, run: &Run);

    /// Takes in a finished child.
    fn merge(&mut self, child: Self);

    /// The result, once all pixels and children are in.
    fn value(&self) -> Self::Value;
}

impl<T: Pixel> ComponentTree<T> {
    /// Measures every node, in one pass over the pixels and one over the nodes.
    ///
    /// `empty` is the attribute of no pixels; each node starts from a clone of it.
    pub fn measure<A: Attribute>(&self, empty: A) -> Vec<A::Value> {
        let [width, height, _] = self.size;
        let mut attributes = vec![empty; self.node_count()];
        for (row, nodes) in self.node_map.chunks_exact(width.max(1)).enumerate() {
            let (y, z) = (row % height, row / height);
            let mut start = 0;
            while let Some(&node) = nodes.get(start) {
                let end = start + run_length(&nodes[start..]);
                if let Some(attribute) = attributes.get_mut(node as usize) {
                    let pixels = row * width + start..row * width + end;
                    let level = self.levels[node as usize].into();
                    attribute.add(&Run { x: start..end, y, z, pixels, level });
                }
                start = end;
            }
        }

        let mut values = Vec::with_capacity(attributes.len());
        while let Some(finished) = attributes.pop() {
            values.push(finished.value());
            let parent = self.parents[attributes.len()];
            if let Some(parent) = attributes.get_mut(parent as usize) {
                parent.merge(finished);
            }
        }
        values.reverse();
        values
    }
}

/// How often the first node repeats. Whole blocks compare as vectors.
#[inline]
fn run_length(nodes: &[u32]) -> usize {
    const BLOCK: usize = 8;
    let blocks = nodes.as_chunks::<BLOCK>().0.iter();
    let whole = BLOCK * blocks.take_while(|&&block| block == [nodes[0]; BLOCK]).count();
    whole + nodes[whole..].iter().take_while(|&&node| node == nodes[0]).count()
}

macro_rules! tuple_attribute {
    ($($name:ident $index:tt),*) => {
        impl<$($name: Attribute),*> Attribute for ($($name,)*) {
            type Value = ($($name::Value,)*);

            #[inline]
            fn add(&mut self, run: &Run) {
                $(self.$index.add(run);)*
            }

            fn merge(&mut self, child: Self) {
                $(self.$index.merge(child.$index);)*
            }

            fn value(&self) -> Self::Value {
                ($(self.$index.value(),)*)
            }
        }
    };
}

tuple_attribute!(A 0, B 1);
tuple_attribute!(A 0, B 1, C 2);
tuple_attribute!(A 0, B 1, C 2, D 3);
tuple_attribute!(A 0, B 1, C 2, D 3, E 4);

/// The attribute that counts a component's pixels.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Area(usize);

impl Attribute for Area {
    type Value = usize;

    #[inline]
    fn add(&mut self, run: &Run) {
        self.0 += run.x.len();
    }

    fn merge(&mut self, child: Self) {
        self.0 += child.0;
    }

    fn value(&self) -> usize {
        self.0
    }
}

/// The attribute that gives the smallest upright box around a component.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct BoundingBox {
    /// The least `[x, y, z]` of any pixel.
    pub min: [usize; 3],
    /// The greatest `[x, y, z]` of any pixel.
    pub max: [usize; 3],
}

impl Default for BoundingBox {
    fn default() -> Self {
        Self { min: [usize::MAX; 3], max: [0; 3] }
    }
}

impl Attribute for BoundingBox {
    type Value = Self;

    #[inline]
    fn add(&mut self, run: &Run) {
        self.merge(Self { min: [run.x.start, run.y, run.z], max: [run.x.end - 1, run.y, run.z] });
    }

    #[inline]
    fn merge(&mut self, child: Self) {
        for axis in 0..3 {
            self.min[axis] = self.min[axis].min(child.min[axis]);
            self.max[axis] = self.max[axis].max(child.max[axis]);
        }
    }

    fn value(&self) -> Self {
        *self
    }
}
