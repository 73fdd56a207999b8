//! Shape trees of small images whose components can be counted by eye.

use std::ops::ControlFlow;

use fastrand::Rng;
use shapevote_geometry::{Camera, DepthImage};
use shapevote_matching::Metric;
use shapevote_shapetree::{
    Cutoff, Descriptor, Error, Matcher, ShapeTree, ShapeTreeOptions, TreeBuilder, TreeComparer,
    Units, ViewClassifier, Weighting,
};

fn image(size: [usize; 2], focal: f64, mut depth: impl FnMut(usize, usize) -> f32) -> DepthImage {
    let depths = (0..size[0] * size[1]).map(|at| depth(at % size[0], at / size[0])).collect();
    DepthImage::new(Camera::centred(size, focal).unwrap(), depths).unwrap()
}

/// A rounded star at `[x, y]`, both from -1 to 1.
fn star_depth(arms: f32, [x, y]: [f32; 2]) -> f32 {
    let reach = x.hypot(y) / (0.65 + 0.3 * (arms * y.atan2(x)).cos());
    if reach < 1.0 { 5.0 + 0.4 * reach * reach + 0.1 * x } else { 0.0 }
}

fn star(side: usize, depth: impl Fn([f32; 2]) -> f32) -> DepthImage {
    let unit = |at: usize| (2 * at + 1) as f32 / side as f32 - 1.0;
    image([side; 2], 2.5 * side as f64, |x, y| depth([unit(x), unit(y)]))
}

fn plain_star(arms: f32) -> DepthImage {
    star(120, |at| star_depth(arms, at))
}

fn with(descriptors: &[Descriptor], units: Units) -> ShapeTreeOptions {
    let mut options = ShapeTreeOptions::bracci2017();
    options.descriptors = descriptors.iter().map(|&descriptor| (descriptor, 1.0)).collect();
    options.units = units;
    options
}

fn build(image: &DepthImage, options: &ShapeTreeOptions) -> Result<ShapeTree, Error> {
    TreeBuilder::with_options(options)?.build(image)
}

fn distance(first: &DepthImage, second: &DepthImage) -> f64 {
    let [a, b] = [first, second].map(|image| TreeBuilder::new().build(image).unwrap());
    TreeComparer::new().compare(&a, &b).unwrap().distance
}

#[test]
fn a_jump_of_several_levels_becomes_a_chain() {
    let row = [0.0, 14.0, 10.0, 10.0, 14.0, 12.5];
    let image = image([6, 1], 100.0, |x, _| row[x]);
    let options = with(&Descriptor::ALL[..5], Units::Relative { levels: 4 });
    let tree = build(&image, &options).unwrap();
    let found: Vec<_> =
        tree.components().iter().map(|c| (c.parent, c.level, c.centroid[0])).collect();
    assert_eq!(found, [(0, 0, 3.0), (0, 1, 5.0), (0, 1, 2.5), (2, 2, 2.5), (3, 3, 2.5)]);
    let map = TreeBuilder::with_options(&options).unwrap().component_map(&image).unwrap();
    assert_eq!(map, [None, Some(0), Some(4), Some(4), Some(0), Some(1)]);

    // Five pixels in a row, of which two, two and one share a level.
    let entropy = -(0.8 * 0.4_f32.log2() + 0.2 * 0.2_f32.log2());
    let expected = [5.0, 1.0, (10.0 + 5.0 / 6.0) / 25.0, entropy, entropy / 5.0_f32.log2()];
    for (found, expected) in tree.descriptor(0).unwrap().into_iter().zip(expected) {
        assert!((found - expected).abs() < 1e-6);
    }
    assert_eq!(tree.descriptor(2), tree.descriptor(4));
    assert_eq!(tree.descriptor(5), None);
}

#[test]
fn physical_units_give_true_areas_and_heights() {
    let options = with(&[Descriptor::Area], Units::Physical { level_height: 2.0 });
    let tower = image([10, 10], 50.0, |x, y| if x + y == 0 { 93.0 } else { 100.0 });
    let tree = build(&tower, &options).unwrap();
    assert_eq!(tree.components().len(), 4);
    assert!((tree.descriptor(0).unwrap()[0] - (99.0 * 4.0 + 1.86 * 1.86)).abs() < 1e-3);
}

#[test]
fn separate_pieces_share_the_root() {
    let row = [1.0, f32::NAN, 1.0, f32::INFINITY, 2.0, 0.0];
    let options = with(&[Descriptor::Area], Units::Relative { levels: 2 });
    let tree = build(&image([6, 1], 9.0, |x, _| row[x]), &options).unwrap();
    assert_eq!(tree.structure().parents(), [0, 0, 0]);
    assert_eq!(tree.descriptor(0).unwrap(), [3.0]);
}

#[test]
fn unit_resolution_turning_and_mirroring_matter_little() {
    let original = plain_star(3.0);
    let (sin, cos) = 0.7_f32.sin_cos();
    let to_other_shape = distance(&original, &plain_star(4.0));
    assert!(distance(&original, &star(120, |at| 1000.0 * star_depth(3.0, at))) < 0.01);
    for same in [
        star(500, |at| star_depth(3.0, at)),
        star(120, |[x, y]| star_depth(3.0, [-x, y])),
        star(120, |[x, y]| star_depth(3.0, [cos * x + sin * y, cos * y - sin * x])),
    ] {
        assert!(distance(&original, &same) < 0.7 * to_other_shape);
    }
}

#[test]
fn a_stray_far_reading_does_not_flatten_the_tree() {
    let stray = star(120, |[x, y]| if x.min(y) > 0.99 { 900.0 } else { star_depth(2.0, [x, y]) });
    let clean = plain_star(2.0);
    assert!(TreeBuilder::new().build(&stray).unwrap().components().len() >= 8);
    let (to_stray, to_other_shape) = (distance(&clean, &stray), distance(&clean, &plain_star(4.0)));
    assert!(to_stray < 0.3 * to_other_shape, "{to_stray} {to_other_shape}");
}

#[test]
fn degenerate_images_have_finite_descriptors_and_match_themselves() {
    let mut rng = Rng::with_seed(1);
    let depths: [fn(&mut Rng) -> f32; 5] = [
        |_| 3.0,
        |rng| 1.0 + rng.f32(),
        |rng| f32::from(rng.u8(..3)),
        |rng| f32::from_bits(rng.u32(..)),
        |rng| [1e-42, 1e38, 0.0][rng.usize(..3)],
    ];
    let mut everything = ShapeTreeOptions::default();
    everything.descriptors = Descriptor::ALL.map(|descriptor| (descriptor, 1.0)).to_vec();
    for round in 0..300 {
        let size = [[1, 1], [1, 30], [30, 1], [2, 2], [13, 9], [5, 5]][round % 6];
        let focal = [1e-3, 100.0, 1e9][rng.usize(..3)];
        let image =
            image(size, focal, |x, y| if x + y == 0 { 3.0 } else { depths[round % 5](&mut rng) });
        for mut options in [everything.clone(), ShapeTreeOptions::bracci2017()] {
            options.matcher = Matcher::ALL[rng.usize(..3)];
            let trees = [build(&image, &options).unwrap()];
            let comparer = TreeComparer::with_options(&trees, &options).unwrap();
            assert!(comparer.compare(&trees[0], &trees[0]).unwrap().distance < 1e-9);
        }
    }
}

#[test]
fn optimal_distances_are_a_metric_and_no_matcher_beats_them() {
    let mut options = ShapeTreeOptions::bracci2017();
    let trees = [2.0, 3.0, 4.0, 5.0, 7.0].map(|arms| build(&plain_star(arms), &options).unwrap());
    for metric in Metric::ALL {
        let [by_tree, optimal, greedy] = Matcher::ALL.map(|matcher| {
            (options.metric, options.matcher) = (metric, matcher);
            let comparer = TreeComparer::with_options(&trees, &options).unwrap();
            comparer.distances(&trees, &|_| ControlFlow::Continue(())).unwrap()
        });
        for [a, b, c] in (0..125).map(|at| [at % 5, at / 5 % 5, at / 25]) {
            assert_eq!((optimal[a][b], optimal[a][b] == 0.0), (optimal[b][a], a == b));
            assert!(optimal[a][c] <= optimal[a][b] + optimal[b][c] + 1e-6);
            assert!(optimal[a][b] <= by_tree[a][b].min(greedy[a][b]) + 1e-9);
        }
    }
}

#[test]
fn the_cutoff_is_a_percentile_of_the_distances_between_components() {
    let mut options = with(&[Descriptor::Area], Units::Relative { levels: 1 });
    let strip = |length| build(&image([length, 1], 9.0, |_, _| 1.0), &options).unwrap();
    let trees = [1, 3, 9].map(strip);
    // Of the nine pairs, three are 0 apart, and two each are 2, 6 and 8 apart.
    for (percent, radius) in [(45.0, 2.0), (65.0, 6.0), (99.0, 8.0)] {
        options.cutoff = Cutoff::Percentile(percent);
        assert_eq!(TreeComparer::with_options(&trees, &options).unwrap().radius(), radius);
    }
    let comparer = TreeComparer::with_options(&trees, &options).unwrap();
    assert_eq!(comparer.compare(&trees[0], &trees[1]).unwrap().similarity, 0.75);
}

#[test]
fn reweighting_equals_building_again() {
    let mut options = with(&Descriptor::ALL, Units::Relative { levels: 5 });
    let full = build(&plain_star(3.0), &options).unwrap();
    options.descriptors = vec![(Descriptor::Extents, 2.0), (Descriptor::Level, 0.5)];
    let few = full.reweighted(&options.descriptors).unwrap();
    assert_eq!(few, build(&plain_star(3.0), &options).unwrap());
    assert!(matches!(few.reweighted(&[(Descriptor::Area, 1.0)]), Err(Error::DifferentDescriptors)));
    assert!(matches!(TreeComparer::new().compare(&full, &few), Err(Error::DifferentDescriptors)));
}

#[test]
fn views_are_classified_with_the_same_bits_on_any_thread_count() {
    let ranking = || {
        let examples = (2..7).map(|arms| (arms.to_string(), plain_star(arms as f32)));
        let query = star(90, |[x, y]| star_depth(5.0, [y, x]));
        ViewClassifier::new(examples).unwrap().nearest(&query, 9).unwrap()
    };
    let pool = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    let [one, two, seven] = [1, 2, 7].map(|threads| pool(threads).install(ranking));
    assert_eq!((one.len(), one[0].example, &*one[0].label), (5, 3, "5"));
    assert!(one == two && one == seven);
}

#[test]
fn noise_is_too_much_for_the_preset_but_not_for_the_default() {
    let mut rng = Rng::with_seed(2);
    let noise = image([300, 300], 300.0, |_, _| 1.0 + rng.f32());
    let refused = build(&noise, &ShapeTreeOptions::bracci2017());
    assert!(matches!(refused, Err(Error::TooManyComponents(_))));
    assert!(TreeBuilder::new().build(&noise).unwrap().components().len() < 500);
}

#[test]
fn bad_options_and_empty_inputs_are_refused() {
    let spoilers: [fn(&mut ShapeTreeOptions); 9] = [
        |options| options.units = Units::Relative { levels: 0 },
        |options| options.units = Units::Physical { level_height: f32::NAN },
        |options| options.working_pixels = Some(0),
        |options| options.least_area = 0.5,
        |options| options.descriptors.clear(),
        |options| options.descriptors[0].1 = f32::INFINITY,
        |options| options.weighting = Weighting::BySize { root_share: 1.0 },
        |options| options.cutoff = Cutoff::Radius(0.0),
        |options| options.cutoff = Cutoff::Percentile(101.0),
    ];
    for spoil in spoilers {
        let mut options = ShapeTreeOptions::default();
        spoil(&mut options);
        assert!(matches!(TreeBuilder::with_options(&options), Err(Error::InvalidOption { .. })));
    }
    let builder = TreeBuilder::new();
    assert!(matches!(builder.build(&image([4, 4], 9.0, |_, _| 0.0)), Err(Error::NoReading)));
    assert!(matches!(ViewClassifier::new::<&str>([]), Err(Error::NoExamples)));
    let without_examples = TreeComparer::with_options(&[], &ShapeTreeOptions::bracci2017());
    assert!(matches!(without_examples, Err(Error::NoExamples)));
    let trees = [builder.build(&plain_star(3.0)).unwrap()];
    let stopped = TreeComparer::new().distances(&trees, &|_| ControlFlow::Break(()));
    assert!(matches!(stopped, Err(Error::Cancelled)));
}
