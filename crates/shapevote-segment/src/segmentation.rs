use std::borrow::Cow;
use std::ops::Deref;

use nalgebra::{Isometry3, Point3, Vector3};
use rayon::prelude::*;
use shapevote_geometry::{Error, Mesh, OrientedBox, PointCloud, PointTree, Shape, Surfel};

use crate::cells::Cells;
use crate::regions::{Region, regions};
use crate::supports::{Support, supports};

/// A mesh with fewer vertices is sampled: its surface lies between them.
const MESH_POINTS: usize = 250_000;

/// In cells: beside a support, lower points are the support's.
const LEAST_HEIGHT: f32 = 0.25;

/// What a scan holds. Iterating over it gives the objects.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Segmentation {
    /// The objects, the one with the most points first.
    pub objects: Vec<Object>,
    /// The tables, floors and walls that were taken away, the largest first.
    pub planes: Vec<SupportPlane>,
}

/// One object of a scan. It dereferences to its points, so it can be passed as a [`Shape`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Object {
    /// Its points, as a cloud in the scan's coordinates and with the scan's viewpoint.
    pub shape: Shape,
    /// Ascending indices into the cloud as it was given, the image's pixels or the mesh's vertices.
    pub indices: Vec<u32>,
    /// A box around its points, longest side first.
    pub bounding_box: OrientedBox,
    /// The objects that it touches, by their places in the list. A single thing with a deep crease,
    /// such as an angle bracket, may come as several that touch.
    pub neighbours: Vec<usize>,
}

/// A table, floor or wall.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct SupportPlane {
    /// The middle of what is seen of it.
    pub centre: Point3<f64>,
    /// Its unit normal, toward the sensor or, with none, toward the objects.
    pub normal: Vector3<f64>,
    /// About how much of the scan it is, from 0 to 1.
    pub share: f32,
}

/// Takes the support planes out of a scan, and cuts the rest into objects, also where they touch or
/// are stacked. It takes O(n log n) time for n points.
///
/// A scan with nothing but a table gives no objects. Fails if the scan has no reading or no area.
///
/// ```
/// use shapevote_eval::{Household, Scanner, Stage};
///
/// let mut stage = Stage::table([500.0, 500.0], 1)?;
/// for seed in 0..3 {
///     stage.stand_object(0, &Household::ALL[0].member(seed).into(), Default::default())?;
/// }
/// let scene = stage.scan(&Scanner::above(800.0, 40.0, 0.0)?)?.image.into();
///
/// let found = shapevote_segment::segment(&scene)?;
/// assert_eq!((found.planes.len(), found.objects.len()), (1, 3));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn segment(scene: &Shape) -> Result<Segmentation, Error> {
    let cloud = match scene {
        Shape::Cloud(cloud) => Cow::Borrowed(cloud),
        Shape::Depth(image) => Cow::Owned(image.to_cloud()?),
        Shape::Mesh(mesh) => Cow::Owned(mesh.sample(MESH_POINTS.max(mesh.vertices().len()), 0)?),
    };
    let viewpoint = scene.sensor().place();
    let sensor = viewpoint.map(|place| cloud.to_local(&place));
    let Some(mut cells) = Cells::new(cloud.points(), sensor) else {
        return Ok(Segmentation::default());
    };
    let (supports, owners) = supports(&cells, sensor.is_some());
    if sensor.is_none() {
        cells.orient(&supports.first().map_or_else(Vector3::z, |first| first.plane.normal));
    }
    let regions = regions(&cells, &supports, &owners, sensor);
    let points = |region| points_of(region, &cloud, &cells, &supports, &owners);
    let points: Vec<_> = regions.par_iter().map(points).collect();
    let mut order: Vec<_> =
        (0..regions.len()).filter(|&region| !points[region].is_empty()).collect();
    order.sort_by_key(|&region| std::cmp::Reverse(points[region].len()));
    let mut places = vec![None; regions.len()];
    order.iter().enumerate().for_each(|(place, &region)| places[region] = Some(place));
    let objects = order.par_iter().map(|&region| {
        let own = cloud.select(&points[region])?.with_viewpoint(viewpoint)?;
        let indices = points[region].iter().map(|&point| cloud.input_index(point as usize) as u32);
        let neighbours = regions[region].neighbours.iter().filter_map(|&other| places[other]);
        Object::new(own, indices.collect(), neighbours.collect())
    });
    let mut objects = objects.collect::<Result<Vec<_>, _>>()?;
    if let Shape::Mesh(mesh) = scene {
        index_vertices(&mut objects, mesh, &cloud);
    }
    let plane = |Support { plane, share, .. }: &Support| SupportPlane {
        centre: cloud.to_world(&plane.position),
        normal: plane.normal.cast(),
        share: *share,
    };
    Ok(Segmentation { objects, planes: supports.iter().map(plane).collect() })
}

/// A region's points, less those of the support in the cells where the two meet.
fn points_of(
    region: &Region,
    cloud: &PointCloud,
    cells: &Cells,
    supports: &[Support],
    owners: &[Option<u8>],
) -> Vec<u32> {
    let mut points = Vec::new();
    for &cell in &region.cells {
        let members = cells.grid.members(cell as usize).iter().copied();
        // A sensor bends a table, so heights are taken from its lowest cell nearby.
        let floors = cells.patches.touching(cell as usize).iter().filter_map(|&other| {
            let plane = &supports[usize::from(owners[other as usize]?)].plane;
            let position = cells.surfel(other).position;
            Some((plane.height_of(&position), Surfel { position, ..*plane }))
        });
        match floors.min_by(|a, b| a.0.total_cmp(&b.0)) {
            None => points.extend(members),
            Some((_, floor)) => {
                let least = LEAST_HEIGHT * cells.side_at(&floor.position);
                points.extend(
                    members.filter(|&it| floor.height_of(&cloud.points()[it as usize]) > least),
                );
            }
        }
    }
    points.sort_unstable();
    points
}

/// Turns indices of the samples of a mesh into those of the vertices that they are nearest to.
fn index_vertices(objects: &mut [Object], mesh: &Mesh, samples: &PointCloud) {
    let mut owners = vec![None; samples.len()];
    for (number, object) in objects.iter_mut().enumerate() {
        object.indices.drain(..).for_each(|sample| owners[sample as usize] = Some(number));
    }
    let tree = PointTree::new(samples.points());
    let owner = |vertex| owners[tree.nearest(vertex, f32::INFINITY)?.index as usize];
    let owners: Vec<_> = mesh.vertices().par_iter().map(owner).collect();
    for (owner, vertex) in owners.into_iter().zip(0..) {
        owner.into_iter().for_each(|owner| objects[owner].indices.push(vertex));
    }
}

impl Object {
    fn new(cloud: PointCloud, indices: Vec<u32>, neighbours: Vec<usize>) -> Result<Self, Error> {
        let local = OrientedBox::around(cloud.points()).ok_or(Error::NoPoints { dropped: 0 })?;
        let bounding_box = local.transformed(&Isometry3::from(cloud.origin().coords));
        Ok(Self { shape: cloud.into(), indices, bounding_box, neighbours })
    }

    /// Several objects of one scan as one, with no neighbours. Fails if there is none.
    pub fn union<'a>(objects: impl IntoIterator<Item = &'a Self>) -> Result<Self, Error> {
        let (mut points, mut indices, mut viewpoint) = (Vec::new(), Vec::new(), None);
        for object in objects {
            if let Shape::Cloud(cloud) = &object.shape {
                points.extend(cloud.points().iter().map(|point| cloud.to_world(point)));
                indices.extend(&object.indices);
                viewpoint = cloud.viewpoint();
            }
        }
        indices.sort_unstable();
        Self::new(PointCloud::new(&points)?.with_viewpoint(viewpoint)?, indices, Vec::new())
    }
}

impl Deref for Object {
    type Target = Shape;

    fn deref(&self) -> &Shape {
        &self.shape
    }
}

impl IntoIterator for Segmentation {
    type Item = Object;
    type IntoIter = std::vec::IntoIter<Object>;

    fn into_iter(self) -> Self::IntoIter {
        self.objects.into_iter()
    }
}
