//! The `classify` command.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Serialize;
use shapevote::ism::{VotingSpace, Weighting};
use shapevote::library::{Classification, Error, Method, SceneObject, ShapeKind};
use shapevote::{Library, Shape, io};

use super::Stated;
use crate::inputs::{Reading, files_of};
use crate::objects::Place;
use crate::output::{Output, Report, usage_error};
use crate::segment::Showing;
use crate::table::Table;

/// Say what shapes are: whole ones, single scans of one object, or the objects in a scene
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shapevote classify parts.shapes unknown.stl scan.pcd
  shapevote classify parts.shapes table.png --scene --picture named.png
  shapevote classify --json parts.shapes incoming/*.ply
  shapevote classify paper.shapes unknown.stl -k 1 --weights likelihood")]
pub(crate) struct Classify {
    #[command(flatten)]
    classifier: Classifier,
    /// Meshes, clouds or depth images, or folders of them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Cut each file into its objects first, as `segment` does, and classify those
    #[arg(long, conflicts_with = "kind")]
    scene: bool,
    #[command(flatten)]
    showing: Showing,
    #[command(flatten)]
    stated: Stated,
    #[command(flatten)]
    reading: Reading,
}

/// A library, and how it votes.
#[derive(clap::Args)]
pub(super) struct Classifier {
    /// A library from `train`
    #[arg(value_name = "LIB")]
    library: PathBuf,
    /// How many stored features each feature activates [default: 5]
    #[arg(short = 'k', long, value_name = "K", help_heading = PRESET)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1000))]
    neighbours: Option<u16>,
    /// How much a vote counts [default: uniform]
    #[arg(long, help_heading = PRESET)]
    weights: Option<Weights>,
    /// Where votes are gathered [default: continuous]
    #[arg(long, help_heading = PRESET)]
    space: Option<Space>,
}

const PRESET: &str = "For a library of the preset seib2015";

#[derive(Clone, Copy, clap::ValueEnum)]
enum Weights {
    Uniform,
    Likelihood,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Space {
    Continuous,
    Discrete,
}

impl Classifier {
    pub(super) fn open(&self) -> Result<Library> {
        let library = super::open_library(&self.library)?;
        if library.labels().is_empty() {
            return Err(Error::NoLabels).context(self.library.display().to_string());
        }
        let Method::Hough(options) = library.method() else {
            if self.neighbours.is_some() || self.weights.is_some() || self.space.is_some() {
                return Err(usage_error(
                    "-k, --weights and --space apply only to a library trained with --preset seib2015",
                ));
            }
            return Ok(library);
        };
        let mut voting = options.voting;
        voting.neighbours = self.neighbours.map_or(voting.neighbours, usize::from);
        voting.weighting = self.weights.map_or(voting.weighting, |weights| match weights {
            Weights::Uniform => Weighting::Uniform,
            Weights::Likelihood => Weighting::Likelihood,
        });
        voting.space = self.space.map_or(voting.space, |space| match space {
            Space::Continuous => VotingSpace::Continuous,
            Space::Discrete => VotingSpace::Discrete,
        });
        Ok(library.with_voting(voting)?)
    }
}

impl Classify {
    pub(crate) fn run(self, output: &Output) -> Result<()> {
        if self.showing.is_asked_for() && !self.scene {
            return Err(usage_error(
                "--picture and --indices show the objects of a scene: add --scene",
            ));
        }
        let (library, options) = (self.classifier.open()?, self.reading.options()?);
        let files = files_of(&self.files, &options, output)?;
        self.showing.check(&files, self.reading.camera.iter().chain([&self.classifier.library]))?;
        if self.scene {
            return output.each(&files, |file| {
                self.of_scene(&library, &io::read_with_options(file, &options)?)
            });
        }
        output.each(&files, |file| {
            let shape = io::read_with_options(file, &options)?;
            Ok(Answer(match self.stated.kind() {
                Some(kind) => library.classify_as(&shape, kind)?,
                None => library.classify(&shape)?,
            }))
        })
    }

    fn of_scene(&self, library: &Library, scene: &Shape) -> Result<SceneAnswer> {
        let found = library.classify_scene(scene)?;
        let label = |SceneObject { classification: it, .. }: &SceneObject| match it.unknown {
            true => "unknown".into(),
            false => format!("{} {:.2}", it.label, it.score),
        };
        let (objects, labels): (Vec<_>, Vec<_>) =
            found.iter().map(|it| (&it.object, label(it))).unzip();
        let places = self.showing.show(scene, &objects, &labels)?;
        let objects = found
            .into_iter()
            .zip(places)
            .map(|(it, place)| Named { answer: it.classification, place });
        Ok(SceneAnswer { objects: objects.collect() })
    }
}

#[derive(Serialize)]
struct SceneAnswer {
    objects: Vec<Named>,
}

#[derive(Serialize)]
struct Named {
    #[serde(flatten)]
    answer: Classification,
    #[serde(flatten)]
    place: Place,
}

impl Report for SceneAnswer {
    fn table(&self) -> Table {
        let rows = self.objects.iter().map(|Named { answer, place }| {
            let remarks = [(answer.unknown, "unknown"), (!answer.calibrated, "uncalibrated")];
            let remarks: Vec<_> =
                remarks.into_iter().filter_map(|(applies, it)| applies.then_some(it)).collect();
            let first = [answer.label.clone(), format!("{:.2}", answer.score)];
            first.into_iter().chain(place.cells()).chain([remarks.join("; ")])
        });
        Table::new(["label", "score"].into_iter().chain(Place::HEADINGS).chain(["remarks"]))
            .rows(rows)
    }
}

#[derive(Serialize)]
pub(super) struct Answer(pub(super) Classification);

impl Report for Answer {
    fn table(&self) -> Table {
        let answer = &self.0;
        let second = answer.ranking.get(1).filter(|second| second.score >= 0.005);
        let remarks = [
            (answer.unknown, "unknown: like nothing in the library"),
            (answer.taken_as == ShapeKind::Scan, "taken as a scan"),
            (!answer.calibrated, "uncalibrated"),
        ];
        let remarks: Vec<_> =
            remarks.into_iter().filter_map(|(applies, remark)| applies.then_some(remark)).collect();
        Table::new(["label", "score", "next", "remarks"]).row([
            answer.label.clone(),
            format!("{:.2}", answer.score),
            second.map_or("-".into(), |second| format!("{} {:.2}", second.label, second.score)),
            remarks.join("; "),
        ])
    }
}
