//! The cells that are no support, grouped into objects.

use std::cell::LazyCell;

use nalgebra::Point3;
use shapevote_geometry::PointTree;

use crate::cells::Cells;
use crate::links::links;
use crate::merging::{Clusters, Link};
use crate::pieces::{Occluders, Piece};
use crate::supports::Support;

/// A short boundary says little, so each starts with this many links that cost as much as a seam.
const DOUBT: f32 = 4.0;

/// With less area, in squared point spacings, a piece that touches another is part of it.
const FRAGMENT: f32 = 1280.0;

/// With fewer points, a thing that stands alone is noise, or the rest of a face that was seen edge-on.
const FEWEST_POINTS: usize = 80;

/// A seam that costs less is none, if the pieces on its sides are flush.
const FAINT: f32 = 1.3;

/// The nearest pieces that one may belong with.
const NEARBY: usize = 12;

pub(crate) struct Region {
    pub(crate) cells: Vec<u32>,
    /// The regions that it touches.
    pub(crate) neighbours: Vec<usize>,
}

pub(crate) fn regions(
    cells: &Cells,
    supports: &[Support],
    owners: &[Option<u8>],
    sensor: Option<Point3<f32>>,
) -> Vec<Region> {
    let members: Vec<_> =
        (0..cells.len() as u32).filter(|&cell| owners[cell as usize].is_none()).collect();
    let mut clusters = Clusters::new(members.len(), links(cells, &members));
    let mean = |link: &Link| (link.cost + DOUBT) / (link.count + DOUBT);
    // In steps, so that no cluster crosses a crease while it has flatter ways to grow.
    for most in [0.7, 1.0] {
        clusters.merge(|link, _| Some(mean(link)).filter(|&cost| cost < most));
    }
    clusters.merge(|link, size| {
        (size as f32 * cells.spacings.powi(2) < FRAGMENT).then(|| mean(link) / link.count.sqrt())
    });
    let objects = |clusters: &Clusters| {
        let mut groups = clusters.groups();
        groups
            .iter_mut()
            .for_each(|group| group.1.iter_mut().for_each(|node| *node = members[*node as usize]));
        groups.retain(|(_, group)| {
            group.iter().map(|&cell| cells.grid.members(cell as usize).len()).sum::<usize>()
                >= FEWEST_POINTS
                && !is_furniture(group, cells, supports, owners)
        });
        groups
    };
    let pieces = objects(&clusters);
    let pairs = belonging_together(&pieces, clusters.links(), cells, sensor);
    clusters.join(pairs);
    let objects = objects(&clusters);
    let place = |cluster: u32| objects.binary_search_by_key(&cluster, |it| it.0).ok();
    let mut neighbours = vec![Vec::new(); objects.len()];
    for link in clusters.links() {
        if let [Some(a), Some(b)] = link.ends.map(place) {
            neighbours[a].push(b);
            neighbours[b].push(a);
        }
    }
    let regions = objects.into_iter().zip(neighbours);
    regions.map(|((_, cells), neighbours)| Region { cells, neighbours }).collect()
}

/// Pairs of pieces, by their clusters, that are flush, or the two sides of a vessel or of an occluder.
fn belonging_together(
    groups: &[(u32, Vec<u32>)],
    links: &[Link],
    cells: &Cells,
    sensor: Option<Point3<f32>>,
) -> Vec<[u32; 2]> {
    let pieces: Vec<_> = groups.iter().map(|(_, members)| Piece::new(members, cells)).collect();
    let piece =
        |cluster: u32| Some(&pieces[groups.binary_search_by_key(&cluster, |it| it.0).ok()?]);
    let is_flush = |link: &&Link| {
        let ends = piece(link.ends[0]).zip(piece(link.ends[1]));
        link.cost < FAINT * link.count
            && ends.is_some_and(|(a, b)| a.continues(b) && b.continues(a))
    };
    let mut pairs: Vec<_> = links.iter().filter(is_flush).map(|link| link.ends).collect();
    let all = || groups.iter().flat_map(|(_, members)| members).copied().collect::<Vec<_>>();
    let occluders = LazyCell::new(|| sensor.map(|sensor| Occluders::new(&all(), cells, sensor)));
    let is_hidden = |a, b| occluders.as_ref().is_some_and(|it| it.hide_gap(a, b, cells));
    let centroids: Vec<_> = pieces.iter().map(|piece| piece.centroid).collect();
    let Ok(nearby) = PointTree::new(&centroids).neighbour_graph(NEARBY) else { return pairs };
    for (own, a) in pieces.iter().enumerate() {
        for other in nearby.neighbours(own).iter().map(|&other| other as usize) {
            let (b, is_smaller) =
                (&pieces[other], (groups[own].1.len(), own) < (groups[other].1.len(), other));
            if a.is_lining_of(b) || is_smaller && a.continues(b) && is_hidden(a, b) {
                pairs.push([groups[own].0, groups[other].0]);
            }
        }
    }
    pairs
}

/// Whether it is level with a support, or hangs from one as a table's edge does.
fn is_furniture(piece: &[u32], cells: &Cells, supports: &[Support], owners: &[Option<u8>]) -> bool {
    supports.iter().zip(0..).any(|(support, number)| {
        let levels = || piece.iter().map(|&it| support.level(&cells.surfel(it).position, cells));
        let mostly = |count: usize| 4 * count > 3 * piece.len();
        let touches = || {
            let mut around = piece.iter().flat_map(|&cell| cells.patches.touching(cell as usize));
            around.any(|&cell| owners[cell as usize] == Some(number))
        };
        mostly(levels().filter(|level| level.abs() < 1.0).count())
            || mostly(levels().filter(|&level| level < 1.0).count()) && touches()
    })
}
