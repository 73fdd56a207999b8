//! Reads one file, and prints the time and the memory that it took, for `benches/peers/reading`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Parser;
use shapevote::{Shape, io};
use shapevote_benches::timed;

#[derive(Parser)]
struct Arguments {
    /// A mesh, a cloud or a depth image
    file: PathBuf,
}

fn main() -> Result<()> {
    let file = Arguments::parse().file;
    let (shape, seconds) = timed(1, || io::read(&file));
    let (count, result_bytes) = match &shape? {
        Shape::Cloud(cloud) => {
            (cloud.len(), size_of_val(cloud.points()) + cloud.normals().map_or(0, size_of_val))
        }
        Shape::Mesh(mesh) => {
            (mesh.triangles().len(), size_of_val(mesh.vertices()) + size_of_val(mesh.triangles()))
        }
        Shape::Depth(image) => (image.depths().len(), size_of_val(image.depths())),
    };
    println!("{seconds} {count} {result_bytes} {}", peak_bytes()?);
    Ok(())
}

/// The most memory that the whole process has held, as Linux counts it.
fn peak_bytes() -> Result<usize> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("no VmHWM")?;
    Ok(line.trim_end_matches("kB").trim().parse::<usize>()? * 1024)
}
