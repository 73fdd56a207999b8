//! The `shapevote` command: arguments, progress, tables, JSON and pictures.

mod canvas;
mod detection;
mod guard;
mod info;
mod inputs;
mod objects;
mod output;
mod recognition;
mod scan_picture;
mod segment;
mod table;
mod text;
mod views;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::output::{Mode, Output};

const EXAMPLES: &str = "\
Examples:
  shapevote demo                                 try it on generated parts
  shapevote train parts -o parts.shapes          learn from parts/<label>/<file>
  shapevote classify parts.shapes unknown.stl    what is this shape?
  shapevote search parts.shapes unknown.stl      what looks like it?
  shapevote segment table.png                    which objects are on this table?
  shapevote detect --model bracket.stl bin.pcd   where is it in this scan?

Exit status: 0, 1 if anything failed, 2 for wrong usage.";

/// More threads than any machine has cores would only exhaust its memory.
const MOST_THREADS: i64 = 1024;

/// 3D shape recognition: what is this shape, what looks like it, and where is it in this scan?
#[derive(Parser)]
#[command(name = "shapevote", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object per input, one a line, instead of a table
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,
    /// Print tables as CSV
    #[arg(long, global = true, conflicts_with = "json", help_heading = "Global options")]
    csv: bool,
    /// Use this many threads [default: one a core]
    #[arg(long, global = true, value_name = "N", help_heading = "Global options")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=MOST_THREADS))]
    threads: Option<u16>,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Recognition(recognition::Command),
    #[command(flatten)]
    Detection(detection::Command),
    Segment(segment::Segment),
    #[command(flatten)]
    Views(views::Command),
    Info(info::Info),
    /// Print the script that completes commands and options in a shell
    #[command(after_help = "Example:\n  source <(shapevote completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

// Ctrl-C needs no handler: files are replaced atomically, and results are printed in whole lines.
fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let output = Output::new(match arguments {
        Arguments { json: true, .. } => Mode::Json,
        Arguments { csv: true, .. } => Mode::Csv,
        _ => Mode::Tables,
    });
    let result = run(arguments, &output);
    output.exit_code(result)
}

fn run(arguments: Arguments, output: &Output) -> Result<()> {
    if let Some(threads) = arguments.threads {
        rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global()?;
    }
    match arguments.command {
        Command::Recognition(command) => command.run(output),
        Command::Detection(command) => command.run(output),
        Command::Segment(command) => command.run(output),
        Command::Views(command) => command.run(output),
        Command::Info(command) => command.run(output),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "shapevote", &mut script);
            output.print(String::from_utf8(script)?.trim_end())
        }
    }
}
