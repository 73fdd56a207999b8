//! Each stage at three sizes, a factor of ten apart, on input that nothing was tuned to.

use shapevote::eval::Family;
use shapevote::features::Shot;
use shapevote::geometry::{diameter, stratified_indices};
use shapevote::index::QuantisedIndex;
use shapevote::ism::MeanShift;
use shapevote::nalgebra::{Point3, Vector3};
use shapevote_benches::timed;

const SIZES: [usize; 3] = [10_000, 100_000, 1_000_000];

pub(crate) fn run() -> anyhow::Result<()> {
    println!("| ms, for n = | 10,000 | 100,000 | 1,000,000 |\n|---|---|---|---|");
    row("SHOT on n points at n / 100 keypoints, equal supports", shot)?;
    row("mean shift of n votes: clusters of 500 among as many strays", mean_shift)?;
    row("setting up a search of n `i8` rows of 64", |size| {
        let rows = random_rows(size);
        Ok(timed(3, || QuantisedIndex::new(&rows, 64)).1)
    })?;
    for (queries, k) in [(1, 300), (128, 10)] {
        row(&format!("their {k} nearest, for {queries} at once"), |size| {
            let index = QuantisedIndex::new(random_rows(size), 64)?;
            let queries = random_rows(queries);
            Ok(timed(3, || index.nearest(&queries, k)).1)
        })?;
    }
    Ok(())
}

fn row(name: &str, seconds: impl Fn(usize) -> anyhow::Result<f64>) -> anyhow::Result<()> {
    let cell = |size| Ok(format!("{:.2}", 1e3 * seconds(size)?));
    let cells = SIZES.map(cell).into_iter().collect::<anyhow::Result<Vec<_>>>()?;
    println!("| {name} | {} |", cells.join(" | "));
    Ok(())
}

fn shot(size: usize) -> anyhow::Result<f64> {
    let cloud = Family::ALL[0].member(0).sample(size, 0)?;
    let shot = Shot::new(15.0 * diameter(cloud.points()) / (size as f32).sqrt())?;
    let keypoints: Vec<_> =
        stratified_indices(size, size / 100).map(|index| index as u32).collect();
    Ok(timed(3, || shot.describe(&cloud, &keypoints)).1)
}

fn mean_shift(size: usize) -> anyhow::Result<f64> {
    let mut random = fastrand::Rng::with_seed(0);
    let mut within = |edge: f32| Vector3::from_fn(|_, _| edge * random.f32());
    let edge = (size as f32).cbrt();
    let centres: Vec<_> = (0..size / 1000).map(|_| within(edge)).collect();
    let vote = |index: usize| match index % 2 {
        0 => Point3::from(centres[index / 1000] + within(1.0)),
        _ => Point3::from(within(edge)),
    };
    let (votes, weights): (Vec<_>, _) = ((0..size).map(vote).collect(), vec![1.0; size]);
    let space = MeanShift::new(1.0)?;
    Ok(timed(1, || space.maxima(&votes, &weights)).1)
}

fn random_rows(count: usize) -> Vec<i8> {
    let mut random = fastrand::Rng::with_seed(count as u64);
    (0..64 * count).map(|_| random.i8(..)).collect()
}
