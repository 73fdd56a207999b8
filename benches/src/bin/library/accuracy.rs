//! The test splits, each scored once with the defaults.

use std::path::Path;

use anyhow::Result;
use shapevote::Library;
use shapevote::eval::area_under_roc;
use shapevote::library::{Classification, ShapeKind, Trainer};

use crate::queries::{self, Labelled, changed, classify, describe, score};

const SEEDS: u64 = 5;

pub(crate) fn run(data: &Path) -> Result<()> {
    for name in ["asw", "psb"] {
        let read = |split: &str| queries::read(&data.join(name).join(split));
        let (train, test) = (read("train.csv")?, read("test.csv")?);
        let trainer = describe(&train)?;
        let library = trainer.fit()?;
        let report = |what: &str, answers: &[(&str, Classification)]| {
            let share = |counted: fn(&Classification) -> bool| {
                100.0 * answers.iter().filter(|(_, answer)| counted(answer)).count() as f64
                    / answers.len() as f64
            };
            let score = score(answers);
            println!(
                "{name} {what:32} accuracy {:.1} %, calibration error {:.1} %, called unknown {:.1} %, taken as scans {:.1} %",
                100.0 * score.accuracy,
                100.0 * score.calibration_error,
                share(|answer| answer.unknown),
                share(|answer| answer.taken_as == ShapeKind::Scan),
            );
        };
        report("as given", &classify(&library, &test)?);

        let turned_tests = (0..SEEDS)
            .map(|seed| changed(&test, seed, queries::turned))
            .collect::<Result<Vec<_>>>()?;
        let mut answers = Vec::new();
        for (seed, test) in (SEEDS..).zip(&turned_tests) {
            answers.extend(classify(
                &describe(&changed(&train, seed, queries::turned)?)?.fit()?,
                test,
            )?);
        }
        report("all turned and scaled, 5 seeds", &answers);
        let noisy = (0..SEEDS).map(|seed| changed(&test, seed, queries::noisy_points));
        let noisy = noisy.collect::<Result<Vec<_>>>()?.concat();
        report("2,000 noisy points, 5 seeds", &classify(&library, &noisy)?);
        if name == "asw" {
            let scans = read("partial.csv")?;
            report("partial.csv", &classify(&library, &scans)?);
            report(
                "partial.csv, viewpoints lost",
                &classify(&library, &changed(&scans, 0, queries::turned)?)?,
            );
        }
        left_out_classes(name, &trainer, &library, &test)?;
    }
    Ok(())
}

/// Leaves out each fifth of the classes in turn.
fn left_out_classes(
    name: &str,
    trainer: &Trainer,
    library: &Library,
    test: &[Labelled],
) -> Result<()> {
    let mut novelties = [Vec::new(), Vec::new()];
    for fifth in 0..5 {
        let left_out: Vec<&str> =
            library.labels().iter().skip(fifth).step_by(5).map(String::as_str).collect();
        let mut trainer = trainer.clone();
        for example in library.examples() {
            if example.label.as_deref().is_some_and(|label| left_out.contains(&label)) {
                trainer.remove(&example.name)?;
            }
        }
        for (truth, answer) in classify(&trainer.fit()?, test)? {
            novelties[usize::from(left_out.contains(&truth))].push(answer.novelty);
        }
    }
    let [known, foreign] = novelties.each_ref().map(|all| {
        100.0 * all.iter().filter(|&&novelty| novelty > 1.0).count() as f64 / all.len() as f64
    });
    let area = area_under_roc(&novelties[0], &novelties[1]).unwrap_or(f64::NAN);
    println!(
        "{name} {:32} area under the ROC curve {area:.3}; called unknown: {foreign:.1} % of theirs, {known:.1} % of the others",
        "classes left out"
    );
    Ok(())
}
