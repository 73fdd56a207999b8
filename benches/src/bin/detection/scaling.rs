//! Time and memory on large scans.

use anyhow::{Context, Result};
use shapevote::detect::Detector;
use shapevote::eval::DetectionScore;
use shapevote::eval::{Noise, Part, Scanner, Stage};
use shapevote::{Camera, Shape};
use shapevote_benches::timed;

use crate::poses;

/// Parts are strewn over a table that grows with the scan, so the work for each point stays the same.
pub(crate) fn run(millions: f64) -> Result<()> {
    const PIXEL: f64 = 0.5;
    const PARTS_PER_MILLION: f64 = 30.0;
    let width = (1e6 * millions * 4.0 / 3.0).sqrt();
    let (part, size) = (Part::Flange, [width, 0.75 * width]);
    let mut stage = Stage::table(size.map(|side| 0.9 * side * PIXEL), 1)?;
    stage.drop_objects(0, &part.mesh().into(), (PARTS_PER_MILLION * millions) as usize)?;
    let mut scanner = Scanner::above(width * PIXEL, 10.0, 0.0)?.with_noise(Noise::white(0.3, 0.0));
    scanner.camera = Camera::centred(size.map(|side| side as usize), 1.5 * width)?;
    let scan = stage.scan(&scanner)?;
    let scene = Shape::Cloud(scan.image.to_cloud()?);
    let detector = Detector::new([(part.name(), part.mesh())])?;
    let (found, seconds) = timed(1, || detector.detect(&scene));
    let score =
        DetectionScore::new(&[crate::bins::yardstick(part)?], &scan.objects, &poses(&found?), 0.5)?;
    let status = std::fs::read_to_string("/proc/self/status")
        .context("the peak memory is read from Linux's /proc")?;
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("no VmHWM")?.trim();
    let (found, objects, wrong) = (score.found.len(), score.objects, score.false_detections);
    println!(
        "{millions} million points: {found} of {objects}, {wrong} false, {seconds:.2} s, peak {peak} with the simulation"
    );
    Ok(())
}
