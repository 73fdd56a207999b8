//! Scans a stage, and gives the scene and the models the forms that users have them in.

use std::collections::BTreeMap;

use anyhow::Result;
use shapevote::eval::{Scanner, Stage, TrueObject};
use shapevote::nalgebra::{Isometry3, Point3, UnitQuaternion, Vector3};
use shapevote::{Camera, DepthImage, Mesh, PointCloud, Shape};

use super::{Dice, Setup, Style, Trial, meshes};

/// The share of scenes that are two merged views. Real frames cannot be, which leaves 4 % of all.
const MERGED: f64 = 0.047;

/// The share of scenes that are unorganised clouds; half of them are voxel-filtered.
const UNORGANISED: f64 = 0.15;

/// The points of a model that is a whole cloud.
const MODEL_POINTS: usize = 30_000;

/// The points that tell how much of an object is inside the image.
const BORDER_POINTS: usize = 200;

/// The angle between a scanned model's view and the scene's view of it, in radians.
const VIEW_CHANGE: [f64; 2] = [0.1, 0.7];

/// Neighbours whose depths differ by more than this share are not interpolated.
const SMOOTH_SHARE: f32 = 0.015;

pub(super) fn deliver(kind: &'static str, setup: Setup, dice: &mut Dice) -> Result<Trial> {
    let (mut image, mut objects) = view(&setup, &setup.scanner)?;
    if setup.style == Style::Upsampled {
        image = upsampled(&image)?;
    }
    let scene = if setup.style != Style::RealFrame && dice.chance(MERGED) {
        merged(&setup, &image, &mut objects, dice)?.into()
    } else if setup.style == Style::Filtered || dice.chance(UNORGANISED / 2.0) {
        voxel_filtered(&image, dice.between(1.3, 2.6))?.into()
    } else if setup.style == Style::Clouds || dice.chance(UNORGANISED / 2.0) {
        cloud_from_origin(&points(&image)?)?.into()
    } else {
        image.into()
    };
    let mut models = Vec::new();
    for (number, mesh) in setup.models.iter().enumerate() {
        let (model, file_from_mesh) = if setup.style == Style::ScannedModels {
            let seen = objects.iter().find(|object| object.model == number);
            scanned(mesh, seen, &setup.scanner, dice)?
        } else {
            displaced(mesh, setup.style, dice)?
        };
        for object in objects.iter_mut().filter(|object| object.model == number) {
            object.scene_from_model *= file_from_mesh.inverse();
        }
        models.push(model);
    }
    Ok(Trial { kind, models, scene, objects })
}

/// The image, and the offered objects, with what the border cuts off counted as occluded.
fn view(setup: &Setup, scanner: &Scanner) -> Result<(DepthImage, Vec<TrueObject>)> {
    let (mut scan, camera) = (setup.stage.scan(scanner)?, scanner.camera);
    scan.objects.retain(|object| object.model < setup.models.len());
    for (number, mesh) in setup.models.iter().enumerate() {
        let samples = mesh.sample(BORDER_POINTS, 0)?;
        for object in scan.objects.iter_mut().filter(|object| object.model == number) {
            let inside = samples.points().iter().filter(|point| {
                let pixel = camera.project(&(object.scene_from_model * samples.to_world(point)));
                (0.0..camera.width() as f64).contains(&pixel.x)
                    && (0.0..camera.height() as f64).contains(&pixel.y)
            });
            object.unoccluded *= inside.count() as f64 / samples.len() as f64;
        }
    }
    Ok((scan.image, scan.objects))
}

fn points(image: &DepthImage) -> Result<Vec<Point3<f64>>> {
    let cloud = image.to_cloud()?;
    Ok(cloud.points().iter().map(|point| cloud.to_world(point)).collect())
}

fn cloud_from_origin(points: &[Point3<f64>]) -> Result<PointCloud> {
    Ok(PointCloud::new(points)?.with_viewpoint(Some(Point3::origin()))?)
}

/// The mean of each cell that is this many pixels wide at the median depth.
fn voxel_filtered(image: &DepthImage, pixels: f64) -> Result<PointCloud> {
    let points = points(image)?;
    let mut depths: Vec<_> = points.iter().map(|point| point.z).collect();
    let median = *depths.select_nth_unstable_by(points.len() / 2, f64::total_cmp).1;
    let side = pixels * median / image.camera().focal()[0];
    let mut cells = BTreeMap::<[i32; 3], (Vector3<f64>, f64)>::new();
    for point in points {
        let (sum, count) =
            cells.entry(point.map(|at| (at / side).floor() as i32).into()).or_default();
        (*sum, *count) = (*sum + point.coords, *count + 1.0);
    }
    cloud_from_origin(
        &cells.values().map(|(sum, count)| Point3::from(sum / *count)).collect::<Vec<_>>(),
    )
}

/// The image and a second view, in the stage's frame and slightly out of register.
fn merged(
    setup: &Setup,
    image: &DepthImage,
    objects: &mut [TrueObject],
    dice: &mut Dice,
) -> Result<PointCloud> {
    let mut second = setup.scanner;
    let lean = dice.offset(0.25).xy().push(0.0);
    second.camera_from_world *=
        Isometry3::rotation(Vector3::z() * dice.between(0.7, 5.6)) * Isometry3::rotation(lean);
    let (other, seen_again) = view(setup, &second)?;
    let world_from_first = setup.scanner.camera_from_world.inverse();
    let pixel = second.camera_from_world.translation.z / second.camera.focal()[0];
    let world_from_second =
        Isometry3::from(dice.offset(0.3 * pixel)) * second.camera_from_world.inverse();
    for (object, again) in objects.iter_mut().zip(seen_again) {
        object.scene_from_model = world_from_first * object.scene_from_model;
        object.unoccluded = object.unoccluded.max(again.unoccluded);
    }
    let mut all: Vec<_> = points(image)?.iter().map(|point| world_from_first * point).collect();
    all.extend(points(&other)?.iter().map(|point| world_from_second * point));
    Ok(PointCloud::new(&all)?)
}

/// Twice the resolution, interpolated but at edges, in whole millimetres.
fn upsampled(image: &DepthImage) -> Result<DepthImage> {
    let (camera, depths) = (image.camera(), image.depths());
    let (width, height) = (camera.width(), camera.height());
    let beside = |at: usize, size: usize| (at / 2 + 2 * (at % 2)).saturating_sub(1).min(size - 1);
    let depth = |pixel: usize| {
        let (column, row) = (pixel % (2 * width), pixel / (2 * width));
        let own = depths[row / 2 * width + column / 2];
        let others =
            [row / 2 * width + beside(column, width), beside(row, height) * width + column / 2];
        let steps = others.iter().map(|&other| depths[other] - own);
        (own + steps.filter(|step| step.abs() < SMOOTH_SHARE * own).sum::<f32>() / 4.0).round()
    };
    let (focal, centre) =
        (camera.focal().map(|it| 2.0 * it), camera.centre().map(|it| 2.0 * it + 0.5));
    let camera = Camera::new([2 * width, 2 * height], focal, centre)?;
    Ok(DepthImage::new(camera, (0..4 * depths.len()).map(depth).collect())?)
}

/// The model at an arbitrary origin, half the time turned too, and the pose that puts it there.
fn displaced(mesh: &Mesh, style: Style, dice: &mut Dice) -> Result<(Shape, Isometry3<f64>)> {
    let turn = if dice.chance(0.5) { dice.rotation() } else { UnitQuaternion::identity() };
    let reach = meshes::size(mesh) * dice.scale(0.1, 5.0);
    let pose = Isometry3::from_parts(dice.offset(reach).into(), turn);
    let mesh = mesh.transformed(&pose, 1.0)?;
    if style == Style::Clouds {
        return Ok((mesh.sample(MODEL_POINTS, dice.seed())?.without_normals().into(), pose));
    }
    Ok((mesh.into(), pose))
}

/// One scan of the model, from near the view that the scene has of it, and its pose in that scan.
fn scanned(
    mesh: &Mesh,
    seen: Option<&TrueObject>,
    scanner: &Scanner,
    dice: &mut Dice,
) -> Result<(Shape, Isometry3<f64>)> {
    let seen = seen.map_or(dice.rotation(), |object| object.scene_from_model.rotation);
    let turn = dice.rotation() * Vector3::x() * dice.between(VIEW_CHANGE[0], VIEW_CHANGE[1]);
    let place = Vector3::z() * dice.between(650.0, 950.0);
    let pose = Isometry3::from_parts(place.into(), UnitQuaternion::new(turn) * seen)
        * Isometry3::from(-meshes::middle(mesh));
    let mut stage = Stage::empty(dice.seed());
    stage.add_object(0, &mesh.clone().into(), pose);
    // A model is scanned with more care than a scene.
    let mut noise = scanner.noise;
    (noise.blotches, noise.shiny_degrees, noise.edge_gap, noise.warp) = (0.0, 0.0, 0.0, 0.0);
    noise.fattening = noise.fattening.max(0.0);
    let camera = Camera::centred([288, 288], scanner.camera.focal()[0])?;
    let scan = stage.scan(&Scanner::new(camera, Isometry3::identity()).with_noise(noise))?;
    Ok((scan.image.into(), pose))
}
