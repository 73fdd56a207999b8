//! The `segment` command.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use shapevote::segment::Object;
use shapevote::{Shape, io, segment};

use crate::guard::{FileKind, Guard};
use crate::inputs::{Reading, files_of};
use crate::objects::{self, Place};
use crate::output::{Output, Report, usage_error};
use crate::table::Table;

/// Take the table out of scans, and cut the rest into objects
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shapevote segment table.png --picture objects.png
  shapevote segment --json --indices frames")]
pub(crate) struct Segment {
    /// Clouds, meshes or depth images, or folders of them
    #[arg(required = true, value_name = "SCENE")]
    scenes: Vec<PathBuf>,
    #[command(flatten)]
    showing: Showing,
    #[command(flatten)]
    reading: Reading,
}

/// What is shown of a scan's objects beside their boxes.
#[derive(clap::Args)]
pub(crate) struct Showing {
    /// Draw the scan with its objects
    #[arg(long, value_name = "OUT.png")]
    picture: Option<PathBuf>,
    /// With --json, list the indices of each object's points (or pixels) in the scene
    #[arg(long)]
    indices: bool,
    #[command(flatten)]
    guard: Guard,
}

impl Showing {
    pub(crate) fn is_asked_for(&self) -> bool {
        self.picture.is_some() || self.indices
    }

    pub(crate) fn check<'a>(
        &self,
        scenes: &'a [PathBuf],
        others: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<()> {
        match &self.picture {
            Some(_) if scenes.len() > 1 => Err(usage_error("--picture takes one scene at a time")),
            Some(path) => {
                self.guard.check_output(path, FileKind::Picture, scenes.iter().chain(others))
            }
            None => Ok(()),
        }
    }

    /// Draws the picture, if one is asked for, and gives what is printed of each object.
    pub(crate) fn show(
        &self,
        scene: &Shape,
        objects: &[&Object],
        labels: &[String],
    ) -> Result<Vec<Place>> {
        if let Some(path) = &self.picture {
            objects::draw(scene, objects, labels)?.save(path)?;
        }
        Ok(objects
            .iter()
            .copied()
            .map(if self.indices { Place::with_indices } else { Place::new })
            .collect())
    }
}

impl Segment {
    pub(crate) fn run(self, output: &Output) -> Result<()> {
        let options = self.reading.options()?;
        let scenes = files_of(&self.scenes, &options, output)?;
        self.showing.check(&scenes, &self.reading.camera)?;
        output.each(&scenes, |file: &Path| {
            let scene = io::read_with_options(file, &options)?;
            let found = segment(&scene)?;
            let numbers: Vec<_> =
                (1..=found.objects.len()).map(|number| number.to_string()).collect();
            let planes = found
                .planes
                .iter()
                .map(|it| Plane { centre: it.centre.into(), normal: it.normal.into() });
            let objects =
                self.showing.show(&scene, &found.objects.iter().collect::<Vec<_>>(), &numbers)?;
            Ok(Segmented { objects, planes: planes.collect() })
        })
    }
}

#[derive(Serialize)]
struct Segmented {
    objects: Vec<Place>,
    planes: Vec<Plane>,
}

#[derive(Serialize)]
struct Plane {
    centre: [f64; 3],
    normal: [f64; 3],
}

impl Report for Segmented {
    fn table(&self) -> Table {
        let rows =
            self.objects.iter().zip(1..).map(|(place, number): (_, u32)| {
                [number.to_string()].into_iter().chain(place.cells())
            });
        let table = Table::new(["object"].into_iter().chain(Place::HEADINGS)).rows(rows);
        if self.planes.is_empty() { table.note("no table, floor or wall was found") } else { table }
    }
}
