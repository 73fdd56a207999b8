//! The commands that render and compare depth images.

mod compare;
mod picture;
mod render;

use anyhow::Result;

use crate::output::Output;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Render(render::Render),
    Compare(compare::Compare),
}

impl Command {
    pub(crate) fn run(self, output: &Output) -> Result<()> {
        match self {
            Self::Render(command) => command.run(output),
            Self::Compare(command) => command.run(output),
        }
    }
}
