use nalgebra::{Point3, distance_squared};

use super::PointTree;
use crate::fixtures::{levels, random_points};

fn awkward_clouds() -> Vec<Vec<Point3<f32>>> {
    let grid = (0..700)
        .map(|i| Point3::new((i % 10) as f32, (i / 10 % 10) as f32, (i / 100) as f32) * 0.1);
    let mut stray = random_points(500, 3);
    stray.push(Point3::new(1e7, 0.0, 0.0));
    let mut clouds = vec![grid.collect(), stray, vec![Point3::new(0.5, 0.5, 0.5); 300]];
    clouds.extend([1, 2, 16, 17, 257, 4200].map(|count| random_points(count, count as u64)));
    clouds
}

fn sorted_distances(points: &[Point3<f32>], query: &Point3<f32>) -> Vec<f32> {
    let mut distances: Vec<_> = points.iter().map(|point| distance_squared(point, query)).collect();
    distances.sort_by(f32::total_cmp);
    distances
}

#[test]
fn every_search_agrees_with_brute_force_at_every_vector_width() {
    for points in awkward_clouds() {
        for level in levels() {
            let tree = PointTree::new(&points).at_level(level);
            let mut found = Vec::new();
            for query in random_points(20, 99) {
                let nearest = tree.nearest(&query, f32::INFINITY).unwrap();
                let distance = distance_squared(&points[nearest.index as usize], &query);
                assert_eq!(
                    [distance, nearest.squared_distance],
                    [sorted_distances(&points, &query)[0]; 2]
                );
                assert_eq!(tree.nearest(&query, 0.99 * distance.sqrt()), None);

                tree.within(&query, 0.25, &mut found);
                found.sort_unstable();
                let near =
                    |&index: &u32| distance_squared(&points[index as usize], &query) < 0.0625;
                assert_eq!(found, (0..points.len() as u32).filter(near).collect::<Vec<_>>());
            }
            let graph = tree.neighbour_graph(7).unwrap();
            for (index, point) in points.iter().enumerate().rev().step_by(1 + points.len() / 60) {
                let mut neighbours = graph.neighbours(index).to_vec();
                let distances: Vec<_> = neighbours
                    .iter()
                    .map(|&other| distance_squared(&points[other as usize], point))
                    .collect();
                assert_eq!(distances, sorted_distances(&points, point)[..points.len().min(7)]);
                neighbours.sort_unstable();
                assert!(neighbours.is_sorted_by(|a, b| a < b));
            }
        }
    }
}

#[test]
fn empty_trees_and_non_finite_points_find_nothing() {
    let nan = Point3::new(f32::NAN, 0.0, 0.0);
    let mut found = vec![7];
    for tree in [PointTree::new(&[]), PointTree::new(&[nan])] {
        assert_eq!(tree.nearest(&Point3::origin(), f32::INFINITY), None);
        tree.within(&Point3::origin(), f32::INFINITY, &mut found);
        assert!(found.is_empty() && tree.neighbour_graph(3).unwrap().neighbours(0).is_empty());
        assert_eq!(tree.spacing(), 0.0);
    }
    let tree = PointTree::new(&[nan, Point3::origin()]);
    assert_eq!(tree.nearest(&Point3::origin(), 1.0).unwrap().index, 1);
    assert_eq!(tree.nearest(&nan, 1.0), None);
    assert!(tree.neighbour_graph(0).is_err());
}

#[test]
fn spacing_is_the_side_of_a_points_share_of_the_surface() {
    let flat: Vec<_> =
        random_points(10_000, 5).iter().map(|p| Point3::new(p.x, p.y, 0.0)).collect();
    approx::assert_relative_eq!(PointTree::new(&flat).spacing(), 0.01, max_relative = 0.1);
}
