//! Measures `segment` on labelled real frames and on simulated heaps.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Parser;
use shapevote::eval::{Family, Household, Noise, Scanner, Stage};
use shapevote::io;
use shapevote::matching::{Goal, assign};
use shapevote::nalgebra::{Isometry3, Vector3};
use shapevote::segment::Object;
use shapevote::{PointCloud, Shape, segment};
use shapevote_benches::{on_threads, timed};

/// Scenes of each simulated kind.
const SEEDS: u64 = 12;

/// Scores `segment` by the overlap F-measure, and times it on one thread
#[derive(Parser)]
struct Arguments {
    /// The folder that holds `tabletop`
    data: PathBuf,
    /// Leave out the `test` scenes, as when choosing constants
    #[arg(long)]
    training: bool,
}

/// A scan, and the object at each of its pixels or points.
type Labelled = (Shape, Vec<Option<u32>>);

/// Makes a scene from a seed.
type Simulation = fn(u64) -> Result<Labelled>;

fn main() -> Result<()> {
    let Arguments { data, training } = Arguments::parse();
    println!(
        "| scenes | overlap F, % | objects found | true | a scene, ms |\n|---|---|---|---|---|"
    );
    for split in ["learn", "test"].into_iter().take(if training { 1 } else { 2 }) {
        let frames = frames(&data.join("tabletop"), split)?;
        report(split, &frames)?;
        report("the same as moved clouds", &frames.iter().map(moved).collect::<Result<Vec<_>>>()?)?;
    }
    let kinds: [(&str, Simulation); 3] = [
        ("simulated household objects, standing", |seed| household(seed, 7, 0)),
        ("the same in heaps", |seed| household(seed, 4, 8)),
        ("simulated machine parts, dropped", parts),
    ];
    for (name, scene) in kinds {
        report(name, &(0..SEEDS).map(scene).collect::<Result<Vec<_>>>()?)?;
    }
    Ok(())
}

fn report(name: &str, scenes: &[Labelled]) -> Result<()> {
    let (mut measure, mut counts, mut seconds) = (0.0, [0; 2], 0.0);
    for (scene, truth) in scenes {
        let (found, time) = on_threads(1, || timed(1, || segment(scene)));
        let objects = found?.objects;
        measure += overlap_f_measure(truth, &objects)?;
        let distinct: std::collections::HashSet<_> = truth.iter().flatten().collect();
        counts = [counts[0] + objects.len(), counts[1] + distinct.len()];
        seconds += time;
    }
    let [measure, time] = [100.0 * measure, 1e3 * seconds].map(|sum| sum / scenes.len() as f64);
    println!("| {name} | {measure:.1} | {} | {} | {time:.1} |", counts[0], counts[1]);
    Ok(())
}

/// Objects are matched one to one: twice the matched points, over all true and all found ones.
fn overlap_f_measure(truth: &[Option<u32>], found: &[Object]) -> Result<f64> {
    let columns = truth.iter().flatten().max().map_or(0, |&last| last as usize + 1);
    let mut shared = vec![0.0_f64; found.len() * columns];
    for (row, object) in found.iter().enumerate() {
        for column in object.indices.iter().filter_map(|&index| truth[index as usize]) {
            shared[row * columns + column as usize] += 1.0;
        }
    }
    let found_points: usize = found.iter().map(|object| object.indices.len()).sum();
    let matched = assign(&shared, [found.len(), columns], Goal::Maximise)?.total;
    Ok(2.0 * matched / (found_points + truth.iter().flatten().count()) as f64)
}

fn frames(folder: &Path, split: &str) -> Result<Vec<Labelled>> {
    let paths = (0..100).map(|number| folder.join(format!("{split}{number}.png")));
    let read = |path: PathBuf| {
        let file = std::io::BufReader::new(std::fs::File::open(path.with_extension("labels.png"))?);
        let mut reader = png::Decoder::new(file).read_info()?;
        let mut labels = vec![0; reader.output_buffer_size().unwrap_or(0)];
        reader.next_frame(&mut labels)?;
        // 1 is the table.
        Ok((io::read(path)?, labels.iter().map(|&it| u32::from(it).checked_sub(2)).collect()))
    };
    paths.filter(|path| path.exists()).map(read).collect()
}

/// In another frame, with no viewpoint.
fn moved((scene, truth): &Labelled) -> Result<Labelled> {
    let Shape::Depth(image) = scene else { bail!("a frame is no depth image") };
    let (cloud, pose) =
        (image.to_cloud()?, Isometry3::new(Vector3::x(), Vector3::new(0.9, -1.7, 0.4)));
    let points: Vec<_> = cloud.points().iter().map(|it| pose * it.cast::<f64>()).collect();
    let truth = (0..cloud.len()).map(|index| truth[cloud.input_index(index)]);
    Ok((PointCloud::new(&points)?.into(), truth.collect()))
}

fn household(seed: u64, standing: u64, dropped: u64) -> Result<Labelled> {
    let mut stage = Stage::table([520.0, 420.0], seed)?;
    let mut random = fastrand::Rng::with_seed(seed);
    for number in 0..standing + dropped {
        let shape =
            Household::ALL[random.usize(..8).saturating_sub(2)].member(random.u64(..)).into();
        match number < standing {
            true => drop(stage.stand_object(0, &shape, Default::default())?),
            false => stage.drop_objects(0, &shape, 1)?,
        }
    }
    let mut scanner =
        Scanner::above(620.0, 45.0, 30.0 * seed as f64)?.with_noise(Noise::kinect(1000.0));
    scanner.camera = shapevote::Camera::centred([640, 480], 525.0)?;
    scanned(&stage, &scanner)
}

fn parts(seed: u64) -> Result<Labelled> {
    let mut stage = Stage::table([500.0, 380.0], seed)?;
    for family in Family::ALL {
        stage.drop_objects(0, &family.member(seed).into(), 1)?;
    }
    let scanner = Scanner::above(560.0, 4.0 * seed as f64, 0.0)?;
    scanned(&stage, &scanner.with_noise(Noise::white(0.15, 0.02)))
}

fn scanned(stage: &Stage, scanner: &Scanner) -> Result<Labelled> {
    let scan = stage.scan(scanner)?;
    let read = scan.owners.iter().zip(scan.image.depths());
    let truth = read.map(|(owner, &depth)| owner.filter(|_| depth > 0.0)).collect();
    Ok((scan.image.into(), truth))
}
