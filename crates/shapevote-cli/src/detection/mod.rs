//! The commands that find known objects in scans.

mod demo;
mod detect;
mod evaluate;
mod export;
mod picture;
mod report;
mod settings;

use anyhow::Result;

pub(crate) use demo::demo;
pub(crate) use evaluate::OfDetect;

use crate::output::Output;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Detect(detect::Detect),
}

impl Command {
    pub(crate) fn run(self, output: &Output) -> Result<()> {
        match self {
            Self::Detect(command) => command.run(output),
        }
    }
}
