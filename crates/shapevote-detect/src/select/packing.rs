//! A heavy set of items of which no two are rivals: greedy, then improved by exchanges.

/// The chosen items. Those without a weight take no part; `rivals` lists each item's.
///
/// Time is about linear in the pairs of rivals.
pub(super) fn pack(weights: &[Option<f32>], rivals: &[Vec<usize>]) -> Vec<usize> {
    let weight = |item: usize| weights[item].unwrap_or(0.0);
    let mut order: Vec<_> = (0..weights.len()).filter(|&item| weights[item].is_some()).collect();
    order.sort_by(|&a, &b| weight(b).total_cmp(&weight(a)));
    let mut is_chosen = vec![false; weights.len()];
    let fill = |items: &[usize], is_chosen: &mut [bool]| -> Vec<usize> {
        let mut add = |item: usize| {
            let is_free = !is_chosen[item] && rivals[item].iter().all(|&rival| !is_chosen[rival]);
            is_chosen[item] |= is_free;
            is_free
        };
        items.iter().copied().filter(|&item| add(item)).collect()
    };
    // One large wrong explanation can lie across several right ones that weigh more together.
    for item in fill(&order, &mut is_chosen) {
        let mut others: Vec<_> =
            rivals[item].iter().copied().filter(|&at| weights[at].is_some()).collect();
        others.sort_by(|&a, &b| weight(b).total_cmp(&weight(a)));
        is_chosen[item] = false;
        let added = fill(&others, &mut is_chosen);
        if added.iter().map(|&other| weight(other)).sum::<f32>() <= weight(item) {
            added.iter().for_each(|&other| is_chosen[other] = false);
            is_chosen[item] = true;
        }
    }
    order.retain(|&item| is_chosen[item]);
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_lighter_items_replace_one_that_lies_across_both() {
        let rivals = [vec![1, 2], vec![0], vec![0]];
        assert_eq!(pack(&[Some(3.0), Some(2.0), Some(1.5)], &rivals), [1, 2]);
        assert_eq!(pack(&[Some(4.0), Some(2.0), Some(1.5)], &rivals), [0]);
        assert_eq!(pack(&[None, None, Some(1.5)], &rivals), [2]);
    }

    #[test]
    fn no_two_chosen_are_rivals_and_the_weight_is_near_the_best() {
        let (mut random, mut totals) = (fastrand::Rng::with_seed(1), [0.0; 2]);
        for _ in 0..200 {
            // Candidates are intervals, and rivals overlap.
            let spans: Vec<_> =
                (0..10).map(|_| (10.0 * random.f32(), 1.0 + random.f32())).collect();
            let overlap = |a: usize, b: usize| {
                a != b && (spans[a].0 - spans[b].0).abs() < (spans[a].1 + spans[b].1) / 2.0
            };
            let rivals: Vec<Vec<_>> =
                (0..10).map(|a| (0..10).filter(|&b| overlap(a, b)).collect()).collect();
            let weight = |items: &[usize]| {
                let is_free = items.iter().all(|&a| items.iter().all(|&b| !overlap(a, b)));
                is_free.then(|| items.iter().map(|&at| spans[at].1).sum::<f32>())
            };
            let subset = |bits: usize| (0..10).filter(|at| bits >> at & 1 == 1).collect::<Vec<_>>();
            let weights: Vec<_> = spans.iter().map(|span| Some(span.1)).collect();
            totals[0] += weight(&pack(&weights, &rivals)).expect("no two overlap");
            totals[1] += (0..1024).filter_map(|bits| weight(&subset(bits))).fold(0.0, f32::max);
        }
        assert!(totals[0] > 0.97 * totals[1], "{totals:?}");
    }
}
