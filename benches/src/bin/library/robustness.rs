//! Spoiled scans, fragments, few examples, and things that are no object.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use shapevote::geometry::PointTree;
use shapevote::library::{Classification, Example};
use shapevote::{Library, Shape, io};

use crate::queries::{self, Labelled, changed, classify, describe, score};
use crate::spoiling::{self, Change};

pub(crate) const PARTS: [&str; 6] = ["kitchen", "lsood", "meshes", "occluded", "few", "scenes"];

/// Which shapes are asked about.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Split {
    /// Each half of the training split in turn, against the other: for choosing constants
    Training,
    Test,
}

/// Examples, and the shapes that are asked of them.
type Trial = [Vec<Labelled>; 2];

pub(crate) fn run(data: &Path, split: Split, part: &str) -> Result<()> {
    let trials = |set: &str| -> Result<Vec<Trial>> {
        let train = queries::read(&data.join(set).join("train.csv"))?;
        let half = |half: usize| train.iter().skip(half).step_by(2).cloned().collect();
        Ok(match split {
            Split::Training => vec![[half(0), half(1)], [half(1), half(0)]],
            Split::Test => vec![[train.clone(), queries::read(&data.join(set).join("test.csv"))?]],
        })
    };
    let as_given: (_, Change) = ("as given", |shape, _| Ok(shape.clone()));
    match part {
        "meshes" => {
            let cut: (_, Change) = ("cut to 60 %", spoiling::cut);
            let changes = [
                as_given,
                cut,
                ("noisy", queries::noisy_points),
                ("scanned", queries::scanned),
                ("occluded", spoiling::occluded),
            ];
            spoiled("asw", &trials("asw")?, &changes)?;
            spoiled(
                "freecad",
                &trials("freecad")?,
                &[as_given, ("noisy", queries::noisy_points), ("scanned", queries::scanned)],
            )
        }
        "occluded" if split == Split::Test => cut_out(&data.join("uwa")),
        "occluded" => {
            let figures: Vec<_> =
                queries::read(&data.join("asw/train.csv"))?.into_iter().step_by(5).collect();
            let trial = |models: &[Labelled]| {
                let named =
                    models.iter().map(|one| Labelled { label: one.name.clone(), ..one.clone() });
                let named: Vec<_> = named.collect();
                Ok([
                    changed(&named, 0, spoiling::sampled)?,
                    named.iter().cycle().take(75).cloned().collect(),
                ])
            };
            let trials = figures.chunks(5).map(trial).collect::<Result<Vec<_>>>()?;
            spoiled(
                "five of asw as clouds",
                &trials,
                &[("scanned", queries::scanned), ("occluded", spoiling::occluded)],
            )
        }
        "few" => ["asw", "freecad"].iter().try_for_each(|set| few(set, &trials(set)?[0])),
        "scenes" => ["asw", "freecad", "kitchen"]
            .iter()
            .try_for_each(|set| scenes(data, set, &trials(set)?[0][0])),
        set => spoiled(set, &trials(set)?, &spoiling::OF_CLOUDS),
    }
}

fn cell(answers: &[(&str, Classification)]) -> String {
    let unknown = answers.iter().filter(|(_, answer)| answer.unknown).count();
    format!(
        "{:.1} ({:.0})",
        100.0 * score(answers).accuracy,
        100.0 * unknown as f64 / answers.len() as f64
    )
}

/// Prints the accuracy, and in brackets the share that is unknown, over three seeds.
fn spoiled(name: &str, trials: &[Trial], changes: &[(&str, Change)]) -> Result<()> {
    let libraries = trials.iter().map(|[examples, _]| Ok(describe(examples)?.fit()?));
    let libraries = libraries.collect::<Result<Vec<_>>>()?;
    print!("{name}:");
    for &(what, change) in changes {
        let mut answers = Vec::new();
        for (library, [_, asked]) in libraries.iter().zip(trials) {
            for seed in 0..(600 / (asked.len() * trials.len()) as u64).clamp(1, 3) {
                let found = classify(library, &changed(asked, seed, change)?)?
                    .into_iter()
                    .map(|it| it.1)
                    .collect::<Vec<_>>();
                answers.extend(asked.iter().map(|one| one.label.as_str()).zip(found));
            }
        }
        print!(" {what} {};", cell(&answers));
    }
    println!();
    Ok(())
}

/// Libraries of one and of three examples a class, three of each.
fn few(name: &str, [examples, asked]: &Trial) -> Result<()> {
    for each in [1, 3] {
        let (mut answers, mut own_unknown) = (Vec::new(), 0);
        for seed in 0..3 {
            let (mut shuffled, mut counts) = (examples.clone(), HashMap::new());
            fastrand::Rng::with_seed(seed).shuffle(&mut shuffled);
            shuffled.retain(|one| {
                *counts.entry(one.label.clone()).and_modify(|it| *it += 1).or_insert(1) <= each
            });
            let library = describe(&shuffled)?.fit()?;
            own_unknown += classify(&library, &shuffled)?.iter().filter(|it| it.1.unknown).count();
            answers.extend(classify(&library, asked)?);
        }
        let sure: Vec<_> =
            answers.iter().filter(|(_, answer)| answer.score > 0.9).cloned().collect();
        println!(
            "{name}, {each} a class: {}; calibration error {:.1} %; of {} answers, {} score over 0.9, and {:.1} % of those are right; {own_unknown} of its own are unknown",
            cell(&answers),
            100.0 * score(&answers).calibration_error,
            answers.len(),
            sure.len(),
            100.0 * score(&sure).accuracy,
        );
    }
    Ok(())
}

/// Each object's points of each scene, as its true pose tells them, against the models.
fn cut_out(folder: &Path) -> Result<()> {
    let scenes = std::fs::read_to_string(folder.join("truth.jsonl"))?;
    let scenes = scenes
        .lines()
        .map(|line| Ok(serde_json::from_str::<serde_json::Value>(line)?))
        .collect::<Result<Vec<_>>>()?;
    let text = |value: &serde_json::Value| value.as_str().unwrap_or_default().to_owned();
    let names: Vec<_> = scenes[0]["models"].as_array().into_iter().flatten().map(text).collect();
    let library = Library::train(
        names.iter().map(|name| Example::from_file(folder.join(name)).with_label(name)),
    )?;
    let mut asked = Vec::new();
    for scene in &scenes {
        let Shape::Cloud(scan) = io::read(folder.join(text(&scene["scene"])))? else { continue };
        for object in scene["objects"].as_array().into_iter().flatten() {
            let label = text(&object["model"]);
            let Shape::Cloud(model) = io::read(folder.join(&label))? else { continue };
            let rows: [[f64; 4]; 4] = serde_json::from_value(object["pose"].clone())?;
            let model_from_scene = shapevote::nalgebra::Matrix4::from(rows)
                .transpose()
                .try_inverse()
                .unwrap_or_default();
            let (tree, reach) = (
                PointTree::new(model.points()),
                0.01 * shapevote::geometry::diameter(model.points()),
            );
            let is_on = |&index: &u32| {
                let point = model_from_scene
                    .transform_point(&scan.to_world(&scan.points()[index as usize]));
                tree.nearest(&model.to_local(&point), reach).is_some()
            };
            let shape =
                scan.select(&(0..scan.len() as u32).filter(is_on).collect::<Vec<_>>())?.into();
            asked.push(Labelled { name: String::new(), label, shape });
        }
    }
    let answers = classify(&library, &asked)?;
    println!("uwa, cut out: {} of {}; {}", score(&answers).right, answers.len(), cell(&answers));
    Ok(())
}

/// Whole frames and bare walls, as images and as clouds, which should all be unknown.
fn scenes(data: &Path, name: &str, examples: &[Labelled]) -> Result<()> {
    let frames = (0..45)
        .step_by(2)
        .map(|number| Ok(io::read(data.join(format!("tabletop/learn{number}.png")))?));
    let walls = (0..12).map(|seed| {
        let stage = shapevote::eval::Stage::table([900.0; 2], seed)?;
        let scanner =
            shapevote::eval::Scanner::above(700.0, 5.0 * seed as f64, 40.0 * seed as f64)?;
        Ok(stage
            .scan(&scanner.with_noise(shapevote::eval::Noise::white(0.3 * (seed % 3) as f32, 0.0)))?
            .image
            .into())
    });
    let kinds = [
        ("frames", frames.collect::<Result<Vec<Shape>>>()?),
        ("walls", walls.collect::<Result<_>>()?),
    ];
    let library = describe(examples)?.fit()?;
    print!("{name}, unknown:");
    for (kind, images) in &kinds {
        let mut unknown = [0; 2];
        for image in images {
            let Shape::Depth(depths) = image else { continue };
            unknown[0] += usize::from(library.classify(image)?.unknown);
            unknown[1] += usize::from(
                library.classify(&depths.to_cloud()?.with_viewpoint(None)?.into())?.unknown,
            );
        }
        print!(" {} of {} {kind}, and {} as clouds;", unknown[0], images.len(), unknown[1]);
    }
    println!();
    Ok(())
}
