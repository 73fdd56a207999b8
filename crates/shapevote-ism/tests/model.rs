//! Training, classifying and detecting, on generated shapes.

use std::sync::LazyLock;

use nalgebra::{Isometry3, Point3, Rotation3, Vector3};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shapevote_eval::Family;
use shapevote_features::Shot;
use shapevote_geometry::{
    Camera, DepthImage, Mesh, OrientedBox, PointCloud, Shape, grid_keypoints,
};
use shapevote_ism::{
    Error, Example, Features, ModelParts, ShapeDescriber, ShapeModel, ShapeOptions, VotingOptions,
    VotingSpace, Weighting,
};

/// Five members of every family.
fn train() -> ShapeModel {
    let example = |class: usize, seed| {
        (
            class as u32,
            ShapeDescriber::new().example(&Family::ALL[class].member(seed).into()).unwrap(),
        )
    };
    let members =
        (0..Family::ALL.len()).flat_map(|class| (0..5).map(move |seed| example(class, seed)));
    ShapeModel::train(members).unwrap()
}

static MODEL: LazyLock<ShapeModel> = LazyLock::new(train);

fn describe(shape: impl Into<Shape>) -> Features {
    ShapeDescriber::new().describe(&shape.into()).unwrap()
}

fn label(shape: impl Into<Shape>) -> usize {
    MODEL.classify(&describe(shape), &VotingOptions::default()).unwrap()[0].class as usize
}

/// A new member of every family.
fn unseen() -> impl Iterator<Item = (usize, Mesh)> {
    Family::ALL.iter().map(|family| family.member(100)).enumerate()
}

#[test]
fn new_members_are_classified_in_both_spaces_and_with_a_codebook() {
    let clustered = MODEL.with_codebook(0.5, 0).unwrap();
    assert!(clustered.pool_size().abs_diff(MODEL.pool_size() / 2) < 20);
    for (class, mesh) in unseen() {
        let (features, mut options) = (describe(mesh), VotingOptions::default());
        for model in [&*MODEL, &clustered] {
            for space in [VotingSpace::Continuous, VotingSpace::Discrete] {
                options.space = space;
                let ranking = model.classify(&features, &options).unwrap();
                assert_eq!((ranking[0].class as usize, ranking.len()), (class, Family::ALL.len()));
                assert!((ranking.iter().map(|x| x.share).sum::<f32>() - 1.0).abs() < 1e-5);
            }
        }
    }
}

#[test]
fn the_label_is_the_same_in_any_unit_place_and_orientation() {
    let y_up =
        Isometry3::new(Vector3::new(5e5, 4e6, 100.0), Vector3::x() * std::f64::consts::FRAC_PI_2);
    for (class, mesh) in unseen() {
        assert_eq!(label(mesh.transformed(&y_up, 1e-3).unwrap()), class);
    }
}

#[test]
fn a_polygon_soup_gets_the_label_of_the_clean_mesh() {
    for (class, mesh) in unseen() {
        let mut triangles = mesh.triangles().to_vec();
        triangles.iter_mut().step_by(2).for_each(|triangle| triangle.swap(0, 1));
        triangles.extend(mesh.triangles().iter().step_by(7));
        triangles.extend([[0, 0, 1], [2, 2, 2]]);
        assert_eq!(label(Mesh::new(mesh.vertices(), triangles).unwrap()), class);
    }
}

#[test]
fn a_wall_inside_a_bolt_does_not_change_its_label() {
    let (class, bolt) = unseen().next().unwrap();
    let mut vertices: Vec<_> = bolt.vertices().iter().map(|vertex| bolt.to_world(vertex)).collect();
    let off_axis = vertices.iter().map(|vertex| vertex.xy().coords.norm());
    let core = 0.9 * off_axis.filter(|&distance| distance > 1e-3).fold(f64::MAX, f64::min);
    let ([low, high], first) = (bolt.bounds(), vertices.len() as u32);
    vertices.extend(
        [low.z, high.z].iter().flat_map(|&z| [-core, core].map(|x| Point3::new(x, 0.0, z))),
    );
    let wall = [[0, 1, 3], [0, 3, 2]].map(|triangle| triangle.map(|corner| first + corner));
    let walled = Mesh::new(&vertices, [bolt.triangles(), &wall].concat()).unwrap();
    assert!(walled.area() > 1.05 * bolt.area());
    assert_eq!(label(walled), class);
}

#[test]
fn a_scan_is_scaled_to_the_unit_sphere_with_normals_toward_its_sensor() {
    let depths = (0..1600).map(|pixel| 10.0 + (0.2 * (pixel % 40) as f32).sin()).collect();
    let image = DepthImage::new(Camera::centred([40, 40], 50.0).unwrap(), depths).unwrap();
    let cloud = ShapeDescriber::new().unit_cloud(&image.into()).unwrap();
    let reaches = cloud.points().iter().map(|point| cloud.to_world(point).coords.norm());
    assert!((reaches.fold(0.0, f64::max) - 1.0).abs() < 1e-6);
    assert!(cloud.normals().unwrap().iter().all(|normal| normal.z < 0.0));

    let mut options = ShapeOptions::default();
    options.trusts_normals = true;
    let marked = cloud.with_normals(&[[1.0_f32, 0.0, 0.0]; 1600]).unwrap().into();
    let trusted = ShapeDescriber::with_options(&options).unwrap().unit_cloud(&marked).unwrap();
    assert_eq!(trusted.normals().unwrap(), [Vector3::x(); 1600]);
}

#[test]
fn a_cloud_with_a_stray_point_gaps_and_wrong_normals_keeps_its_label() {
    for (class, mesh) in unseen() {
        let mut points = mesh.sample(9000, 1).unwrap().points().to_vec();
        points.push(Point3::new(1e7, 0.0, 0.0));
        points.extend([Point3::new(f32::NAN, 0.0, 0.0); 15_000]);
        let normals = vec![[0.0_f32, 0.0, 2.0]; points.len()];
        assert_eq!(label(PointCloud::new(&points).unwrap().with_normals(&normals).unwrap()), class);
    }
}

#[test]
fn a_box_of_twelve_triangles_has_features_on_its_faces() {
    let corners: Vec<_> = (0..8).map(|i| [i & 1, i & 2, 3 * (i >> 2)].map(f64::from)).collect();
    let faces =
        [[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]];
    let triangles = faces.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
    let example =
        ShapeDescriber::new().example(&Mesh::new(&corners, triangles).unwrap().into()).unwrap();
    assert!(example.features().len() > 100);
    assert!((example.bounds().extents - Vector3::new(3.0, 2.0, 1.0)).norm() < 0.05);
    assert!(
        (example.bounds().parent_from_box.translation.vector - Vector3::new(0.5, 1.0, 1.5)).norm()
            < 0.02
    );
}

/// A patch of hills with no symmetry, 2 across, far from its own origin.
fn hills(phase: f64) -> Vec<Point3<f64>> {
    let mut random = fastrand::Rng::with_seed(3);
    let mut point = || {
        let (x, y) = (2.0 * random.f64(), 1.5 * random.f64());
        Point3::new(x + 50.0, y, 0.2 * (3.0 * x * x + phase).sin() * (4.0 * y + x).cos())
    };
    (0..4000).map(|_| point()).collect()
}

#[test]
fn each_copy_in_a_scene_is_found_with_its_pose() {
    let features = |points: &[Point3<f64>]| {
        let cloud = PointCloud::new(points).unwrap().with_viewpoint(Some([50.0, 0.0, 1e3].into()));
        let cloud = cloud.unwrap().ensure_normals(10).unwrap();
        let keypoints = grid_keypoints(cloud.points(), 0.08).unwrap();
        let shot = Shot::new(0.3).unwrap().describe(&cloud, &keypoints).unwrap();
        let bounds = OrientedBox::around(cloud.points()).unwrap();
        let bounds = bounds.transformed(&cloud.origin().into());
        Example::new(Features::from_shot(shot, cloud.origin()).unwrap(), bounds).unwrap()
    };
    let objects = [hills(0.0), hills(2.0)];
    let examples = [(7, features(&objects[0])), (9, features(&objects[1]))];
    let model =
        ShapeModel::train(examples.iter().map(|(class, example)| (*class, example))).unwrap();
    let placed = [(0, 0.0), (0, 0.1), (1, 3.0)].map(|(object, turn)| {
        (object, Isometry3::new(Vector3::new(1.0, 2.0, turn), Vector3::new(0.2, 0.0, turn)))
    });
    let scene: Vec<_> = placed
        .iter()
        .flat_map(|(object, pose)| objects[*object].iter().map(move |x| pose * x))
        .collect();
    let scene = features(&scene);

    let mut options = VotingOptions::seib2015_scene(2.0);
    for space in [VotingSpace::Continuous, VotingSpace::Discrete] {
        options.space = space;
        let found = model.detect(scene.features(), &options).unwrap();
        for (object, pose) in placed {
            let (class, example) = &examples[object];
            let truth = example.bounds().transformed(&pose);
            let gap = |a: &Isometry3<f64>| {
                (truth.parent_from_box.inverse() * a).translation.vector.norm()
            };
            let best = found[..3].iter().find(|x| gap(&x.bounds.parent_from_box) < 0.1).unwrap();
            assert_eq!((best.class, best.example), (*class, object));
            assert!(best.scene_from_example.rotation.angle_to(&pose.rotation) < 0.03);
            assert!(
                (best.scene_from_example * objects[object][0] - pose * objects[object][0]).norm()
                    < 0.1
            );
            assert!((best.bounds.extents - truth.extents).norm() < 1e-6);
            assert!(
                best.votes.len() > 100 && best.votes.iter().all(|x| gap(&x.world_from_box) < 1.5)
            );
        }
    }
}

/// Features of one value each, all at the origin, that vote for (1, 0, 0) in their own frame.
fn plain_example(values: &[f32], frame: Rotation3<f32>) -> Result<Example, Error> {
    let (positions, frames) = (vec![Point3::origin(); values.len()], vec![frame; values.len()]);
    let bounds = OrientedBox {
        parent_from_box: Isometry3::translation(1.0, 0.0, 0.0),
        extents: Vector3::zeros(),
    };
    Example::new(Features::new(&positions, &frames, values.to_vec())?, bounds)
}

#[test]
fn a_vote_turns_with_the_frame_and_weighs_as_in_equation_four() {
    let model =
        ShapeModel::train([(0, plain_example(&[0.0, 3.0], Rotation3::identity()).unwrap())])
            .unwrap();
    let query =
        plain_example(&[1.0], Rotation3::new(Vector3::z() * std::f32::consts::FRAC_PI_2)).unwrap();
    let mut options = VotingOptions::default();
    (options.neighbours, options.weighting) = (1, Weighting::Likelihood);
    let found = model.detect(query.features(), &options).unwrap();
    assert!((found[0].bounds.parent_from_box.translation.vector - Vector3::y()).norm() < 1e-6);
    // The distances within the class are 0, 3, 3 and 0, whose sample variance is 3.
    let expected = (-1.0_f32 / 6.0).exp() / (6.0 * std::f32::consts::PI).sqrt();
    assert!((found[0].score - expected).abs() < 1e-6);
}

#[test]
fn a_model_is_rebuilt_from_its_parts_or_its_examples() {
    assert!(ShapeModel::train(MODEL.examples()).unwrap() == *MODEL);
    let clustered = MODEL.with_codebook(0.1, 0).unwrap();
    for model in [&*MODEL, &clustered] {
        assert!(ShapeModel::from_parts(model.parts()).unwrap() == *model);
        let damages: [fn(&mut ModelParts); 9] = [
            |parts| parts.codewords.to_mut().push(u32::MAX),
            |parts| parts.keypoints.to_mut()[0] = f32::NAN,
            |parts| parts.keypoints.to_mut()[6] = 2.0,
            |parts| parts.classes.to_mut().push(0),
            |parts| parts.feature_counts.to_mut()[0] += 1,
            |parts| parts.examples.to_mut()[3] = 0.0,
            |parts| parts.examples.to_mut()[10] = 2.0,
            |parts| parts.examples.to_mut()[14] = -1.0,
            |parts| parts.examples.to_mut().truncate(15),
        ];
        for damage in damages {
            let mut parts = model.parts();
            damage(&mut parts);
            assert!(ShapeModel::from_parts(parts).is_err());
        }
    }
}

#[test]
fn any_thread_count_gives_the_same_bits() {
    let [one, two, seven] = [1, 2, 7].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let (model, features) = (train(), describe(Family::ALL[0].member(100)));
            let options = VotingOptions::default();
            (
                model.detect(&features, &options).unwrap(),
                model.classify(&features, &options).unwrap(),
                model,
            )
        })
    });
    assert!(one == two && one == seven);
}

#[test]
fn bad_input_is_named() {
    fn message<T>(result: Result<T, Error>) -> String {
        result.err().expect("an error").to_string()
    }
    let cloud = |point: fn(u16) -> [f32; 3]| {
        let points: Vec<_> = (0..10_000).map(point).collect();
        ShapeDescriber::new().example(&PointCloud::new(&points).unwrap().into())
    };
    assert!(message(cloud(|_| [1.0, 2.0, 3.0])).contains("degenerate"));
    assert!(message(cloud(|i| [1.0, 2.0, 3.0].map(|x| x * f32::from(i)))).contains("degenerate"));
    assert!(message(ShapeModel::train::<Example>([])).contains("training set is empty"));
    assert!(message(MODEL.with_codebook(1.5, 0)).contains("codebook"));

    let (mut shape, mut voting) = (ShapeOptions::default(), VotingOptions::default());
    shape.keypoint_spacing = 0.0;
    assert!(message(ShapeDescriber::with_options(&shape)).contains("keypoint spacing"));
    let short = plain_example(&[1.0], Rotation3::identity()).unwrap();
    assert!(message(MODEL.classify(short.features(), &voting)).contains("expected 352 values"));
    voting.neighbours = 0;
    assert!(
        message(MODEL.classify(&describe(Family::ALL[0].member(0)), &voting)).contains("neighbour")
    );
    let mirror = Rotation3::from_matrix_unchecked(-nalgebra::Matrix3::identity());
    assert!(message(plain_example(&[1.0], mirror)).contains("rotation"));
}

fn wild() -> impl Strategy<Value = f32> {
    let odd = vec![0.0, 1.0, f32::NAN, f32::INFINITY, 1e15, -1e15, 1e-40];
    prop_oneof![30 => -1.0_f32..1.0, 1 => prop::sample::select(odd)]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_cloud_gives_an_error_or_finite_scores_and_rigid_poses(
        points in prop::collection::vec(prop::array::uniform3(wild()), 1..200),
        scale in prop::sample::select(vec![1e-30, 1.0, 1e14]),
        values in prop::collection::vec(wild(), 0..9),
    ) {
        let mut shape = ShapeOptions::default();
        (shape.radius, shape.frame_radius) = (0.8, 0.8);
        let points: Vec<_> = points.iter().map(|point| point.map(|x| x * scale)).collect();
        let described = PointCloud::new(&points).map_err(Error::from)
            .and_then(|cloud| ShapeDescriber::with_options(&shape)?.example(&cloud.into()));
        for example in [described, plain_example(&values, Rotation3::identity())].iter().flatten() {
            let Ok(model) = ShapeModel::train([(u32::MAX, example)]) else { continue };
            let options = VotingOptions::seib2015_scene(1.0);
            let ranking = model.classify(example.features(), &options)?;
            prop_assert!(ranking[0].score.is_finite() && ranking[0].share == 1.0);
            for found in model.with_codebook(0.5, 0)?.detect(example.features(), &options)? {
                prop_assert!(found.scene_from_example.translation.vector.iter().all(|x| x.is_finite()));
                prop_assert!((found.scene_from_example.rotation.norm() - 1.0).abs() < 1e-9);
            }
        }
    }
}
