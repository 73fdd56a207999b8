//! The commands `train`, `add` and `remove`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::Serialize;
use shapevote::Library;
use shapevote::io::{self, ExampleSet, Format, ReadOptions};
use shapevote::library::{Example, HoughOptions, Method, Trainer};

use super::{Stated, check_is_no_folder};
use crate::guard::{FileKind, Guard};
use crate::inputs::{self, Reading, read_set};
use crate::output::{Output, Report, usage_error};
use crate::table::Table;

/// Build a library from example shapes
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shapevote train parts -o parts.shapes          parts/<label>/<file>, or a flat folder
  shapevote train parts.csv -o parts.shapes      lines of path,label
  shapevote train parts -o paper.shapes --preset seib2015")]
pub(crate) struct Train {
    /// A folder with one subfolder a label, a flat folder (no labels), or a `path,label` CSV
    set: PathBuf,
    /// The library to write
    #[arg(short, long, value_name = "LIB")]
    output: PathBuf,
    /// Use a paper's method, as published, instead of the default
    #[arg(long)]
    preset: Option<Preset>,
    /// Cluster the preset's features into this share of their number, from above 0 to 1
    #[arg(long, value_name = "SHARE", requires = "preset")]
    codebook: Option<f64>,
    #[command(flatten)]
    stated: Stated,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    guard: Guard,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Preset {
    /// Hough voting with SHOT (Seib, Link and Paulus 2015)
    Seib2015,
}

/// Add examples to a library, without describing its others again
#[derive(clap::Args)]
#[command(
    after_help = "A file that the library already has, also as moved or copied, is described anew.
It keeps its label, unless --label or a CSV gives another.

Examples:
  shapevote add parts.shapes more-parts
  shapevote add parts.shapes bracket-7.stl bracket-8.stl --label bracket"
)]
pub(crate) struct Add {
    /// The library to change
    #[arg(value_name = "LIB")]
    library: PathBuf,
    /// Shape files, or folders or CSVs as for `train`
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Give all these files this label, also those that the library has
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    label: Option<String>,
    #[command(flatten)]
    stated: Stated,
    #[command(flatten)]
    reading: Reading,
}

/// Remove examples from a library; their files are left alone
#[derive(clap::Args)]
#[command(after_help = "Example:\n  shapevote remove parts.shapes parts/bracket/old.stl")]
pub(crate) struct Remove {
    /// The library to change
    #[arg(value_name = "LIB")]
    library: PathBuf,
    /// The examples' files, folders that hold them, or their paths as `search` shows them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

impl Train {
    pub(crate) fn run(self, output: &Output) -> Result<()> {
        if self.codebook.is_some_and(|share| !(share > 0.0 && share <= 1.0)) {
            return Err(usage_error("--codebook must be above 0 and at most 1"));
        }
        let method = self.preset.map_or_else(Method::default, |Preset::Seib2015| {
            let mut options = HoughOptions::default();
            options.codebook = self.codebook;
            Method::Hough(options)
        });
        let options = self.reading.options()?;
        let ExampleSet { files, unrecognised, .. } = read_set(&self.set, &options, output)?;
        self.guard.check_output(
            &self.output,
            FileKind::Library,
            files.iter().map(|file| &file.path).chain([&self.set]).chain(&self.reading.camera),
        )?;
        let mut trainer = Trainer::with_method(method)?;
        let count = files.len();
        let failed = count
            - describe(
                &mut trainer,
                files.into_iter().map(Example::from),
                &self.stated,
                &options,
                output,
            )?;
        let old = Library::open(&self.output).ok();
        // A file that was passed over is lost too, if it is one of the old examples.
        let lost =
            old.as_ref().map_or(0, |old| old.find_files(&unrecognised).iter().flatten().count());
        let (replaced, failed, count) =
            (old.map_or(0, |old| old.examples().len()), failed + lost, count + lost);
        ensure!(
            failed == 0 || replaced == 0 || self.guard.force,
            "{} is unchanged, as {failed} of the {count} files could not be used: mend or remove \
             them, or pass --force",
            self.output.display()
        );
        let library = fit(&trainer, output)?;
        library.save(&self.output)?;
        report_saved(&library, &self.output, output)?;
        if replaced > trainer.example_count() {
            output.warn(format_args!(
                "this replaced a library of {replaced} examples; `shapevote add` adds to one"
            ));
        }
        Ok(())
    }
}

impl Add {
    pub(crate) fn run(self, output: &Output) -> Result<()> {
        let (options, mut examples) = (self.reading.options()?, Vec::new());
        for path in &self.paths {
            match examples_at(path, &options, output) {
                Ok(listed) => examples.extend(listed),
                Err(error) => output.fail(path, error)?,
            }
        }
        let labelled = examples
            .into_iter()
            .map(|example| self.label.iter().fold(example, Example::with_label));
        change(&self.library, output, |_, trainer| {
            describe(trainer, labelled, &self.stated, &options, output)
        })
    }
}

/// The examples of a set, or the one that a shape file is.
fn examples_at(path: &Path, options: &ReadOptions, output: &Output) -> Result<Vec<Example>> {
    let is_set = match Format::from_path(path) {
        _ if !path.is_file() => path.exists(),
        // A table may list files, or hold points.
        Some(Format::TextPoints) | None => {
            starts_like_manifest(&inputs::head(path)?)
                && io::read_with_options(path, options).is_err()
        }
        Some(_) => false,
    };
    if !is_set {
        return Ok(vec![Example::from_file(path)]);
    }
    Ok(read_set(path, options, output)?.files.into_iter().map(Example::from).collect())
}

/// What is no manifest at all has no fault on any particular line.
fn starts_like_manifest(head: &[u8]) -> bool {
    matches!(ExampleSet::from_manifest(head, ""), Ok(_) | Err(io::Error::Line { .. }))
}

impl Remove {
    pub(crate) fn run(self, output: &Output) -> Result<()> {
        change(&self.library, output, |library, trainer| {
            for path in &self.paths {
                if trainer.remove_folder(path).is_empty() {
                    trainer.remove(path).map(drop).or_else(|error| output.fail(path, error))?;
                }
            }
            Ok(library.examples().len() - trainer.example_count())
        })
    }
}

/// Gives the number of examples that could be described.
fn describe(
    trainer: &mut Trainer,
    examples: impl ExactSizeIterator<Item = Example>,
    stated: &Stated,
    options: &ReadOptions,
    output: &Output,
) -> Result<usize> {
    let bar = output.progress("describing");
    let (count, mut failures) = (examples.len(), Vec::new());
    trainer.add_each(
        examples.map(|example| {
            stated.kind().into_iter().fold(example, Example::with_kind).with_read_options(options)
        }),
        &|progress| bar.show(progress),
        |name, error| {
            failures.push((PathBuf::from(name), error));
            Ok(())
        },
    )?;
    let described = count - failures.len();
    failures.into_iter().try_for_each(|(path, error)| output.fail(&path, error))?;
    Ok(described)
}

/// Changes a saved library; `edit` gives the number of examples that it touched.
fn change(
    path: &Path,
    output: &Output,
    edit: impl FnOnce(&Library, &mut Trainer) -> Result<usize> + Send,
) -> Result<()> {
    check_is_no_folder(path)?;
    let changed = Library::update(path, |library| {
        let mut trainer = library.edit()?;
        ensure!(edit(library, &mut trainer)? > 0, "{} is unchanged", path.display());
        fit(&trainer, output)
    })?;
    report_saved(&changed, path, output)
}

pub(super) fn fit(trainer: &Trainer, output: &Output) -> Result<Library> {
    let bar = output.progress("fitting");
    Ok(trainer.fit_with_progress(&|progress| bar.show(progress))?)
}

fn report_saved(library: &Library, path: &Path, output: &Output) -> Result<()> {
    let unlabelled = library.examples().iter().filter(|example| example.label.is_none()).count();
    if unlabelled > 0 && !library.labels().is_empty() {
        output.warn(format_args!("{unlabelled} of the examples have no label: `search` finds them, but `classify` does not use them"));
    }
    let mut spellings = HashMap::new();
    for label in library.labels() {
        if let Some(other) = spellings.insert(label.to_lowercase(), label) {
            output.warn(format_args!(
                "{other:?} and {label:?} differ only in case, and are two classes"
            ));
        }
    }
    output.report(&Saved {
        library: path.to_string_lossy().into_owned(),
        examples: library.examples().len(),
        classes: library.labels().len(),
        bytes: path.metadata()?.len(),
    })
}

#[derive(Serialize)]
struct Saved {
    library: String,
    examples: usize,
    classes: usize,
    bytes: u64,
}

impl Report for Saved {
    fn table(&self) -> Table {
        let megabytes = format!("{:.1}", self.bytes as f64 / 1e6);
        Table::new(["library", "examples", "classes", "MB"]).row([
            self.library.clone(),
            self.examples.to_string(),
            self.classes.to_string(),
            megabytes,
        ])
    }
}
