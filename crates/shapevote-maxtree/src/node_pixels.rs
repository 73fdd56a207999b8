use crate::{Area, ComponentTree, Pixel};

/// The pixels of every node, as slices of one array; see [`ComponentTree::node_pixels`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NodePixels {
    pixels: Vec<u32>,
    /// Where each node's pixels start, where its own start after its children's, and their end.
    bounds: Vec<[u32; 3]>,
}

impl NodePixels {
    /// The places in the image of a component's pixels; none for a node that the tree lacks.
    pub fn component(&self, node: usize) -> &[u32] {
        let [start, _, end] = self.bounds.get(node).copied().unwrap_or_default();
        &self.pixels[start as usize..end as usize]
    }

    /// Those of them that are in none of its children, in rising order.
    pub fn own(&self, node: usize) -> &[u32] {
        let [_, start, end] = self.bounds.get(node).copied().unwrap_or_default();
        &self.pixels[start as usize..end as usize]
    }
}

impl<T: Pixel> ComponentTree<T> {
    /// Lists the pixels of all nodes at once, in linear time and 4 bytes a pixel.
    ///
    /// ```
    /// use shapevote_maxtree::{ComponentTree, Connectivity, Image};
    ///
    /// let image = Image::new(&[0u8, 3, 8, 3], [4, 1])?;
    /// let pixels = ComponentTree::max_tree(&image, Connectivity::Sides).node_pixels();
    /// assert_eq!((pixels.component(1), pixels.own(1)), (&[2, 1, 3][..], &[1, 3][..]));
    /// # Ok::<(), shapevote_maxtree::Error>(())
    /// ```
    pub fn node_pixels(&self) -> NodePixels {
        let areas = self.measure(Area::default());
        let mut bounds = vec![[0; 3]; self.node_count()];
        for (node, parent) in self.edges() {
            bounds[node] = [bounds[parent][1]; 3];
            bounds[parent][1] += areas[node] as u32;
            bounds[parent][2] = bounds[parent][1];
        }
        let mut pixels = vec![0; areas.first().copied().unwrap_or(0)];
        for (&node, pixel) in self.node_map.iter().zip(0..) {
            if let Some([_, _, end]) = bounds.get_mut(node as usize) {
                pixels[*end as usize] = pixel;
                *end += 1;
            }
        }
        NodePixels { pixels, bounds }
    }
}
