//! The commands that build and use a library of examples.

use anyhow::Result;

use crate::output::Output;

#[derive(clap::Subcommand)]
pub(crate) enum Command {}

impl Command {
    pub(crate) fn run(self, _output: &Output) -> Result<()> {
        match self {}
    }
}

/// Whether a file that starts with `head` (its first 4 KiB) is a saved library.
pub(crate) fn is_library(head: &[u8]) -> bool {
    head.get(8) == Some(&b'{') && head.windows(9).any(|word| word == b"shapevote")
}

/// What `info` says of a saved library, besides its `file` and `kind`.
pub(crate) fn library_facts(
    path: &std::path::Path,
) -> Result<serde_json::Map<String, serde_json::Value>> {
    anyhow::bail!("{}: libraries cannot be opened yet", path.display())
}
