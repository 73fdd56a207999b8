//! What `info` says of a saved library.

use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;
use shapevote::Library;
use shapevote::library::{ExampleInfo, Method, ShapeKind, Staleness};

use crate::table::Table;

#[derive(Serialize)]
pub(crate) struct LibraryFacts {
    kind: &'static str,
    method: &'static str,
    examples: usize,
    scans: usize,
    classes: usize,
    labels: Vec<String>,
    options: Method,
    #[serde(skip_serializing_if = "Option::is_none")]
    list: Option<Vec<Listed>>,
}

#[derive(Serialize)]
struct Listed {
    #[serde(flatten)]
    example: ExampleInfo,
    stale: Option<Staleness>,
}

impl LibraryFacts {
    pub(crate) fn new(path: &Path) -> Result<Self> {
        Ok(Self::of(&verified(path)?))
    }

    pub(crate) fn with_list(path: &Path) -> Result<Self> {
        let library = verified(path)?;
        let listed =
            |example: &ExampleInfo| Listed { example: example.clone(), stale: example.staleness() };
        Ok(Self {
            list: Some(library.examples().par_iter().map(listed).collect()),
            ..Self::of(&library)
        })
    }

    fn of(library: &Library) -> Self {
        Self {
            kind: "library",
            method: if matches!(library.method(), Method::Hough(_)) {
                "seib2015"
            } else {
                "default"
            },
            examples: library.examples().len(),
            scans: library.examples().iter().filter(|it| it.kind == ShapeKind::Scan).count(),
            classes: library.labels().len(),
            labels: library.labels().to_vec(),
            options: library.method(),
            list: None,
        }
    }

    pub(crate) fn table(&self) -> Table {
        let Some(list) = &self.list else {
            let counts = [self.classes, self.examples].map(|count| count.to_string());
            let cells = [self.kind.into()]
                .into_iter()
                .chain(counts)
                .chain([self.method.into(), self.scans.to_string()]);
            return Table::new(["kind", "classes", "examples", "method", "scans"]).row(cells);
        };
        let rows = list.iter().map(|Listed { example, stale }| {
            let kind = if example.kind == ShapeKind::Scan { "scan" } else { "whole" };
            [&example.name, example.label.as_deref().unwrap_or("-"), kind, super::remark(*stale)]
        });
        let table = Table::new(["example", "label", "kind", "remarks"]).rows(rows);
        match list.iter().filter(|listed| listed.stale.is_some()).count() {
            0 => table,
            stale => table.note(format_args!("{stale} stale: `shapevote sync` follows the files")),
        }
    }
}

fn verified(path: &Path) -> Result<Library> {
    let library = Library::open(path)?;
    library.verify()?;
    Ok(library)
}
