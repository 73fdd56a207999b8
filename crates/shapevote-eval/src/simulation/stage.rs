use std::sync::Arc;

use fastrand::Rng;
use nalgebra::{Isometry3, Point3, Vector2, Vector3};
use shapevote_geometry::{Mesh, PointTree, Rendering, Shape, diameter};

use super::heights::{Heights, random_rotation};
use crate::shapes::{ball, block};
use crate::surface::surface_points;
use crate::{Error, Family, Scanner, SimulatedScan, TrueObject};

/// Points that stand for a shape in a pile: enough to leave no gap in the map of heights.
const PILE_POINTS: usize = 30_000;

/// A cloud's points are drawn this many spacings to each side, which closes uneven gaps.
const SPLAT_SPACINGS: f32 = 0.8;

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
    random: Rng,
}

#[derive(Debug, Clone)]
struct Item {
    shape: Arc<Shape>,
    world_from_shape: Isometry3<f64>,
    model: Option<usize>,
}

impl Stage {
    /// Empty space. The seed decides all that is random, the scanner's noise included.
    pub fn empty(seed: u64) -> Self {
        Self { items: Vec::new(), floor: None, random: Rng::with_seed(seed) }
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

    /// Puts an instance of the model numbered `model` at a pose. Dropped shapes pass through it.
    pub fn add_object(&mut self, model: usize, shape: &Shape, world_from_model: Isometry3<f64>) {
        let shape = Arc::new(shape.clone());
        self.items.push(Item { shape, world_from_shape: world_from_model, model: Some(model) });
    }

    /// Puts a box that is no object between two corners. Dropped shapes pass through it.
    pub fn add_block(&mut self, low: [f64; 3], high: [f64; 3]) -> Result<(), Error> {
        let valid =
            (0..3).all(|axis| -1e14 < low[axis] && low[axis] < high[axis] && high[axis] < 1e14);
        Error::require(valid, "a block's corners", "finite and ascending on each axis")?;
        let shape = Arc::new(block(low, high).into());
        self.items.push(Item { shape, world_from_shape: Isometry3::identity(), model: None });
        Ok(())
    }

    /// Drops instances one by one. Each comes to rest on what was dropped before.
    ///
    /// Fails if there is no table or bin, or the shape does not fit it.
    pub fn drop_objects(&mut self, model: usize, shape: &Shape, count: usize) -> Result<(), Error> {
        self.drop_copies(Some(model), shape.clone(), count)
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
    pub fn random_rotation(&mut self) -> nalgebra::UnitQuaternion<f64> {
        random_rotation(&mut self.random)
    }

    /// What the scanner sees. Fails if its noise is negative or not finite.
    pub fn scan(&self, scanner: &Scanner) -> Result<SimulatedScan, Error> {
        let [mut together, mut alone] = [(); 2].map(|()| Rendering::new(scanner.camera));
        let mut pixels_alone = Vec::new();
        for (item, owner) in self.items.iter().zip(0..) {
            item.draw(&mut together, scanner, owner)?;
            alone.clear();
            if item.model.is_some() {
                item.draw(&mut alone, scanner, owner)?;
            }
            pixels_alone.push(owners(&alone).count());
        }
        let mut pixels = vec![0_usize; self.items.len()];
        owners(&together).for_each(|owner| pixels[owner as usize] += 1);
        let objects = self.items.iter().enumerate().filter_map(|(index, item)| {
            let pose = scanner.camera_from_world * item.world_from_shape;
            let unoccluded = pixels[index] as f64 / pixels_alone[index].max(1) as f64;
            Some(TrueObject { unoccluded, ..TrueObject::new(item.model?, pose) })
        });
        let image = scanner.noise.apply(&together.to_image(), self.random.clone().u64(..))?;
        Ok(SimulatedScan { image, objects: objects.collect() })
    }

    fn drop_copies(
        &mut self,
        model: Option<usize>,
        shape: Shape,
        count: usize,
    ) -> Result<(), Error> {
        let no_room = Error::InvalidOption {
            name: "the stage",
            requirement: "a table or bin that the dropped shape fits",
        };
        let floor = self.floor.as_mut().ok_or(no_room.clone())?;
        let cloud = surface_points(&shape, PILE_POINTS)?;
        let centre = cloud.points().iter().map(|point| point.coords).sum::<Vector3<f32>>()
            / cloud.len() as f32;
        let points: Vec<Point3<f32>> = cloud.points().iter().map(|point| point - centre).collect();
        let centred_from_shape = Isometry3::from(-cloud.to_world(&centre.into()).coords);
        let (size, shape) = (diameter(&points), Arc::new(shape));
        for _ in 0..count {
            let rest = floor.settle(&points, size, &mut self.random).ok_or(no_room.clone())?;
            floor.cover(points.iter().map(|point| rest * point));
            let mut world_from_shape = rest.cast::<f64>();
            world_from_shape.rotation.renormalize();
            world_from_shape *= centred_from_shape;
            self.items.push(Item { shape: Arc::clone(&shape), world_from_shape, model });
        }
        Ok(())
    }
}

impl Item {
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
