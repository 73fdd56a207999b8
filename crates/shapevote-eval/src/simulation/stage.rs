use std::sync::Arc;

use fastrand::Rng;
use nalgebra::{Isometry3, Point3, UnitQuaternion, Vector2, Vector3};
use shapevote_geometry::{DepthImage, Mesh, PointTree, Rendering, Shape, diameter};

use super::backdrop::Backdrop;
use super::heights::{Heights, random_rotation};
use super::picture::Picture;
use crate::shapes::{ball, block};
use crate::surface::surface_points;
use crate::{Error, Family, Scanner, SimulatedScan, TrueObject};

/// Points that stand for a shape in a pile: enough to leave no gap in the map of heights.
const PILE_POINTS: usize = 30_000;

/// A cloud's points are drawn this many spacings to each side, which closes uneven gaps.
const SPLAT_SPACINGS: f32 = 0.8;

const NO_ROOM: Error = Error::InvalidOption {
    name: "the stage",
    requirement: "a table or bin that the dropped shape fits",
};

/// Objects, clutter and furniture in a world whose z points up.
///
/// ```
/// use shapevote_eval::{Noise, Part, Scanner, Stage};
///
/// let mut stage = Stage::bin([160.0, 120.0, 40.0], 1)?;
/// stage.drop_objects(0, &Part::HexNut.mesh().into(), 5)?;
/// let scan = stage.scan(&Scanner::above(220.0, 10.0, 0.0)?.with_noise(Noise::white(0.2, 0.05)))?;
/// assert_eq!(scan.objects.len(), 5);
/// assert!(scan.objects[4].unoccluded > 0.5);
/// # Ok::<(), shapevote_eval::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Stage {
    items: Vec<Item>,
    floor: Option<Heights>,
    backdrop: Option<Backdrop>,
    random: Rng,
}

#[derive(Debug, Clone)]
struct Item {
    shape: Arc<Shape>,
    world_from_shape: Isometry3<f64>,
    model: Option<usize>,
    is_furniture: bool,
}

impl Stage {
    /// Empty space. The seed decides all that is random, the scanner's noise included.
    pub fn empty(seed: u64) -> Self {
        Self { items: Vec::new(), floor: None, backdrop: None, random: Rng::with_seed(seed) }
    }

    /// A table top at z = 0. Shapes are dropped within `size`; the table reaches far beyond it.
    pub fn table(size: [f64; 2], seed: u64) -> Result<Self, Error> {
        let valid = size.iter().all(|side| (1e-12..1e12).contains(side));
        Error::require(valid, "the stage's size", "from 1e-12 to 1e12")?;
        let mut stage = Self::empty(seed);
        stage.floor = Some(Heights::new(Vector2::from(size).cast()));
        let reach = 3.0 * size[0].max(size[1]);
        stage.add_block([-reach, -reach, -0.01 * reach], [reach, reach, 0.0])?;
        Ok(stage)
    }

    /// An open bin with these inner lengths, on a table.
    pub fn bin([width, depth, height]: [f64; 3], seed: u64) -> Result<Self, Error> {
        let mut stage = Self::table([width, depth], seed)?;
        let (x, y, wall) = (width / 2.0, depth / 2.0, 0.02 * width);
        stage.add_block([-x - wall, -y, 0.0], [-x, y, height])?;
        stage.add_block([x, -y, 0.0], [x + wall, y, height])?;
        stage.add_block([-x - wall, -y - wall, 0.0], [x + wall, -y, height])?;
        stage.add_block([-x - wall, y, 0.0], [x + wall, y + wall, height])?;
        Ok(stage)
    }

    /// A real depth frame as the stage, and a faultless scanner in the place of its camera.
    ///
    /// The floor is the frame's dominant plane, and shapes come to rest only where the frame shows
    /// that plane. A scan keeps the frame's own readings but where shapes hide or shade them.
    /// Fails if the frame shows no plane.
    pub fn in_frame(frame: DepthImage, seed: u64) -> Result<(Self, Scanner), Error> {
        let mut stage = Self::empty(seed);
        let (backdrop, floor) = Backdrop::new(frame, &mut stage.random)?;
        let scanner = backdrop.scanner();
        (stage.backdrop, stage.floor) = (Some(backdrop), Some(floor));
        Ok((stage, scanner))
    }

    /// Takes away the table, the bin and all blocks. Everything else stays where it is.
    pub fn remove_furniture(&mut self) {
        self.items.retain(|item| !item.is_furniture);
    }

    /// Puts an instance of the model numbered `model` at a pose. Dropped shapes pass through it.
    pub fn add_object(&mut self, model: usize, shape: &Shape, world_from_model: Isometry3<f64>) {
        let shape = Arc::new(shape.clone());
        self.items.push(Item::loose(shape, world_from_model, Some(model)));
    }

    /// Puts a box that is no object between two corners. Dropped shapes pass through it.
    pub fn add_block(&mut self, low: [f64; 3], high: [f64; 3]) -> Result<(), Error> {
        let valid =
            (0..3).all(|axis| -1e14 < low[axis] && low[axis] < high[axis] && high[axis] < 1e14);
        Error::require(valid, "a block's corners", "finite and ascending on each axis")?;
        let shape = Arc::new(block(low, high).into());
        self.items
            .push(Item { is_furniture: true, ..Item::loose(shape, Isometry3::identity(), None) });
        Ok(())
    }

    /// Drops instances one by one. Each comes to rest on what was dropped before.
    ///
    /// Fails if there is no table or bin, or the shape does not fit it.
    pub fn drop_objects(&mut self, model: usize, shape: &Shape, count: usize) -> Result<(), Error> {
        self.drop_copies(Some(model), shape.clone(), count)
    }

    /// Stands an instance on a free part of the floor, turned by `upright` and then at random
    /// about z. Tells whether there was room. Fails if there is no floor.
    pub fn stand_object(
        &mut self,
        model: usize,
        shape: &Shape,
        upright: UnitQuaternion<f64>,
    ) -> Result<bool, Error> {
        let floor = self.floor.as_mut().ok_or(NO_ROOM)?;
        let (mut points, centred_from_shape) = centred_points(shape)?;
        let turn = upright.cast::<f32>().to_rotation_matrix();
        points.iter_mut().for_each(|point| *point = turn * *point);
        let Some(rest) = floor.stand(&points, &mut self.random) else { return Ok(false) };
        floor.cover(points.iter().map(|point| rest * point));
        self.add_object(model, shape, widened(rest) * upright * centred_from_shape);
        Ok(true)
    }

    /// Drops boxes, balls and parts that are no objects, each about `size` across.
    pub fn drop_distractors(&mut self, size: f64, count: usize) -> Result<(), Error> {
        for _ in 0..count {
            let sides = [(); 3].map(|()| 0.25 + self.random.f64());
            let mesh: Mesh = match self.random.u8(..3) {
                0 => block([0.0; 3], sides),
                1 => ball(sides[0], sides[1]),
                _ => {
                    Family::ALL[self.random.usize(..Family::ALL.len())].member(self.random.u64(..))
                }
            };
            let scale =
                size * (0.6 + 0.8 * self.random.f64()) / f64::from(diameter(mesh.vertices()));
            self.drop_copies(None, mesh.transformed(&Isometry3::identity(), scale)?.into(), 1)?;
        }
        Ok(())
    }

    /// A rotation drawn evenly from all rotations, for placing objects in empty space.
    pub fn random_rotation(&mut self) -> UnitQuaternion<f64> {
        random_rotation(&mut self.random)
    }

    /// What the scanner sees. Fails if its noise is negative or not finite, or if the stage is a
    /// real frame and the scanner has left the place of its camera.
    pub fn scan(&self, scanner: &Scanner) -> Result<SimulatedScan, Error> {
        let [mut together, mut alone] = [(); 2].map(|()| Rendering::new(scanner.camera));
        let mut pixels_alone = Vec::new();
        for (item, owner) in self.items.iter().zip(0..) {
            item.draw(&mut together, scanner, owner)?;
            alone.clear();
            if item.model.is_some() {
                item.draw(&mut alone, scanner, owner)?;
            }
            pixels_alone.push(if item.model.is_some() { owners(&alone).count() } else { 0 });
        }
        let mut picture = Picture::new(&together, |owner| !self.items[owner as usize].is_furniture);
        if let Some(backdrop) = &self.backdrop {
            backdrop.put_behind(&mut picture, scanner)?;
        }
        let mut pixels = vec![0_usize; self.items.len()];
        picture.owners.iter().flatten().for_each(|&owner| pixels[owner as usize] += 1);
        let objects = self.items.iter().enumerate().filter_map(|(index, item)| {
            let pose = scanner.camera_from_world * item.world_from_shape;
            let unoccluded = pixels[index] as f64 / pixels_alone[index].max(1) as f64;
            Some(TrueObject { unoccluded, ..TrueObject::new(item.model?, pose) })
        });
        let number = |count: &mut u32, item: &Item| {
            Some(item.model.map(|_| std::mem::replace(count, *count + 1)))
        };
        let numbers: Vec<_> = self.items.iter().scan(0, number).collect();
        let owners = picture.owners.iter().map(|&owner| numbers[owner? as usize]).collect();
        let seed = self.random.clone().u64(..);
        let image = match &self.backdrop {
            Some(backdrop) => backdrop.scan(picture, &scanner.noise, seed)?,
            None => scanner.noise.apply(picture, seed)?,
        };
        Ok(SimulatedScan { image, objects: objects.collect(), owners })
    }

    fn drop_copies(
        &mut self,
        model: Option<usize>,
        shape: Shape,
        count: usize,
    ) -> Result<(), Error> {
        let floor = self.floor.as_mut().ok_or(NO_ROOM)?;
        let (points, centred_from_shape) = centred_points(&shape)?;
        let (size, shape) = (diameter(&points), Arc::new(shape));
        for _ in 0..count {
            let rest = floor.settle(&points, size, &mut self.random).ok_or(NO_ROOM)?;
            floor.cover(points.iter().map(|point| rest * point));
            let world_from_shape = widened(rest) * centred_from_shape;
            self.items.push(Item::loose(Arc::clone(&shape), world_from_shape, model));
        }
        Ok(())
    }
}

/// Points of the shape about their centroid, and the shift that puts them there.
fn centred_points(shape: &Shape) -> Result<(Vec<Point3<f32>>, Isometry3<f64>), Error> {
    let cloud = surface_points(shape, PILE_POINTS)?;
    let centre =
        cloud.points().iter().map(|point| point.coords).sum::<Vector3<f32>>() / cloud.len() as f32;
    let points = cloud.points().iter().map(|point| point - centre).collect();
    Ok((points, Isometry3::from(-cloud.to_world(&centre.into()).coords)))
}

fn widened(pose: Isometry3<f32>) -> Isometry3<f64> {
    let mut pose = pose.cast::<f64>();
    pose.rotation.renormalize();
    pose
}

impl Item {
    fn loose(shape: Arc<Shape>, world_from_shape: Isometry3<f64>, model: Option<usize>) -> Self {
        Self { shape, world_from_shape, model, is_furniture: false }
    }

    fn draw(&self, rendering: &mut Rendering, scanner: &Scanner, owner: u32) -> Result<(), Error> {
        let camera_from_shape = scanner.camera_from_world * self.world_from_shape;
        if let Shape::Mesh(mesh) = &*self.shape {
            rendering.draw_mesh(mesh, &camera_from_shape, owner);
        } else {
            let cloud = surface_points(&self.shape, usize::MAX)?;
            let radius = SPLAT_SPACINGS * PointTree::new(cloud.points()).spacing();
            rendering.draw_points(&cloud, &camera_from_shape, radius, owner);
        }
        Ok(())
    }
}

fn owners(rendering: &Rendering) -> impl Iterator<Item = u32> {
    let (width, height) = (rendering.camera().width(), rendering.camera().height());
    (0..height).flat_map(move |row| (0..width).filter_map(move |at| Some(rendering.at(at, row)?.1)))
}
