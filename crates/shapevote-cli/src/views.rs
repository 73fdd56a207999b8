//! The commands that render and compare depth images.

use anyhow::Result;

use crate::output::Output;

#[derive(clap::Subcommand)]
pub(crate) enum Command {}

impl Command {
    pub(crate) fn run(self, _output: &Output) -> Result<()> {
        match self {}
    }
}
