//! Times every operation and every command, at a usual size and at ten times that.
//!
//! `cargo run --release -p shapevote-benches --bin breadth -- target/release/shapevote`

mod commands;
mod detection;
mod files;
mod geometry;
mod inputs;
mod recognition;
mod table;
mod trees;
mod voting;

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;

use crate::inputs::Inputs;
use crate::table::Table;

#[derive(Parser)]
struct Arguments {
    /// The `shapevote` program
    program: PathBuf,
}

type Measure = fn(&mut Table, &Inputs) -> Result<()>;

const FAMILIES: [(&str, Measure); 10] = [
    ("Clouds", geometry::clouds),
    ("Meshes and depth images", geometry::surfaces),
    ("Files", files::measure),
    ("Descriptors and their search", voting::descriptors),
    ("Voting", voting::votes),
    ("Libraries", recognition::libraries),
    ("Detection", detection::measure),
    ("Scores", recognition::scores),
    ("Max-trees and matching", trees::kernels),
    ("Shape trees", trees::shape_trees),
];

fn main() -> Result<()> {
    let program = std::path::absolute(Arguments::parse().program)?;
    let sizes = [Inputs::new(1)?, Inputs::new(10)?];
    for (title, measure) in FAMILIES {
        Table::print(title, &sizes, measure)?;
    }
    Table::print("Commands", &sizes, |table, inputs| commands::measure(table, inputs, &program))?;
    commands::cold_classify(&sizes[1], &program)
}
