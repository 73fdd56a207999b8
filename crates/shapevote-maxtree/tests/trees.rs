//! Trees and attributes against flood fills at every threshold.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use shapevote_maxtree::Connectivity::{Corners, Sides};
use shapevote_maxtree::{
    Area, BoundingBox, ComponentTree, Connectivity, Entropy, Error, Image, Moments, NO_NODE, Pixel,
    Rule,
};

fn place(pixel: usize, [width, height, _]: [usize; 3]) -> [usize; 3] {
    [pixel % width, pixel / width % height, pixel / width / height]
}

/// The components of every upper threshold set; the lowest counts as one. NaN is masked.
fn flood_fills(
    values: &[f64],
    size: [usize; 3],
    connectivity: Connectivity,
) -> BTreeSet<Vec<usize>> {
    let touch = |a, b| {
        let apart = [0, 1, 2].map(|axis| place(a, size)[axis].abs_diff(place(b, size)[axis]));
        match connectivity {
            Sides => apart.iter().sum::<usize>() == 1,
            Corners => apart.iter().max() == Some(&1),
        }
    };
    let pixels = || 0..values.len();
    let neighbours: Vec<Vec<_>> =
        pixels().map(|a| pixels().filter(|&b| touch(a, b)).collect()).collect();
    let lowest = values.iter().copied().fold(f64::INFINITY, f64::min);
    let component = |seed: usize| {
        let mut inside: Vec<_> =
            values.iter().map(|&v| values[seed] == lowest && v >= lowest).collect();
        let mut open = vec![seed];
        while let Some(pixel) = open.pop() {
            if values[pixel] >= values[seed] && !std::mem::replace(&mut inside[pixel], true) {
                open.extend(&neighbours[pixel]);
            }
        }
        pixels().filter(|&pixel| inside[pixel]).collect()
    };
    pixels().filter(|&seed| !values[seed].is_nan()).map(component).collect()
}

fn components<T: Pixel>(tree: &ComponentTree<T>) -> Vec<Vec<usize>> {
    let pixels = tree.node_pixels();
    let sorted = |node| pixels.component(node).iter().map(|&p| p as usize).collect::<BTreeSet<_>>();
    (0..tree.node_count()).map(|node| sorted(node).into_iter().collect()).collect()
}

fn assert_equals_flood_fills<T: Pixel>(pixels: &[T], mask: &[bool], size: [usize; 3]) {
    let mut image = Image::volume(pixels, size).unwrap();
    if mask.contains(&false) {
        image = image.with_mask(mask).unwrap();
    }
    let value = |at: usize| Some(pixels[at].into()).filter(|v: &f64| mask[at] && v.is_finite());
    for connectivity in [Sides, Corners] {
        let max_tree = ComponentTree::max_tree(&image, connectivity);
        let min_tree = ComponentTree::min_tree(&image, connectivity);
        for (tree, sign) in [(max_tree, 1.0), (min_tree, -1.0)] {
            let values: Vec<_> =
                (0..pixels.len()).map(|at| sign * value(at).unwrap_or(f64::NAN)).collect();
            let mut found = components(&tree);
            found.sort();
            assert!(found.iter().eq(&flood_fills(&values, size, connectivity)), "{pixels:?}");
            for (at, &node) in tree.node_map().iter().enumerate() {
                assert_eq!(tree.levels().get(node as usize).map(|&level| level.into()), value(at));
            }
        }
    }
}

fn random_size(rng: &mut Rng) -> [usize; 3] {
    match rng.u8(..4) {
        0 => [rng.usize(1..6), rng.usize(1..6), rng.usize(1..5)],
        1 => [[63, 64, 65, 128, 131][rng.usize(..5)], rng.usize(1..4), 1],
        _ => [rng.usize(1..12), rng.usize(1..12), 1],
    }
}

#[test]
fn trees_of_every_pixel_type_equal_flood_fills() {
    let mut rng = Rng::with_seed(1);
    for round in 0..360 {
        let size = random_size(&mut rng);
        let count = size.iter().product();
        let (levels, stickiness, holes) = (rng.u8(1..9), rng.f32(), rng.u8(..2));
        let mut last = 0;
        let mut next = |_| {
            last = if rng.f32() < stickiness { last } else { rng.u8(..=levels) };
            last
        };
        let steps: Vec<u8> = (0..count).map(&mut next).collect();
        let mask: Vec<bool> = (0..count).map(|_| rng.u8(..4) >= holes).collect();
        fn pick<T: Pixel>(steps: &[u8], values: [T; 9]) -> Vec<T> {
            steps.iter().map(|&step| values[step as usize]).collect()
        }
        let floats = [0.0, -0.0, -1.5, f32::MAX, f32::NAN, 1e-40, f32::INFINITY, f32::MIN, 2.0];
        let words = [65_535_u16, 0, 1, 256, 255, 32_768, 32_767, 9, 10];
        match round % 6 {
            0 => assert_equals_flood_fills(&pick(&steps, words.map(|w| w as u8)), &mask, size),
            1 => assert_equals_flood_fills(&pick(&steps, words), &mask, size),
            2 => assert_equals_flood_fills(&pick(&steps, words.map(|w| w as i16)), &mask, size),
            3 => assert_equals_flood_fills(&pick(&steps, floats.map(f32::to_bits)), &mask, size),
            4 => assert_equals_flood_fills(&pick(&steps, floats), &mask, size),
            _ => assert_equals_flood_fills(&pick(&steps, floats.map(f64::from)), &mask, size),
        }
    }
}

#[test]
fn attributes_equal_their_definitions() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..60 {
        let size = random_size(&mut rng);
        let pixels: Vec<u8> = (0..size.iter().product()).map(|_| rng.u8(..6)).collect();
        let tree =
            ComponentTree::max_tree(&Image::volume(&pixels, size).unwrap().ignoring(2), Sides);
        let all = (Area::default(), BoundingBox::default(), Moments::default(), Entropy::default());
        for (members, measured) in components(&tree).iter().zip(tree.measure(all)) {
            let (area, bounds, moments, entropy) = measured;
            assert_eq!(area, members.len());
            let along = |axis: usize| members.iter().map(move |&pixel| place(pixel, size)[axis]);
            let mean = |axis| along(axis).sum::<usize>() as f64 / area as f64;
            for i in 0..3 {
                assert_eq!(
                    Some([bounds.min[i], bounds.max[i]].into()),
                    along(i).min().zip(along(i).max())
                );
                assert!((moments.centroid()[i] - mean(i)).abs() < 1e-9);
                for j in 0..3 {
                    let products = along(i).zip(along(j)).map(|(a, b)| a * b).sum::<usize>();
                    let own = f64::from(i == j) / 12.0;
                    let expected = products as f64 / area as f64 - mean(i) * mean(j) + own;
                    assert!((moments.covariance()[i][j] - expected).abs() < 1e-9);
                }
            }
            let mut shares = BTreeMap::<u8, f64>::new();
            members
                .iter()
                .for_each(|&p| *shares.entry(pixels[p]).or_default() += 1.0 / area as f64);
            assert!((entropy + shares.values().map(|p| p * p.log2()).sum::<f64>()).abs() < 1e-9);
        }
        let spectrum = tree.pattern_spectrum(&[2.0, 9.0], &[0.2, 0.3]).unwrap();
        let root = tree.levels().first().copied().unwrap_or(0);
        let above_root = pixels.iter().filter(|&&p| p != 2).map(|&p| f64::from(p - root));
        assert_eq!(spectrum.volumes.iter().flatten().sum::<f64>(), above_root.sum());
    }
}

#[test]
fn each_rule_treats_a_failing_middle_node_its_own_way() {
    let hill = [1_u8, 3, 6, 10];
    let tree = ComponentTree::max_tree(&Image::new(&hill, [4, 1]).unwrap(), Sides);
    let filtered = |rule| tree.filter(rule, |node| node == 2);
    assert_eq!(filtered(Rule::Direct), [1, 1, 6, 6]);
    assert_eq!(filtered(Rule::Subtractive), [1, 1, 4, 4]);
    assert_eq!(filtered(Rule::Min), [1, 1, 1, 1]);
    assert_eq!(filtered(Rule::Max), [1, 3, 6, 6]);
    let tree = ComponentTree::min_tree(&Image::new(&hill, [4, 1]).unwrap(), Sides);
    assert_eq!(tree.filter(Rule::Subtractive, |node| node == 2), [7, 7, 10, 10]);
}

#[test]
fn a_long_ramp_is_a_chain_and_needs_little_stack() {
    let work = || {
        let ramp: Vec<u16> = (0..=u16::MAX).collect();
        for size in [[1, 65_536], [65_536, 1]] {
            let tree = ComponentTree::max_tree(&Image::new(&ramp, size).unwrap(), Corners);
            assert!(tree.parents()[1..].iter().copied().eq(0..65_535));
            assert!((tree.measure(Entropy::default())[0] - 16.0).abs() < 1e-9);
            assert_eq!(tree.node_pixels().component(1).len(), 65_535);
            assert_eq!(tree.filter(Rule::Subtractive, |_| true), ramp);
        }
    };
    std::thread::Builder::new().stack_size(64 << 10).spawn(work).unwrap().join().unwrap();
}

#[test]
fn empty_constant_and_chequered_images_have_the_right_nodes() {
    let nodes = |pixels: &[u8], size, connectivity| {
        let tree = ComponentTree::max_tree(&Image::new(pixels, size).unwrap(), connectivity);
        assert_eq!(tree.filter(Rule::Max, |_| true), pixels);
        assert_eq!(tree.node_pixels().component(0).len(), pixels.len());
        tree.node_count()
    };
    for size in [[0, 0], [0, 7], [usize::MAX, 0]] {
        assert_eq!(nodes(&[], size, Sides), 0);
    }
    assert_eq!(nodes(&[255], [1, 1], Sides), 1);
    assert_eq!(nodes(&[0; 300], [100, 3], Sides), 1);
    let board: Vec<u8> = (0..25).map(|at| at % 2).collect();
    assert_eq!((nodes(&board, [5, 5], Sides), nodes(&board, [5, 5], Corners)), (13, 2));
}

#[test]
fn separate_pieces_share_the_root_and_gaps_belong_to_nothing() {
    let depths = [2.0, f32::NAN, 1.0, 0.0, f32::INFINITY, 1.0];
    let tree = ComponentTree::min_tree(&Image::new(&depths, [6, 1]).unwrap().ignoring(0.0), Sides);
    assert_eq!(tree.parents(), [0, 0, 0]);
    assert_eq!(tree.measure(Area::default()), [3, 1, 1]);
    assert_eq!([1, 3, 4].map(|gap| tree.node_map()[gap]), [NO_NODE; 3]);
    assert!(tree.filter(Rule::Direct, |_| true)[3].is_nan());
}

#[test]
fn wrong_sizes_and_bins_are_refused() {
    assert!(matches!(Image::new(&[0_u8; 5], [2, 3]), Err(Error::WrongLength { .. })));
    assert_eq!(Image::<u8>::volume(&[], [usize::MAX; 3]), Err(Error::TooLarge));
    let image = Image::new(&[0_u8; 6], [2, 3]).unwrap();
    assert!(matches!(image.with_mask(&[true]), Err(Error::WrongLength { .. })));
    let tree = ComponentTree::max_tree(&image, Sides);
    assert!(matches!(tree.reconstruct(&[1, 2], 0), Err(Error::WrongLength { .. })));
    assert_eq!(tree.pattern_spectrum(&[2.0, 1.0], &[]), Err(Error::InvalidBins));
    assert_eq!(tree.pattern_spectrum(&[], &[f64::NAN]), Err(Error::InvalidBins));
}
