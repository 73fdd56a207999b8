//! The half of `demo` that finds parts in a simulated bin.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use serde_json::json;
use shapevote::detect::DetectorOptions;
use shapevote::eval::{DetectionScore, Noise, Part, Scanner, SimulatedScan, Stage, Yardstick};
use shapevote::io::{self, ReadOptions};

use super::picture;
use super::report::rows_of;
use super::settings::Models;
use crate::output::{Output, Report};
use crate::table::Table;

const PARTS: [Part; 4] = [Part::Flange, Part::Link, Part::AngleBracket, Part::Bolt];
const COPIES: usize = 4;

/// Parts that show less of themselves than this are not expected to be found.
const LEAST_UNOCCLUDED: f64 = 0.5;

#[derive(Serialize)]
struct BinReport {
    scan: String,
    picture: String,
    parts: Vec<PartReport>,
}

#[derive(Serialize)]
struct PartReport {
    model: String,
    in_view: usize,
    found: usize,
    /// Found although mostly hidden.
    found_hidden: usize,
    #[serde(rename = "false")]
    false_detections: usize,
    median_degrees: Option<f64>,
    median_distance: Option<f64>,
}

/// Writes parts, a scan of them and its truth into `folder`, finds them there, and draws that.
pub(crate) fn demo(folder: &Path, output: &Output) -> Result<()> {
    std::fs::create_dir_all(folder)?;
    let names = PARTS.map(|part| format!("{}.ply", part.name()));
    let paths: Vec<PathBuf> = names.iter().map(|name| folder.join(name)).collect();
    let (scan_path, picture_path, simulated) =
        (folder.join("scan.png"), folder.join("found.png"), simulate()?);
    for (part, path) in PARTS.iter().zip(&paths) {
        io::write_ply(path, &part.mesh().into())?;
    }
    io::write_depth_png(&scan_path, &simulated.image)?;
    write_truth(&folder.join("truth.jsonl"), &names, &simulated)?;

    let models = Models::read(&paths, &ReadOptions::default(), &DetectorOptions::default())?;
    let scene = io::read(&scan_path)?;
    let findings = models.detector.prepare(&scene)?.detect()?;
    picture::draw(&scene, &models.shapes, &findings)?.save(&picture_path)?;

    let yardstick =
        |(part, shape): (&Part, _)| Ok(Yardstick::new(shape)?.symmetric(part.symmetries()));
    let yardsticks = PARTS.iter().zip(&models.shapes).map(yardstick).collect::<Result<Vec<_>>>()?;
    let part_report = |(model, name): (usize, &String)| {
        let truth: Vec<_> =
            simulated.objects.iter().filter(|object| object.model == model).copied().collect();
        let found = findings.detections.iter().filter(|found| found.model == model);
        let poses: Vec<_> = found.map(|found| (model, found.scene_from_model)).collect();
        let score = DetectionScore::new(&yardsticks, &truth, &poses, LEAST_UNOCCLUDED)?;
        Ok(PartReport {
            model: name.clone(),
            in_view: score.objects,
            found: score.found.len(),
            found_hidden: score.uncounted.len(),
            false_detections: score.false_detections,
            median_degrees: score.median(|error| error.degrees),
            median_distance: score.median(|error| error.distance),
        })
    };
    let parts = names.iter().enumerate().map(part_report).collect::<Result<_>>()?;
    let [scan, picture] = [&scan_path, &picture_path].map(|path| path.display().to_string());
    output.report(&BinReport { scan: scan.clone(), picture, parts })?;
    output
        .say(format_args!("For the poses: shapevote detect --model {} {scan}", paths[0].display()))
}

fn simulate() -> Result<SimulatedScan> {
    let mut stage = Stage::bin([270.0, 190.0, 45.0], 3)?;
    for (model, part) in PARTS.iter().enumerate().cycle().take(COPIES * PARTS.len()) {
        stage.drop_objects(model, &part.mesh().into(), 1)?;
    }
    Ok(stage.scan(&Scanner::above(330.0, 18.0, 0.0)?.with_noise(Noise::white(0.25, 0.03)))?)
}

fn write_truth(path: &Path, names: &[String], simulated: &SimulatedScan) -> Result<()> {
    let objects = simulated.objects.iter().map(|object| {
        let pose = rows_of(&object.scene_from_model.to_homogeneous());
        json!({"model": names[object.model], "pose": pose, "unoccluded": object.unoccluded})
    });
    let symmetric = PARTS
        .iter()
        .zip(names)
        .filter(|(part, _)| part.symmetries().len() > 1)
        .map(|(_, name)| name);
    let line = json!({
        "scene": "scan.png",
        "models": names,
        "symmetric": symmetric.collect::<Vec<_>>(),
        "objects": objects.collect::<Vec<_>>(),
    });
    Ok(io::write_atomically(path, |file| writeln!(file, "{line}"))?)
}

impl Report for BinReport {
    fn table(&self) -> Table {
        let row = |part: &PartReport| {
            let error = part.median_degrees.zip(part.median_distance);
            [
                part.model.clone(),
                format!("{} of {}", part.found, part.in_view),
                part.found_hidden.to_string(),
                part.false_detections.to_string(),
                error.map_or("-".into(), |(degrees, distance)| {
                    format!("{degrees:.2}°, {distance:.2} mm")
                }),
            ]
        };
        Table::new(["part", "found in view", "found mostly hidden", "false", "median error"])
            .rows(self.parts.iter().map(row))
            .note(format_args!("{} shows what was found in {}", self.picture, self.scan))
    }
}
