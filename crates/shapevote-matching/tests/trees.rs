//! Tree matching against exhaustive search.

use fastrand::Rng;
use shapevote_matching::{Error, Tree, match_trees};

/// Parents come first; `reach` of 1 gives a star, and a large one gives anything.
fn random_parents(rng: &mut Rng) -> Vec<u32> {
    let reach = rng.u32(1..8);
    (0..rng.u32(1..=7)).map(|node| rng.u32(..node.clamp(1, reach))).collect()
}

/// Tries every partner, or none, for each node in turn; any pair may be the topmost.
fn exhaustive(parents: [&[u32]; 2], similarities: &[f64], partners: &mut Vec<Option<u32>>) -> f64 {
    let node = partners.len();
    if node == parents[0].len() {
        return 0.0;
    }
    let is_first = partners.iter().all(Option::is_none);
    let mut best = 0.0_f64;
    for partner in (0..parents[1].len() as u32).map(Some).chain([None]) {
        let mut gain = 0.0;
        if let Some(other) = partner {
            let parents_are_paired = || {
                other != 0
                    && partners[parents[0][node] as usize] == Some(parents[1][other as usize])
            };
            if partners.contains(&partner) || !(is_first || parents_are_paired()) {
                continue;
            }
            gain = similarities[node * parents[1].len() + other as usize];
        }
        partners.push(partner);
        best = best.max(gain + exhaustive(parents, similarities, partners));
        partners.pop();
    }
    best
}

#[test]
fn totals_equal_exhaustive_search_and_pairs_keep_the_structure() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..3000 {
        let (a, b) = (random_parents(&mut rng), random_parents(&mut rng));
        let similarities: Vec<_> =
            (0..a.len() * b.len()).map(|_| (rng.f64() - 0.3).max(0.0)).collect();
        let trees = [&a, &b].map(|parents| Tree::from_parents(parents).unwrap());
        let found = match_trees(&trees[0], &trees[1], &similarities).unwrap();
        let best = exhaustive([&a, &b], &similarities, &mut Vec::new());
        assert!((found.total - best).abs() < 1e-12, "{a:?} {b:?}");
        for &(node, other) in &found.pairs[1..] {
            assert!(found.pairs.contains(&(a[node] as usize, b[other] as usize)));
            assert_eq!(found.pairs.iter().filter(|p| p.0 == node || p.1 == other).count(), 1);
        }
    }
}

#[test]
fn nodes_may_come_in_any_order() {
    let root_last = Tree::from_parents(&[2, 2, 3, 3]).unwrap();
    let fork = Tree::from_parents(&[1, 1, 1]).unwrap();
    let found = match_trees(&root_last, &fork, &[1.0_f32; 12]).unwrap();
    assert_eq!((found.total, found.pairs[2]), (3.0, (2, 1)));
}

#[test]
fn a_long_chain_needs_little_stack() {
    let work = || {
        let parents: Vec<u32> = (0..65_536_u32).map(|node| node.saturating_sub(1)).collect();
        let [long, short] = [&parents[..], &parents[..9]].map(|p| Tree::from_parents(p).unwrap());
        match_trees(&long, &short, &vec![1.0_f32; 65_536 * 9]).unwrap().total
    };
    let thread = std::thread::Builder::new().stack_size(64 << 10).spawn(work).unwrap();
    assert_eq!(thread.join().unwrap(), 9.0);
}

#[test]
fn bad_trees_and_similarities_are_refused() {
    for parents in [&[][..], &[1, 0], &[0, 1], &[0, 2, 1], &[0, 9]] {
        assert_eq!(Tree::from_parents(parents), Err(Error::NotATree));
    }
    let leaf = Tree::from_parents(&[0]).unwrap();
    for value in [-1.0, f64::NAN, f64::INFINITY] {
        let error = match_trees(&leaf, &leaf, &[value]).unwrap_err();
        assert!(matches!(error, Error::InvalidSimilarity { .. }));
    }
    assert!(matches!(match_trees(&leaf, &leaf, &[1.0; 2]), Err(Error::WrongLength { .. })));
}
