//! Libraries of generated shapes, of growing size.

use anyhow::Result;
use shapevote::eval::Family;
use shapevote::library::{Example, FusionOptions, Method, Trainer};
use shapevote::{Library, Mesh};
use shapevote_benches::timed;

use crate::queries::{self, Labelled, changed, classify, score};

const QUERIES: u64 = 200;

/// Each family is stretched in 25 ways, which are classes of their own. Neighbouring ones overlap,
/// so that accuracy is far from perfect and a poor shortlist would show.
const STRETCHES: [f64; 5] = [0.7, 0.84, 1.0, 1.2, 1.43];

fn generated(seed: u64) -> Labelled {
    let mut rng = fastrand::Rng::with_seed(seed);
    let (family, x, z) =
        (Family::ALL[rng.usize(..8)], STRETCHES[rng.usize(..5)], STRETCHES[rng.usize(..5)]);
    let mesh = family.member(seed);
    let vertices: Vec<_> = mesh
        .vertices()
        .iter()
        .map(|vertex| mesh.to_world(vertex))
        .map(|point| [point.x * x, point.y, point.z * z])
        .collect();
    let shape = Mesh::new(&vertices, mesh.triangles().to_vec())
        .expect("stretching keeps a mesh valid")
        .into();
    Labelled { name: seed.to_string(), label: format!("{} {x} {z}", family.name()), shape }
}

pub(crate) fn run(sizes: &[u64]) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("generated.shapes");
    let strangers = changed(
        &(0..5 * QUERIES).map(|seed| generated(1 << 40 | seed)).collect::<Vec<_>>(),
        0,
        queries::turned,
    )?;
    let copies = changed(&(0..QUERIES).map(generated).collect::<Vec<_>>(), 1, queries::turned)?;
    let scans = changed(&strangers[..QUERIES as usize], 2, queries::scanned)?;
    for &size in sizes {
        let (trained, training) = timed(1, || {
            let mut trainer = Trainer::new();
            trainer.add(
                (0..size)
                    .map(generated)
                    .map(|one| Example::new(one.name, one.shape).with_label(one.label)),
            )?;
            trainer.fit()?.save(&path).map(|()| trainer)
        });
        let (library, opening) = timed(3, || Library::open(&path));
        let (trainer, library) = (trained?, library?);
        println!(
            "{size} shapes: training {training:.1} s ({:.2} ms a shape), {:.0} MB, opening {:.0} ms",
            1e3 * training / size as f64,
            path.metadata()?.len() as f64 / 1e6,
            1e3 * opening
        );

        let each = |set: &[Labelled], ask: &dyn Fn(&Labelled) -> bool| {
            let (right, seconds) = timed(2, || set.iter().filter(|one| ask(one)).count());
            format!("{:.2} ms ({right} of {} right)", 1e3 * seconds / set.len() as f64, set.len())
        };
        let is_labelled = |one: &Labelled| {
            library.classify(&one.shape).is_ok_and(|answer| answer.label == one.label)
        };
        println!(
            "  one at a time: classify {}; a scan {}",
            each(&strangers[..QUERIES as usize], &is_labelled),
            each(&scans, &is_labelled)
        );
        let is_first = |one: &Labelled| {
            library.search(&one.shape, 5).is_ok_and(|found| found[0].example.name == one.name)
        };
        println!("  search for a turned copy {}", each(&copies, &is_first));

        let mut options = FusionOptions::default();
        options.shortlist = size as usize;
        let exhaustive = trainer.fit_with_method(&Method::Fusion(options))?;
        let [short, full] = [&library, &exhaustive].map(|library| {
            classify(library, &strangers).map(|answers| 100.0 * score(&answers).accuracy)
        });
        println!(
            "  accuracy on {} new shapes: {:.1} %; comparing with every example {:.1} %",
            strangers.len(),
            short?,
            full?
        );
    }
    Ok(())
}
