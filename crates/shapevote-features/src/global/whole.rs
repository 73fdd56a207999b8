//! The description of a whole shape.

use nalgebra::Point3;
use shapevote_geometry::{Orientation, PointTree, farthest_keypoints, stratified_indices};

use super::bins::{hellinger, mean_and_spread};
use super::contexts::{self, ANGLES};
use super::surface::NormalisedSurface;
use super::{depth_hog, frames, normal_grid, pair_histogram};
use crate::Error;

/// Points that get normals. Meshes are sampled no finer than sparse clouds come, and their
/// normals are fitted as widely as noise needs, so that both are described alike.
const POINTS: usize = 2048;
const NORMAL_NEIGHBOURS: usize = 20;

/// Denoising does less for a sparse cloud, so its normals are fitted more widely.
const SPARSE_NEIGHBOURS: usize = 32;

/// Wider planes would flatten thin parts.
const DENOISING_NEIGHBOURS: usize = 12;

const VIEW_POINTS: usize = 4096;
const FACET_POINTS: usize = 8192;

pub(super) const KEYPOINTS: usize = 48;
const SHELLS: usize = 12;

/// These shells reach about the shape's size. The innermost holds too few points.
const NEAR_SHELLS: std::ops::Range<usize> = 1..7;

pub(super) const CONTEXT_LEN: usize = SHELLS * 8;
pub(super) const LOCAL_LEN: usize = (NEAR_SHELLS.end - NEAR_SHELLS.start) * ANGLES;

/// The length of [`ShapeDescriptors::embedding`].
pub const EMBEDDING_LEN: usize = 165 + 261 + 2 * CONTEXT_LEN;

/// Brings the embedding's three parts to about the same spread among ordinary shapes.
const EMBEDDING_WEIGHTS: [f32; 3] = [1.2, 0.8, 1.4];

/// The descriptors of a whole shape; [`Descriptor`](crate::Descriptor) gives their layouts.
///
/// ```
/// use shapevote_features::{EMBEDDING_LEN, NormalisedSurface, ShapeDescriptors};
/// use shapevote_geometry::Mesh;
///
/// let corners = [[0.0, 0.0, 0.0], [3.0, 0.0, 0.0], [0.0, 2.0, 0.0], [0.0, 0.0, 1.0]];
/// let mesh = Mesh::new(&corners, vec![[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])?;
/// let descriptors = ShapeDescriptors::new(&NormalisedSurface::of_mesh(&mesh)?)?;
/// assert_eq!(descriptors.embedding().len(), EMBEDDING_LEN);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ShapeDescriptors {
    /// Histograms of oriented gradients (Dalal and Triggs 2005) of six depth views along the
    /// principal axes.
    pub depth_hog: Vec<f32>,
    /// Histograms of normals in a grid, along the axes that most of the surface faces.
    pub normal_grid: Vec<f32>,
    /// For each keypoint, where all the rest of the shape lies (Belongie et al. 2002), by point-pair
    /// features.
    pub shape_contexts: Vec<f32>,
    /// For each keypoint, the same of its surroundings, in more detail.
    pub local_pairs: Vec<f32>,
}

impl ShapeDescriptors {
    /// It takes about two milliseconds, whatever the shape.
    pub fn new(surface: &NormalisedSurface) -> Result<Self, Error> {
        let mut dense = surface.sample(VIEW_POINTS);
        let neighbours =
            if dense.len() < VIEW_POINTS { SPARSE_NEIGHBOURS } else { NORMAL_NEIGHBOURS };
        if surface.facets.is_none() {
            dense = denoised(&filled(dense)?)?;
        }
        let points: Vec<_> =
            stratified_indices(dense.len(), POINTS).map(|index| dense[index]).collect();
        let tree = PointTree::new(&points);
        let normals = tree.normals(neighbours, Orientation::Either)?;
        let (points, normals) = (in_order(&tree, &points), in_order(&tree, &normals));
        let aligned = || {
            let [principal, facing] = frames::principal_and_facing(&surface.points, &normals);
            (
                depth_hog::describe(&dense, &principal),
                normal_grid::describe(&points, &normals, &facing),
            )
        };
        let local = || {
            let farthest = farthest_keypoints(&points, KEYPOINTS);
            let mut keypoints: Vec<_> =
                farthest.iter().cycle().take(KEYPOINTS).map(|&index| index as usize).collect();
            keypoints.sort_unstable();
            contexts::histograms::<SHELLS>(&points, &normals, &keypoints)
        };
        let ((views, grid), histograms) = rayon::join(aligned, local);
        let mut contexts: Vec<f32> =
            histograms.iter().flatten().flat_map(contexts::coarser).collect();
        let mut parts: Vec<f32> = histograms
            .iter()
            .flat_map(|shells| shells[NEAR_SHELLS].as_flattened())
            .copied()
            .collect();
        contexts.chunks_exact_mut(CONTEXT_LEN).for_each(hellinger);
        parts.chunks_exact_mut(LOCAL_LEN).for_each(hellinger);
        Ok(Self {
            depth_hog: views,
            normal_grid: grid,
            shape_contexts: contexts,
            local_pairs: parts,
        })
    }

    /// One vector of unit length that needs no alignment.
    pub fn embedding(&self) -> Vec<f32> {
        let [views, grid, contexts] = EMBEDDING_WEIGHTS;
        let mut embedding: Vec<f32> = (depth_hog::ORDERS
            .without_signs(&self.depth_hog)
            .map(|value| value * views))
        .chain(normal_grid::ORDERS.without_signs(&self.normal_grid).map(|value| value * grid))
        .chain(
            mean_and_spread(&self.shape_contexts, CONTEXT_LEN)
                .into_iter()
                .map(|value| value * contexts),
        )
        .collect();
        let length = embedding.iter().map(|value| value * value).sum::<f32>().sqrt();
        embedding.iter_mut().for_each(|value| *value /= length);
        embedding
    }
}

impl NormalisedSurface {
    /// The surflet-pair histogram (Wahl et al. 2003) of a mesh's exact normals; all 0 for a cloud.
    pub fn facet_pairs(&self) -> Vec<f32> {
        let Some(facets) = &self.facets else { return vec![0.0; pair_histogram::FACETS.len()] };
        let sample = stratified_indices(facets.len(), FACET_POINTS);
        let (points, normals): (Vec<_>, Vec<_>) =
            sample.map(|index| (self.points[index], facets[index])).unzip();
        pair_histogram::FACETS.describe(&points, &normals)
    }
}

/// Adds points between neighbours until there are [`POINTS`], so that sparse clouds have no gaps.
fn filled(mut points: Vec<Point3<f32>>) -> Result<Vec<Point3<f32>>, Error> {
    let count = points.len();
    if count < POINTS {
        let (graph, mut rng) =
            (PointTree::new(&points).neighbour_graph(7)?, fastrand::Rng::with_seed(0));
        for index in (0..count).cycle().take(POINTS - count) {
            let other =
                rng.choice(&graph.neighbours(index)[1..]).map_or(index, |&other| other as usize);
            points.push(points[index].lerp(&points[other], 0.25 + 0.35 * rng.f32()));
        }
    }
    Ok(points)
}

/// Moves each point onto the plane of its neighbours.
fn denoised(points: &[Point3<f32>]) -> Result<Vec<Point3<f32>>, Error> {
    let (tree, k) = (PointTree::new(points), DENOISING_NEIGHBOURS);
    let (graph, normals) = (tree.neighbour_graph(k)?, tree.normals(k, Orientation::Either)?);
    let moved = points.iter().zip(normals).enumerate().map(|(index, (point, normal))| {
        let around = graph.neighbours(index);
        let height: f32 =
            around.iter().map(|&other| (points[other as usize] - point).dot(&normal)).sum();
        point + normal * (height / around.len() as f32)
    });
    Ok(moved.collect())
}

/// In a tree's order, points that follow each other are close.
fn in_order<T: Copy>(tree: &PointTree, values: &[T]) -> Vec<T> {
    tree.order().iter().map(|&index| values[index as usize]).collect()
}
