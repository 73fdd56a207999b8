//! The `search` command.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rayon::prelude::*;
use serde::Serialize;
use shapevote::io;
use shapevote::library::{Match, Method, SearchOptions, Staleness};

use super::{Stated, sheet};
use crate::guard::{FileKind, Guard};
use crate::inputs::{Reading, files_of};
use crate::output::{Output, Report, usage_error};
use crate::table::{Table, significant};

/// Find the examples that look most like some shapes
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shapevote search parts.shapes unknown.stl
  shapevote search parts.shapes unknown.stl --top 8 --picture similar.png
  shapevote search parts.shapes unknown.stl --size-tolerance 0.1")]
pub(crate) struct Search {
    /// A library from `train`
    #[arg(value_name = "LIB")]
    library: PathBuf,
    /// Meshes, clouds or depth images, or folders of them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// How many matches to give
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    top: u32,
    /// Keep only examples within this share of the query's size, such as 0.1
    #[arg(long, value_name = "SHARE")]
    size_tolerance: Option<f32>,
    /// Draw each query and its matches as a row of thumbnails
    #[arg(long, value_name = "PNG")]
    picture: Option<PathBuf>,
    #[command(flatten)]
    stated: Stated,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    guard: Guard,
}

impl Search {
    pub(crate) fn run(self, output: &Output) -> Result<()> {
        if self.size_tolerance.is_some_and(|share| share.is_nan() || share <= 0.0) {
            return Err(usage_error("--size-tolerance must be above zero"));
        }
        let (library, reading) = (super::open_library(&self.library)?, self.reading.options()?);
        ensure!(
            !matches!(library.method(), Method::Hough(_)),
            "{}: a library of the preset classifies but does not search: train it without --preset",
            self.library.display()
        );
        let files = files_of(&self.files, &reading, output)?;
        let mut options = SearchOptions::default();
        (options.top, options.size_tolerance) = (self.top as usize, self.size_tolerance);
        options.kind = self.stated.kind();
        let search = |file: &Path| {
            anyhow::Ok(
                library.search_with_options(&io::read_with_options(file, &reading)?, &options)?,
            )
        };
        let Some(picture) = &self.picture else {
            return output.each(&files, |file| Ok(Matches::new(search(file)?)));
        };
        let examples = library.examples().iter().filter_map(|example| example.path());
        self.guard.check_output(
            picture,
            FileKind::Picture,
            files
                .iter()
                .chain([&self.library])
                .chain(&self.reading.camera)
                .map(PathBuf::as_path)
                .chain(examples),
        )?;
        let results: Vec<_> = files.par_iter().map(|file| search(file)).collect();
        let rows: Vec<_> = files
            .iter()
            .zip(&results)
            .filter_map(|(file, found)| Some((file.as_path(), found.as_ref().ok()?.clone())))
            .collect();
        output.each_result(&files, results.into_iter().map(|found| found.map(Matches::new)))?;
        if rows.is_empty() {
            Ok(())
        } else {
            sheet::draw(&library, &rows, &reading, output)?.save(picture)
        }
    }
}

#[derive(Serialize)]
pub(super) struct Matches {
    matches: Vec<Found>,
}

#[derive(Serialize)]
struct Found {
    path: String,
    label: Option<String>,
    distance: f32,
    size_ratio: f32,
    stale: Option<Staleness>,
}

impl Matches {
    pub(super) fn new(matches: Vec<Match>) -> Self {
        let found = |Match { example, distance, size_ratio, .. }| Found {
            stale: example.staleness(),
            path: example.name,
            label: example.label,
            distance,
            size_ratio,
        };
        Self { matches: matches.into_iter().map(found).collect() }
    }
}

impl Report for Matches {
    fn table(&self) -> Table {
        Table::new(["match", "label", "distance", "size ratio", "remarks"]).rows(
            self.matches.iter().map(|found| {
                let label = found.label.as_deref().unwrap_or("-");
                [
                    found.path.clone(),
                    label.into(),
                    format!("{:.3}", found.distance),
                    significant(found.size_ratio.into()),
                    super::remark(found.stale).into(),
                ]
            }),
        )
    }
}
