//! Reading the files that a command is given.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;
use shapevote::io::{CameraFile, Columns, Error, ExampleSet, ReadOptions};

use crate::output::Output;

/// What files do not say of themselves, for `#[command(flatten)]` in any command that reads shapes.
#[derive(clap::Args)]
pub(crate) struct Reading {
    /// Camera of all depth images, from BOP, Open3D, RealSense, ROS or OpenCV [default: IMAGE.json]
    #[arg(long, value_name = "FILE")]
    pub(crate) camera: Option<PathBuf>,
    /// The depth that a pixel value of 1 stands for, such as 0.001 [default: the camera file's]
    #[arg(long, value_name = "FACTOR", value_parser = positive)]
    depth_scale: Option<f64>,
    /// Columns of x, y and z in text points, by name or by number from 1; six with a normal's
    #[arg(long, value_name = "X,Y,Z")]
    columns: Option<Columns>,
}

impl Reading {
    /// What to pass to `io::read_with_options`.
    pub(crate) fn options(&self) -> Result<ReadOptions> {
        let mut options = ReadOptions::default();
        match self.camera.as_ref().map(CameraFile::read).transpose() {
            Err(error) if matches!(error.without_path(), Error::SeveralCameras) => {
                options.camera_path.clone_from(&self.camera);
            }
            camera => options.camera = camera?,
        }
        options.depth_scale = self.depth_scale;
        options.columns.clone_from(&self.columns);
        Ok(options)
    }
}

fn positive(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|number: &f64| *number > 0.0 && number.is_finite());
    number.ok_or("it must be a number above zero")
}

/// Lists a set, and warns of the files that it passes over.
pub(crate) fn read_set(path: &Path, options: &ReadOptions, output: &Output) -> Result<ExampleSet> {
    let set = ExampleSet::read_with_options(path, options)?;
    for file in &set.unrecognised {
        output.warn(format_args!(
            "{}: passed over, as it does not look like a shape; `shapevote info` on it tells more",
            file.display()
        ));
    }
    Ok(set)
}

/// `paths`, with each folder replaced by the shape files in it. One that has none is reported.
pub(crate) fn files_of(
    paths: &[PathBuf],
    options: &ReadOptions,
    output: &Output,
) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        match path.is_dir().then(|| read_set(path, options, output)) {
            None => files.push(path.clone()),
            Some(Ok(set)) => files.extend(set.files.into_iter().map(|file| file.path)),
            Some(Err(error)) => output.fail(path, error)?,
        }
    }
    Ok(files)
}

/// The first bytes of an ordinary file, which tell its kind. A pipe is left alone, and gives none.
pub(crate) fn head(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut head = Vec::new();
    if path.is_file() {
        File::open(path)?.take(4096).read_to_end(&mut head)?;
    }
    Ok(head)
}
