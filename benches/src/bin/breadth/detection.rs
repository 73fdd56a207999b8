//! The `detect` module, and the simulator and scores that serve it.

use anyhow::Result;
use shapevote::detect::DetectorOptions;
use shapevote::eval::{DetectionScore, Yardstick};
use shapevote::{Detector, Shape};

use crate::inputs::{Inputs, PART, bin};
use crate::table::Table;

pub(crate) fn measure(table: &mut Table, inputs: &Inputs) -> Result<()> {
    let ring = Shape::from(inputs.mesh.clone());
    table.growing("20k triangles");
    table.try_time("Detector::new", || Detector::new([("ring", ring.clone())]))?;
    table.try_time("Yardstick::new", || Yardstick::new(&ring))?;

    let (stage, scanner) = (bin(3)?, inputs.scanner()?);
    let detector = Detector::new([("part", PART.mesh())])?;
    table.growing("307k pixels");
    let simulated = table.try_time("Stage::scan", || stage.scan(&scanner))?;
    let (pose, scene) = (simulated.objects[0].scene_from_model, Shape::from(simulated.image));
    let scan = table.try_time("Detector::prepare", || detector.prepare(&scene))?;
    table.try_time("PreparedScene::detect", || scan.detect())?;
    table.try_time("PreparedScene::score", || scan.score("part", &pose))?;
    table.try_time("PreparedScene::refine", || scan.refine("part", &pose))?;
    let paper = Detector::with_options([("part", PART.mesh())], &DetectorOptions::seib2015())?;
    let scan = table.try_time("Detector::prepare, seib2015", || paper.prepare(&scene))?;
    let matches = table.try_time("PreparedScene::shot_matches", || scan.shot_matches(1))?;
    table.try_time("ShotMatches::findings", || matches.findings(&matches.options()))?;

    table.growing("3 objects");
    let stage = table.try_time("Stage::drop_objects", || bin(3 * inputs.scale))?;
    let simulated = stage.scan(&scanner)?;
    table.growing("3 objects, 307k pixels");
    let scene = Shape::from(simulated.image);
    let found = table.try_time("Detector::detect", || detector.detect(&scene))?;
    let found: Vec<_> = found.iter().map(|found| (found.model, found.scene_from_model)).collect();
    let yardsticks = [Yardstick::new(&PART.mesh().into())?.symmetric(PART.symmetries())];
    table.growing("3 objects");
    table.try_time("DetectionScore::new", || {
        DetectionScore::new(&yardsticks, &simulated.objects, &found, 0.0)
    })?;
    Ok(())
}
