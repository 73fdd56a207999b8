//! The `evaluate` command.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;
use serde::Serialize;
use shapevote::eval::{ClassificationScore, RetrievalScore, area_under_roc};
use shapevote::geometry::Progress;
use shapevote::io::ReadOptions;
use shapevote::library::{Classification, Error, Method};
use shapevote::{Shape, io};

use super::classify::Classifier;
use super::percent;
use crate::detection::OfDetect;
use crate::inputs::{Reading, read_set};
use crate::output::{Output, Report};
use crate::table::Table;

const MOST_CONFUSIONS_SHOWN: usize = 10;

#[derive(clap::Subcommand)]
pub(crate) enum Evaluate {
    /// Accuracy, by class too, confusions and calibration
    #[command(
        after_help = "Shapes of labels that the library lacks show how well it tells unknown ones.

Example:
  shapevote evaluate classify parts.shapes held-out.csv"
    )]
    Classify(OfClassify),
    /// Nearest neighbour, first and second tier, and mean average precision
    #[command(
        after_help = "A file never counts as its own match, so the set may be the library's own.

Example:
  shapevote evaluate search parts.shapes parts"
    )]
    Search(OfSearch),
    Detect(OfDetect),
}

#[derive(clap::Args)]
pub(crate) struct OfClassify {
    #[command(flatten)]
    classifier: Classifier,
    #[command(flatten)]
    queries: Queries,
}

#[derive(clap::Args)]
pub(crate) struct OfSearch {
    /// A library from `train`; labels that it lacks are taken from the set
    #[arg(value_name = "LIB")]
    library: PathBuf,
    #[command(flatten)]
    queries: Queries,
}

#[derive(clap::Args)]
struct Queries {
    /// A folder with one subfolder a label, or a `path,label` CSV
    set: PathBuf,
    #[command(flatten)]
    reading: Reading,
}

/// A file, and its true label.
type Labelled = (PathBuf, String);

impl Queries {
    /// The files, and how to read them.
    fn list(&self, output: &Output) -> Result<(Vec<Labelled>, ReadOptions)> {
        let options = self.reading.options()?;
        let labelled =
            read_set(&self.set, &options, output)?.files.into_iter().map(|file| match file.label {
                Some(label) => Ok((file.path, label)),
                None => bail!("{}: it has no label, so it cannot be scored", file.path.display()),
            });
        Ok((labelled.collect::<Result<_>>()?, options))
    }

    /// The answer for each file that has one; the others are reported.
    fn ask<'a, T: Send>(
        files: &'a [Labelled],
        options: &ReadOptions,
        output: &Output,
        question: impl Fn(&Labelled, &Shape) -> Result<T, Error> + Sync,
    ) -> Result<Vec<(&'a str, T)>> {
        let (bar, done) = (output.progress("evaluating"), AtomicUsize::new(0));
        let answers = files.par_iter().map(|file| {
            let _ = bar
                .show(Progress { done: done.fetch_add(1, Ordering::Relaxed), total: files.len() });
            question(file, &io::read_with_options(&file.0, options)?)
        });
        let mut answered = Vec::new();
        for ((path, label), answer) in files.iter().zip(answers.collect::<Vec<_>>()) {
            match answer {
                Ok(answer) => answered.push((label.as_str(), answer)),
                Err(error) => output.fail(path, error)?,
            }
        }
        Ok(answered)
    }
}

impl Evaluate {
    pub(crate) fn run(self, output: &Output) -> Result<()> {
        match self {
            Self::Classify(command) => command.run(output),
            Self::Search(command) => command.run(output),
            Self::Detect(command) => command.run(output),
        }
    }
}

impl OfClassify {
    fn run(self, output: &Output) -> Result<()> {
        let (library, (files, options)) = (self.classifier.open()?, self.queries.list(output)?);
        let seen = library.find_files(files.iter().map(|file| &file.0)).iter().flatten().count();
        if seen > 0 {
            output.warn(format_args!(
                "{seen} of the shapes are examples of the library, so the scores flatter it"
            ));
        }
        let answers = Queries::ask(&files, &options, output, |_, shape| library.classify(shape))?;
        let failed = files.len() - answers.len();
        let (known, foreign): (Vec<_>, Vec<_>) = answers
            .iter()
            .partition(|(truth, _)| library.labels().iter().any(|label| label == truth));
        ensure!(
            !known.is_empty(),
            "no shape of the set has a label of the library, such as {:?}",
            library.labels()[0]
        );
        let novelty = |answers: &[&(&str, Classification)]| {
            answers.iter().map(|(_, answer)| answer.novelty).collect::<Vec<_>>()
        };
        let unknown = |answers: &[&(&str, Classification)]| {
            answers.iter().filter(|(_, answer)| answer.unknown).count()
        };
        output.report(&Classified {
            score: ClassificationScore::new(
                known.iter().map(|(truth, answer)| (*truth, answer.label.as_str(), answer.score)),
            ),
            failed,
            called_unknown: unknown(&known),
            other_labels: area_under_roc(&novelty(&known), &novelty(&foreign)).map(
                |area_under_roc| OtherLabels {
                    count: foreign.len(),
                    called_unknown: unknown(&foreign),
                    area_under_roc,
                },
            ),
        })
    }
}

#[derive(Serialize)]
struct Classified {
    /// Of the shapes whose label the library has.
    #[serde(flatten)]
    score: ClassificationScore,
    called_unknown: usize,
    other_labels: Option<OtherLabels>,
    failed: usize,
}

#[derive(Serialize)]
struct OtherLabels {
    count: usize,
    called_unknown: usize,
    area_under_roc: f64,
}

impl Report for Classified {
    fn table(&self) -> Table {
        let score = &self.score;
        let rows = score.classes.iter().map(|class| {
            let mistakes = score
                .confusions
                .iter()
                .filter(|confusion| confusion.truth == class.label)
                .take(MOST_CONFUSIONS_SHOWN);
            let mistakes: Vec<_> = mistakes
                .map(|confusion| format!("{} {}", confusion.count, confusion.predicted))
                .collect();
            [
                class.label.clone(),
                class.count.to_string(),
                percent(class.accuracy),
                mistakes.join(", "),
            ]
        });
        let table =
            Table::new(["label", "shapes", "accuracy", "taken for"]).rows(rows).note(format_args!(
                "\naccuracy {} ({} of {}), calibration error {}, {} called unknown",
                percent(score.accuracy),
                score.right,
                score.count,
                percent(score.calibration_error),
                self.called_unknown,
            ));
        self.other_labels.iter().fold(table, |table, others| {
            table.note(format_args!(
                "{} more have labels that the library lacks: {} called unknown, area under the ROC curve {:.3}",
                others.count, others.called_unknown, others.area_under_roc,
            ))
        })
    }
}

impl OfSearch {
    fn run(self, output: &Output) -> Result<()> {
        let (library, (files, options)) =
            (super::open_library(&self.library)?, self.queries.list(output)?);
        let own: HashMap<_, _> = files
            .iter()
            .map(|file| &file.0)
            .zip(library.find_files(files.iter().map(|file| &file.0)))
            .collect();
        let mut labels: Vec<_> = library.examples().iter().map(|it| it.label.as_ref()).collect();
        for (path, label) in &files {
            own[path].into_iter().for_each(|example| labels[example] = Some(label));
        }
        let mut class_sizes = HashMap::new();
        labels.iter().for_each(|&label| *class_sizes.entry(label).or_insert(0) += 1);
        // To ask for more than the shortlist would widen it, and score a better search than users get.
        let shortlist =
            if let Method::Fusion(options) = library.method() { options.shortlist } else { 1 };
        let searches = Queries::ask(&files, &options, output, |(path, label), shape| {
            let wanted = class_sizes.get(&Some(label)).map_or(0_usize, |&size| size);
            let others = library
                .search(shape, shortlist)?
                .into_iter()
                .filter(|it| Some(it.index) != own[path]);
            let hits: Vec<_> = others.map(|found| labels[found.index] == Some(label)).collect();
            Ok((hits, wanted.saturating_sub(usize::from(own[path].is_some()))))
        })?;
        let score = RetrievalScore::new(
            searches.iter().map(|(_, (hits, wanted))| (hits.as_slice(), *wanted)),
        );
        ensure!(score.count > 0, "no shape of the set has another of its label in the library");
        output.report(&Retrieved(score))
    }
}

#[derive(Serialize)]
struct Retrieved(RetrievalScore);

impl Report for Retrieved {
    fn table(&self) -> Table {
        let RetrievalScore {
            count,
            nearest_neighbour,
            first_tier,
            second_tier,
            mean_average_precision,
            ..
        } = self.0;
        let shares =
            [nearest_neighbour, first_tier, second_tier, mean_average_precision].map(percent);
        Table::new(["queries", "nearest neighbour", "first tier", "second tier", "mAP"])
            .row([count.to_string()].into_iter().chain(shares))
    }
}
