//! The commands that build and use a library of examples.

mod classify;
mod demo;
mod embed;
mod evaluate;
mod facts;
mod search;
mod sheet;
mod sync;
mod train;

use std::path::Path;

use anyhow::{Result, ensure};
use shapevote::Library;
use shapevote::library::{ShapeKind, Staleness};

pub(crate) use self::facts::LibraryFacts;

use crate::output::Output;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Demo(demo::Demo),
    Train(train::Train),
    Add(train::Add),
    Remove(train::Remove),
    Sync(sync::Sync),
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
            Self::Sync(command) => command.run(output),
            Self::Classify(command) => command.run(output),
            Self::Search(command) => command.run(output),
            Self::Embed(command) => command.run(output),
            Self::Evaluate(command) => command.run(output),
        }
    }
}

/// What the user says that the shapes are, for `#[command(flatten)]`.
#[derive(clap::Args)]
struct Stated {
    /// Take the shapes as whole objects, or as single scans [default: as each looks]
    #[arg(long = "as", value_name = "KIND")]
    kind: Option<Kind>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    Whole,
    Scan,
}

impl Stated {
    fn kind(&self) -> Option<ShapeKind> {
        self.kind
            .map(|kind| if matches!(kind, Kind::Scan) { ShapeKind::Scan } else { ShapeKind::Whole })
    }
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

fn remark(staleness: Option<Staleness>) -> &'static str {
    staleness.map_or("", |it| {
        if it == Staleness::Missing { "stale: file gone" } else { "stale: file changed" }
    })
}

fn percent(share: f64) -> String {
    format!("{:.1} %", 100.0 * share)
}
