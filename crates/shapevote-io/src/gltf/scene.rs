//! Where the nodes of a document lie.

use std::collections::BTreeSet;

use nalgebra::Matrix4;

use super::document::{Document, item};
use crate::Error;

/// A node, and its place in the scene.
pub(super) type Placed = (usize, Matrix4<f64>);

/// The nodes of the default scene or, if there is no scene, all.
pub(super) fn shown(document: &Document) -> Result<Vec<Placed>, Error> {
    if document.scenes.is_empty() {
        return all(document);
    }
    walk(document, &item(&document.scenes, document.scene, "scene")?.nodes)
}

pub(super) fn all(document: &Document) -> Result<Vec<Placed>, Error> {
    let children: BTreeSet<_> = document.nodes.iter().flat_map(|it| &it.children).collect();
    let roots = (0..document.nodes.len()).filter(|node| !children.contains(node));
    walk(document, &roots.collect::<Vec<_>>())
}

fn walk(document: &Document, roots: &[usize]) -> Result<Vec<Placed>, Error> {
    let mut pending: Vec<_> = roots.iter().rev().map(|&it| (it, Matrix4::identity())).collect();
    let (mut placed, mut seen) = (Vec::new(), vec![false; document.nodes.len()]);
    while let Some((index, scene_from_parent)) = pending.pop() {
        let node = item(&document.nodes, index, "node")?;
        if std::mem::replace(&mut seen[index], true) {
            return Err(Error::Malformed(format!("node {index} has more than one parent")));
        }
        let scene_from_node = scene_from_parent * node.parent_from_node();
        placed.push((index, scene_from_node));
        pending.extend(node.children.iter().rev().map(|&child| (child, scene_from_node)));
    }
    Ok(placed)
}
