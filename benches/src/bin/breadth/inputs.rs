//! Generated inputs, at a multiple of the usual size.

use std::f32::consts::TAU;
use std::path::PathBuf;

use anyhow::Result;
use shapevote::eval::{Family, Noise, Part, Scanner, Stage};
use shapevote::geometry::View;
use shapevote::{Camera, DepthImage, Mesh, PointCloud};
use tempfile::TempDir;

/// Far from the seeds that the studies and the tuning use.
pub(crate) const SEED: u64 = 770_000;

/// The part that lies in the simulated bin.
pub(crate) const PART: Part = Part::Flange;

pub(crate) struct Inputs {
    pub(crate) scale: usize,
    /// A knobbly ring of 20,000 triangles, times the scale.
    pub(crate) mesh: Mesh,
    /// 50,000 points of the ring, times the scale.
    pub(crate) cloud: PointCloud,
    /// The ring in 640 x 480 pixels, times the scale.
    pub(crate) image: DepthImage,
    /// 20 labelled shapes, times the scale.
    pub(crate) examples: Vec<(&'static str, Mesh)>,
    folder: TempDir,
}

impl Inputs {
    pub(crate) fn new(scale: usize) -> Result<Self> {
        let mesh = ring(stretched(100, scale))?;
        let [width, height, focal] = [640, 480, 525].map(|side| stretched(side, scale));
        let camera = Camera::centred([width, height], focal as f64)?;
        let families = Family::ALL[..4].iter().cycle().zip(SEED..).take(20 * scale);
        Ok(Self {
            scale,
            cloud: mesh.sample(50_000 * scale, SEED)?,
            image: mesh.render_filling(&camera, &View::LeftDiagonal.camera_from_world())?,
            mesh,
            examples: families.map(|(family, seed)| (family.name(), family.member(seed))).collect(),
            folder: tempfile::tempdir()?,
        })
    }

    /// A place in a temporary folder.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// A scanner with as many pixels as [`image`](Self::image), over the same field at any scale.
    pub(crate) fn scanner(&self) -> Result<Scanner> {
        let above = Scanner::above(320.0, 15.0, 0.0)?;
        let camera = self.image.camera();
        let focal = above.camera.focal()[0] * camera.width() as f64 / above.camera.width() as f64;
        let camera = Camera::centred([camera.width(), camera.height()], focal)?;
        Ok(Scanner::new(camera, above.camera_from_world).with_noise(Noise::white(0.3, 0.05)))
    }
}

/// A bin that holds `count` of [`PART`].
pub(crate) fn bin(count: usize) -> Result<Stage> {
    let mut stage = Stage::bin([240.0, 180.0, 50.0], SEED)?;
    stage.drop_objects(0, &PART.mesh().into(), count)?;
    Ok(stage)
}

/// The side of a square with `scale` times the area.
pub(crate) fn stretched(side: usize, scale: usize) -> usize {
    (side as f64 * (scale as f64).sqrt()).round() as usize
}

fn ring(side: usize) -> Result<Mesh> {
    let cells = || (0..side).flat_map(|row| (0..side).map(move |column| (row, column)));
    let vertices = cells().map(|(row, column)| {
        let [around, across] = [row, column].map(|step| TAU * step as f32 / side as f32);
        let tube = 0.35 + 0.08 * (5.0 * around).sin() * (3.0 * across).cos() + 0.1 * around.cos();
        let reach = 1.0 + tube * across.cos();
        [reach * around.cos(), reach * around.sin(), tube * across.sin()]
    });
    let index = |row: usize, column: usize| (row % side * side + column % side) as u32;
    let triangles = cells().flat_map(|(row, column)| {
        let (first, opposite) = (index(row, column), index(row + 1, column + 1));
        [[first, index(row + 1, column), opposite], [first, opposite, index(row, column + 1)]]
    });
    Ok(Mesh::from_vec(vertices.collect(), triangles.collect())?)
}
