//! The `demo` command.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use shapevote::eval::Family;
use shapevote::geometry::View;
use shapevote::io::{self, ReadOptions};
use shapevote::nalgebra::{Isometry3, Vector3};
use shapevote::{Camera, Library, Shape};

use super::classify::Answer;
use super::search::Matches;
use super::sheet;
use crate::detection;
use crate::output::Output;

const EXAMPLES_EACH: u64 = 10;

/// Marks a folder as the demo's own, so that it may be written again.
const MARKER: &str = "shapevote-demo.txt";

/// All that the demo writes, beside the marker.
const CONTENTS: [&str; 5] = ["parts", "queries", "bin", "parts.shapes", "similar.png"];

/// Try it on generated parts: classify, search, and detect in a simulated bin
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  shapevote demo\n  shapevote demo /tmp/trial")]
pub(crate) struct Demo {
    /// Where to write the parts, the scan and the pictures
    #[arg(value_name = "DIR", default_value = "shapevote-demo")]
    folder: PathBuf,
}

impl Demo {
    pub(crate) fn run(self, output: &Output) -> Result<()> {
        let [parts, queries, bin, saved, picture] = CONTENTS.map(|name| self.folder.join(name));
        let marker = self.folder.join(MARKER);
        for path in [&parts, &queries, &bin, &saved, &picture] {
            ensure!(
                marker.exists() || !path.exists(),
                "{} exists, and the demo would overwrite it: name another folder",
                path.display()
            );
        }
        create(&self.folder)?;
        io::write_atomically(marker, |file| {
            writeln!(file, "`shapevote demo` writes these anew: {}", CONTENTS.join(", "))
        })?;

        for family in Family::ALL {
            let folder = parts.join(family.name());
            create(&folder)?;
            for seed in 0..EXAMPLES_EACH {
                io::write_ply(
                    folder.join(format!("{}-{seed}.ply", family.name())),
                    &family.member(seed).into(),
                )?;
            }
        }
        let library = Library::from_folder(&parts)?;
        library.save(&saved)?;
        output.say(format_args!(
            "Learned {} generated parts of {} kinds from {}\n",
            library.examples().len(),
            library.labels().len(),
            parts.display()
        ))?;

        let queries = write_queries(&queries)?;
        output.say("What is this shape? New parts, turned at will, and one depth image:")?;
        output.each(&queries, |file| Ok(Answer(library.classify(&io::read(file)?)?)))?;

        let rows =
            queries.iter().map(|file| Ok((file.as_path(), library.search(&io::read(file)?, 4)?)));
        let rows = rows.collect::<Result<Vec<_>>>()?;
        output.say("\nWhat looks like it?")?;
        output.each_result(&queries[..1], [Ok(Matches::new(rows[0].1.clone()))])?;
        sheet::draw(&library, &rows, &ReadOptions::default(), output)?.save(&picture)?;
        output.say(format_args!("{} shows the matches of all\n", picture.display()))?;

        output.say("Where is it in this scan? Parts in a simulated bin:")?;
        detection::demo(&bin, output)
    }
}

fn create(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder).with_context(|| folder.display().to_string())
}

/// Members of the families that are not among the examples.
fn write_queries(folder: &Path) -> Result<Vec<PathBuf>> {
    create(folder)?;
    let paths =
        ["new-flange.ply", "new-gear.ply", "scanned-bolt.png"].map(|name| folder.join(name));
    let turn = Isometry3::rotation(Vector3::new(0.9, -1.7, 0.4));
    for (path, family) in paths.iter().zip([Family::Flange, Family::Gear]) {
        io::write_ply(path, &Shape::Mesh(family.member(EXAMPLES_EACH).transformed(&turn, 1.0)?))?;
    }
    let camera = Camera::centred([320, 240], 525.0)?;
    let scan = Family::Bolt
        .member(EXAMPLES_EACH)
        .render_filling(&camera, &View::LeftDiagonal.camera_from_world())?;
    io::write_depth_png(&paths[2], &scan)?;
    Ok(paths.into())
}
