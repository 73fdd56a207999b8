//! Scans as filters, files and tables give them.

use nalgebra::{Isometry3, UnitQuaternion, Vector3};
use shapevote_eval::{Family, Noise, Scanner, Stage};
use shapevote_geometry::{Camera, DepthImage, Mesh, PointCloud, Shape};
use shapevote_library::{Example, Library, ShapeKind};

use crate::{LIBRARY, examples, pose, scan, world_points};

fn triangulated(image: &DepthImage) -> Mesh {
    let (cloud, width) = (image.to_cloud().unwrap(), image.camera().width());
    let mut vertices = vec![None; image.depths().len() + width + 1];
    (0..cloud.len()).for_each(|index| vertices[cloud.input_index(index)] = Some(index as u32));
    let corners = (0..image.depths().len())
        .flat_map(|at| [[at, at + width, at + 1], [at + 1, at + width, at + width + 1]]);
    let triangles =
        corners.filter_map(|[a, b, c]| Some([vertices[a]?, vertices[b]?, vertices[c]?]));
    Mesh::new(&world_points(&cloud), triangles.collect()).unwrap()
}

#[test]
fn density_strays_and_faces_do_not_change_which_scan_is_nearest() {
    let images = Family::ALL.map(|family| scan(&family.member(0), 3));
    let named = images
        .iter()
        .zip(Family::ALL)
        .map(|(image, it)| Example::new(it.name(), image.clone()).with_label(it.name()));
    let (library, mut rng) = (Library::train(named).unwrap(), fastrand::Rng::with_seed(0));
    for (image, family) in images.iter().zip(Family::ALL) {
        let cloud = image.to_cloud().unwrap();
        let (points, [low, high]) = (world_points(&cloud), cloud.bounds());
        let mut stray = || {
            (cloud.origin() + Vector3::from_fn(|_, _| 2.0 * rng.f64() - 1.0) * (high - low).max())
                .into()
        };
        let with_strays: Vec<_> =
            points.iter().copied().chain((0..points.len() / 100).map(|_| stray())).collect();
        let forms: [Shape; 3] = [
            PointCloud::new(&rng.choose_multiple(points, 500)).unwrap().into(),
            PointCloud::new(&with_strays).unwrap().into(),
            triangulated(image).into(),
        ];
        for (form, shape) in forms.iter().enumerate() {
            let answer = library.classify(shape).unwrap();
            assert_eq!((answer.label.as_str(), answer.unknown), (family.name(), false), "{form}");
            // Most of a meshed coil is triangles that span its depth edges, so it looks closed.
            assert!(answer.taken_as == ShapeKind::Scan || (family, form) == (Family::Spring, 2));
        }
    }
}

#[test]
fn the_user_can_say_what_a_shape_is() {
    let image = scan(&Family::Bolt.member(7), 0);
    let moved = triangulated(&image).transformed(&pose(4), 1.0).unwrap();
    let answer = LIBRARY.classify_as(&moved.clone().into(), ShapeKind::Scan).unwrap();
    assert_eq!((answer.label.as_str(), answer.taken_as), ("bolt", ShapeKind::Scan));
    assert_eq!(
        LIBRARY.classify_as(&image.into(), ShapeKind::Whole).unwrap().taken_as,
        ShapeKind::Whole
    );
    let library =
        Library::train([Example::new("moved", moved).with_kind(ShapeKind::Scan)]).unwrap();
    assert_eq!(library.examples()[0].kind, ShapeKind::Scan);
}

fn table_with(families: &[Family], tilt: f64) -> DepthImage {
    let mut stage = Stage::table([400.0, 300.0], 1).unwrap();
    for (place, family) in families.iter().enumerate() {
        let turn =
            UnitQuaternion::new(Vector3::y() * if *family == Family::Bolt { 1.5 } else { 0.0 });
        let mesh = family
            .member(2)
            .transformed(&Isometry3::from_parts(Default::default(), turn), 1.0)
            .unwrap();
        let [low, high] = mesh.bounds();
        let shift =
            Vector3::new(130.0 * (place as f64 - 1.0) - (low.x + high.x) / 2.0, 0.0, -low.z);
        stage.add_object(0, &mesh.into(), shift.into());
    }
    let scanner = Scanner::above(450.0, tilt, 20.0).unwrap().with_noise(Noise::white(0.1, 0.0));
    stage.scan(&scanner).unwrap().image
}

#[test]
fn a_wall_or_an_uncut_scene_is_unknown() {
    let narrow =
        DepthImage::new(Camera::centred([64, 48], 300.0).unwrap(), vec![900.0; 64 * 48]).unwrap();
    assert!(LIBRARY.classify(&narrow.into()).unwrap().unknown);
    for image in [
        table_with(&[], 0.0),
        table_with(&[], 40.0),
        table_with(&[Family::Gear, Family::Nut], 30.0),
    ] {
        for shape in
            [Shape::from(image.to_cloud().unwrap().with_viewpoint(None).unwrap()), image.into()]
        {
            assert!(LIBRARY.classify(&shape).unwrap().unknown);
        }
    }
}

#[test]
fn each_part_on_a_table_is_named_once_though_it_has_creases() {
    let families = [Family::Bolt, Family::Gear, Family::Bracket];
    let found = LIBRARY.classify_scene(&table_with(&families, 30.0).into()).unwrap();
    let mut labels: Vec<_> = found.iter().map(|it| it.classification.label.as_str()).collect();
    labels.sort_unstable();
    assert_eq!(labels, ["bolt", "bracket", "gear"]);
    assert!(LIBRARY.classify_scene(&table_with(&[], 30.0).into()).unwrap().is_empty());
}

#[test]
fn a_part_with_a_third_broken_off_keeps_its_label() {
    for family in [Family::Gear, Family::Flange, Family::Pulley] {
        let cloud = family.member(40).sample(20_000, 0).unwrap();
        let mut points = world_points(&cloud);
        points.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let fragment = PointCloud::new(&points[..13_000]).unwrap().into();
        assert_eq!(LIBRARY.classify(&fragment).unwrap().label, family.name());
    }
}

#[test]
fn with_a_class_for_each_example_its_own_are_known_and_a_stranger_gets_a_modest_score() {
    let own = examples(&[Family::Bolt, Family::Nut], 6)
        .enumerate()
        .map(|(at, it)| it.with_label(at.to_string()));
    let library = Library::train(own).unwrap();
    assert!(
        (0..6).all(|seed| !library.classify(&Family::Nut.member(seed).into()).unwrap().unknown)
    );
    assert!(library.classify(&Family::Spring.member(0).into()).unwrap().score < 0.9);
}

#[test]
fn a_close_up_of_a_faceted_part_is_no_scene() {
    let (camera, view) =
        (Camera::centred([320, 240], 300.0).unwrap(), shapevote_geometry::View::LeftDiagonal);
    let image = Family::Bolt.member(0).render_filling(&camera, &view.camera_from_world()).unwrap();
    for shape in [Shape::from(triangulated(&image)), image.to_cloud().unwrap().into()] {
        assert_eq!(
            LIBRARY.classify(&shape).unwrap(),
            LIBRARY.classify_as(&shape, ShapeKind::Scan).unwrap()
        );
    }
}
