//! Reading the files that a command is given.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;
use shapevote::io::{CameraFile, ReadOptions};

/// The `--camera` option, for `#[command(flatten)]` in any command that reads depth images.
#[derive(clap::Args)]
pub(crate) struct CameraOption {
    /// Camera of all depth images: JSON with cam_K and depth_scale [default: IMAGE.json]
    #[arg(long, value_name = "FILE")]
    pub(crate) camera: Option<PathBuf>,
}

impl CameraOption {
    /// What to pass to `io::read_with_options`.
    pub(crate) fn read_options(&self) -> Result<ReadOptions> {
        let mut options = ReadOptions::default();
        options.camera = self.camera.as_ref().map(CameraFile::read).transpose()?;
        Ok(options)
    }
}

/// The first bytes of an ordinary file, which tell its kind. A pipe is left alone, and gives none.
pub(crate) fn head(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut head = Vec::new();
    if path.is_file() {
        File::open(path)?.take(4096).read_to_end(&mut head)?;
    }
    Ok(head)
}
