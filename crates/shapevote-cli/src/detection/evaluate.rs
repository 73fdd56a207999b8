//! The `evaluate detect` command.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use serde::Serialize;
use shapevote::detect::Findings;
use shapevote::eval::{DetectionScore, TrueScene, Yardstick};
use shapevote::geometry::Progress;
use shapevote::io::{self, CameraFile, ReadOptions};

use super::settings::{Models, Settings, share};
use crate::inputs::Reading;
use crate::output::{Output, Report, usage_error};
use crate::table::{Table, significant};

/// Objects found, false detections and pose errors
#[derive(clap::Args)]
#[command(
    after_help = "TRUTH has a JSON object a line: {\"scene\", \"models\": [...], \"objects\": [{\"model\", \"pose\"}]},
with paths relative to it and poses as four rows of four. A detection is right if it moves the
model's points by less than a tenth of its diameter from the truth, on average.

Example:
  shapevote evaluate detect scans/truth.jsonl --symmetric nut.stl"
)]
pub(crate) struct OfDetect {
    /// Scenes, the models to search each for, and the true poses
    #[arg(value_name = "TRUTH")]
    truth: PathBuf,
    /// The file name of a model whose points are compared with the closest ones; repeat it for more
    #[arg(long, value_name = "NAME")]
    symmetric: Vec<PathBuf>,
    /// Count only objects whose `unoccluded` is at least this
    #[arg(long, value_name = "SHARE", default_value_t = 0.0, value_parser = share)]
    least_unoccluded: f64,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Serialize)]
struct Summary {
    objects: usize,
    found: usize,
    #[serde(rename = "false")]
    false_detections: usize,
    recall: f64,
    precision: f64,
    f_score: f64,
    median_degrees: Option<f64>,
    median_distance: Option<f64>,
    /// The mean time to search a scene, without reading it.
    seconds: f64,
    scenes: Vec<SceneScore>,
}

#[derive(Serialize)]
struct SceneScore {
    file: String,
    objects: usize,
    found: usize,
    #[serde(rename = "false")]
    false_detections: usize,
    /// The model of each object that was missed.
    missed: Vec<String>,
    /// Each model that could not be searched for, with the cause.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unusable: Vec<String>,
    seconds: f64,
}

impl OfDetect {
    pub(crate) fn run(self, output: &Output) -> Result<()> {
        let scenes = TrueScene::read_all(&self.truth)?;
        let is_listed = |name: &&PathBuf| {
            scenes.iter().flat_map(|scene| &scene.models).any(|model| model.ends_with(name))
        };
        if let Some(name) = self.symmetric.iter().find(|name| !is_listed(name)) {
            return Err(usage_error(format_args!(
                "--symmetric: no scene has a model named {}",
                name.display()
            )));
        }
        let (reading, bar) = (self.reading.options()?, output.progress("detecting"));
        let (mut total, mut scores) = (DetectionScore::default(), Vec::new());
        for group in scenes.chunk_by(|a, b| a.models == b.models && a.symmetric == b.symmetric) {
            let models = Models::read(&group[0].models, &reading, &self.settings.options())?;
            let yardsticks = self.yardsticks(&group[0], &models)?;
            for scene in group {
                let (score, row) = self.score(scene, &models, &yardsticks, &reading)?;
                total += score;
                scores.push(row);
                let _ = bar.show(Progress { done: scores.len(), total: scenes.len() });
            }
        }
        drop(bar);
        output.report(&Summary::new(&total, scores))
    }

    fn yardsticks(&self, scene: &TrueScene, models: &Models) -> Result<Vec<Yardstick>> {
        let is_symmetric = |path: &Path| {
            self.symmetric.iter().chain(&scene.symmetric).any(|name| path.ends_with(name))
        };
        let yardstick = |(path, shape): (&PathBuf, _)| {
            let yardstick = Yardstick::new(shape)?;
            Ok(if is_symmetric(path) { yardstick.symmetric(Vec::new()) } else { yardstick })
        };
        scene.models.iter().zip(&models.shapes).map(yardstick).collect()
    }

    fn score(
        &self,
        truth: &TrueScene,
        models: &Models,
        yardsticks: &[Yardstick],
        reading: &ReadOptions,
    ) -> Result<(DetectionScore, SceneScore)> {
        let mut reading = reading.clone();
        reading.camera =
            truth.camera.as_ref().map(CameraFile::read).transpose()?.or(reading.camera);
        let (scene, file) =
            (io::read_with_options(&truth.scene, &reading)?, truth.scene.display().to_string());
        let start = Instant::now();
        let findings = models.detector.prepare(&scene).and_then(|scan| scan.detect());
        let Findings { detections, unusable, .. } = findings.with_context(|| file.clone())?;
        let seconds = start.elapsed().as_secs_f64();
        let poses: Vec<_> =
            detections.iter().map(|found| (found.model, found.scene_from_model)).collect();
        let score = DetectionScore::new(yardsticks, &truth.objects, &poses, self.least_unoccluded)?;
        let missed = (truth.objects.iter().enumerate())
            .filter(|(index, object)| {
                object.unoccluded >= self.least_unoccluded
                    && score.found.iter().all(|error| error.object != *index)
            })
            .map(|(_, object)| {
                truth.models[object.model].file_name().unwrap_or_default().display().to_string()
            })
            .collect();
        let (objects, found, false_detections) =
            (score.objects, score.found.len(), score.false_detections);
        let unusable = unusable.iter().map(ToString::to_string).collect();
        Ok((
            score,
            SceneScore { file, objects, found, false_detections, missed, unusable, seconds },
        ))
    }
}

impl Summary {
    fn new(total: &DetectionScore, scenes: Vec<SceneScore>) -> Self {
        Self {
            objects: total.objects,
            found: total.found.len(),
            false_detections: total.false_detections,
            recall: total.recall(),
            precision: total.precision(),
            f_score: total.f_score(),
            median_degrees: total.median(|error| error.degrees),
            median_distance: total.median(|error| error.distance),
            seconds: scenes.iter().map(|scene| scene.seconds).sum::<f64>() / scenes.len() as f64,
            scenes,
        }
    }
}

impl Report for Summary {
    fn table(&self) -> Table {
        let row = |scene: &SceneScore| {
            let found = format!("{} of {}", scene.found, scene.objects);
            [
                scene.file.clone(),
                found,
                scene.false_detections.to_string(),
                format!("{:.2}", scene.seconds),
                scene.missed.join(", "),
            ]
        };
        let Self { found, objects, false_detections, f_score, .. } = self;
        let table = Table::new(["scene", "found", "false", "seconds", "missed"])
            .rows(self.scenes.iter().map(row))
            .note(format_args!(
                "found {found} of {objects}, with {false_detections} false; f-score {f_score:.3}"
            ));
        let unusable = self.scenes.iter().flat_map(|scene| {
            scene.unusable.iter().map(|unusable| format!("{}: {unusable}", scene.file))
        });
        let table = unusable.fold(table, |table, note| table.note(note));
        match self.median_degrees.zip(self.median_distance) {
            Some((degrees, distance)) => table.note(format_args!(
                "median error: {degrees:.2}°, and {} at the centre",
                significant(distance)
            )),
            None => table,
        }
    }
}
