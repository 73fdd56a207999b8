//! The `info` command.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use serde_json::{Map, Value};
use shapevote::io::{self, Format, ReadOptions};
use shapevote::{PointCloud, Shape};

use crate::inputs::{self, Reading};
use crate::output::{Output, Report};
use crate::recognition;
use crate::table::{Table, significant};

/// Say what files hold: their kind, counts, area and bounds
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shapevote info bracket.stl bin.pcd parts.shapes
  shapevote info --json --camera kinect.json frames/*.png")]
pub(crate) struct Info {
    /// Meshes, clouds, depth images or libraries, or folders of shapes
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

impl Info {
    pub(crate) fn run(self, output: &Output) -> Result<()> {
        let options = self.reading.options()?;
        output.each(&inputs::files_of(&self.files, &options, output)?, |file| facts(file, &options))
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum Facts {
    Shape(ShapeFacts),
    Library {
        kind: &'static str,
        #[serde(flatten)]
        facts: Map<String, Value>,
    },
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

fn facts(file: &Path, options: &ReadOptions) -> Result<Facts> {
    let head = inputs::head(file)?;
    if recognition::is_library(&head) {
        return Ok(Facts::Library { kind: "library", facts: recognition::library_facts(file)? });
    }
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
    let unit = Format::of_file(file, &head).ok().and_then(Format::unit);
    Ok(Facts::Shape(ShapeFacts { unit, ..facts }))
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
            Self::Library { kind, facts } => {
                let short =
                    facts.iter().filter(|(_, value)| !value.is_object() && !value.is_array());
                let text = |value: &Value| value.as_str().map_or(value.to_string(), str::to_owned);
                Table::new(["kind"].into_iter().chain(short.clone().map(|(name, _)| name.as_str())))
                    .row([kind.to_string()].into_iter().chain(short.map(|(_, value)| text(value))))
            }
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
