//! The pose study of Seib, Link and Paulus (2015), on generated scenes of whole Stanford models.

use std::ops::Range;
use std::path::Path;

use anyhow::{Result, bail};
use fastrand::Rng;
use shapevote::detect::{Detector, DetectorOptions};
use shapevote::eval::{DetectionScore, PoseError, Stage, TrueObject, Yardstick};
use shapevote::geometry::{PointTree, diameter};
use shapevote::ism::{VotingSpace, Weighting};
use shapevote::nalgebra::{Isometry3, Point3, Vector3};
use shapevote::{PointCloud, Shape, io};
use shapevote_benches::{Panel, Series, plot_panels};

use crate::poses;

const MODELS: [&str; 6] = ["armadillo", "asian_dragon", "buddha", "bunny", "dragon", "statuette"];
const MOST_NEIGHBOURS: usize = 5;

const VARIANTS: [(&str, VotingSpace, Weighting); 4] = [
    ("continuous, likelihood", VotingSpace::Continuous, Weighting::Likelihood),
    ("continuous, uniform", VotingSpace::Continuous, Weighting::Uniform),
    ("discrete, likelihood", VotingSpace::Discrete, Weighting::Likelihood),
    ("discrete, uniform", VotingSpace::Discrete, Weighting::Uniform),
];

/// Least scores at which the paper's best setting is scored too, to show how the threshold matters.
const LEAST_SCORES: [f64; 6] = [0.1, 0.2, 0.35, 0.5, 0.65, 0.8];

/// Three to five of the models, turned at random and near each other without touching. Each keeps
/// a random 80 % of its points, moved by up to a fifth of their spacing along each axis.
pub(crate) fn scene(models: &[PointCloud], seed: u64) -> Result<(Shape, Vec<TrueObject>)> {
    let (mut random, mut stage) = (Rng::with_seed(seed), Stage::empty(seed + 1));
    let mut chosen: Vec<_> = (0..models.len()).collect();
    random.shuffle(&mut chosen);
    chosen.truncate(random.usize(3..=5));
    let (mut points, mut objects) = (Vec::<Point3<f64>>::new(), Vec::new());
    let mut balls: Vec<(Vector3<f64>, f64)> = Vec::new();
    for model in chosen {
        let cloud = &models[model];
        let radius =
            cloud.points().iter().map(|point| f64::from(point.coords.norm())).fold(0.0, f64::max);
        let (direction, mut centre) = (stage.random_rotation() * Vector3::x(), Vector3::zeros());
        while balls.iter().any(|(other, reach)| (centre - other).norm() < radius + reach) {
            centre += direction * 0.02 * radius;
        }
        balls.push((centre, radius));
        let pose = Isometry3::from_parts(centre.into(), stage.random_rotation())
            * Isometry3::from(-cloud.origin().coords);
        let jitter = 0.4 * f64::from(PointTree::new(cloud.points()).spacing());
        for point in cloud.points() {
            let noise = Vector3::from_fn(|_, _| jitter * (random.f64() - 0.5));
            points.extend((random.f64() < 0.8).then(|| pose * cloud.to_world(point) + noise));
        }
        objects.push(TrueObject::new(model, pose));
    }
    Ok((PointCloud::new(&points)?.into(), objects))
}

fn read_model(data: &Path, name: &str) -> Result<PointCloud> {
    let Shape::Cloud(cloud) = io::read(data.join(format!("stanford/models/{name}.ply")))? else {
        bail!("{name} is not a cloud");
    };
    Ok(cloud)
}

pub(crate) fn run(data: &Path, figures: &Path, seeds: Range<u64>) -> Result<()> {
    let models = MODELS.iter().map(|name| read_model(data, name)).collect::<Result<Vec<_>>>()?;
    let yardsticks = models
        .iter()
        .map(|model| Yardstick::new(&model.clone().into()))
        .collect::<Result<Vec<_>, _>>()?;
    let named = || MODELS.into_iter().zip(models.clone());
    let mut lenient = DetectorOptions::seib2015();
    lenient.least_score = LEAST_SCORES[0];
    let (default, preset) = (Detector::new(named())?, Detector::with_options(named(), &lenient)?);
    let mut by_default = DetectionScore::default();
    let mut by_variant = vec![vec![DetectionScore::default(); MOST_NEIGHBOURS]; VARIANTS.len()];
    let mut by_least_score = vec![DetectionScore::default(); LEAST_SCORES.len()];
    for seed in seeds {
        let (scene, objects) = scene(&models, seed)?;
        by_default +=
            DetectionScore::new(&yardsticks, &objects, &poses(&default.detect(&scene)?), 0.0)?;
        let scan = preset.prepare(&scene)?;
        let matches = scan.shot_matches(MOST_NEIGHBOURS)?;
        for (variant, neighbours) in
            (0..VARIANTS.len()).flat_map(|variant| (1..=MOST_NEIGHBOURS).map(move |k| (variant, k)))
        {
            let mut options = matches.options();
            (options.neighbours, options.space, options.weighting) =
                (neighbours, VARIANTS[variant].1, VARIANTS[variant].2);
            let detections = matches.findings(&options)?.detections;
            let score = |least: f64| {
                let kept = &detections[..detections.partition_point(|found| found.score >= least)];
                DetectionScore::new(&yardsticks, &objects, &poses(kept), 0.0)
            };
            by_variant[variant][neighbours - 1] += score(DetectorOptions::seib2015().least_score)?;
            for (total, least) in
                by_least_score.iter_mut().zip(LEAST_SCORES).filter(|_| options == matches.options())
            {
                *total += score(least)?;
            }
        }
    }
    println!(
        "diameters: {:.3?}",
        models.iter().map(|model| diameter(model.points())).collect::<Vec<_>>()
    );
    println!("default: {}", summary(&by_default));
    for (least, score) in LEAST_SCORES.iter().zip(&by_least_score) {
        println!("seib2015, least score {least}: {}", summary(score));
    }
    for ((name, ..), scores) in VARIANTS.iter().zip(&by_variant) {
        scores
            .iter()
            .zip(1..)
            .for_each(|(score, k)| println!("{name}, k = {k}: {}", summary(score)));
    }
    plot(&figures.join("detection-study.svg"), &by_variant)
}

fn mean(score: &DetectionScore, measure: fn(&PoseError) -> f64) -> f64 {
    score.found.iter().map(measure).sum::<f64>() / score.found.len().max(1) as f64
}

fn degrees(score: &DetectionScore) -> f64 {
    mean(score, |error| error.degrees)
}

fn millimetres(score: &DetectionScore) -> f64 {
    mean(score, |error| 1e3 * error.distance)
}

fn summary(score: &DetectionScore) -> String {
    let (found, objects, wrong) = (score.found.len(), score.objects, score.false_detections);
    format!(
        "f-score {:.3} ({found} of {objects}, {wrong} false), {:.2}°, {:.3} mm",
        score.f_score(),
        degrees(score),
        millimetres(score)
    )
}

fn plot(path: &Path, by_variant: &[Vec<DetectionScore>]) -> Result<()> {
    let panel = |title: &str, unit: &'static str, measure: fn(&DetectionScore) -> f64| {
        let series = VARIANTS.iter().zip(by_variant).map(|((name, ..), scores)| Series {
            name: name.to_string(),
            points: scores
                .iter()
                .zip(1..)
                .map(|(score, k)| [f64::from(k), measure(score), 0.0])
                .collect(),
        });
        Panel { title: title.into(), axes: ["k", unit], series: series.collect() }
    };
    let panels = [
        panel("Objects found", "f-score", DetectionScore::f_score),
        panel("Mean angle error", "degrees", degrees),
        panel("Mean position error", "mm", millimetres),
    ];
    plot_panels(path, panels.len(), &panels)
}
