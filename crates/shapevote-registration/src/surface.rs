//! Any shape as even samples whose normals point to the side that a sensor can see.

use nalgebra::{Point3, Vector3};
use rayon::prelude::*;
use shapevote_geometry::{
    Error, Mesh, Orientation, PointCloud, PointTree, Shape, diameter, spiral_direction,
};

use crate::cleaning::surface_points;
use crate::surfel::{Sides, Surfel, tangents, thin};
use crate::tessellation::is_drawn;

/// A chunky shape has about this area, in squared diameters.
const CHUNKY_AREA: f32 = 1.3;

/// The spacing of samples, in sizes: under half the smallest hole that a scan resolves.
const SAMPLE_STEP: f32 = 0.011;

/// Samples are numbered in 16 bits; a shape with more surface gets a wider step.
const MOST_SAMPLES: usize = 60_000;

/// Points drawn for each sample, so that few cells of the grid are missed.
const DRAWS: f64 = 6.0;

/// Clouds are cut down to this before normals are fitted; more only average the same samples.
const MOST_POINTS: usize = 60_000;

const NORMAL_NEIGHBOURS: usize = 12;

/// Faces that meet at more than 35° keep their own samples.
const SAME_FACE: f32 = 0.82;

/// A closed surface's normals sum to zero, and those of one scan to over half their number.
const ONE_SIDED: f32 = 0.35;

/// Views from which samples are looked at; each direction is within 20° of one.
const VIEWS: usize = 48;

/// Pixels across a diameter in those views, few enough that samples leave no gaps.
const VIEW_PIXELS: usize = 44;

/// Surface that is less than this far in front of a sample does not hide it, or noise would.
const THINNEST_COVER: f32 = 0.5 * SAMPLE_STEP;

/// Samples of a shape, scaled to a diameter of 1 and centred on their mean.
#[derive(Debug, Clone)]
pub struct Surface {
    /// One for each direction in each cell of a grid.
    pub samples: Vec<Surfel>,
    /// The samples that were left out because no view saw them. They may face either way.
    pub hidden: Vec<Surfel>,
    /// The edge of that grid's cells.
    pub step: f32,
    /// The area that can be seen from outside.
    pub area: f32,
    /// The diameter of a chunky shape of the same area, and at most 1. Tolerances follow it, so
    /// that a thin rod is treated as finely as its girth needs.
    pub size: f32,
    /// The shape's diameter, in its own unit.
    pub diameter: f64,
    /// The samples' mean, in the shape's own coordinates.
    pub centre: Point3<f64>,
    /// Whether it is one scan, which ends where the object goes on.
    pub is_partial: bool,
    /// Whether it is a mesh of exact planes and facets, as from CAD, and so has no noise.
    pub is_drawn: bool,
    /// The points that were sampled, without strays, unless the shape is a mesh.
    pub cloud: Option<PointCloud>,
}

impl Surface {
    /// Samples a shape, in time linear in its triangles or points: some tens of milliseconds.
    ///
    /// Stray points are left out. Fails if it has no area, or is a cloud too sparse to be a surface.
    pub fn new(shape: &Shape) -> Result<Self, Error> {
        let (cloud, size) = match shape {
            Shape::Mesh(mesh) => sample(mesh)?,
            Shape::Cloud(cloud) => with_normals(cloud)?,
            Shape::Depth(image) => with_normals(&image.to_cloud()?)?,
        };
        let points = cloud.points().iter().zip(cloud.normals().unwrap_or_default());
        // A cloud's origin depends on its strays, and the grid must not.
        let anchor = match shape {
            Shape::Mesh(_) => Vector3::zeros(),
            Shape::Cloud(_) | Shape::Depth(_) => mean(cloud.points().iter()).coords,
        };
        let scaled = |point: &Point3<f32>| (point - anchor) / size;
        let mut dense: Vec<_> =
            points.map(|(point, &normal)| Surfel { position: scaled(point), normal }).collect();
        let sensor = cloud.sensor().place().map(|place| scaled(&cloud.to_local(&place)));
        let faces_one_way = orient_one_scan(&mut dense, sensor);
        if !matches!(shape, Shape::Mesh(_)) {
            dense = close_gaps(&dense);
        }
        let mut step = match shape {
            Shape::Mesh(mesh) => {
                SAMPLE_STEP * size_of_area((mesh.area() / f64::from(size).powi(2)) as f32)
            }
            Shape::Cloud(_) | Shape::Depth(_) => SAMPLE_STEP,
        };
        let samples = loop {
            let groups = thin(&dense, step, SAME_FACE, Sides::Known);
            if 2 * groups.len() <= MOST_SAMPLES {
                break groups.iter().map(|group| group.mean).collect::<Vec<_>>();
            }
            step *= 1.25;
        };
        let sightings = sightings(&samples);
        // Mixed winding can make a solid face one way too, but not show both sides of its faces.
        let two_sided = sightings.iter().filter(|[front, back]| *front > 0 && *back > 0).count();
        let is_partial = faces_one_way && 2 * two_sided > samples.len();
        let (mut samples, mut hidden) =
            if is_partial { (samples, Vec::new()) } else { outer_sides(&samples, &sightings) };
        if samples.len() < 100 {
            return Err(Error::Degenerate("it has next to no surface"));
        }
        let centre = mean_position(&samples);
        samples.iter_mut().chain(&mut hidden).for_each(|sample| sample.position -= centre.coords);
        let centre = cloud.to_world(&(centre * size + anchor));
        let area = samples.iter().map(|sample| sample.area_in_cell(step)).sum();
        Ok(Self {
            samples,
            hidden,
            step,
            area,
            size: size_of_area(area),
            diameter: size.into(),
            centre,
            is_partial,
            is_drawn: matches!(shape, Shape::Mesh(mesh) if is_drawn(mesh)),
            cloud: (!matches!(shape, Shape::Mesh(_))).then_some(cloud),
        })
    }
}

fn size_of_area(area: f32) -> f32 {
    /// That of a wire a thousand times as long as it is thick.
    const LEAST_SIZE: f32 = 0.05;
    (area / CHUNKY_AREA).sqrt().clamp(LEAST_SIZE, 1.0)
}

fn checked_diameter(points: &[Point3<f32>]) -> Result<f32, Error> {
    Some(diameter(points)).filter(|size| *size > 1e-12).ok_or(Error::Degenerate("it has no size"))
}

fn sample(mesh: &Mesh) -> Result<(PointCloud, f32), Error> {
    let size = checked_diameter(mesh.vertices())?;
    let area = (mesh.area() / f64::from(size).powi(2)) as f32;
    let cells = f64::from(area / (SAMPLE_STEP * size_of_area(area)).powi(2));
    Ok((mesh.sample((DRAWS * cells.clamp(1000.0, MOST_SAMPLES as f64)) as usize, 0)?, size))
}

fn with_normals(cloud: &PointCloud) -> Result<(PointCloud, f32), Error> {
    let cloud = surface_points(cloud, MOST_POINTS)?;
    let size = checked_diameter(cloud.points())?;
    if cloud.normals().is_some() {
        return Ok((cloud, size));
    }
    let sensor = cloud.sensor().place().map(|place| cloud.to_local(&place));
    let orientation = sensor.map_or(Orientation::Outward, Orientation::Toward);
    let normals = PointTree::new(cloud.points()).normals(NORMAL_NEIGHBOURS, orientation)?;
    Ok((cloud.with_normals(&normals)?, size))
}

fn mean_position(surfels: &[Surfel]) -> Point3<f32> {
    mean(surfels.iter().map(|surfel| &surfel.position))
}

fn mean<'a>(points: impl ExactSizeIterator<Item = &'a Point3<f32>>) -> Point3<f32> {
    let count = points.len() as f64;
    (points.map(|point| point.coords.cast()).sum::<Vector3<f64>>() / count).cast().into()
}

/// If the surfels face one way as a scan's do, turns them to its sensor or else its convex side, and says so.
fn orient_one_scan(surfels: &mut [Surfel], sensor: Option<Point3<f32>>) -> bool {
    let sum: Vector3<f32> = surfels.iter().map(|surfel| surfel.normal).sum();
    if sum.norm() < ONE_SIDED * surfels.len() as f32 {
        return false;
    }
    let (target, sign) = sensor.map_or((mean_position(surfels), -1.0), |sensor| (sensor, 1.0));
    if sign * surfels.iter().map(|surfel| surfel.height_of(&target)).sum::<f32>() < 0.0 {
        surfels.iter_mut().for_each(|surfel| *surfel = surfel.flipped());
    }
    true
}

/// Widens each point of a sparse cloud into a disc that reaches its neighbours'.
fn close_gaps(surfels: &[Surfel]) -> Vec<Surfel> {
    /// Beyond this many steps, a disc would be mostly invention.
    const WIDEST: f32 = 4.0;
    let positions: Vec<_> = surfels.iter().map(|surfel| surfel.position).collect();
    let radius = (0.65 * PointTree::new(&positions).spacing()).min(WIDEST * SAMPLE_STEP);
    let count = (3.0 * (radius / (0.6 * SAMPLE_STEP)).powi(2)) as usize;
    let disc = |surfel: &Surfel| {
        let ([across, along], surfel) = (tangents(&surfel.normal), *surfel);
        (0..count).map(move |index| {
            // Seen from above, the top half of the spiral fills a disc.
            let offset = spiral_direction(index, 2 * count) * radius;
            Surfel { position: surfel.position + across * offset.x + along * offset.y, ..surfel }
        })
    };
    if count < 3 { surfels.to_vec() } else { surfels.iter().flat_map(disc).collect() }
}

/// For each sample, the views that see its front and those that see its back.
fn sightings(samples: &[Surfel]) -> Vec<[usize; 2]> {
    let centre = mean_position(samples);
    let views: Vec<Vec<i8>> = (0..VIEWS)
        .into_par_iter()
        .map(|view| sides_seen(samples, &centre, &spiral_direction(view, VIEWS)))
        .collect();
    let count =
        |index: usize| [1, -1].map(|side| views.iter().filter(|seen| seen[index] == side).count());
    (0..samples.len()).map(count).collect()
}

/// Each sample turned to the sides from which it can be seen, and then those not seen. That
/// mends mixed winding, drops inner walls, and gives a sheet without thickness two faces.
fn outer_sides(samples: &[Surfel], sightings: &[[usize; 2]]) -> (Vec<Surfel>, Vec<Surfel>) {
    let seen_sides = |&[front, back]: &[usize; 2]| [2 * front > back, 2 * back > front.max(2)];
    let tree = sightings
        .iter()
        .any(|views| seen_sides(views) == [true; 2])
        .then(|| PointTree::new(&samples.iter().map(|sample| sample.position).collect::<Vec<_>>()));
    let sides = |around: &mut Vec<u32>, (sample, views): (&Surfel, &[usize; 2])| {
        let mut is_outer = seen_sides(views);
        if let (Some(tree), [true, true]) = (&tree, is_outer) {
            tree.within(&sample.position, 1.5 * SAMPLE_STEP, around);
            is_outer = sides_of_wall(sample, around.iter().map(|&at| &samples[at as usize]));
        }
        [is_outer[0].then_some(*sample), is_outer[1].then(|| sample.flipped())]
    };
    let sides: Vec<_> = samples.par_iter().zip(sightings).map_init(Vec::new, sides).collect();
    let hidden = samples.iter().zip(&sides).filter(|(_, sides)| **sides == [None; 2]);
    let hidden = hidden.map(|(sample, _)| *sample).collect();
    (sides.into_iter().flatten().flatten().collect(), hidden)
}

/// Whether the front and the back are outer sides, for a sample that the views saw from both. They
/// see through a wall thinner than [`THINNEST_COVER`], whose inside is where its other faces lie.
fn sides_of_wall<'a>(sample: &Surfel, around: impl Iterator<Item = &'a Surfel>) -> [bool; 2] {
    /// Faces that are nearer than this coincide, but for rounding.
    const COINCIDENT: f32 = 1e-5;
    let other_faces = around.filter(|other| other.normal.dot(&sample.normal) < 0.5);
    // An opposite face says more than one that meets the sample's at an edge, which may be hollow.
    let nearest = other_faces.min_by_key(|other| {
        let distance = (other.position - sample.position).norm_squared();
        (other.normal.dot(&sample.normal) > -SAME_FACE, distance.to_bits())
    });
    nearest.map_or([true; 2], |other| {
        // Along the mean of both normals, a curved wall's other face has the same height all over.
        let is_behind =
            (sample.normal - other.normal).dot(&(other.position - sample.position)) < COINCIDENT;
        [is_behind, !is_behind]
    })
}

/// For each sample, 1 if its front is seen from `toward`, -1 if its back is, and else 0.
fn sides_seen(samples: &[Surfel], centre: &Point3<f32>, toward: &Vector3<f32>) -> Vec<i8> {
    const SIDE: usize = 2 * VIEW_PIXELS + 2;
    let axes = tangents(toward);
    let pixel_of = |sample: &Surfel| {
        let [x, y] =
            axes.map(|axis| (axis.dot(&(sample.position - centre)) + 1.0) * VIEW_PIXELS as f32);
        (y as usize).min(SIDE - 1) * SIDE + (x as usize).min(SIDE - 1)
    };
    let pixels: Vec<_> = samples.iter().map(pixel_of).collect();
    let mut nearest = vec![(f32::MIN, *centre); SIDE * SIDE];
    for (sample, &pixel) in samples.iter().zip(&pixels) {
        let nearness = toward.dot(&sample.position.coords);
        if nearness > nearest[pixel].0 {
            nearest[pixel] = (nearness, sample.position);
        }
    }
    let side = |(sample, &pixel): (&Surfel, &usize)| {
        let (facing, cover) = (sample.normal.dot(toward), nearest[pixel].1);
        let is_open = sample.height_of(&cover) * facing.signum() < THINNEST_COVER
            && (cover - sample.position).norm_squared() < (3.0 / VIEW_PIXELS as f32).powi(2);
        if is_open && facing.abs() > 0.25 { facing.signum() as i8 } else { 0 }
    };
    samples.iter().zip(&pixels).map(side).collect()
}
