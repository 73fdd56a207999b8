//! The `io` module. `benches/peers/reading` times the formats that shapevote does not write.

use anyhow::Result;
use shapevote::Shape;
use shapevote::io::{self, ExampleSet, Format, ReadOptions};

use crate::inputs::Inputs;
use crate::table::Table;

pub(crate) fn measure(table: &mut Table, inputs: &Inputs) -> Result<()> {
    let [ply, pcd, npy, png] = ["a.ply", "a.pcd", "a.npy", "a.png"].map(|name| inputs.path(name));
    let (cloud, mesh) = (&inputs.cloud, Shape::from(inputs.mesh.clone()));
    table.growing("20k triangles");
    let colours = vec![[200_u8; 3]; inputs.mesh.vertices().len()];
    table.try_time("write_coloured_ply", || io::write_coloured_ply(&ply, &mesh, &colours))?;
    table.try_time("write_ply", || io::write_ply(&ply, &mesh))?;
    table.try_time("read, PLY", || io::read(&ply))?;

    table.growing("50k points");
    table.try_time("write_pcd", || io::write_pcd(&pcd, cloud))?;
    table.try_time("read, PCD", || io::read(&pcd))?;
    let values: Vec<f32> = cloud.points().iter().flat_map(|at| [at.x, at.y, at.z]).collect();
    table.try_time("write_npy", || io::write_npy(&npy, &values, 3))?;
    table.try_time("read, NPY", || io::read(&npy))?;
    let lines = cloud.points().iter().map(|at| format!("{} {} {}\n", at.x, at.y, at.z));
    let (text, options) = (lines.collect::<String>(), ReadOptions::default());
    table.try_time("read_bytes, text points", || {
        io::read_bytes(text.as_bytes(), Format::TextPoints, &options)
    })?;

    table.growing("307k pixels");
    table.try_time("write_depth_png", || io::write_depth_png(&png, &inputs.image))?;
    table.try_time("read, PNG", || io::read(&png))?;

    table.growing("10k lines");
    let lines = (0..10_000 * inputs.scale).map(|line| format!("{line}.ply,kind-{}\n", line % 50));
    let (manifest, folder) =
        (format!("path,label\n{}", lines.collect::<String>()), inputs.path(""));
    table.try_time("ExampleSet::from_manifest", || {
        ExampleSet::from_manifest(manifest.as_bytes(), &folder)
    })?;
    Ok(())
}
