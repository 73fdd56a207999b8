//! The command line: each row is one process, under GNU `time` for its peak memory.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::json;
use shapevote::eval::Family;
use shapevote::io;
use shapevote_benches::timed;

use crate::inputs::{Inputs, PART, SEED, bin};
use crate::table::Table;

const COLD_RUNS: usize = 21;

/// What grows, and the commands that take it, in an order in which each finds its files.
const COMMANDS: [(&str, &[&str]); 7] = [
    (
        "20 examples",
        &[
            "train set -o set.shapes",
            "train set -o paper.shapes --preset seib2015",
            "classify set.shapes small.ply",
            "classify paper.shapes small.ply",
            "search set.shapes small.ply",
            "search set.shapes small.ply --picture out.png",
            "add set.shapes small.ply --label new",
            "remove set.shapes small.ply",
            "info set.shapes",
        ],
    ),
    (
        "20 examples, 20 queries",
        &["evaluate classify set.shapes set", "evaluate search set.shapes set"],
    ),
    (
        "20k triangles",
        &["info ring.ply", "embed ring.ply -o out.npy", "render ring.ply -o top.png"],
    ),
    ("50k points", &["info ring.pcd", "embed ring.pcd -o out.npy"]),
    (
        "307k pixels",
        &[
            "compare ring.png top.png",
            "compare ring.png top.png --picture out.png",
            "detect -m part.ply bin.png",
            "detect -m part.ply bin.png --picture out.png --export out.ply",
            "evaluate detect truth.jsonl",
        ],
    ),
    ("307k points", &["detect -m part.ply bin.pcd"]),
    ("nothing", &["demo", "completions bash"]),
];

pub(crate) fn measure(table: &mut Table, inputs: &Inputs, program: &Path) -> Result<()> {
    write_files(inputs)?;
    for (size, lines) in COMMANDS {
        table.growing(size);
        for line in lines {
            let mut command = Command::new("/usr/bin/time");
            command.args(["-f", "%M", "-o", "memory.txt"]).arg(program);
            let seconds = run(command, line, inputs)?;
            let kibibytes: f64 = fs::read_to_string(inputs.path("memory.txt"))?.trim().parse()?;
            table.record(line, seconds, Some(kibibytes * 1024.0 / 1e6));
        }
    }
    Ok(())
}

/// Needs the files that [`measure`] leaves.
pub(crate) fn cold_classify(inputs: &Inputs, program: &Path) -> Result<()> {
    let once = |_| run(Command::new(program), "classify set.shapes small.ply", inputs);
    let mut seconds = (0..COLD_RUNS).map(once).collect::<Result<Vec<_>>>()?;
    seconds.sort_by(f64::total_cmp);
    let [least, median, most] = [0, COLD_RUNS / 2, COLD_RUNS - 1].map(|rank| 1e3 * seconds[rank]);
    println!(
        "`classify` of one small mesh on a library of {} shapes, in a new process with the files \
         in the page cache: {median:.1} ms (median of {COLD_RUNS}; {least:.1} to {most:.1}).",
        inputs.examples.len()
    );
    Ok(())
}

fn run(mut command: Command, line: &str, inputs: &Inputs) -> Result<f64> {
    command.args(line.split(' ')).current_dir(inputs.path(""));
    let (output, seconds) = timed(1, || command.output());
    let output = output?;
    ensure!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(seconds)
}

fn write_files(inputs: &Inputs) -> Result<()> {
    for (number, (label, mesh)) in inputs.examples.iter().enumerate() {
        let folder = inputs.path("set").join(label);
        fs::create_dir_all(&folder)?;
        io::write_ply(folder.join(format!("{number}.ply")), &mesh.clone().into())?;
    }
    io::write_ply(inputs.path("small.ply"), &Family::ALL[0].member(SEED - 1).into())?;
    io::write_ply(inputs.path("part.ply"), &PART.mesh().into())?;
    io::write_ply(inputs.path("ring.ply"), &inputs.mesh.clone().into())?;
    io::write_pcd(inputs.path("ring.pcd"), &inputs.cloud.clone().without_normals())?;
    io::write_depth_png(inputs.path("ring.png"), &inputs.image)?;

    let scan = bin(3)?.scan(&inputs.scanner()?)?;
    io::write_depth_png(inputs.path("bin.png"), &scan.image)?;
    io::write_pcd(inputs.path("bin.pcd"), &scan.image.to_cloud()?)?;
    let objects = scan.objects.iter().map(|object| {
        let rows: [[f64; 4]; 4] = object.scene_from_model.to_homogeneous().transpose().into();
        json!({"model": "part.ply", "pose": rows})
    });
    let objects: Vec<_> = objects.collect();
    let truth = json!({"scene": "bin.png", "models": ["part.ply"], "objects": objects});
    Ok(fs::write(inputs.path("truth.jsonl"), truth.to_string())?)
}
