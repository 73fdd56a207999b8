//! Assignments against brute force, a plain Hungarian method and a sort.

use fastrand::Rng;
use shapevote_matching::{Error, Goal, Matching, Metric, assign, assign_greedily};

const NEVER: f64 = f64::INFINITY;

/// Kinds of cost that solvers get wrong: ties, signs, mixed magnitudes, forbidden pairs.
const KINDS: [fn(&mut Rng) -> f64; 7] = [
    |rng| rng.f64(),
    |rng| f64::from(rng.u8(..3)),
    |_| 7.0,
    |rng| rng.f64() * 200.0 - 150.0,
    |rng| if rng.bool() { 1e9 } else { 1e-3 * rng.f64() },
    |rng| if rng.bool() { NEVER } else { rng.f64() },
    |rng| if rng.u8(..4) > 0 { 0.0 } else { -rng.f64() },
];

fn draw(rng: &mut Rng, kind: usize, largest: usize) -> (Vec<f64>, [usize; 2]) {
    let rows = rng.usize(1..=largest);
    let size = [rows, if rng.bool() { rows } else { rng.usize(1..=largest) }];
    ((0..size[0] * size[1]).map(|_| KINDS[kind % KINDS.len()](rng)).collect(), size)
}

/// The least total, by trying every subset of columns for the rows so far.
fn brute_force(costs: &[f64], [rows, columns]: [usize; 2]) -> f64 {
    let mut least = vec![NEVER; 1 << columns];
    least[0] = 0.0;
    for row in 0..rows {
        for used in (0..least.len()).rev() {
            for column in (0..columns).filter(|column| used >> column & 1 == 1) {
                let total = least[used ^ 1 << column] + costs[row * columns + column];
                least[used] = least[used].min(total);
            }
        }
    }
    let full = (0..least.len()).filter(|used| used.count_ones() as usize == rows.min(columns));
    full.map(|used| least[used]).fold(NEVER, f64::min)
}

fn assert_one_to_one(found: &Matching, count: usize) {
    assert_eq!(found.pairs.len(), count);
    assert!(found.pairs.is_sorted_by(|a, b| a.0 < b.0));
    let columns: std::collections::BTreeSet<_> = found.pairs.iter().map(|pair| pair.1).collect();
    assert_eq!(columns.len(), count);
}

#[test]
fn small_totals_equal_brute_force() {
    let mut rng = Rng::with_seed(1);
    for kind in 0..7000 {
        let (costs, size) = draw(&mut rng, kind, 9);
        let gains: Vec<_> = costs.iter().map(|cost| -cost).collect();
        let least = brute_force(&costs, size);
        if least == NEVER {
            assert_eq!(assign(&costs, size, Goal::Minimise), Err(Error::Infeasible));
            continue;
        }
        let found = assign(&costs, size, Goal::Minimise).unwrap();
        assert_one_to_one(&found, size[0].min(size[1]));
        assert!((found.total - least).abs() <= 1e-12 + 1e-14 * least.abs(), "{costs:?}");
        assert_eq!(assign(&gains, size, Goal::Maximise).unwrap().total, -found.total);
    }
}

/// An assignment is optimal exactly if no cycle of exchanges lowers its total (Floyd-Warshall).
fn assert_no_better_exchange(costs: &[f64], [rows, columns]: [usize; 2], found: &Matching) {
    // Rows that are missing to a square cost nothing anywhere.
    let mut change = vec![vec![0.0; columns]; columns];
    for &(row, held) in &found.pairs {
        let line = &costs[row * columns..][..columns];
        change[held] = line.iter().map(|cost| cost - line[held] + 1e-11).collect();
    }
    for via in 0..columns {
        let onward = change[via].clone();
        for line in &mut change {
            let first = line[via];
            line.iter_mut().zip(&onward).for_each(|(to, last)| *to = to.min(first + last));
        }
    }
    assert!((0..columns).all(|at| change[at][at] >= 0.0), "{rows} by {columns}");
}

#[test]
fn no_exchange_improves_a_larger_assignment() {
    let mut rng = Rng::with_seed(2);
    for size in [[40, 40], [70, 70], [130, 130], [260, 260], [90, 140], [139, 140], [3, 300]] {
        let points: Vec<_> = (0..size[0] + size[1]).map(|_| [rng.f64(), rng.f64()]).collect();
        let cells = || (0..size[0]).flat_map(|row| (0..size[1]).map(move |column| (row, column)));
        let apart = |(row, column): (usize, usize)| {
            let (a, b) = (points[row], points[size[0] + column]);
            (a[0] - b[0]).hypot(a[1] - b[1])
        };
        let mut matrices: Vec<Vec<f64>> =
            KINDS.iter().map(|kind| cells().map(|_| kind(&mut rng)).collect()).collect();
        matrices.push(cells().map(apart).collect());
        for far in [NEVER, 1e18] {
            let near_only =
                |cell| if apart(cell) < 0.4 || cell.0 == cell.1 { apart(cell) } else { far };
            matrices.push(cells().map(near_only).collect());
        }
        matrices.push(cells().map(|(row, column)| (row * column) as f64).collect());
        for costs in matrices {
            let found = assign(&costs, size, Goal::Minimise).unwrap();
            assert_one_to_one(&found, size[0]);
            assert_no_better_exchange(&costs, size, &found);
        }
    }
}

#[test]
fn a_large_matrix_with_no_full_assignment_is_refused() {
    let cost = |at: usize| if at < 40 * 200 && at % 200 > 3 { NEVER } else { (at % 200) as f64 };
    for blocked_row in [0, 200] {
        let mut costs: Vec<_> = (0..200 * 200).map(|at| cost(at) * (1 + at / 200) as f64).collect();
        costs[..blocked_row].fill(NEVER);
        assert_eq!(assign(&costs, [200, 200], Goal::Minimise), Err(Error::Infeasible));
    }
}

#[test]
fn greedy_equals_taking_pairs_in_sorted_order() {
    let mut rng = Rng::with_seed(3);
    for kind in 0..1400 {
        let (costs, size) = draw(&mut rng, kind, 24);
        let mut order: Vec<_> = (0..costs.len()).filter(|&at| costs[at] < NEVER).collect();
        order.sort_by(|&a, &b| costs[a].total_cmp(&costs[b]));
        let mut pairs: Vec<(usize, usize)> = Vec::new();
        for (row, column) in order.into_iter().map(|at| (at / size[1], at % size[1])) {
            if pairs.iter().all(|taken| taken.0 != row && taken.1 != column) {
                pairs.push((row, column));
            }
        }
        pairs.sort_unstable();
        assert_eq!(assign_greedily(&costs, size, Goal::Minimise).unwrap().pairs, pairs);
    }
}

#[test]
fn single_precision_keeps_small_costs_beside_huge_ones() {
    let costs = [1e9_f32, 1e9, 1e9, 2e-3, 1e-3, 1e9, 1e-3, 3e-3, 1e9];
    let found = assign(&costs, [3, 3], Goal::Minimise).unwrap();
    assert_eq!(found.pairs, [(0, 2), (1, 1), (2, 0)]);
}

#[test]
fn the_largest_finite_costs_do_not_overflow() {
    let costs = [f64::MAX, f64::MIN, 0.0, 1.0, f64::MIN, f64::MAX, f64::MAX, f64::MAX, 2.0];
    let found = assign(&costs, [3, 3], Goal::Minimise).unwrap();
    assert_eq!(found.pairs, [(0, 1), (1, 0), (2, 2)]);
}

#[test]
fn empty_and_very_wide_matrices_are_solved() {
    for solve in [assign::<f64>, assign_greedily::<f64>] {
        for size in [[0, 5], [5, 0], [0, 0], [usize::MAX, 0]] {
            assert_eq!(solve(&[], size, Goal::Minimise), Ok(Matching::default()));
        }
        let costs: Vec<_> = (0..3000).map(|at| f64::from(at % 1000 != 997 + at / 1000)).collect();
        let found = solve(&costs, [3, 1000], Goal::Minimise).unwrap();
        assert_eq!(found.pairs, [(0, 997), (1, 998), (2, 999)]);
    }
}

#[test]
fn bad_matrices_are_refused() {
    for solve in [assign::<f64>, assign_greedily::<f64>] {
        let error = |costs: &[f64], size, goal| solve(costs, size, goal).unwrap_err();
        let nan = error(&[0.0, 0.0, f64::NAN], [3, 1], Goal::Minimise);
        assert!(matches!(nan, Error::InvalidCost { row: 2, column: 0, .. }));
        assert!(matches!(error(&[-NEVER], [1, 1], Goal::Minimise), Error::InvalidCost { .. }));
        assert!(matches!(error(&[NEVER], [1, 1], Goal::Maximise), Error::InvalidCost { .. }));
        assert!(matches!(error(&[0.0], [1, 2], Goal::Minimise), Error::WrongLength { .. }));
        assert!(matches!(error(&[], [usize::MAX; 2], Goal::Minimise), Error::TooLarge { .. }));
    }
}

#[test]
fn equal_and_empty_sets_are_at_distance_zero() {
    for metric in Metric::ALL {
        assert_eq!(metric.distance(0.0, [0.0, 0.0]), 0.0);
        assert_eq!(metric.distance(3.0 + 1e-15, [3.0, 3.0]), 0.0);
    }
}
