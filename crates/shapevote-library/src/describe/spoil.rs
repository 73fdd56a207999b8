//! Copies of an example as real queries come: sparse, noisy, partly hidden, or of another build.

use fastrand::Rng;
use nalgebra::{Matrix3, Point3, Vector3};
use shapevote_features::{MomentSignature, NormalisedSurface, ViewDescriptors, ViewSimulator};
use shapevote_geometry::{Mesh, PointCloud, Shape, quantile};

use super::layout::Description;
use super::subject::Subject;
use crate::{Error, ShapeKind};

/// What is done to a copy. Scans and thinned clouds also get noise.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Damage {
    /// A few hundred to a few thousand random points.
    Thinned,
    /// A good part of it is hidden, or broken off.
    Cut,
    /// Other proportions, as the next member of its class would have.
    Stretched,
}

/// The least and most points of a thinned copy.
const POINTS: [f32; 2] = [300.0, 3000.0];

/// The deviation of the noise is up to this share of the size.
const NOISE: f32 = 0.02;

/// The least and most that is cut away.
const CUT: [f32; 2] = [0.1, 0.55];

/// This share of the cut scans lies behind round things instead, which hide up to that share of them.
const BEHIND_DISCS: f32 = 0.6;
const MOST_HIDDEN: f32 = 0.8;

/// Each of three directions is stretched by up to the exponential of this. With less, scores from one
/// example a class are too high for standard parts, whose lengths vary much.
const STRETCH: f32 = 1.3;

/// Makes the copies of one example, always the same ones.
pub(crate) struct Copier<'a> {
    shape: &'a Shape,
    subject: Subject<'a>,
    random: Rng,
}

impl<'a> Copier<'a> {
    pub(crate) fn new(shape: &'a Shape, kind: ShapeKind, seed: u64) -> Result<Self, Error> {
        Ok(Self { shape, subject: Subject::new(shape, Some(kind))?, random: Rng::with_seed(seed) })
    }

    /// Fails if too little is left of it.
    pub(crate) fn copy(&mut self, kind: ShapeKind, damage: Damage) -> Result<Description, Error> {
        let random = &mut self.random;
        let stretched =
            (damage == Damage::Stretched).then(|| stretched(self.shape, random)).transpose()?;
        let own =
            stretched.as_ref().map(|it| Subject::new(it, Some(self.subject.kind()))).transpose()?;
        let subject = own.as_ref().unwrap_or(&self.subject);
        match kind {
            ShapeKind::Whole => whole(&subject.surface, damage, random),
            ShapeKind::Scan => scan(subject, damage, random),
        }
    }
}

fn whole(
    surface: &NormalisedSurface,
    damage: Damage,
    random: &mut Rng,
) -> Result<Description, Error> {
    let spoiled = match damage {
        Damage::Stretched => surface.clone(),
        Damage::Cut => surface.part(cut(surface.points(), direction(random), random))?,
        Damage::Thinned => {
            let (mut points, noise) = (thinned(surface.points(), random), NOISE * random.f32());
            points.iter_mut().for_each(|point| *point += gaussian(random) * noise);
            NormalisedSurface::of_cloud(&PointCloud::new(&points)?)?
        }
    };
    Description::of_whole(&spoiled, || MomentSignature::of_size(spoiled.size()))
}

fn scan(subject: &Subject, damage: Damage, random: &mut Rng) -> Result<Description, Error> {
    let (eye, mut points) = match subject.eyes.first() {
        Some(&eye) => (eye, subject.surface.points().to_vec()),
        None => ViewSimulator::new(&subject.surface, subject.mesh)?.scan(&direction(random)),
    };
    let toward = eye.coords.normalize();
    match damage {
        Damage::Stretched => {}
        Damage::Thinned => points = thinned(&points, random),
        Damage::Cut if random.f32() > BEHIND_DISCS => {
            let is_kept = cut(&points, direction(random).cross(&toward), random);
            points.retain(is_kept);
        }
        Damage::Cut => {
            let (count, discs) = (points.len() as f32, random.usize(1..=3));
            let each = count * (CUT[0] + (MOST_HIDDEN - CUT[0]) * random.f32()) / discs as f32;
            for _ in 0..discs {
                let centre = random
                    .choice(&points)
                    .map_or_else(Point3::origin, |it| it + 0.5 * gaussian(random));
                let apart = |point: &Point3<f32>| (point - centre).cross(&toward).norm();
                let share = each / points.len() as f32;
                let radius = quantile(&mut points.iter().map(apart).collect::<Vec<_>>(), share)
                    .unwrap_or(0.0);
                points.retain(|point| apart(point) >= radius);
            }
        }
    }
    let noise = 0.5 * NOISE * random.f32().powi(2);
    points.iter_mut().for_each(|point| *point += toward * (gaussian(random).x * noise));
    let surface = NormalisedSurface::of_cloud(&PointCloud::new(&points)?)?;
    let view = ViewDescriptors::new(&surface, &surface.to_local(&eye.cast()));
    Ok(Description::of_scans(&[view], &surface))
}

fn thinned(points: &[Point3<f32>], random: &mut Rng) -> Vec<Point3<f32>> {
    let count = POINTS[0] * (POINTS[1] / POINTS[0]).powf(random.f32());
    points.iter().copied().filter(|_| random.f32() * (points.len() as f32) < count).collect()
}

/// Whether a point is kept by a random cut across `way`.
fn cut(
    points: &[Point3<f32>],
    way: Vector3<f32>,
    random: &mut Rng,
) -> impl Fn(&Point3<f32>) -> bool + use<> {
    let mut places: Vec<_> = points.iter().map(|point| point.coords.dot(&way)).collect();
    let least = quantile(&mut places, CUT[0] + (CUT[1] - CUT[0]) * random.f32()).unwrap_or(0.0);
    move |point| point.coords.dot(&way) >= least
}

/// Along its principal axes, so that what is square stays so.
fn stretched(shape: &Shape, random: &mut Rng) -> Result<Shape, Error> {
    let surface = Subject::new(shape, Some(ShapeKind::Whole))?.surface;
    let scatter: Matrix3<f32> =
        surface.points().iter().map(|it| it.coords * it.coords.transpose()).sum();
    let axes =
        scatter.try_symmetric_eigen(1e-6, 100).map_or(Matrix3::identity(), |it| it.eigenvectors);
    let factors = Vector3::from_fn(|_, _| (STRETCH * (2.0 * random.f32() - 1.0)).exp());
    let stretch = axes * Matrix3::from_diagonal(&factors) * axes.transpose();
    let moved = |world: Point3<f64>| stretch * surface.to_local(&world);
    Ok(match shape {
        Shape::Mesh(mesh) => {
            let vertices: Vec<_> =
                mesh.vertices().iter().map(|it| moved(mesh.to_world(it))).collect();
            Mesh::new(&vertices, mesh.triangles().to_vec())?.into()
        }
        _ => {
            let points: Vec<_> = surface.points().iter().map(|point| stretch * point).collect();
            PointCloud::new(&points)?
                .with_viewpoint(shape.sensor().place().map(|it| moved(it).cast()))?
                .into()
        }
    })
}

/// Nearly normal, with a deviation of 1 along each axis.
fn gaussian(random: &mut Rng) -> Vector3<f32> {
    Vector3::from_fn(|_, _| 2.0 * (random.f32() + random.f32() + random.f32()) - 3.0)
}

fn direction(random: &mut Rng) -> Vector3<f32> {
    gaussian(random).try_normalize(0.0).unwrap_or_else(Vector3::z)
}
