//! The `info` command.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use shapevote::io::{self, Format, ReadOptions};
use shapevote::{Library, PointCloud, Shape};

use crate::inputs::{self, Reading};
use crate::output::{Output, Report};
use crate::recognition::LibraryFacts;
use crate::table::{Table, significant};

/// Say what files hold: their kind, counts, area and bounds
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shapevote info bracket.stl bin.pcd parts.shapes
  shapevote info --examples parts.shapes
  shapevote info --json --camera kinect.json frames/*.png")]
pub(crate) struct Info {
    /// Meshes, clouds, depth images or libraries, or folders of shapes
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// List the examples of a library, and mark those whose files have changed or gone
    #[arg(long)]
    examples: bool,
    #[command(flatten)]
    reading: Reading,
}

impl Info {
    pub(crate) fn run(self, output: &Output) -> Result<()> {
        let options = self.reading.options()?;
        output.each(&inputs::files_of(&self.files, &options, output)?, |file| {
            let head = inputs::head(file)?;
            Ok(match (head.starts_with(&Library::MAGIC), self.examples) {
                (true, true) => Facts::Library(LibraryFacts::with_list(file)?),
                (true, false) => Facts::Library(LibraryFacts::new(file)?),
                (false, _) => Facts::Shape(facts(file, &head, &options)?),
            })
        })
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum Facts {
    Shape(ShapeFacts),
    Library(LibraryFacts),
}

#[derive(Serialize, Default)]
struct ShapeFacts {
    kind: &'static str,
    /// Valid points, or the vertices that triangles use.
    points: usize,
    triangles: usize,
    area: f64,
    min: [f64; 3],
    max: [f64; 3],
    /// Of the coordinates, if the format states one.
    unit: Option<&'static str>,
    /// Points or pixels with no reading.
    dropped: usize,
    normals: bool,
    viewpoint: Option<[f64; 3]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    width: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    height: Option<usize>,
}

fn facts(file: &Path, head: &[u8], options: &ReadOptions) -> Result<ShapeFacts> {
    let facts = match io::read_with_options(file, options)? {
        Shape::Cloud(cloud) => cloud_facts(&cloud),
        Shape::Depth(image) => ShapeFacts {
            kind: "depth",
            width: Some(image.camera().width()),
            height: Some(image.camera().height()),
            ..cloud_facts(&image.to_cloud()?)
        },
        Shape::Mesh(mesh) => {
            let [min, max] = mesh.bounds().map(Into::into);
            let (points, triangles) = (mesh.vertices().len(), mesh.triangles().len());
            let area = mesh.area();
            ShapeFacts { kind: "mesh", points, triangles, area, min, max, ..Default::default() }
        }
    };
    let unit = Format::of_file(file, head).ok().and_then(Format::unit);
    Ok(ShapeFacts { unit, ..facts })
}

fn cloud_facts(cloud: &PointCloud) -> ShapeFacts {
    let [min, max] = cloud.bounds().map(Into::into);
    ShapeFacts {
        kind: "cloud",
        points: cloud.len(),
        min,
        max,
        dropped: cloud.dropped(),
        normals: cloud.normals().is_some(),
        viewpoint: cloud.viewpoint().map(Into::into),
        ..Default::default()
    }
}

impl Report for Facts {
    fn table(&self) -> Table {
        match self {
            Self::Shape(facts) => facts.table(),
            Self::Library(facts) => facts.table(),
        }
    }
}

impl ShapeFacts {
    fn table(&self) -> Table {
        let if_mesh = |cell: String| if self.triangles > 0 { cell } else { "-".into() };
        let size = [0, 1, 2].map(|axis| significant(self.max[axis] - self.min[axis]));
        let centre = [0, 1, 2].map(|axis| significant(self.max[axis].midpoint(self.min[axis])));
        Table::new(["kind", "points", "triangles", "area", "size", "centre"]).row([
            self.kind.into(),
            self.points.to_string(),
            if_mesh(self.triangles.to_string()),
            if_mesh(significant(self.area)),
            size.join(" x ") + &self.unit.map_or(String::new(), |unit| format!(" {unit}")),
            centre.join(", "),
        ])
    }
}
