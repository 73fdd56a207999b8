//! Simulated clutter, with the faults of real sensors and real objects, for fitting the score.

use std::path::Path;

use anyhow::{Context, Result, bail};
use fastrand::Rng;
use serde_json::Value;
use shapevote::eval::{Noise, Part, Scanner, SimulatedScan, Stage, Yardstick, rigid_pose};
use shapevote::geometry::diameter;
use shapevote::io::{self, ExampleSet};
use shapevote::nalgebra::{Isometry3, Point3, UnitQuaternion, Vector3, Vector4};
use shapevote::{Camera, Mesh, Shape};

/// Classes whose members are round or nearly the same. They serve as clutter, never as models.
const PLAIN_CLASSES: [&str; 7] = ["bearing", "cup", "glasses", "mech", "spring", "table", "vase"];
const LMO_OBJECTS: [u32; 8] = [1, 5, 6, 8, 9, 10, 11, 12];

/// Models, of which some are absent, and a scan to search for them.
pub(crate) struct Trial {
    pub(crate) models: Vec<Shape>,
    pub(crate) yardsticks: Vec<Yardstick>,
    pub(crate) scan: SimulatedScan,
}

fn read_mesh(path: &Path) -> Result<Mesh> {
    let Shape::Mesh(mesh) = io::read(path)? else { bail!("{} is not a mesh", path.display()) };
    Ok(mesh)
}

fn lmo_model(object: u32) -> String {
    format!("models/obj_{object:06}.ply")
}

/// A heap of misshapen objects and clutter. A third are laser scans and the rest Kinect frames, and
/// in a quarter each model is one scan.
pub(crate) fn heap(data: &Path, seed: u64) -> Result<Trial> {
    const MODELS: usize = 6;
    let (mut random, is_laser) = (Rng::with_seed(seed), seed.is_multiple_of(3));
    let size = 120.0 + 130.0 * random.f64();
    let mut files = ExampleSet::read(data.join("asw/train.csv"))?.files;
    random.shuffle(&mut files);
    let (plain, mut shaped): (Vec<_>, Vec<_>) = files
        .into_iter()
        .partition(|file| PLAIN_CLASSES.iter().any(|class| file.label.as_deref() == Some(class)));
    shaped.sort_by(|a, b| a.label.cmp(&b.label));
    shaped.dedup_by(|a, b| a.label == b.label);
    let mut paths: Vec<_> = shaped.into_iter().map(|file| file.path).collect();
    let mut household = [1, 5, 6, 8, 9, 12];
    random.shuffle(&mut household);
    random.shuffle(&mut paths);
    paths.truncate(9);
    for (slot, object) in [0, 1, 4].into_iter().zip(household) {
        paths[slot] = data.join("lmo").join(lmo_model(object));
    }
    paths.extend(plain.into_iter().take(4).map(|file| file.path));
    let mut meshes = Vec::new();
    for path in paths {
        let mesh = read_mesh(&path)?;
        let scale = size * (0.8 + 0.4 * random.f64()) / f64::from(diameter(mesh.vertices()));
        meshes.push(mesh.transformed(&Isometry3::from(-mesh.origin().coords * scale), scale)?);
    }
    let error = if is_laser { 0.008 * random.f64() } else { 0.018 } * random.f64();
    let mut stage = Stage::table([size * (2.0 + 1.2 * random.f64()); 2], seed)?;
    for index in [9, 10, 11, 12, 6, 0, 7, 1, 2, 8, 3] {
        stage.drop_objects(
            index,
            &misshapen(&meshes[index], size, error, &mut random)?.into(),
            1,
        )?;
        stage.drop_distractors(0.8 * size, random.usize(..2))?;
    }
    let range = if is_laser { 700.0 } else { 600.0 + 600.0 * random.f64() };
    let place = Scanner::above(range / 1.5, 30.0 + 40.0 * random.f64(), 360.0 * random.f64())?
        .camera_from_world;
    let scanner = sensor(
        is_laser.then_some(900.0),
        place * Isometry3::translation(0.0, 0.0, -60.0),
        &mut random,
    )?;
    let mut scan = stage.scan(&scanner)?;
    scan.objects.retain(|object| object.model < MODELS);
    let mut models: Vec<Shape> = meshes.into_iter().take(MODELS).map(Into::into).collect();
    if seed % 4 == 1 {
        scan_models(&mut models, &mut scan, &scanner, 0.85 * range, seed)?;
    }
    Ok(Trial {
        yardsticks: models.iter().map(Yardstick::new).collect::<Result<_, _>>()?,
        models,
        scan,
    })
}

/// A laser scanner if it has a focal length of its own, or else a Kinect, with random faults.
fn sensor(
    laser_focal: Option<f64>,
    camera_from_world: Isometry3<f64>,
    random: &mut Rng,
) -> Result<Scanner> {
    let mut noise = Noise::kinect(1000.0);
    (noise.jitter, noise.ripple) = (0.5 + random.f32(), noise.ripple * (0.5 + random.f32()));
    if laser_focal.is_some() {
        noise = Noise::white(0.05 + 0.3 * random.f32(), 0.01);
        noise.baseline = 100.0 + 150.0 * random.f32();
    }
    noise.grazing_degrees = 8.0 + 13.0 * random.f32();
    Ok(Scanner::new(Camera::centred([640, 480], laser_focal.unwrap_or(560.0))?, camera_from_world)
        .with_noise(noise))
}

/// The mesh bent by slow waves and resized, by about `error` times its size.
fn misshapen(mesh: &Mesh, size: f64, error: f64, random: &mut Rng) -> Result<Mesh> {
    let growth = 1.0 + 5.0 * error * (random.f64() - 0.5);
    let waves = [(); 3].map(|()| Vector4::from_fn(|_, _| 2.0 * random.f64() - 1.0));
    let bent = |point: Point3<f64>| {
        let phase = |wave: Vector4<f64>| 12.0 * wave.xyz().dot(&point.coords) / size + 3.0 * wave.w;
        point * growth + Vector3::from(waves.map(|wave| error * size * phase(wave).sin()))
    };
    let vertices: Vec<_> =
        mesh.vertices().iter().map(|vertex| bent(mesh.to_world(vertex))).collect();
    Ok(Mesh::new(&vertices, mesh.triangles().to_vec())?)
}

/// Replaces each model by one scan of it, from 35° off the view that the scene has of it.
fn scan_models(
    models: &mut [Shape],
    scan: &mut SimulatedScan,
    scanner: &Scanner,
    range: f64,
    seed: u64,
) -> Result<()> {
    for (index, model) in models.iter_mut().enumerate() {
        let mut stage = Stage::empty(100 * seed + index as u64);
        let object = scan.objects.iter_mut().find(|object| object.model == index);
        let seen = object
            .as_ref()
            .map_or(stage.random_rotation(), |object| object.scene_from_model.rotation);
        let turn = UnitQuaternion::new(stage.random_rotation() * Vector3::x() * 0.6);
        let pose = Isometry3::from_parts((Vector3::z() * range).into(), turn * seen);
        stage.add_object(0, model, pose);
        *model = stage
            .scan(&Scanner::new(scanner.camera, Isometry3::identity()).with_noise(scanner.noise))?
            .image
            .into();
        object.into_iter().for_each(|object| object.scene_from_model *= pose.inverse());
    }
    Ok(())
}

/// The poses of a LINEMOD-Occluded frame, less a quarter of its objects, amid generated clutter.
pub(crate) fn desk(data: &Path, seed: u64) -> Result<Trial> {
    const STANDING: usize = 1;
    let frames: Value = serde_json::from_slice(&std::fs::read(data.join("lmo/frames.json"))?)?;
    let objects = frames["frames"][(5 + 13 * seed as usize) % 200]["objects"]
        .as_array()
        .context("no such frame")?;
    let paths = LMO_OBJECTS.map(|object| data.join("lmo").join(lmo_model(object)));
    let meshes = paths.iter().map(|path| read_mesh(path)).collect::<Result<Vec<_>>>()?;
    let poses = LMO_OBJECTS.map(|number| {
        let object = objects.iter().find(|object| object["model"] == lmo_model(number))?;
        rigid_pose(&serde_json::from_value(object["pose"].clone()).ok()?)
    });
    let table = Isometry3::translation(0.0, 0.0, meshes[STANDING].bounds()[0].z);
    let camera_from_world =
        poses[STANDING].context("the frame lacks the object that places the table")? * table;
    let models: Vec<Shape> = meshes.into_iter().map(Into::into).collect();
    let mut stage = Stage::table([1100.0; 2], seed)?;
    stage.drop_distractors(150.0, 30)?;
    for (model, pose) in
        poses.iter().enumerate().filter(|(model, _)| !(model + seed as usize).is_multiple_of(4))
    {
        pose.iter().for_each(|pose| {
            stage.add_object(model, &models[model], camera_from_world.inv_mul(pose))
        });
    }
    let scanner = Scanner::new(Camera::centred([640, 480], 573.0)?, camera_from_world)
        .with_noise(Noise::kinect(1000.0));
    let yardsticks =
        paths.iter().zip(&models).map(|(path, model)| crate::scans::yardstick(path, model));
    Ok(Trial {
        yardsticks: yardsticks.collect::<Result<_>>()?,
        models,
        scan: stage.scan(&scanner)?,
    })
}

/// Three machined parts in a bin of boxes, balls and parts of other proportions.
pub(crate) fn mixed_bin(seed: u64) -> Result<Trial> {
    let parts: Vec<_> =
        Part::MACHINED.into_iter().chain([Part::Block, Part::Cylinder, Part::Plate]).collect();
    let models: Vec<Shape> = parts.iter().map(|part| part.mesh().into()).collect();
    let mut stage = Stage::bin([260.0, 200.0, 60.0], seed)?;
    stage.drop_distractors(70.0, 14)?;
    for model in (0..3).map(|index| (3 * seed as usize + index) % parts.len()) {
        stage.drop_objects(model, &models[model], 1)?;
    }
    let scan =
        stage.scan(&Scanner::above(340.0, 15.0, 0.0)?.with_noise(Noise::white(0.3, 0.05)))?;
    Ok(Trial {
        yardsticks: parts.into_iter().map(crate::bins::yardstick).collect::<Result<_>>()?,
        models,
        scan,
    })
}

/// A pile of one machined part.
pub(crate) fn pile(seed: u64) -> Result<Trial> {
    let part = Part::MACHINED[seed as usize % Part::MACHINED.len()];
    let (model, yardstick) = (part.mesh().into(), crate::bins::yardstick(part)?);
    let (stage, scanner) = crate::bins::bin(&model, yardstick.diameter(), seed)?;
    Ok(Trial { models: vec![model], yardsticks: vec![yardstick], scan: stage.scan(&scanner)? })
}
