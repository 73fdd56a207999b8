//! The `sync` command.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use shapevote::Library;
use shapevote::library::Changes;

use crate::inputs::Reading;
use crate::output::{Output, Report};
use crate::table::Table;

/// Follow a library's files that were added, changed, moved or deleted
#[derive(clap::Args)]
#[command(
    after_help = "It looks in the folders and CSVs that `train` and `add` were given, and describes only what is new.

Examples:
  shapevote sync parts.shapes
  shapevote sync parts.shapes /new/place/of/parts"
)]
pub(crate) struct Sync {
    /// The library to change
    #[arg(value_name = "LIB")]
    library: PathBuf,
    /// More folders or CSVs to follow, such as the new place of one that was moved
    #[arg(value_name = "SET")]
    sets: Vec<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

impl Sync {
    pub(crate) fn run(self, output: &Output) -> Result<()> {
        super::check_is_no_folder(&self.library)?;
        let (options, mut changes, mut failures) =
            (self.reading.options()?, Changes::default(), Vec::new());
        let synced = Library::update(&self.library, |library| {
            let (mut trainer, bar) = (library.edit()?, output.progress("describing"));
            self.sets.iter().try_for_each(|set| trainer.follow(set))?;
            changes =
                trainer.sync_each(&options, &|progress| bar.show(progress), |name, error| {
                    failures.push((name.to_owned(), error));
                    Ok(())
                })?;
            drop(bar);
            super::train::fit(&trainer, output)
        });
        failures.into_iter().try_for_each(|(name, error)| output.fail(Path::new(&name), error))?;
        let examples = synced?.examples().len();
        if let Some(first) = changes.missing.first() {
            output.warn(format_args!(
                "{} examples are kept, such as {first}, whose whole folder is gone: give its new place after the library, or `remove` them",
                changes.missing.len()
            ));
        }
        output.report(&Synced {
            library: self.library.to_string_lossy().into_owned(),
            examples,
            added: changes.added.len(),
            changed: changes.changed.len(),
            moved: changes.moved.len(),
            removed: changes.removed.len(),
            upgraded: changes.upgraded.len(),
            missing: changes.missing.len(),
            files: changes,
        })
    }
}

#[derive(Serialize)]
struct Synced {
    library: String,
    examples: usize,
    added: usize,
    changed: usize,
    moved: usize,
    removed: usize,
    upgraded: usize,
    missing: usize,
    files: Changes,
}

impl Report for Synced {
    fn table(&self) -> Table {
        let counts = [self.examples, self.added, self.changed, self.moved, self.removed]
            .map(|it| it.to_string());
        let table = Table::new(["library", "examples", "added", "changed", "moved", "removed"])
            .row([self.library.clone()].into_iter().chain(counts));
        match self.upgraded {
            0 => table,
            count => table.note(format_args!("{count} examples of release 0.1 were upgraded")),
        }
    }
}
