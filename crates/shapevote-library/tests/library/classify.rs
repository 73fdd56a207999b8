use nalgebra::{Isometry3, Vector3};
use shapevote_eval::Family;
use shapevote_geometry::{Camera, Mesh, PointCloud, Shape, View, spiral_direction};
use shapevote_library::{Error, Example, Library, Method, ShapeKind, Trainer, embed};

use crate::{LIBRARY, example, examples, pose, scan, world_points};

fn preset(families: &[Family], each: u64) -> Library {
    let mut trainer = Trainer::with_method(Method::seib2015()).unwrap();
    trainer.add(examples(families, each)).unwrap();
    trainer.fit().unwrap()
}

#[test]
fn place_orientation_and_unit_change_no_label() {
    for (seed, family) in (0..).zip(Family::ALL) {
        for scale in [1.0, 0.001] {
            let shape = family.member(50).transformed(&pose(seed), scale).unwrap().into();
            let answer = LIBRARY.classify(&shape).unwrap();
            assert_eq!((answer.label.as_str(), answer.taken_as), (family.name(), ShapeKind::Whole));
            assert!(answer.calibrated && answer.score > 0.5 && answer.ranking.len() == 8);
            approx::assert_relative_eq!(
                answer.ranking.iter().map(|entry| entry.score).sum::<f32>(),
                1.0,
                epsilon = 1e-5
            );
        }
    }
}

#[test]
fn sparse_noisy_points_with_a_stray_get_the_meshs_label() {
    let mut rng = fastrand::Rng::with_seed(1);
    for family in Family::ALL {
        let cloud = family.member(51).sample(2000, 9).unwrap();
        let noise = 0.015 * (cloud.bounds()[1] - cloud.bounds()[0]).norm();
        let mut points = world_points(&cloud);
        points.as_flattened_mut().iter_mut().for_each(|value| *value += noise * (rng.f64() - 0.5));
        points.push([1e7, 0.0, 0.0]);
        assert_eq!(
            LIBRARY.classify(&PointCloud::new(&points).unwrap().into()).unwrap().label,
            family.name()
        );
    }
}

#[test]
fn a_messy_mesh_gets_the_clean_meshs_label() {
    let preset = preset(&Family::ALL, 2);
    for family in [Family::Bolt, Family::Pulley] {
        let clean = family.member(0);
        let mut vertices: Vec<_> =
            clean.vertices().iter().map(|vertex| clean.to_world(vertex)).collect();
        let mut triangles = clean.triangles().to_vec();
        triangles.iter_mut().step_by(2).for_each(|triangle| triangle.swap(0, 1));
        triangles.extend(
            clean.triangles().iter().step_by(5).flat_map(|&[a, b, c]| [[a, b, c], [a, a, b]]),
        );
        let ([low, high], first) = (clean.bounds(), vertices.len() as u32);
        let inner_wall = [Vector3::x(), Vector3::y(), -Vector3::x()];
        vertices.extend(
            inner_wall
                .map(|corner| nalgebra::center(&low, &high) + corner * 0.15 * (high - low).min()),
        );
        triangles.push([first, first + 1, first + 2]);
        let messy = Mesh::new(&vertices, triangles).unwrap().into();
        for library in [&*LIBRARY, &preset] {
            assert_eq!(library.classify(&messy).unwrap().label, family.name());
        }
    }
}

#[test]
fn scans_are_recognised_as_images_as_clouds_and_after_being_moved() {
    let (mut right, mut taken_as_scans) = ([0; 3], [0; 3]);
    for (seed, family) in (0..24).zip(Family::ALL.into_iter().cycle()) {
        let image = scan(&family.member(60 + seed), seed);
        let cloud = image.to_cloud().unwrap().with_viewpoint(None).unwrap();
        let moved = cloud.transformed(&pose(seed + 1), 1.0).unwrap().with_viewpoint(None).unwrap();
        for (form, shape) in [image.into(), cloud.into(), moved.into()].iter().enumerate() {
            let answer = LIBRARY.classify(shape).unwrap();
            right[form] += usize::from(answer.label == family.name());
            taken_as_scans[form] += usize::from(answer.taken_as == ShapeKind::Scan);
        }
    }
    // One side does not always tell the families apart.
    assert!(right[0] >= 21 && right[1] >= 21 && right[2] >= 19, "{right:?}");
    assert!(taken_as_scans[..2] == [24; 2] && taken_as_scans[2] >= 18, "{taken_as_scans:?}");
}

#[test]
fn a_library_of_scans_knows_scans_and_whole_shapes() {
    let families = [Family::Bolt, Family::Gear, Family::Bracket];
    let scans = (0..48).zip(families.into_iter().cycle()).map(|(seed, family)| {
        Example::new(seed.to_string(), scan(&family.member(seed), seed)).with_label(family.name())
    });
    let library = Library::train(scans).unwrap();
    assert!(library.examples().iter().all(|example| example.kind == ShapeKind::Scan));
    for family in families {
        for shape in [Shape::from(scan(&family.member(70), 70)), family.member(71).into()] {
            assert_eq!(library.classify(&shape).unwrap().label, family.name());
            assert_eq!(
                library.search(&shape, 1).unwrap()[0].example.label.as_deref(),
                Some(family.name())
            );
        }
    }
}

#[test]
fn a_shape_like_no_example_is_unknown_however_small_the_library() {
    let ball: Vec<_> = (0..3000).map(|index| spiral_direction(index, 3000)).collect();
    let ball = PointCloud::new(&ball).unwrap().into();
    let one = Library::train([example(Family::Link, 0)]).unwrap();
    let few = Library::train(examples(&[Family::Link, Family::Bolt, Family::Bracket], 2)).unwrap();
    for library in [&*LIBRARY, &few, &one] {
        assert!(library.classify(&ball).unwrap().unknown, "{library:?}");
        assert!(!library.classify(&Family::Link.member(80).into()).unwrap().unknown, "{library:?}");
    }
}

#[test]
fn one_example_a_class_works_beside_a_large_class_and_is_uncalibrated() {
    let rare = [Family::Bolt, Family::Link, Family::Bracket];
    let even = Library::train(examples(&rare, 1)).unwrap();
    let uneven = Library::train(examples(&rare, 1).chain(examples(&[Family::Gear], 40))).unwrap();
    for family in rare {
        let shape = family.member(90).into();
        let answer = even.classify(&shape).unwrap();
        assert_eq!((answer.label.as_str(), answer.calibrated), (family.name(), false));
        assert_eq!(uneven.classify(&shape).unwrap().label, family.name());
    }
}

#[test]
fn thread_counts_change_no_bit() {
    let run = |threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let (library, preset) = (
                Library::train(examples(&Family::ALL[..3], 3)).unwrap(),
                preset(&Family::ALL[..2], 1),
            );
            let shapes =
                [Shape::from(Family::Bolt.member(9)), scan(&Family::Bolt.member(9), 1).into()];
            let answers = shapes.map(|shape| {
                (
                    library.classify(&shape).unwrap(),
                    library.search(&shape, 4).unwrap(),
                    preset.classify(&shape).unwrap(),
                    embed(&shape).unwrap(),
                )
            });
            (library.to_bytes().unwrap(), preset.to_bytes().unwrap(), answers)
        })
    };
    let expected = run(1);
    assert!(run(2) == expected && run(7) == expected);
}

#[test]
fn shapes_without_a_surface_are_refused_by_name() {
    let point = PointCloud::new(&[[1.0, 2.0, 3.0]; 10_000]).unwrap();
    let sliver = Mesh::new(&[[0.0; 3], [1.0; 3], [2.0; 3]], vec![[0, 1, 2]]).unwrap();
    for shape in [Shape::from(point), sliver.into()] {
        assert!(LIBRARY.classify(&shape).unwrap_err().to_string().contains("degenerate"));
        let error = Library::train([Example::new("odd one", shape)]).unwrap_err().to_string();
        assert!(error.starts_with("odd one: the shape is degenerate"), "{error}");
    }
    assert!(matches!(Library::train([]), Err(Error::NoExamples)));
}

#[test]
fn degenerate_clouds_give_finite_answers_or_errors() {
    let mut rng = fastrand::Rng::with_seed(4);
    let mut answered = 0;
    for round in 0..100 {
        let extents = [(); 3].map(|()| [0.0, 1e-30, 1e-6, 1.0, 1.0, 1e14][rng.usize(..6)]);
        let steps = [2.0, 5.0, 1e6][round % 3];
        let count = [1, 12, 13, 70, 900][round % 5];
        let points: Vec<_> = (0..count)
            .map(|_| extents.map(|extent| 1e-3 + extent * (rng.f64() * steps).floor() / steps))
            .collect();
        let shift = Isometry3::translation(0.0, 0.0, [0.0, 3.0][round % 2]);
        let shape: Shape =
            PointCloud::new(&points).unwrap().transformed(&shift, 1.0).unwrap().into();
        if let Ok(answer) = LIBRARY.classify(&shape) {
            answered += 1;
            assert!(answer.score.is_finite() && answer.novelty.is_finite());
            assert!(embed(&shape).unwrap().iter().all(|value| value.is_finite()));
            let library = Library::train(
                ["a", "b"].map(|name| Example::new(name, shape.clone()).with_label(name)),
            )
            .unwrap();
            let found = Library::from_bytes(library.to_bytes().unwrap())
                .unwrap()
                .search(&shape, 1)
                .unwrap();
            assert!(
                found[0].distance.is_finite() && found[0].size_ratio.is_finite(),
                "{extents:?}"
            );
        }
    }
    assert!(answered > 15, "{answered}");
}

#[test]
fn known_parts_are_known_seen_squarely_from_close_by_and_from_few_points() {
    let (mut right, mut known) = ([0; 3], [0; 3]);
    for family in Family::ALL {
        let mesh = family.member(0);
        let view = |focal, view: View| {
            let camera = Camera::centred([400, 300], focal).unwrap();
            Shape::from(mesh.render_filling(&camera, &view.camera_from_world()).unwrap())
        };
        let forms = [
            view(900.0, View::Front),
            view(175.0, View::LeftDiagonal),
            mesh.sample(1000, 3).unwrap().into(),
        ];
        for (form, shape) in forms.iter().enumerate() {
            let answer = LIBRARY.classify(shape).unwrap();
            right[form] += usize::from(answer.label == family.name());
            known[form] += usize::from(!answer.unknown);
        }
    }
    // From one and a half radii away, much less of a part shows than in any simulated scan.
    assert!(
        right == [8; 3] && known[0] == 8 && known[1] >= 4 && known[2] >= 6,
        "{right:?} {known:?}"
    );
}

#[test]
fn a_library_of_one_class_knows_new_members_and_no_strangers() {
    let library = Library::train(examples(&[Family::Gear], 10)).unwrap();
    let is_unknown =
        |family: Family, seed| library.classify(&family.member(seed).into()).unwrap().unknown;
    assert!((10..30).filter(|&seed| is_unknown(Family::Gear, seed)).count() <= 1);
    assert!(is_unknown(Family::Bolt, 0));
}

#[test]
fn impossible_voting_options_are_refused_at_once() {
    let Method::Hough(mut options) = Method::seib2015() else { panic!("the preset votes") };
    options.voting.bandwidth = f32::NAN;
    let error = preset(&[Family::Nut], 1).with_voting(options.voting).unwrap_err();
    assert!(error.to_string().contains("the bandwidth"), "{error}");
}

#[test]
fn training_on_clouds_ends_on_many_threads() {
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let cloud = |family: Family| {
            let points = world_points(&family.member(0).sample(20_000, 0).unwrap());
            Example::new(family.name(), PointCloud::new(&points).unwrap())
        };
        let examples = [Family::Bolt, Family::Gear].map(cloud);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(32).build().unwrap();
        let train = |_| shapevote_library::Trainer::new().add(examples.clone());
        sender.send(pool.install(|| (0..20).try_for_each(train)))
    });
    receiver.recv_timeout(std::time::Duration::from_secs(300)).unwrap().unwrap();
}
