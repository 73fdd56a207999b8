//! Checks the readers against a folder of other projects' files and its `expected.jsonl`.
//!
//! `cargo run --release -p shapevote-benches --bin formats -- DATA/formats`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Parser;
use serde::Deserialize;
use shapevote::io::Format;
use shapevote::nalgebra::Point3;
use shapevote::{Shape, io};

/// As shares of the box's diagonal and of the area: for a file's own triangles, and for a mesh of its
/// curved surfaces.
const EXACT: [f64; 2] = [1e-5, 1e-4];
const MESHED: [f64; 2] = [0.01, 0.02];

#[derive(Parser)]
struct Arguments {
    /// The folder with expected.jsonl
    folder: PathBuf,
}

#[derive(Deserialize)]
struct Expected {
    file: PathBuf,
    error: Option<String>,
    min: Option<[f64; 3]>,
    max: Option<[f64; 3]>,
    points: Option<usize>,
    triangles: Option<usize>,
    area: Option<f64>,
}

impl Expected {
    fn is_meshed(&self) -> bool {
        Format::from_path(&self.file) == Some(Format::Step)
    }
}

fn main() -> Result<()> {
    let folder = Arguments::parse().folder;
    let lines = std::fs::read_to_string(folder.join("expected.jsonl")).context("expected.jsonl")?;
    let (mut right, mut refused, total) = (0, 0, lines.lines().count());
    for line in lines.lines() {
        let expected: Expected = serde_json::from_str(line)?;
        match check(&folder, &expected) {
            Ok(()) => right += 1,
            Err(fault) => {
                // The mesher may give up on a solid, if it says so.
                refused += usize::from(expected.is_meshed() && fault.is::<io::Error>());
                println!("{}: {fault}", expected.file.display());
            }
        }
    }
    println!("{right} of {total} files as expected, and {refused} not meshed");
    ensure!(right + refused == total, "some files are not as expected");
    Ok(())
}

fn check(folder: &Path, expected: &Expected) -> Result<()> {
    let result = io::read(folder.join(&expected.file));
    if let Some(cause) = &expected.error {
        return match result.as_ref().map_err(io::Error::without_path) {
            Err(io::Error::Truncated(_)) if cause.starts_with("truncated") => Ok(()),
            Err(io::Error::NoGeometry(_)) if cause.starts_with("no geometry") => Ok(()),
            Err(error) => bail!("expected \"{cause}\", but got \"{error}\""),
            Ok(_) => bail!("expected \"{cause}\", but it was read"),
        };
    }
    let (counts, area, bounds) = match result? {
        Shape::Cloud(cloud) => ([Some(cloud.len()), None], 0.0, cloud.bounds()),
        Shape::Mesh(mesh) => ([None, Some(mesh.triangles().len())], mesh.area(), mesh.bounds()),
        Shape::Depth(_) => bail!("it was read as a depth image"),
    };
    let [bounds_tolerance, area_tolerance] = if expected.is_meshed() { MESHED } else { EXACT };
    let has_counts = expected.is_meshed() || counts == [expected.points, expected.triangles];
    ensure!(has_counts, "points and triangles: {counts:?}");
    let is_close = |expected: f64| (area - expected).abs() <= area_tolerance * expected;
    ensure!(expected.area.is_none_or(is_close), "area: {area}");
    let [min, max] =
        [expected.min.context("no min")?, expected.max.context("no max")?].map(Point3::from);
    let error = (bounds[0] - min).amax().max((bounds[1] - max).amax());
    ensure!(error <= bounds_tolerance * (max - min).norm(), "bounds: {bounds:?}");
    Ok(())
}
