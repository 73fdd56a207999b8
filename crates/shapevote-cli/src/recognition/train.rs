//! The commands `train`, `add` and `remove`.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;
use shapevote::Library;
use shapevote::io::Format;
use shapevote::library::{Example, HoughOptions, Method, Trainer};

use super::read_set;
use crate::guard::{self, FileKind};
use crate::inputs::CameraOption;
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
    camera: CameraOption,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Preset {
    /// Hough voting with SHOT (Seib, Link and Paulus 2015)
    Seib2015,
}

/// Add examples to a library, without describing its others again
#[derive(clap::Args)]
#[command(after_help = "A file that the library already has is described anew.

Examples:
  shapevote add parts.shapes more-parts
  shapevote add parts.shapes bracket-7.stl --label bracket")]
pub(crate) struct Add {
    /// The library to change
    #[arg(value_name = "LIB")]
    library: PathBuf,
    /// A folder or CSV, as for `train`, or one shape file
    set: PathBuf,
    /// Give all the new examples this label
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    label: Option<String>,
    #[command(flatten)]
    camera: CameraOption,
}

/// Remove examples from a library; their files are left alone
#[derive(clap::Args)]
#[command(after_help = "Example:\n  shapevote remove parts.shapes parts/bracket/old.stl")]
pub(crate) struct Remove {
    /// The library to change
    #[arg(value_name = "LIB")]
    library: PathBuf,
    /// The examples' files, or their paths as `search` shows them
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
        let files = read_set(&self.set, output)?.files;
        guard::check_output(
            &self.output,
            FileKind::Library,
            files.iter().map(|file| &file.path).chain([&self.set]),
        )?;
        let mut trainer = Trainer::with_method(method)?;
        describe(&mut trainer, files.into_iter().map(Example::from), &self.camera, output)?;
        fit_and_save(&trainer, &self.output, output)
    }
}

impl Add {
    pub(crate) fn run(self, output: &Output) -> Result<()> {
        // A CSV may hold points too, but here it is a list of files.
        let is_csv =
            self.set.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv"));
        let examples = if self.set.is_file() && !is_csv && Format::from_path(&self.set).is_some() {
            vec![Example::from_file(&self.set)]
        } else {
            read_set(&self.set, output)?.files.into_iter().map(Example::from).collect()
        };
        let labelled = examples
            .into_iter()
            .map(|example| self.label.iter().fold(example, Example::with_label));
        change(&self.library, output, |trainer| describe(trainer, labelled, &self.camera, output))
    }
}

impl Remove {
    pub(crate) fn run(self, output: &Output) -> Result<()> {
        change(&self.library, output, |trainer| {
            self.paths.iter().try_for_each(|path| {
                trainer.remove(path).map(drop).or_else(|error| output.fail(path, error))
            })
        })
    }
}

fn describe(
    trainer: &mut Trainer,
    examples: impl Iterator<Item = Example>,
    camera: &CameraOption,
    output: &Output,
) -> Result<()> {
    let options = camera.read_options()?;
    let bar = output.progress("describing");
    let mut failures = Vec::new();
    trainer.add_each(
        examples.map(|example| example.with_read_options(&options)),
        &|progress| bar.show(progress),
        |name, error| {
            failures.push((PathBuf::from(name), error));
            Ok(())
        },
    )?;
    failures.into_iter().try_for_each(|(path, error)| output.fail(&path, error))
}

/// Changes a saved library. Two commands that do so at once take turns, so neither's work is lost.
fn change(
    path: &Path,
    output: &Output,
    edit: impl FnOnce(&mut Trainer) -> Result<()>,
) -> Result<()> {
    let lock = || loop {
        let file = File::open(path)?;
        // Windows enforces locks, so there the library could not be read under one.
        if cfg!(unix) {
            file.lock()?;
        }
        // The command that held the lock may have replaced the file.
        let held = same_file::Handle::from_file(file)?;
        if held == same_file::Handle::from_path(path)? {
            return std::io::Result::Ok(held);
        }
    };
    let _held = lock().with_context(|| path.display().to_string())?;
    let mut trainer = Library::open(path)?.edit()?;
    edit(&mut trainer)?;
    fit_and_save(&trainer, path, output)
}

fn fit_and_save(trainer: &Trainer, path: &Path, output: &Output) -> Result<()> {
    let bar = output.progress("fitting");
    let library = trainer.fit_with_progress(&|progress| bar.show(progress))?;
    drop(bar);
    library.save(path)?;
    let unlabelled = library.examples().iter().filter(|example| example.label.is_none()).count();
    if unlabelled > 0 && !library.labels().is_empty() {
        output.warn(format_args!("{unlabelled} of the examples have no label: `search` finds them, but `classify` does not use them"));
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
