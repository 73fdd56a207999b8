//! The `embed` command.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, ensure};
use rayon::prelude::*;
use serde::Serialize;
use shapevote::geometry::Progress;
use shapevote::io;
use shapevote::library::{EMBEDDING_LEN, EMBEDDING_VERSION, embed};

use crate::guard::{FileKind, Guard};
use crate::inputs::{Reading, files_of};
use crate::output::{Output, Report};
use crate::table::Table;

/// Write one vector a shape, for a vector database; no library is needed
#[derive(clap::Args)]
#[command(
    after_help = "Row i belongs to file i, in the order printed. The row of a file that fails is all NaN.

Example:
  shapevote embed parts/*.stl -o parts.npy --json > parts.jsonl"
)]
pub(crate) struct Embed {
    /// Meshes, clouds or depth images, or folders of them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The matrix of 32-bit floats to write
    #[arg(short, long, value_name = "OUT.npy")]
    output: PathBuf,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    guard: Guard,
}

impl Embed {
    pub(crate) fn run(self, output: &Output) -> Result<()> {
        let options = self.reading.options()?;
        let files = files_of(&self.files, &options, output)?;
        if files.is_empty() {
            return Ok(());
        }
        self.guard.check_output(
            &self.output,
            FileKind::Embeddings,
            files.iter().chain(&self.reading.camera),
        )?;
        let mut matrix = vec![f32::NAN; files.len() * EMBEDDING_LEN];
        let (bar, done) = (output.progress("embedding"), AtomicUsize::new(0));
        let rows = matrix.par_chunks_mut(EMBEDDING_LEN).zip(&files).enumerate().map(
            |(row, (vector, file))| {
                let _ = bar.show(Progress {
                    done: done.fetch_add(1, Ordering::Relaxed),
                    total: files.len(),
                });
                vector.copy_from_slice(&embed(&io::read_with_options(file, &options)?)?);
                Ok(Embedded { row, version: EMBEDDING_VERSION })
            },
        );
        let rows: Vec<Result<_>> = rows.collect();
        drop(bar);
        let failed = rows.iter().filter(|row| row.is_err()).count();
        let is_kept = failed > 0 && self.output.is_file() && !self.guard.force;
        if !is_kept {
            io::write_npy(&self.output, &matrix, EMBEDDING_LEN)?;
        }
        output.each_result(&files, rows)?;
        ensure!(
            !is_kept,
            "{} is unchanged, as {failed} of the {} files could not be used: mend or remove them, \
             or pass --force",
            self.output.display(),
            files.len()
        );
        Ok(())
    }
}

#[derive(Serialize)]
struct Embedded {
    row: usize,
    /// Only vectors of one version can be compared.
    version: u32,
}

impl Report for Embedded {
    fn table(&self) -> Table {
        Table::new(["row", "version"]).row([self.row, self.version as usize])
    }
}
