use std::f64::consts::TAU;

use nalgebra::Isometry3;

use super::*;
use crate::fixtures::{cuboid, sphere};
use crate::{Camera, Rendering};

/// Boxes of these sizes and poses before a wall, with the viewpoint forgotten.
fn scan_of(boxes: impl IntoIterator<Item = ([f64; 3], Isometry3<f64>)>) -> PointCloud {
    let mut rendering = Rendering::new(Camera::centred([320, 240], 300.0).unwrap());
    rendering.draw_mesh(&cuboid([9.0, 9.0, 0.1]), &Isometry3::translation(0.0, 0.0, 5.0), 0);
    for (size, pose) in boxes {
        rendering.draw_mesh(&cuboid(size), &pose, 1);
    }
    rendering.to_image().to_cloud().unwrap().with_viewpoint(None).unwrap()
}

fn scan_of_a_box(scale: f64) -> PointCloud {
    let pose = Isometry3::new(Vector3::new(0.3, 0.0, 3.0), Vector3::new(0.5, 0.6, 0.0));
    scan_of([([1.0, 0.8, 0.6].map(|side| side * scale), pose)])
}

/// As another program would move it, which knows nothing of a sensor.
fn shifted(cloud: &PointCloud, shift: [f64; 3]) -> PointCloud {
    let point = |index: usize| cloud.to_world(&cloud.points()[index]) + Vector3::from(shift);
    PointCloud::from_fn(cloud.len(), point).unwrap()
}

fn seen_from(cloud: &PointCloud, place: [f64; 3]) -> Sensor {
    cloud.clone().with_viewpoint(Some(place.into())).unwrap().sensor()
}

#[test]
fn an_origin_just_over_a_tables_plane_is_no_sensor() {
    let table = |height: f64| {
        let grid = (0..200 * 150).map(|at| [180 + at % 200, 130 + at / 200].map(f64::from));
        PointCloud::new(&grid.map(|[x, y]| [x, y, -height]).collect::<Vec<_>>()).unwrap()
    };
    assert_eq!(table(50.0).sensor(), Sensor::Unknown);
    assert_eq!(table(400.0).sensor(), Sensor::AssumedAtOrigin);
}

#[test]
fn a_scan_is_one_layer_from_its_sensor_only() {
    let scan = scan_of_a_box(1.0);
    assert_eq!(scan.sensor(), Sensor::AssumedAtOrigin);
    assert_eq!(seen_from(&scan, [0.0; 3]), Sensor::Given(Point3::origin()));
    assert_eq!(shifted(&scan, [2.0, 0.5, 0.0]).sensor(), Sensor::Unknown);
}

#[test]
fn one_small_object_before_a_wall_shows_that_the_scan_was_moved() {
    let scan = scan_of_a_box(0.3);
    assert_eq!(scan.sensor(), Sensor::AssumedAtOrigin);
    for shift in [[1.0, 0.0, 0.0], [2.0, 1.0, 0.0], [0.0, -1.5, 1.0]] {
        assert_eq!(shifted(&scan, shift).sensor(), Sensor::Unknown, "{shift:?}");
    }
}

#[test]
fn the_gaps_in_a_pile_of_rods_hide_nothing() {
    let mut random = fastrand::Rng::with_seed(1);
    let rods = (0..150).map(|_| {
        let [x, y, z, turn] = [4.0, 3.0, 1.0, 6.0].map(|span| span * (random.f64() - 0.5));
        ([1.5, 0.07, 0.07], Isometry3::new(Vector3::new(x, y, 4.0 + z), Vector3::z() * turn))
    });
    assert_eq!(scan_of(rods).sensor(), Sensor::AssumedAtOrigin);
}

#[test]
fn a_contradicted_viewpoint_gives_way_to_the_origin_or_to_none() {
    let (scan, wrong) = (scan_of_a_box(1.0), [3.0, 2.0, 0.0]);
    assert_eq!(seen_from(&scan, wrong), Sensor::AssumedAtOrigin);
    let moved = shifted(&scan, wrong);
    assert_eq!(seen_from(&moved, wrong), Sensor::Given(wrong.into()));
    assert_eq!(seen_from(&moved, [0.0; 3]), Sensor::Unknown);
}

#[test]
fn a_transformed_scan_keeps_its_assumed_sensor() {
    let pose = Isometry3::new(Vector3::new(2.0, 0.5, -7.0), Vector3::new(1.0, 2.0, 0.3));
    for viewpoint in [None, Some(Point3::new(3.0, 2.0, 0.0))] {
        let scan = scan_of_a_box(1.0).with_viewpoint(viewpoint).unwrap();
        let moved = scan.transformed(&pose, 10.0).unwrap();
        assert_eq!(moved.sensor(), Sensor::Given(pose * Point3::origin()));
    }
}

#[test]
fn a_full_sweep_of_a_room_has_its_sensor_at_the_origin() {
    let (low, high) = (Vector3::new(-3.0, -2.0, -1.0), Vector3::new(6.0, 4.0, 2.0));
    let reading = |index: usize| {
        let azimuth = TAU * (index / 32) as f64 / 1000.0;
        let ray = Vector3::new(azimuth.cos(), azimuth.sin(), (index % 32) as f64 / 40.0 - 0.5);
        let wall = |axis: usize| (low[axis] / ray[axis]).max(high[axis] / ray[axis]);
        Point3::from(ray * wall(0).min(wall(1)).min(wall(2)))
    };
    assert_eq!(PointCloud::from_fn(32_000, reading).unwrap().sensor(), Sensor::AssumedAtOrigin);
}

#[test]
fn whole_shapes_have_no_sensor_wherever_they_lie() {
    let boxes = [[2.0; 3], [4.0, 2.0, 1.0]].map(|size| cuboid(size).sample(3000, 0).unwrap());
    for shift in [[0.0; 3], [0.0, 0.0, 1.0], [1.0; 3], [0.0, 2.0, 5.0], [5e5, 4e6, 100.0]] {
        for shape in boxes.iter().chain([&PointCloud::new(&sphere(3000)).unwrap()]) {
            let moved = shape.transformed(&Isometry3::from(shift), 1.0).unwrap();
            assert_eq!(moved.sensor(), Sensor::Unknown, "{shift:?}");
            assert_eq!(seen_from(&moved, shift), Sensor::Unknown, "{shift:?}");
        }
    }
}

#[test]
fn open_shapes_round_the_origin_and_survey_patches_have_no_sensor() {
    let tube = |index: usize| {
        let (sine, cosine) = (index as f64 * 2.4).sin_cos();
        Point3::new(cosine, sine, index as f64 / 1000.0 - 2.0)
    };
    assert_eq!(PointCloud::from_fn(4000, tube).unwrap().sensor(), Sensor::Unknown);
    let cap = PointCloud::new(&sphere(9000)[..3000]).unwrap();
    assert_eq!(cap.sensor(), Sensor::Unknown);
    let face = cuboid([2.0, 2.0, 0.0]).sample(5000, 0).unwrap();
    for height in [0.0, 1.0] {
        assert_eq!(shifted(&face, [0.0, 0.0, height]).sensor(), Sensor::Unknown);
    }
    assert_eq!(shifted(&cap, [0.0, 0.0, 4e6]).sensor(), Sensor::Unknown);
}

#[test]
fn a_scan_saved_as_a_mesh_has_a_sensor_and_a_closed_plate_has_none() {
    let vertex = |index: u32| {
        let [x, y] = [index % 50, index / 50].map(|at| f64::from(at) / 100.0 - 0.25);
        Point3::new(x, y, 1.0) * if x.hypot(y) < 0.1 { 2.0 } else { 3.0 }
    };
    let corners = (0..49 * 50).filter(|at| at % 50 < 49);
    let triangles = corners.flat_map(|at| [[at, at + 1, at + 50], [at + 1, at + 51, at + 50]]);
    let scan = Mesh::new(&(0..2500).map(vertex).collect::<Vec<_>>(), triangles.collect());
    assert_eq!(Shape::from(scan.unwrap()).sensor(), Sensor::AssumedAtOrigin);
    let plate = cuboid([2.0, 2.0, 0.01]).transformed(&[0.0, 0.0, 5.0].into(), 1.0).unwrap();
    assert_eq!(plate.sensor(), Sensor::Unknown);
}

#[test]
fn an_origin_under_a_table_is_no_sensor() {
    // Seen from above at a slant, moved so that the origin is on the floor below.
    let camera_from_table = Isometry3::new(Vector3::z() * 3.0, Vector3::x() * 2.5);
    let mut rendering = Rendering::new(Camera::centred([320, 240], 300.0).unwrap());
    rendering.draw_mesh(&cuboid([3.0, 3.0, 0.01]), &camera_from_table, 0);
    let standing = camera_from_table * Isometry3::translation(0.0, 0.0, 0.15);
    rendering.draw_mesh(&cuboid([0.8, 0.8, 0.3]), &standing, 0);
    let scan = rendering.to_image().to_cloud().unwrap().with_viewpoint(None).unwrap();
    assert_eq!(scan.sensor(), Sensor::AssumedAtOrigin);
    let floor_from_camera = Isometry3::translation(0.0, 0.0, 4.0) * camera_from_table.inverse();
    let moved = scan.transformed(&floor_from_camera, 1.0).unwrap().with_viewpoint(None).unwrap();
    assert_eq!(moved.sensor(), Sensor::Unknown);
}
