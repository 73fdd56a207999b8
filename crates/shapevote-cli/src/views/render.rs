//! The `render` command.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::Serialize;
use shapevote::geometry::View;
use shapevote::io::{self, CameraFile};
use shapevote::{Camera, Shape};

use crate::guard::{FileKind, Guard};
use crate::output::{Output, Report, usage_error};
use crate::table::{Table, significant};

/// Render a mesh as a 16-bit depth image that it just fills
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shapevote render mug.stl -o mug.png
  shapevote render mug.stl -o mug-top.png --view top --width 640 --height 480")]
pub(crate) struct Render {
    /// The mesh; the views take y as up and +z as its front
    mesh: PathBuf,
    /// The image to write; its camera goes in a .json file beside it
    #[arg(short, long, value_name = "DEPTH.png")]
    output: PathBuf,
    /// Where the camera stands
    #[arg(long, value_enum, default_value_t = ViewName::Front)]
    view: ViewName,
    /// Pixels a row
    #[arg(long, default_value_t = 1200, value_parser = clap::value_parser!(u32).range(4..))]
    width: u32,
    /// Rows
    #[arg(long, default_value_t = 900, value_parser = clap::value_parser!(u32).range(4..))]
    height: u32,
    /// Focal length, in pixels
    #[arg(long, default_value_t = 525.0)]
    focal: f64,
    #[command(flatten)]
    guard: Guard,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ViewName {
    Front,
    Top,
    BackDiagonal,
    LeftDiagonal,
}

#[derive(Serialize)]
struct Rendered {
    image: String,
    camera: String,
    /// Pixels that show the mesh.
    readings: usize,
    nearest: f32,
    farthest: f32,
}

impl Render {
    pub(crate) fn run(self, output: &Output) -> Result<()> {
        let size = [self.width, self.height].map(|side| side as usize);
        let camera = Camera::centred(size, self.focal).map_err(usage_error)?;
        self.guard.check_output(&self.output, FileKind::DepthImage, [&self.mesh])?;
        output.each(std::slice::from_ref(&self.mesh), |file| self.render(file, &camera))
    }

    fn render(&self, file: &Path, camera: &Camera) -> Result<Rendered> {
        let Shape::Mesh(mesh) = io::read(file)? else {
            bail!("it has no triangles: give a mesh, such as an STL, OBJ or PLY file with faces");
        };
        let view = match self.view {
            ViewName::Front => View::Front,
            ViewName::Top => View::Top,
            ViewName::BackDiagonal => View::BackDiagonal,
            ViewName::LeftDiagonal => View::LeftDiagonal,
        };
        let image = mesh.render_filling(camera, &view.camera_from_world())?;
        let readings = || image.depths().iter().copied().filter(|&depth| depth > 0.0);
        let Some(nearest) = readings().reduce(f32::min) else {
            bail!("it is seen edge on and covers no pixel: choose another --view");
        };
        io::write_depth_png(&self.output, &image)?;
        Ok(Rendered {
            image: self.output.display().to_string(),
            camera: CameraFile::path_beside(&self.output).display().to_string(),
            readings: readings().count(),
            nearest,
            farthest: readings().fold(nearest, f32::max),
        })
    }
}

impl Report for Rendered {
    fn table(&self) -> Table {
        let depths = [self.nearest, self.farthest].map(|depth| significant(depth.into()));
        Table::new(["image", "camera", "readings", "depths"]).row([
            &self.image,
            &self.camera,
            &self.readings.to_string(),
            &depths.join(" to "),
        ])
    }
}
