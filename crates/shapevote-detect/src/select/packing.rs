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
