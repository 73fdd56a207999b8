//! All that a command prints: results on stdout; errors, warnings and progress on stderr.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use console::style;
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use rayon::prelude::*;
use serde::Serialize;
use shapevote::geometry::Progress;

use crate::table::Table;
use crate::text;

/// A result: its fields are the JSON, and [`Report::table`] is what people see.
pub(crate) trait Report: Serialize + Send {
    fn table(&self) -> Table;
}

/// An error that ends the command with the exit status of wrong usage.
pub(crate) fn usage_error(problem: impl Display) -> anyhow::Error {
    WrongUsage(problem.to_string()).into()
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct WrongUsage(String);

#[derive(Serialize)]
struct AboutFile<'a, R> {
    file: &'a str,
    #[serde(flatten)]
    report: R,
}

#[derive(Serialize)]
struct Failure<'a> {
    error: &'a str,
}

/// How results are printed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    Tables,
    Csv,
    Json,
}

pub(crate) struct Output {
    mode: Mode,
    has_failed: AtomicBool,
    /// Whoever read stdout has stopped, as `head` does. The command still writes its files.
    is_closed: AtomicBool,
    /// They draw themselves only on a terminal.
    bars: MultiProgress,
}

impl Output {
    pub(crate) fn new(mode: Mode) -> Self {
        Self { mode, has_failed: false.into(), is_closed: false.into(), bars: MultiProgress::new() }
    }

    /// Works on several files at once, and reports them in order, each with its `file`.
    ///
    /// A file that fails is reported too, and the others go on. Once stdout is closed, no further
    /// file is begun.
    pub(crate) fn each<R: Report>(
        &self,
        files: &[PathBuf],
        work: impl Fn(&Path) -> Result<R> + Sync,
    ) -> Result<()> {
        let listing = Mutex::new(Listing::new(self, files));
        let finish = |(index, file): (usize, &PathBuf)| {
            if self.is_closed.load(Ordering::Relaxed) {
                return Ok(());
            }
            // The work uses rayon, so it must be over before the lock is taken.
            let result = work(file);
            listing.lock().unwrap_or_else(PoisonError::into_inner).add(index, result)
        };
        if files.len() == 1 {
            files.iter().enumerate().try_for_each(finish)?;
        } else {
            files.iter().enumerate().par_bridge().try_for_each(finish)?;
        }
        listing.into_inner().unwrap_or_else(PoisonError::into_inner).finish()
    }

    /// Like [`each`](Self::each), for one result a file that is already there, or that the
    /// iterator works out in turn.
    pub(crate) fn each_result<R: Report>(
        &self,
        files: &[PathBuf],
        results: impl IntoIterator<Item = Result<R>>,
    ) -> Result<()> {
        let mut listing = Listing::new(self, files);
        results
            .into_iter()
            .enumerate()
            .try_for_each(|(index, result)| listing.add(index, result))?;
        listing.finish()
    }

    /// Prints a result that is about the whole command, not about one input.
    pub(crate) fn report(&self, report: &impl Report) -> Result<()> {
        match self.mode {
            Mode::Json => self.print_json(report),
            _ => self.print_tables(&[report.table()]),
        }
    }

    /// Prints a line for people; with `--json` or `--csv`, nothing.
    pub(crate) fn say(&self, line: impl Display) -> Result<()> {
        match self.mode {
            Mode::Tables => self.print(text::paragraph(&line.to_string())),
            _ => Ok(()),
        }
    }

    /// Reports that one input failed. The command goes on, but will exit with 1.
    pub(crate) fn fail(&self, file: &Path, error: impl Into<anyhow::Error>) -> Result<()> {
        self.has_failed.store(true, Ordering::Relaxed);
        let (file, error) = (file.to_string_lossy(), format!("{:#}", error.into()));
        let named = if error.contains(&*file) { error } else { format!("{file}: {error}") };
        self.print_error(&named);
        if self.mode == Mode::Json {
            self.print_json(&AboutFile { file: &file, report: Failure { error: &named } })?;
        }
        Ok(())
    }

    pub(crate) fn warn(&self, warning: impl Display) {
        self.print_aside(style("warning:").yellow(), warning);
    }

    /// A progress bar, which goes when it is dropped.
    pub(crate) fn progress(&self, doing: &'static str) -> Bar {
        let style = ProgressStyle::with_template("{msg} {bar:30} {pos}/{len}, {eta} left")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::no_length().with_style(style).with_message(doing);
        Bar(self.bars.add(bar.with_finish(ProgressFinish::AndClear)))
    }

    /// Prints a line to stdout, whatever the mode.
    pub(crate) fn print(&self, text: impl Display) -> Result<()> {
        let line = format!("{text}\n");
        match self.bars.suspend(|| io::stdout().write_all(line.as_bytes())) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                self.is_closed.store(true, Ordering::Relaxed);
                Ok(())
            }
            result => Ok(result?),
        }
    }

    /// Reports the error that ended the command, if any.
    pub(crate) fn exit_code(&self, result: Result<()>) -> ExitCode {
        match result {
            Err(error) => {
                self.print_error(format_args!("{error:#}"));
                ExitCode::from(if error.is::<WrongUsage>() { 2 } else { 1 })
            }
            Ok(()) => ExitCode::from(u8::from(self.has_failed.load(Ordering::Relaxed))),
        }
    }

    fn print_tables(&self, tables: &[Table]) -> Result<()> {
        let mut texts = Vec::new();
        for table in tables {
            if self.mode == Mode::Csv {
                texts.push(table.to_csv()?);
                table.notes().for_each(|note| self.print_aside(style("note:"), note));
            } else {
                texts.push(table.to_string());
            }
        }
        if texts.is_empty() { Ok(()) } else { self.print(texts.join("\n\n")) }
    }

    fn print_json(&self, value: &impl Serialize) -> Result<()> {
        self.print(text::json_line(&serde_json::to_string(value)?))
    }

    fn print_error(&self, error: impl Display) {
        self.print_aside(style("error:").red(), error);
    }

    fn print_aside(&self, prefix: console::StyledObject<&str>, message: impl Display) {
        let line = format!("{} {}\n", prefix.bold().for_stderr(), text::line(&message.to_string()));
        // If stderr is closed, there is nowhere left to complain.
        self.bars.suspend(|| io::stderr().write_all(line.as_bytes())).ok();
    }
}

pub(crate) struct Bar(ProgressBar);

impl Bar {
    /// Serves as a `ProgressCallback`: `&|progress| bar.show(progress)`.
    pub(crate) fn show(&self, progress: Progress) -> ControlFlow<()> {
        self.0.set_length(progress.total as u64);
        self.0.set_position(progress.done as u64);
        ControlFlow::Continue(())
    }
}

/// Puts results back in the order of their files. JSON goes out at once; a table waits for all
/// its rows, so that its columns line up.
struct Listing<'a, R> {
    output: &'a Output,
    files: &'a [PathBuf],
    reported: usize,
    waiting: BTreeMap<usize, Result<R>>,
    tables: Vec<Table>,
    bar: Option<Bar>,
}

impl<'a, R: Report> Listing<'a, R> {
    fn new(output: &'a Output, files: &'a [PathBuf]) -> Self {
        let bar = (files.len() > 1).then(|| output.progress("files"));
        let (waiting, tables) = (BTreeMap::new(), Vec::new());
        let listing = Self { output, files, reported: 0, waiting, tables, bar };
        listing.show_progress();
        listing
    }

    fn show_progress(&self) {
        if let Some(bar) = &self.bar {
            let done = self.reported + self.waiting.len();
            let _ = bar.show(Progress { done, total: self.files.len() });
        }
    }

    fn add(&mut self, index: usize, result: Result<R>) -> Result<()> {
        self.waiting.insert(index, result);
        self.show_progress();
        while let Some(result) = self.waiting.remove(&self.reported) {
            let path = &self.files[self.reported];
            let file = &path.to_string_lossy();
            self.reported += 1;
            match result {
                Err(error) => self.output.fail(path, error)?,
                Ok(report) if self.output.mode == Mode::Json => {
                    self.output.print_json(&AboutFile { file, report })?;
                }
                Ok(report) => {
                    let table = match self.files.len() {
                        1 => report.table(),
                        _ => report.table().with_notes_about(file),
                    };
                    match self.output.mode {
                        Mode::Csv => table.with_repeated_column("file", file),
                        _ => table.with_first_column("file", file),
                    }
                    .join(&mut self.tables);
                }
            }
        }
        Ok(())
    }

    fn finish(self) -> Result<()> {
        drop(self.bar);
        self.output.print_tables(&self.tables)
    }
}
