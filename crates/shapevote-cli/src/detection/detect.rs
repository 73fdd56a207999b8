//! The `detect` command.

use std::path::{Path, PathBuf};

use anyhow::Result;
use shapevote::io;

use super::report::SceneReport;
use super::settings::{Models, Settings, with_remedy};
use super::{export, picture};
use crate::guard::{FileKind, Guard};
use crate::inputs::Reading;
use crate::output::{Output, usage_error};

/// Find every instance of known objects in scans, each with its pose
#[derive(clap::Args)]
#[command(
    after_help = "Where a model is not found, its best rejected candidate is shown with what it failed.
A model that is too small, too sparse or in another unit is named, and the others are searched for.

Examples:
  shapevote detect --model bracket.stl bin.pcd --picture found.png
  shapevote detect --json -m nut.stl -m bolt.stl --model-scale 0.001 frames/*.png"
)]
pub(crate) struct Detect {
    /// A CAD mesh, a whole cloud or one scan of an object; repeat it for more
    #[arg(short, long = "model", required = true, value_name = "FILE")]
    models: Vec<PathBuf>,
    /// Clouds, meshes or depth images
    #[arg(required = true, value_name = "SCENE")]
    scenes: Vec<PathBuf>,
    /// Takes the models' unit to the scenes': 0.001 for millimetres against metres
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0)]
    model_scale: f64,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    guard: Guard,
    /// Draw the scan with the posed models
    #[arg(long, value_name = "OUT.png")]
    picture: Option<PathBuf>,
    /// Write the posed models as one coloured PLY, in the scene's coordinates
    #[arg(long, value_name = "OUT.ply")]
    export: Option<PathBuf>,
    /// With --json, list the indices of each detection's points (or pixels) in the scene
    #[arg(long)]
    indices: bool,
}

impl Detect {
    pub(crate) fn run(self, output: &Output) -> Result<()> {
        for (path, kind) in [(&self.picture, FileKind::Picture), (&self.export, FileKind::Export)] {
            let Some(path) = path else { continue };
            if self.scenes.len() > 1 {
                return Err(usage_error("--picture and --export take one scene at a time"));
            }
            self.guard.check_output(
                path,
                kind,
                self.models.iter().chain(&self.scenes).chain(&self.reading.camera),
            )?;
        }
        let (reading, mut options) = (self.reading.options()?, self.settings.options());
        options.model_scale = self.model_scale;
        let models = Models::read(&self.models, &reading, &options)?;
        output.each(&self.scenes, |file| {
            self.search(&io::read_with_options(file, &reading)?, &models, output)
        })
    }

    fn search(
        &self,
        scene: &shapevote::Shape,
        models: &Models,
        output: &Output,
    ) -> Result<SceneReport> {
        let scan = models.detector.prepare(scene);
        let findings =
            scan.map_err(|error| with_remedy(error, scene, &models.detector))?.detect()?;
        if let Some(path) = &self.picture {
            picture::draw(scene, &models.shapes, &findings)?.save(path)?;
        }
        match self.export.as_deref() {
            Some(path) if findings.detections.is_empty() => remove_export(path, output)?,
            Some(path) => export::write(path, &models.shapes, &findings.detections)?,
            None => {}
        }
        let report = SceneReport::new(&findings, &models.detector, scene);
        Ok(if self.indices { report.with_indices(findings) } else { report })
    }
}

/// An earlier export would pass for this scene's.
fn remove_export(path: &Path, output: &Output) -> Result<()> {
    if path.is_file() {
        std::fs::remove_file(path)?;
    }
    output.warn(format_args!("nothing was found, so there is no {}", path.display()));
    Ok(())
}
