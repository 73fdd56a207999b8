//! Where a shape was seen from: the one rule for viewpoints.
//!
//! A sensor sees one layer, so a place is tested by looking at the points from there. A file's
//! viewpoint is believed unless the points contradict it. The origin is only a guess, so it must
//! also be a likely place for a sensor.

mod pits;
#[cfg(test)]
mod tests;

use nalgebra::{Matrix2, Point3, Vector2, Vector3};

use crate::{Mesh, PointCloud, PointTree, Shape, spiral_direction, stratified_indices};

/// Points that the first look takes.
const SAMPLE: usize = 4096;

/// Points that the second look takes, which tells a hidden point from one seen through a gap.
const DENSE_SAMPLE: usize = 49_152;

/// Fewer points show no layers, whatever they are.
const FEWEST_POINTS: usize = 64;

/// Neighbours by direction. Where two layers overlap, six of them enclose most hidden points.
const NEIGHBOURS: usize = 13;

/// The share of hidden points that a scan may have. Real ones have under 0.3 %, and whole shapes
/// over 15 %.
const MOST_HIDDEN: f32 = 0.015;

/// The same among the points at depth edges, which tells where most of a scene is a bare wall.
const MOST_HIDDEN_AT_EDGES: f32 = 0.04;

/// This many hidden points of the sample can be chance.
const CHANCE_HIDDEN: f32 = 4.0;

/// The share that may seem hidden where there are no more points to check it with.
const MOST_SUSPECTS: f32 = 0.02;

/// A sensor gets few readings from surfaces that it sees edge-on, but a lidar sees the far ground so.
const MOST_EDGE_ON: f32 = 0.2;
const MOST_EDGE_ON_IN_SWEEP: f32 = 0.35;

/// A plane that recedes by this much, for each step across the view, is seen at under 14°.
const GRAZING_SLOPE: f32 = 4.0;

/// A viewpoint that a file gives may have this many times as many hidden points as a guess.
const BENEFIT_OF_DOUBT: f32 = 2.5;

/// The cosine of half a camera's widest field of view, 120°. A wider one is that of a lidar, or
/// that from inside a centred object.
const WIDEST_CAMERA: f32 = 0.5;

/// The same, 80°, for a surface with no depth edge, which looks the same from behind.
const WIDEST_WITHOUT_EDGES: f32 = 0.766;

/// Even a scanner that sweeps all round has a blind cone, of at least 15° about its axis.
const BLIND_CONE: f32 = 0.966;

/// From over this many times its width, any patch in survey coordinates is one layer.
const FARTHEST_SENSOR: f64 = 50.0;

/// Where a shape's sensor stood, and how that is known.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub enum Sensor {
    /// The shape came with this viewpoint, in world coordinates, and its points agree.
    Given(Point3<f64>),
    /// It has no such viewpoint, but is one layer as seen from the world's origin.
    AssumedAtOrigin,
    /// It is a whole shape, is merged from several scans, or was moved.
    Unknown,
}

impl Sensor {
    /// The sensor's place in world coordinates.
    pub fn place(&self) -> Option<Point3<f64>> {
        match self {
            Self::Given(place) => Some(*place),
            Self::AssumedAtOrigin => Some(Point3::origin()),
            Self::Unknown => None,
        }
    }
}

impl Shape {
    /// Where it was seen from: a depth image's camera, or as [`PointCloud::sensor`] and
    /// [`Mesh::sensor`] find.
    pub fn sensor(&self) -> Sensor {
        match self {
            Self::Cloud(cloud) => cloud.sensor(),
            Self::Mesh(mesh) => mesh.sensor(),
            Self::Depth(_) => Sensor::Given(Point3::origin()),
        }
    }
}

impl Mesh {
    /// The world's origin, if the mesh is a scan from there: it shows one side of its triangles,
    /// and passes the test of [`PointCloud::sensor`].
    pub fn sensor(&self) -> Sensor {
        /// With fewer vertices, the triangles between them can hide each other unnoticed.
        const FEWEST_VERTICES: usize = 1024;
        /// A scan may have a fifth of its triangles wound the other way.
        const ONE_SIDED: f64 = 0.6;
        // Signed by the side that shows. Over a closed surface these cancel.
        let solid_angle = |index: usize| {
            let corner = |at: u32| self.to_world(&self.vertices()[at as usize]).coords;
            let [a, b, c] = self.triangles()[index].map(|at| corner(at).normalize());
            let spread = 1.0 + a.dot(&b) + b.dot(&c) + c.dot(&a);
            2.0 * (b - a).cross(&(c - a)).dot(&a).atan2(spread)
        };
        let angles = stratified_indices(self.triangles().len(), SAMPLE).map(solid_angle);
        let (net, gross) = (angles.filter(|angle| angle.is_finite()))
            .fold((0.0, 0.0), |(net, gross), angle| (net + angle, gross + angle.abs()));
        if net.abs() < ONE_SIDED * gross {
            return Sensor::Unknown;
        }
        // A scan's vertices are its readings, and its triangles also span the depth edges.
        let points = if self.vertices().len() >= FEWEST_VERTICES {
            let indices = stratified_indices(self.vertices().len(), DENSE_SAMPLE);
            let vertices: Vec<_> = indices.map(|at| self.to_world(&self.vertices()[at])).collect();
            PointCloud::new(&vertices)
        } else {
            self.sample(SAMPLE, 0)
        };
        points.map_or(Sensor::Unknown, |points| points.sensor())
    }
}

impl PointCloud {
    /// The given viewpoint unless the points contradict it, or else the world's origin if the cloud
    /// [is one layer](Self::is_one_layer_from) from there and within 50 times its width.
    ///
    /// It takes a few milliseconds whatever the cloud's size.
    pub fn sensor(&self) -> Sensor {
        let origin = Point3::origin();
        let given = self
            .viewpoint()
            .map(|place| (place, Look::new(self, &place).map_or(0.0, |look| look.contradiction())));
        match given {
            Some((place, contradiction)) if contradiction <= 1.0 => Sensor::Given(place),
            _ if self.viewpoint() != Some(origin)
                && self.is_near_origin()
                && self.is_one_layer_from(&origin) =>
            {
                Sensor::AssumedAtOrigin
            }
            Some((place, contradiction)) if contradiction <= BENEFIT_OF_DOUBT => {
                Sensor::Given(place)
            }
            _ => Sensor::Unknown,
        }
    }

    /// Whether a sensor at `place`, in world coordinates, could have seen the whole cloud at once.
    ///
    /// Next to no point may hide another. The cloud must lie within a field of view of 120° and mostly
    /// face the place, or be spread as a lidar's sweep is: evenly by direction, however far its points are.
    /// It must not show a table from below.
    ///
    /// It looks at samples, and takes a few milliseconds whatever the cloud's size.
    pub fn is_one_layer_from(&self, place: &Point3<f64>) -> bool {
        Look::new(self, place).is_some_and(|look| {
            // A table that was scanned from above is nearly one layer from beside it too.
            let is_faced = 2 * look.grazing < look.reaches.len();
            ((look.fits_a_camera() && is_faced) || look.is_even_by_direction())
                && look.contradiction() <= 1.0
                && (look.is_even_as_pixels() || !pits::is_pitted_from(self, place))
        })
    }

    fn is_near_origin(&self) -> bool {
        // The local origin is the points' median, so the rank leaves out strays.
        let sample = stratified_indices(self.len(), SAMPLE);
        let radius = quantile(sample.map(|index| self.points()[index].coords.norm()), 0.99);
        self.origin().coords.norm() < FARTHEST_SENSOR * 2.0 * f64::from(radius)
    }
}

/// Some of a cloud's points, by direction and range from a place.
struct Rays {
    /// Less the direction `ahead`, so that distant clouds keep their detail.
    directions: Vec<Point3<f32>>,
    /// Differences of these compare with angles.
    log_ranges: Vec<f32>,
}

impl Rays {
    fn new(cloud: &PointCloud, place: &Point3<f64>, ahead: &Vector3<f64>, count: usize) -> Self {
        let usual_range = Some((cloud.origin() - place).norm()).filter(|range| range.is_normal());
        let ray = |index: usize| {
            let ray = cloud.to_world(&cloud.points()[index]) - place;
            let range = Some(ray.norm()).filter(|range| range.is_normal())?;
            let log_range = (range / usual_range.unwrap_or(1.0)).ln() as f32;
            Some((Point3::from((ray / range - ahead).cast()), log_range))
        };
        let (directions, log_ranges) =
            stratified_indices(cloud.len(), count).filter_map(ray).unzip();
        Self { directions, log_ranges }
    }
}

/// What a sample of a cloud looks like from one place.
struct Look<'a> {
    cloud: &'a PointCloud,
    place: Point3<f64>,
    /// Toward the cloud's middle; zero if the place is there.
    ahead: Vector3<f64>,
    rays: Rays,
    /// For each ray, the angle to the farthest of its neighbours.
    reaches: Vec<f32>,
    /// The rays that have nearer ones all around them.
    suspects: Vec<usize>,
    /// How many have neighbours that lie in no one plane.
    at_edges: usize,
    edge_on: usize,
    /// How many lie in a plane that is seen at a grazing angle.
    grazing: usize,
}

impl<'a> Look<'a> {
    /// None if the points are too few to tell anything.
    fn new(cloud: &'a PointCloud, place: &Point3<f64>) -> Option<Self> {
        let ahead = (cloud.origin() - place).try_normalize(0.0).unwrap_or_default();
        let rays = Rays::new(cloud, place, &ahead, SAMPLE);
        let Rays { directions, log_ranges } = &rays;
        if directions.len() < FEWEST_POINTS {
            return None;
        }
        let graph = PointTree::new(directions).neighbour_graph(NEIGHBOURS).ok()?;
        let (mut reaches, mut suspects, mut at_edges, mut edge_on) = (vec![], vec![], 0, 0);
        let (mut nearer, mut grazing) = (Vec::new(), 0);
        for (index, direction) in directions.iter().enumerate() {
            let neighbours = graph.neighbours(index);
            let around: [(Vector3<f32>, f32); NEIGHBOURS - 1] = std::array::from_fn(|rank| {
                let other = neighbours[rank + 1] as usize;
                (directions[other] - direction, log_ranges[index] - log_ranges[other])
            });
            let (reach, axis) =
                (around[around.len() - 1].0.norm(), direction.coords + ahead.cast());
            let steep = around.iter().filter(|(_, rise)| rise.abs() > 3.0 * reach).count();
            edge_on += usize::from(3 * steep > 2 * around.len());
            let slope = slope_of_plane(&around, &axis, reach);
            at_edges += usize::from(slope.is_none());
            grazing += usize::from(slope.is_some_and(|slope| slope > GRAZING_SLOPE));
            nearer.clear();
            nearer.extend(around.iter().filter(|(_, rise)| *rise > reach).map(|(at, _)| at));
            if encloses(&nearer, &axis) {
                suspects.push(index);
            }
            reaches.push(reach);
        }
        Some(Self {
            cloud,
            place: *place,
            ahead,
            rays,
            reaches,
            suspects,
            at_edges,
            edge_on,
            grazing,
        })
    }

    /// How strongly the points speak against the place: up to 1 for a scan from there.
    fn contradiction(&self) -> f32 {
        let count = self.reaches.len() as f32;
        let edge_on = self.edge_on as f32 / count;
        let is_edge_on = edge_on > MOST_EDGE_ON
            && (edge_on > MOST_EDGE_ON_IN_SWEEP || !self.is_even_by_direction());
        if is_edge_on || self.is_surrounded() {
            return f32::INFINITY;
        }
        let allowed = (MOST_HIDDEN * count)
            .min(MOST_HIDDEN_AT_EDGES * self.at_edges as f32)
            .max(CHANCE_HIDDEN);
        let at_most = self.suspects.len() as f32 / allowed;
        if at_most <= 1.0 {
            return at_most;
        }
        let checked = self.cloud.len().min(DENSE_SAMPLE) as f32;
        let at_least = self.suspects.len() as f32 / (MOST_SUSPECTS * checked).max(CHANCE_HIDDEN);
        at_least.max(at_most * self.hidden_share_of_suspects())
    }

    /// In a pile, a sparse sample has many points that seem hidden but were seen through a gap.
    /// Where one is truly hidden, the layers also overlap among many more points.
    fn hidden_share_of_suspects(&self) -> f32 {
        /// The share is then good to about 0.05.
        const PROBES: usize = 96;
        /// In reaches of the dense sample: far enough to find the sparser of two layers.
        const RADIUS: f32 = 2.5;
        /// So many points of a layer enclose 94 % of the places in it.
        const CLOSEST: usize = 8;
        let dense = Rays::new(self.cloud, &self.place, &self.ahead, DENSE_SAMPLE);
        let tree = PointTree::new(&dense.directions);
        let finer = (self.reaches.len() as f32 / dense.directions.len() as f32).sqrt();
        let mut around = Vec::new();
        let mut is_hidden = |index: usize| {
            let (direction, reach) = (self.rays.directions[index], self.reaches[index]);
            tree.within(&direction, RADIUS * finer * reach, &mut around);
            let in_front = self.rays.log_ranges[index] - reach;
            let closest = |centre: Point3<f32>, is_in_layer: &dyn Fn(f32) -> bool| {
                let layer = around.iter().filter(|&&at| is_in_layer(dense.log_ranges[at as usize]));
                let mut offsets: Vec<_> =
                    layer.map(|&at| dense.directions[at as usize] - centre).collect();
                offsets.sort_by(|a, b| a.norm_squared().total_cmp(&b.norm_squared()));
                offsets.truncate(CLOSEST);
                offsets
            };
            let axis = direction.coords + self.ahead.cast();
            let front = closest(direction, &|log_range| log_range < in_front);
            encloses(&front, &axis)
                && encloses(&closest(direction + front[0], &|range| range >= in_front), &axis)
        };
        let probes = stratified_indices(self.suspects.len(), PROBES);
        let count = probes.len() as f32;
        probes.filter(|&probe| is_hidden(self.suspects[probe])).count() as f32 / count
    }

    fn unit_directions(&self) -> impl Iterator<Item = Vector3<f32>> {
        self.rays.directions.iter().map(|direction| direction.coords + self.ahead.cast())
    }

    fn fits_a_camera(&self) -> bool {
        let axis = self.unit_directions().sum::<Vector3<f32>>().normalize();
        let widest = if self.at_edges > 0 { WIDEST_CAMERA } else { WIDEST_WITHOUT_EDGES };
        let in_view = self.unit_directions().filter(|ray| ray.dot(&axis) > widest).count();
        100 * in_view >= 99 * self.reaches.len()
    }

    /// Whether there are points in every direction, as there are from inside a whole shape.
    fn is_surrounded(&self) -> bool {
        const DIRECTIONS: usize = 200;
        (0..DIRECTIONS)
            .map(|index| spiral_direction(index, DIRECTIONS))
            .all(|axis| self.unit_directions().any(|ray| ray.dot(&axis) > BLIND_CONE))
    }

    /// Whether nearly all rays are equally far apart, as they are only from the sensor's own place.
    fn is_even_as_pixels(&self) -> bool {
        /// By chance, the widest tenth of a sample's gaps are 1.3 times the narrowest.
        const MOST_RATIO: f32 = 1.45;
        let reach = |share| quantile(self.reaches.iter().copied(), share);
        reach(0.9) < MOST_RATIO * reach(0.1)
    }

    /// Whether far points are as many degrees apart as near ones, as a sensor's rays are. Between
    /// the points of a sampled surface, the angle falls as the range grows.
    fn is_even_by_direction(&self) -> bool {
        /// Ranges that differ by under 30 % cannot tell the two apart.
        const LEAST_SPREAD: f32 = 0.26;
        /// A sweep has more, and among fewer the layers of a whole shape can pass for one.
        const FEWEST_RAYS: usize = 2048;
        /// The angle may change with this power of the range.
        const MOST_CHANGE: f32 = 0.3;
        let mut rays: Vec<_> = self.rays.log_ranges.iter().zip(&self.reaches).collect();
        rays.sort_by(|a, b| a.0.total_cmp(b.0));
        let quarter = rays.len() / 4;
        let spread = rays[7 * quarter / 2].0 - rays[quarter / 2].0;
        let (narrowest, widest) = (rays.chunks_exact(quarter))
            .map(|rays| quantile(rays.iter().map(|ray| *ray.1), 0.5))
            .fold((f32::MAX, 0.0_f32), |(low, high), reach| (low.min(reach), high.max(reach)));
        rays.len() >= FEWEST_RAYS
            && spread > LEAST_SPREAD
            && (widest / narrowest).ln() < MOST_CHANGE * spread
    }
}

/// The value that this share of the others lies under; there must be one.
fn quantile(values: impl Iterator<Item = f32>, share: f32) -> f32 {
    let mut values: Vec<f32> = values.collect();
    let rank = ((values.len() - 1) as f32 * share) as usize;
    *values.select_nth_unstable_by(rank, f32::total_cmp).1
}

/// The slope of the plane that fits neighbours, given by offset and rise; none if one is over `reach`
/// off it.
fn slope_of_plane(around: &[(Vector3<f32>, f32)], axis: &Vector3<f32>, reach: f32) -> Option<f32> {
    let across = around[around.len() - 1].0 / (reach * reach);
    let down = axis.cross(&across);
    let flat = |offset: &Vector3<f32>| Vector2::new(offset.dot(&across), offset.dot(&down));
    let (mut scatter, mut moment) = (Matrix2::zeros(), Vector2::zeros());
    for (offset, rise) in around {
        scatter += flat(offset) * flat(offset).transpose();
        moment += flat(offset) * *rise;
    }
    let slope = scatter.try_inverse().unwrap_or_default() * moment;
    let leaves =
        around.iter().any(|(offset, rise)| (rise - slope.dot(&flat(offset))).abs() > reach);
    (!leaves).then(|| slope.norm() / reach)
}

/// Whether `offsets` lie all around `axis`. Beside a depth edge they lie to one side only.
fn encloses(offsets: &[Vector3<f32>], axis: &Vector3<f32>) -> bool {
    let has_one_to_its_left = |offset: &Vector3<f32>| {
        let left = axis.cross(offset);
        offsets.iter().any(|other| other != offset && other.dot(&left) > 0.0)
    };
    offsets.len() >= 3 && offsets.iter().all(has_one_to_its_left)
}
