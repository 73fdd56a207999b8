//! The points of a scene that vote for one model.

use shapevote_registration::stages::{Sides, Surfel, thin};

use crate::tuning::{COARSEST_SPACING, SAME_DIRECTION};
use crate::verify::Verifier;

/// A scene's surfels and edges, a voting step apart.
#[derive(Debug, Clone, Default)]
pub(crate) struct SampledPoints {
    pub(crate) surfels: Vec<Surfel>,
    /// For each, one of the scan's points there.
    pub(crate) points: Vec<u32>,
}

impl SampledPoints {
    /// From the layer's cells and edges, less the background planes.
    pub(crate) fn new(verifier: &Verifier<'_>) -> Self {
        let Verifier { model, layer, scene, .. } = verifier;
        let is_resolved = |&index: &u32| {
            scene.resolution_at(&layer.surfel(index).position).spacing
                < COARSEST_SPACING * model.diameter
        };
        let has_edges = scene.view.is_some() || model.has_flat_face();
        let edges = (layer.cells.len() as u32..layer.len() as u32).filter(|_| has_edges);
        let edges: Vec<u32> = edges.filter(is_resolved).collect();
        // Many flat parts that touch are as large as a table, so planes vote just inside their edges.
        let (mut is_near_edge, mut around) = (vec![false; layer.len()], Vec::new());
        for edge in edges.iter().filter(|_| model.has_flat_face()).map(|&edge| layer.surfel(edge)) {
            let inside = edge.position - edge.normal * 1.5 * layer.size;
            layer.tree.within(&inside, 1.5 * layer.size, &mut around);
            around.iter().for_each(|&index| is_near_edge[index as usize] = true);
        }
        let background = model.least_background();
        let votes = |&cell: &u32| {
            (layer.planes.area_at(cell) < background || is_near_edge[cell as usize])
                && layer.patches.has_plane(cell as usize)
        };
        let cells: Vec<_> =
            (0..layer.cells.len() as u32).filter(votes).filter(is_resolved).collect();
        let mut sampled = Self::default();
        sampled.add(verifier, &cells, scene.sides());
        sampled.add(verifier, &edges, Sides::Known);
        sampled
    }

    fn add(&mut self, verifier: &Verifier<'_>, indices: &[u32], sides: Sides) {
        let step = verifier.model.voting_step;
        // Lone surfels are mostly the blur of an edge.
        let fewest = if step > 2.2 * verifier.layer.size { 2 } else { 1 };
        let surfels: Vec<_> = indices.iter().map(|&index| *verifier.layer.surfel(index)).collect();
        let groups = thin(&surfels, step, SAME_DIRECTION, sides);
        for group in groups.iter().filter(|group| group.count >= fewest) {
            let point = verifier.layer.points(indices[group.member as usize])[0];
            let back = (sides == Sides::Unknown).then(|| group.mean.flipped());
            for surfel in std::iter::once(group.mean).chain(back) {
                self.surfels.push(surfel);
                self.points.push(point);
            }
        }
    }
}
