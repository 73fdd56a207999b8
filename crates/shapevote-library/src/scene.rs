//! Says what each object in a scan is.

use rayon::prelude::*;
use shapevote_geometry::Shape;
use shapevote_segment::{Object, segment};

use crate::{Classification, Error, Library};

/// More pieces that touch are a heap, and no single thing.
const MOST_PIECES: usize = 8;

/// An object of a scan, and what it is.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SceneObject {
    /// Its points and its box.
    pub object: Object,
    /// What it is, or that it is unknown.
    pub classification: Classification,
}

/// Pieces that are taken as one object.
struct Group {
    pieces: Vec<usize>,
    found: SceneObject,
}

impl Library {
    /// Cuts a scan into its objects, as [`segment`] does, and classifies each; the largest comes first.
    ///
    /// Pieces that touch, such as a bolt's head and its shank, are joined if the library knows them
    /// better together than apart. Specks that have no surface are left out.
    ///
    /// Fails if the scan has no reading, or the library has no labels.
    pub fn classify_scene(&self, scene: &Shape) -> Result<Vec<SceneObject>, Error> {
        if self.labels().is_empty() {
            return Err(Error::NoLabels);
        }
        let pieces = segment(scene)?.objects;
        let heaps = heaps(&pieces).into_par_iter().map(|heap| self.grouped(&heap, &pieces));
        let groups = heaps.collect::<Result<Vec<_>, _>>()?.into_iter().flatten();
        let mut objects: Vec<_> = groups.map(|group| group.found).collect();
        objects.sort_by_key(|found| std::cmp::Reverse(points(&found.object)));
        Ok(objects)
    }

    fn group(&self, pieces: Vec<usize>, all: &[Object]) -> Result<Option<Group>, Error> {
        let object = Object::union(pieces.iter().map(|&piece| &all[piece]))?;
        match self.classify_object(&object, None) {
            Ok(classification) => {
                Ok(Some(Group { pieces, found: SceneObject { object, classification } }))
            }
            Err(Error::TooFewPoints { .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Tries the whole heap as one object, and else each pair of its pieces that touch.
    fn grouped(&self, heap: &[usize], all: &[Object]) -> Result<Vec<Group>, Error> {
        let pairs = heap.iter().flat_map(|&a| {
            all[a].neighbours.iter().filter(move |&&b| a < b).map(move |&b| vec![a, b])
        });
        let whole = (3..=MOST_PIECES).contains(&heap.len()).then(|| heap.to_vec());
        let trials: Vec<_> =
            heap.iter().map(|&piece| vec![piece]).chain(pairs).chain(whole).collect();
        let groups = trials.into_par_iter().map(|pieces| self.group(pieces, all));
        let groups = groups.collect::<Result<Vec<_>, _>>()?.into_iter().flatten();
        let (alone, joined): (Vec<_>, Vec<_>) = groups.partition(|group| group.pieces.len() == 1);
        // Summed over the points: how much stranger the pieces are apart than together.
        let gain = |group: &Group| {
            let apart = alone.iter().filter(|it| group.pieces.contains(&it.pieces[0]));
            let strangeness =
                |it: &Group| it.found.classification.novelty * points(&it.found.object) as f32;
            apart.map(strangeness).sum::<f32>() - strangeness(group)
        };
        let known = joined.into_iter().filter(|group| !group.found.classification.unknown);
        let mut joined: Vec<_> =
            known.map(|group| (gain(&group), group)).filter(|it| it.0 > 0.0).collect();
        joined.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (mut taken, mut chosen) = (Vec::new(), Vec::new());
        for group in joined.into_iter().map(|it| it.1).chain(alone) {
            if group.pieces.iter().all(|piece| !taken.contains(piece)) {
                taken.extend(&group.pieces);
                chosen.push(group);
            }
        }
        Ok(chosen)
    }
}

/// The sets of pieces that touch each other, directly or not.
fn heaps(pieces: &[Object]) -> Vec<Vec<usize>> {
    let (mut is_met, mut heaps) = (vec![false; pieces.len()], Vec::new());
    for first in 0..pieces.len() {
        let (mut heap, mut waiting) = (Vec::new(), vec![first]);
        while let Some(piece) = waiting.pop() {
            if !std::mem::replace(&mut is_met[piece], true) {
                heap.push(piece);
                waiting.extend(&pieces[piece].neighbours);
            }
        }
        heaps.extend((!heap.is_empty()).then_some(heap));
    }
    heaps
}

/// Of a mesh, those that were sampled: an object may lie between its vertices.
fn points(object: &Object) -> usize {
    if let Shape::Cloud(cloud) = &object.shape { cloud.len() } else { 0 }
}
