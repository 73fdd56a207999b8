//! The public API against brute force, on easy, awkward and invalid descriptors.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shapevote_index::{
    DescriptorIndex, Error, IndexParts, Projection, QuantisedIndex, dot_products, k_means,
    quantise, quantising_scale,
};

/// Rows whose spread along each dimension is given.
fn random_rows(count: usize, spreads: &[f32], seed: u64) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    let spreads = spreads.iter().cycle().take(count * spreads.len());
    spreads.map(|spread| spread * (random.f32() + random.f32() - 1.0)).collect()
}

fn falling_spreads(dimensions: usize) -> Vec<f32> {
    (0..dimensions).map(|axis| 1.0 / (1.0 + axis as f32).sqrt()).collect()
}

fn squared_distance(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

/// The share of found neighbours that are truly among the `k` nearest. Checks their distances too.
fn recall(rows: Vec<f32>, queries: &[f32], dimensions: usize, k: usize) -> f32 {
    let index = DescriptorIndex::new(rows, dimensions).unwrap();
    let found = index.nearest(queries, k).unwrap();
    let mut right = 0;
    for (query, found) in queries.chunks(dimensions).zip(found.iter()) {
        let all: Vec<_> =
            index.rows().chunks(dimensions).map(|x| squared_distance(x, query)).collect();
        let kth = *all.clone().select_nth_unstable_by(k - 1, f32::total_cmp).1;
        assert!(
            found.is_sorted_by(|a, b| (a.squared_distance, a.row) < (b.squared_distance, b.row))
        );
        for neighbour in found {
            let exact = all[neighbour.row as usize];
            assert!((neighbour.squared_distance - exact).abs() <= 1e-5 * exact);
            right += usize::from(exact <= kth);
        }
    }
    right as f32 / found.as_slice().len() as f32
}

#[test]
fn recall_holds_whether_or_not_the_rows_shorten_well() {
    for spreads in
        [falling_spreads(150), vec![1.0; 150], vec![1.0; 110], vec![1e-9; 3], vec![1e9; 17]]
    {
        for k in [1, 5, 40] {
            let (rows, queries) =
                (random_rows(5000, &spreads, 1), random_rows(300 / k + 20, &spreads, 2));
            let recall = recall(rows, &queries, spreads.len(), k);
            assert!(recall >= 0.99, "{recall} with {} dimensions, k = {k}", spreads.len());
        }
    }
}

#[test]
fn recall_holds_where_quantising_blurs_whole_clusters() {
    let clustered = |count, seed| {
        let mut rows = random_rows(count, &[1.0; 20], seed);
        (0..count).for_each(|row| rows[20 * row + row % 4] += 2000.0);
        rows
    };
    assert!(recall(clustered(3000, 1), &clustered(100, 2), 20, 5) >= 0.99);
}

#[test]
fn recall_holds_with_a_stray_row_and_with_queries_far_outside() {
    let mut rows = random_rows(3000, &[1.0; 20], 1);
    assert!(recall(rows.clone(), &random_rows(100, &[30.0; 20], 2), 20, 5) >= 0.99);
    rows[0] = 1e9;
    assert!(recall(rows, &random_rows(100, &[1.0; 20], 2), 20, 5) >= 0.99);
}

#[test]
fn of_equal_rows_the_first_are_found() {
    let index = DescriptorIndex::new(vec![0.25; 10_000 * 100], 100).unwrap();
    let found = index.nearest(&[0.5; 100], 3).unwrap();
    assert_eq!(found.as_slice().iter().map(|x| x.row).collect::<Vec<_>>(), [0, 1, 2]);
}

#[test]
fn any_thread_count_gives_the_same_bits() {
    let spreads = falling_spreads(120);
    let (rows, queries) = (random_rows(5000, &spreads, 1), random_rows(150, &spreads, 2));
    let [one, two, seven] = [1, 2, 7].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let index = DescriptorIndex::new(rows.clone(), 120).unwrap();
            (index.nearest(&queries, 5).unwrap(), k_means(&rows, 120, 300, 0).unwrap(), index)
        })
    });
    assert!(one == two && one == seven);
}

#[test]
fn an_index_is_rebuilt_from_its_parts_unless_they_are_damaged() {
    for count in [50, 4500] {
        let index =
            DescriptorIndex::new(random_rows(count, &falling_spreads(120), 1), 120).unwrap();
        assert_eq!(index.parts().axes.is_empty(), count == 50);
        assert!(DescriptorIndex::from_parts(index.parts()).unwrap() == index);
        let damages: [fn(&mut IndexParts); 7] = [
            |parts| parts.rows.to_mut()[7] = f32::NAN,
            |parts| parts.rows.to_mut().truncate(120),
            |parts| parts.mean.to_mut().clear(),
            |parts| parts.axes.to_mut().push(1.0),
            |parts| parts.scale = 0.0,
            |parts| parts.codes.to_mut().push(0),
            |parts| parts.penalties.to_mut().push(0),
        ];
        for damage in damages {
            let mut parts = index.parts();
            damage(&mut parts);
            assert!(DescriptorIndex::from_parts(parts).is_err());
        }
    }
}

#[test]
fn projection_finds_the_axes_of_greatest_spread_in_order() {
    let mut spreads = vec![0.1; 60];
    (spreads[41], spreads[3], spreads[17]) = (9.0, 4.0, 2.0);
    let rows: Vec<_> = random_rows(2000, &spreads, 1).iter().map(|x| x + 100.0).collect();
    let projection = Projection::fit(&rows, 60, 3).unwrap();
    let (all, one) = (projection.project(&rows).unwrap(), projection.project(&rows[..60]).unwrap());
    for (index, (axis, dimension)) in projection.axes().chunks(60).zip([41, 3, 17]).enumerate() {
        assert!(axis[dimension].abs() > 0.99);
        let offsets = rows.iter().zip(projection.mean()).map(|(x, mean)| x - mean);
        let plain: f32 = offsets.zip(axis).map(|(offset, along)| offset * along).sum();
        assert!((all[index] - plain).abs() < 1e-4 && (one[index] - plain).abs() < 1e-4);
    }
    let rebuilt = Projection::from_parts(projection.mean().to_vec(), projection.axes().to_vec());
    assert_eq!(rebuilt.unwrap(), projection);
}

#[test]
fn k_means_ends_with_each_row_at_its_nearest_centre_and_each_centre_a_mean() {
    let rows = random_rows(300, &[1.0; 4], 1);
    let clusters = k_means(&rows, 4, 30, 7).unwrap();
    let mut sums = vec![0.0; clusters.centres.len()];
    for (row, &cluster) in rows.chunks(4).zip(&clusters.assignments) {
        let own = &clusters.centres[4 * cluster as usize..][..4];
        let is_no_nearer = |other| squared_distance(row, other) >= squared_distance(row, own);
        assert!(clusters.centres.chunks(4).all(is_no_nearer));
        (0..4).for_each(|axis| sums[4 * cluster as usize + axis] += row[axis] - own[axis]);
    }
    assert!(sums.len() == 120 && sums.iter().all(|sum| sum.abs() < 1e-5));
    assert_eq!(k_means(&[1.0; 10], 1, 4, 0).unwrap().centres, [1.0]);
}

#[test]
fn bad_input_is_named() {
    assert_eq!(DescriptorIndex::new(vec![], 4), Err(Error::Empty));
    assert_eq!(
        DescriptorIndex::new(vec![0.0; 5], 4),
        Err(Error::Ragged { values: 5, dimensions: 4 })
    );
    assert_eq!(DescriptorIndex::new(vec![0.0, f32::NAN], 1), Err(Error::NotFinite { row: 1 }));
    let index = QuantisedIndex::new(vec![0; 1 << 16], 1).unwrap();
    assert!(index.nearest(&[0], 0).unwrap_err().to_string().contains("neighbour count"));
    assert!(matches!(index.nearest(index.rows(), usize::MAX), Err(Error::TooManyResults { .. })));
}

fn wild() -> impl Strategy<Value = Vec<f32>> {
    let odd = prop::sample::select(vec![0.0, 1e15, -1e15, 1e-40, 1e-20]);
    let invalid = prop::sample::select(vec![f32::NAN, f32::INFINITY, 3e38]);
    prop::collection::vec(prop_oneof![60 => -1.0_f32..1.0, 60 => odd, 1 => invalid], 0..40)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 2000, ..Default::default() })]

    #[test]
    fn any_input_gives_an_error_or_finite_results(
        rows in wild(), queries in wild(), dimensions in 0_usize..4, k in 0_usize..50,
    ) {
        let count = |values: &[f32]| values.len() / dimensions;
        let index = DescriptorIndex::new(rows.clone(), dimensions);
        if let Ok(found) = index.and_then(|index| index.nearest(&queries, k)) {
            prop_assert_eq!(found.as_slice().len(), count(&queries) * k.min(count(&rows)));
            prop_assert!(found.as_slice().iter().all(|x| x.squared_distance.is_finite()));
        }
        if let Ok(projected) = Projection::fit(&rows, dimensions, k % 4).and_then(|x| x.project(&rows)) {
            prop_assert!(projected.iter().all(|x| x.is_finite()));
        }
        if let Ok(clusters) = k_means(&rows, dimensions, k, 0) {
            prop_assert!(clusters.assignments.iter().all(|&x| (x as usize) < count(&clusters.centres)));
        }
        let scale = quantising_scale(&rows, dimensions).unwrap_or(f32::NAN);
        let (a, b) = (quantise(&rows, scale), quantise(&queries, scale));
        prop_assert!(!a.contains(&i8::MIN));
        if let Ok(products) = dot_products(&a, &b, dimensions) {
            prop_assert_eq!(products.len(), count(&rows) * count(&queries));
        }
    }
}
