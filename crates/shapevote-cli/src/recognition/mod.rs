//! The commands that build and use a library of examples.

mod classify;
mod demo;
mod embed;
mod evaluate;
mod search;
mod sheet;
mod train;

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::{Map, Value, json};
use shapevote::Library;
use shapevote::library::{Method, ShapeKind};

use crate::output::Output;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Demo(demo::Demo),
    Train(train::Train),
    Add(train::Add),
    Remove(train::Remove),
    Classify(classify::Classify),
    Search(search::Search),
    Embed(embed::Embed),
    /// Score the product on a labelled set
    #[command(subcommand)]
    Evaluate(evaluate::Evaluate),
}

impl Command {
    pub(crate) fn run(self, output: &Output) -> Result<()> {
        match self {
            Self::Demo(command) => command.run(output),
            Self::Train(command) => command.run(output),
            Self::Add(command) => command.run(output),
            Self::Remove(command) => command.run(output),
            Self::Classify(command) => command.run(output),
            Self::Search(command) => command.run(output),
            Self::Embed(command) => command.run(output),
            Self::Evaluate(command) => command.run(output),
        }
    }
}

/// Whether a file that starts with `head` is a saved library.
pub(crate) fn is_library(head: &[u8]) -> bool {
    head.starts_with(&Library::MAGIC)
}

/// What `info` says of a saved library, besides its `file` and `kind`.
pub(crate) fn library_facts(path: &Path) -> Result<Map<String, Value>> {
    let library = Library::open(path)?;
    library.verify()?;
    let scans = library.examples().iter().filter(|example| example.kind == ShapeKind::Scan);
    let facts = [
        (
            "method",
            json!(if matches!(library.method(), Method::Hough(_)) {
                "seib2015"
            } else {
                "default"
            }),
        ),
        ("examples", json!(library.examples().len())),
        ("scans", json!(scans.count())),
        ("classes", json!(library.labels().len())),
        ("labels", json!(library.labels())),
        ("options", json!(library.method())),
    ];
    Ok(facts.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
}

fn open_library(path: &Path) -> Result<Library> {
    check_is_no_folder(path)?;
    Ok(Library::open(path)?)
}

fn check_is_no_folder(path: &Path) -> Result<()> {
    ensure!(
        !path.is_dir(),
        "{}: it is a folder, and the library comes first: make one with `shapevote train`",
        path.display()
    );
    Ok(())
}

fn percent(share: f64) -> String {
    format!("{:.1} %", 100.0 * share)
}
