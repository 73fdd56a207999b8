//! Bins that each hold 10 to 30 copies of one machined part.

use std::ops::Range;
use std::time::Instant;

use anyhow::Result;
use fastrand::Rng;
use shapevote::detect::Detector;
use shapevote::eval::{DetectionScore, Noise, Part, Scanner, Stage, TrueObject, Yardstick};
use shapevote::nalgebra::Vector3;
use shapevote::{PointCloud, Shape};

use crate::poses;

/// Instances count if they show this share of the pixels that they would show alone.
const LEAST_UNOCCLUDED: f64 = 0.5;

/// With fewer pixels of its keyway in the scan, nothing tells a shaft's roll.
const FEWEST_KEYWAY_PIXELS: usize = 10;

/// Closest points for all but the one part that is neither symmetric nor nearly so.
pub(crate) fn yardstick(part: Part) -> Result<Yardstick> {
    let yardstick = Yardstick::new(&part.mesh().into())?;
    Ok(if part == Part::AngleBracket { yardstick } else { yardstick.symmetric(part.symmetries()) })
}

/// Depth noise is 0.5 % of the diameter, a pixel is 0.7 % of it, and 5 % of the pixels drop out.
pub(crate) fn bin(shape: &Shape, diameter: f64, seed: u64) -> Result<(Stage, Scanner)> {
    let mut random = Rng::with_seed(seed);
    let mut stage = Stage::bin([3.2, 2.4, 0.9].map(|side| side * diameter), random.u64(..))?;
    stage.drop_objects(0, shape, random.usize(10..=30))?;
    let scanner = Scanner::above(4.4 * diameter, 20.0 * random.f64(), 30.0 * random.f64() - 15.0)?;
    Ok((stage, scanner.with_noise(Noise::white(0.005 * diameter as f32, 0.05))))
}

#[derive(Default, Clone)]
struct Tally {
    score: DetectionScore,
    /// Found within 1 % of the diameter and 2°.
    precise: usize,
    /// Shafts whose keyway the scan does not show, that are as precise but for their roll.
    precise_but_for_roll: usize,
    /// Detections of counted objects that are marked ambiguous, and those that should be but are not.
    ambiguous: usize,
    unmarked: usize,
    seconds: f64,
    bins: usize,
}

impl Tally {
    fn add(&mut self, other: &Self) {
        self.score += other.score.clone();
        self.precise += other.precise;
        self.precise_but_for_roll += other.precise_but_for_roll;
        self.ambiguous += other.ambiguous;
        self.unmarked += other.unmarked;
        self.seconds += other.seconds;
        self.bins += other.bins;
    }

    fn print(&self, name: &str) {
        let Self { score, precise, precise_but_for_roll, ambiguous, unmarked, .. } = self;
        let (found, seconds) = (score.found.len(), self.seconds / self.bins.max(1) as f64);
        println!(
            "| {name} | {found} of {} | {} | {} | {precise} | {precise_but_for_roll} | {ambiguous} | {unmarked} | {seconds:.2} |",
            score.objects,
            score.uncounted.len(),
            score.false_detections,
        );
    }
}

pub(crate) fn run(seeds: Range<u64>) -> Result<()> {
    println!(
        "| part | found | found, under half seen | false | within 1 % and 2° | so but for a hidden keyway's roll | marked ambiguous | imprecise, not marked | seconds a bin |"
    );
    let mut total = Tally::default();
    for (index, part) in (0..).zip(Part::MACHINED) {
        let (detector, mut tally) =
            (Detector::new([(part.name(), part.mesh())])?, Tally::default());
        for seed in seeds.clone().filter(|seed| seed % 8 == index) {
            tally.add(&search(part, &detector, seed)?);
        }
        tally.print(part.name());
        total.add(&tally);
    }
    total.print("all");
    Ok(())
}

fn search(part: Part, detector: &Detector, seed: u64) -> Result<Tally> {
    let yardsticks = [yardstick(part)?];
    let (stage, scanner) = bin(&part.mesh().into(), yardsticks[0].diameter(), seed)?;
    let scan = stage.scan(&scanner)?;
    let (scene, start) = (scan.image.into(), Instant::now());
    let detections = detector.detect(&scene)?;
    let mut tally = Tally { seconds: start.elapsed().as_secs_f64(), bins: 1, ..Tally::default() };
    tally.score =
        DetectionScore::new(&yardsticks, &scan.objects, &poses(&detections), LEAST_UNOCCLUDED)?;
    let flawless = stage.scan(&scanner.with_noise(Noise::default()))?.image.to_cloud()?;
    for error in &tally.score.found {
        let (truth, found) = (&scan.objects[error.object], &detections[error.detection]);
        let [true_axis, axis] =
            [truth.scene_from_model, found.scene_from_model].map(|pose| pose * Vector3::z());
        let is_precise = |degrees: f64| error.diameters < 0.01 && degrees < 2.0;
        if is_precise(error.degrees) {
            tally.precise += 1;
        } else {
            let is_undecidable =
                part == Part::KeyedShaft && keyway_pixels(&flawless, truth) < FEWEST_KEYWAY_PIXELS;
            tally.precise_but_for_roll +=
                usize::from(is_undecidable && is_precise(axis.angle(&true_axis).to_degrees()));
            tally.unmarked += usize::from(!found.ambiguous);
        }
        tally.ambiguous += usize::from(found.ambiguous);
    }
    Ok(tally)
}

/// Points of a flawless scan that lie in the shaft's keyway, by more than the noise.
fn keyway_pixels(scan: &PointCloud, shaft: &TrueObject) -> usize {
    let model_from_scene = shaft.scene_from_model.inverse();
    let points = scan.points().iter().map(|point| model_from_scene * scan.to_world(point));
    points
        .filter(|point| point.xy().coords.norm() < 11.3 && (-28.1..4.1).contains(&point.z))
        .count()
}
