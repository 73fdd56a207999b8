//! Our side of `benches/peers/trees`: runs one kernel on an NPY file and prints its least time.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Parser;
use npyz::NpyFile;
use shapevote::geometry::View;
use shapevote::matching::{Goal, assign};
use shapevote::maxtree::{ComponentTree, Connectivity, Image, Pixel};
use shapevote::{Camera, Shape, io};
use shapevote_benches::timed;

#[derive(Parser)]
enum Kernel {
    /// Write a mesh's depth image, as in the shape-tree experiment
    Render { mesh: PathBuf, image: PathBuf },
    /// Write the node map and then the parents, as 32-bit little-endian numbers
    Tree(TreeJob),
    /// Print the seconds for a whole stack of matrices, and then the least total of each
    Assign { costs: PathBuf, repeats: usize },
}

#[derive(clap::Args)]
struct TreeJob {
    image: PathBuf,
    output: PathBuf,
    repeats: usize,
    #[arg(long)]
    corners: bool,
    #[arg(long)]
    min: bool,
}

type Array = NpyFile<BufReader<File>>;

fn open(path: &Path) -> Result<Array> {
    Ok(NpyFile::new(BufReader::new(File::open(path)?))?)
}

impl TreeJob {
    fn run<T: Pixel + npyz::Deserialize>(&self, array: Array) -> Result<()> {
        let size =
            [0, 1, 2].map(|axis| array.shape().iter().rev().nth(axis).map_or(1, |&n| n as usize));
        let pixels: Vec<T> = array.into_vec()?;
        let image = Image::volume(&pixels, size)?;
        let connectivity = if self.corners { Connectivity::Corners } else { Connectivity::Sides };
        let build = if self.min { ComponentTree::min_tree } else { ComponentTree::max_tree };
        let (tree, seconds) = timed(self.repeats, || build(&image, connectivity));
        let numbers = tree.node_map().iter().chain(tree.parents());
        std::fs::write(&self.output, numbers.flat_map(|n| n.to_le_bytes()).collect::<Vec<_>>())?;
        println!("{seconds}");
        Ok(())
    }
}

fn main() -> Result<()> {
    match Kernel::parse() {
        Kernel::Render { mesh, image } => {
            let Shape::Mesh(mesh) = io::read(mesh)? else { bail!("the file is not a mesh") };
            let (camera, view) = (Camera::centred([1200, 900], 525.0)?, View::LeftDiagonal);
            io::write_depth_png(image, &mesh.render_filling(&camera, &view.camera_from_world())?)?;
        }
        Kernel::Tree(job) => {
            let array = open(&job.image)?;
            match array.dtype().num_bytes() {
                Some(1) => job.run::<u8>(array)?,
                Some(2) => job.run::<u16>(array)?,
                _ => job.run::<f32>(array)?,
            }
        }
        Kernel::Assign { costs, repeats } => {
            let array = open(&costs)?;
            let &[_, rows, columns] = array.shape() else { bail!("the array is not a stack") };
            let size = [rows as usize, columns as usize];
            let stack = array.into_vec::<f64>()?;
            let total = |costs| assign(costs, size, Goal::Minimise).map(|best| best.total);
            let solve_all = || stack.chunks(size[0] * size[1]).map(total).collect();
            let (totals, seconds): (Result<Vec<_>, _>, _) = timed(repeats, solve_all);
            println!("{seconds}");
            totals?.iter().for_each(|total| println!("{total}"));
        }
    }
    Ok(())
}
