//! Simulated tables, whose pixels' objects are known.

use nalgebra::{Isometry3, Vector3};
use shapevote_eval::{Household, Noise, Scanner, SimulatedScan, Stage};
use shapevote_geometry::{Mesh, PointCloud, Shape};
use shapevote_segment::{Object, segment};

fn block(low: [f64; 3], high: [f64; 3]) -> Mesh {
    let corner =
        |at: usize| [0, 1, 2].map(|axis| if at >> axis & 1 == 0 { low[axis] } else { high[axis] });
    let faces =
        [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];
    let triangles = faces.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]);
    Mesh::new(&(0..8).map(corner).collect::<Vec<_>>(), triangles.collect()).unwrap()
}

fn scanned(mut stage: Stage, objects: &[Mesh], tilt: f64) -> SimulatedScan {
    objects
        .iter()
        .for_each(|mesh| stage.add_object(0, &mesh.clone().into(), Isometry3::identity()));
    stage
        .scan(&Scanner::above(700.0, tilt, 0.0).unwrap().with_noise(Noise::white(0.4, 0.01)))
        .unwrap()
}

fn table() -> Stage {
    Stage::table([600.0; 2], 0).unwrap()
}

/// Two stacked, two that touch, and a vessel.
fn crowd() -> SimulatedScan {
    let bowl = Household::Bowl
        .member(0)
        .transformed(&Isometry3::translation(0.0, -140.0, 0.0), 1.0)
        .unwrap();
    let objects = [
        block([-220.0, 0.0, 0.0], [-60.0, 140.0, 50.0]),
        block([-180.0, 40.0, 50.0], [-100.0, 110.0, 110.0]),
        block([40.0, 0.0, 0.0], [120.0, 100.0, 60.0]),
        block([120.0, 30.0, 0.0], [200.0, 150.0, 120.0]),
        bowl,
    ];
    scanned(table(), &objects, 40.0)
}

/// Each found object must be one true one, and each true one be found, by nine tenths of their points.
#[track_caller]
fn assert_matches(found: &[Object], truth: &[Option<u32>], count: usize) {
    let truths: Vec<_> = found
        .iter()
        .map(|it| (truth[it.indices[it.indices.len() / 2] as usize], it.indices.len()))
        .collect();
    assert_eq!(found.len(), count, "{truths:?}");
    for number in (0..count as u32).map(Some) {
        let shared = |object: &Object| {
            object.indices.iter().filter(|&&at| truth[at as usize] == number).count()
        };
        let best = found.iter().max_by_key(|object| shared(object)).unwrap();
        let all = truth.iter().filter(|&&owner| owner == number).count();
        assert!(
            10 * shared(best) > 9 * all.max(best.indices.len()),
            "{number:?}: {} of {all}",
            shared(best)
        );
    }
}

#[test]
fn stacked_and_touching_objects_come_apart_and_a_bowl_stays_whole() {
    let scan = crowd();
    let found = segment(&scan.image.into()).unwrap();
    assert_matches(&found.objects, &scan.owners, 5);
    assert_eq!(found.objects.iter().filter(|object| object.neighbours.len() == 1).count(), 4);
    let up = Scanner::above(700.0, 40.0, 0.0).unwrap().camera_from_world * Vector3::z();
    assert!(found.planes.len() == 1 && found.planes[0].normal.dot(&up) > 0.9999);
}

#[test]
fn a_cloud_in_another_frame_and_unit_gives_the_same_objects() {
    let scan = crowd();
    let cloud = scan.image.to_cloud().unwrap();
    let pose = Isometry3::new(Vector3::new(5e5, 4e6, 100.0), Vector3::new(1.0, -2.0, 0.5));
    let moved = cloud.transformed(&pose, 0.001).unwrap();
    for cloud in [moved.clone(), moved.with_viewpoint(None).unwrap()] {
        assert_matches(&segment(&cloud.into()).unwrap().objects, &scan.owners, 5);
    }
}

#[test]
fn the_two_sides_of_an_occluder_are_one_object() {
    let objects = [
        block([-130.0, 60.0, 0.0], [130.0, 120.0, 70.0]),
        block([-25.0, -60.0, 0.0], [25.0, -10.0, 260.0]),
    ];
    let scan = scanned(table(), &objects, 50.0);
    assert_matches(&segment(&scan.image.into()).unwrap().objects, &scan.owners, 2);
}

#[test]
fn a_wall_is_a_support_too_and_a_bare_table_has_no_object() {
    let mut stage = table();
    stage.add_block([-900.0, 150.0, 0.0], [900.0, 160.0, 900.0]).unwrap();
    let scan = scanned(stage, &[block([-50.0, 80.0, 0.0], [50.0, 150.0, 90.0])], 50.0);
    let found = segment(&scan.image.into()).unwrap();
    assert_eq!(found.planes.len(), 2);
    assert_matches(&found.objects, &scan.owners, 1);
    let bare = segment(&scanned(table(), &[], 30.0).image.into()).unwrap();
    assert_eq!((bare.planes.len(), bare.objects.len()), (1, 0));
}

#[test]
fn a_thin_plate_is_found_and_a_box_with_no_table_is_no_support() {
    let plate = scanned(table(), &[block([-60.0, -40.0, 0.0], [60.0, 40.0, 4.0])], 10.0);
    assert_matches(&segment(&plate.image.into()).unwrap().objects, &plate.owners, 1);
    let alone = scanned(Stage::empty(0), &[block([-100.0; 3], [100.0; 3])], 45.0);
    assert_matches(&segment(&alone.image.into()).unwrap().objects, &alone.owners, 1);
}

#[test]
fn a_mesh_gives_the_indices_of_its_vertices_and_boxes_that_fit() {
    let part = block([-40.0, -30.0, 0.0], [40.0, 30.0, 50.0]);
    let mut vertices: Vec<[f64; 3]> =
        part.vertices().iter().map(|it| part.to_world(it).into()).collect();
    vertices.extend([
        [-200.0, -200.0, 0.0],
        [200.0, -200.0, 0.0],
        [200.0, 200.0, 0.0],
        [-200.0, 200.0, 0.0],
    ]);
    let triangles = [part.triangles(), &[[8, 9, 10], [8, 10, 11]]].concat();
    let found = segment(&Mesh::new(&vertices, triangles).unwrap().into()).unwrap().objects;
    assert!(
        found.len() == 1 && found[0].indices.ends_with(&[4, 5, 6, 7]),
        "{:?}",
        found[0].indices
    );
    assert!((found[0].bounding_box.extents - Vector3::new(80.0, 60.0, 50.0)).amax() < 4.0);
}

#[test]
fn thread_counts_change_nothing() {
    let scene = Shape::from(crowd().image);
    let indices = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| segment(&scene).unwrap())
            .into_iter()
            .map(|it| it.indices)
            .collect::<Vec<_>>()
    };
    assert!(indices(1) == indices(2) && indices(1) == indices(7));
}

#[test]
fn degenerate_clouds_give_only_their_own_points() {
    let mut rng = fastrand::Rng::with_seed(4);
    for round in 0..200 {
        let extents = [(); 3].map(|()| [0.0, 1e-30, 1e-6, 1.0, 1.0, 1e14][rng.usize(..6)]);
        let (steps, count) = ([2.0, 5.0, 1e6][round % 3], [1, 3, 13, 70, 3000][round % 5]);
        let point = |_| extents.map(|extent| 1e-3 + extent * (rng.f64() * steps).floor() / steps);
        let cloud = PointCloud::new(&(0..count).map(point).collect::<Vec<_>>()).unwrap();
        let viewpoint = (round % 2 == 0).then(|| [0.0, 0.0, -3.0].into());
        let found = segment(&cloud.with_viewpoint(viewpoint).unwrap().into()).unwrap();
        assert!(found.objects.iter().flat_map(|it| &it.indices).all(|&index| index < count));
    }
}
