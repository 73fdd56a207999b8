//! Small simulated scenes for the stages' tests. Lengths are in millimetres, and a pixel is 0.55.

use nalgebra::{Isometry3, Vector3};
use shapevote_eval::{Noise, Scanner, Stage};
use shapevote_geometry::{Camera, Mesh, Shape};

use crate::Detector;
use crate::scene::{Points, Scene};
use crate::verify::Verifier;

pub(crate) fn scanner(tilt: f64, noise: Noise) -> Scanner {
    let mut scanner = Scanner::above(176.0, tilt, 0.0).unwrap();
    scanner.camera = Camera::centred([320, 240], 480.0).unwrap();
    scanner.with_noise(noise)
}

pub(crate) fn table() -> Stage {
    Stage::table([150.0, 110.0], 1).unwrap()
}

/// A box about the origin.
pub(crate) fn cuboid(sides: [f64; 3]) -> Mesh {
    let block = shapevote_eval::Part::Block.mesh();
    let stretch = Vector3::from(sides).component_div(&Vector3::new(60.0, 40.0, 25.0));
    let vertices =
        block.vertices().iter().map(|at| block.to_world(at).coords.component_mul(&stretch));
    Mesh::new(&vertices.map(Into::into).collect::<Vec<[f64; 3]>>(), block.triangles().to_vec())
        .unwrap()
}

/// One model, and a scene that is prepared for it.
pub(crate) struct Fixture {
    pub(crate) detector: Detector,
    pub(crate) scene: Scene,
    /// From the stage's frame to the scene's, but for the unit.
    scene_from_world: Isometry3<f64>,
}

impl Fixture {
    pub(crate) fn new(model: Mesh, stage: &Stage, scanner: &Scanner) -> Self {
        let detector = Detector::new([("model", model)]).unwrap();
        let shape: Shape = stage.scan(scanner).unwrap().image.into();
        let points = Points::new(&shape, &detector).unwrap();
        let scene_from_world =
            Isometry3::from(-points.cloud.origin().coords) * scanner.camera_from_world;
        Self { scene: Scene::new(&shape, &points, &detector), detector, scene_from_world }
    }

    /// A box of these sides as the model, and one of the `real` sides in the middle of the table.
    pub(crate) fn of_box(sides: [f64; 3], real: [f64; 3]) -> Self {
        let mut stage = table();
        stage.add_object(0, &cuboid(real).into(), Isometry3::translation(0.0, 0.0, real[2] / 2.0));
        Self::new(cuboid(sides), &stage, &scanner(15.0, Noise::white(0.1, 0.0)))
    }

    pub(crate) fn verifier(&self) -> Verifier<'_> {
        Verifier::new(&self.detector.models, 0, &self.scene)
    }

    /// The pose of the model's body, if its origin is at this place of the stage.
    pub(crate) fn pose_at(&self, place: [f64; 3]) -> Isometry3<f32> {
        let mut pose = self.scene_from_world
            * Isometry3::from(place)
            * self.detector.models[0].model_from_body;
        pose.translation.vector /= self.detector.unit;
        pose.cast()
    }

    /// From the scene's frame to the stage's, for points that are multiplied by the unit first.
    pub(crate) fn world_from_scene(&self) -> Isometry3<f32> {
        self.scene_from_world.inverse().cast()
    }

    pub(crate) fn unit(&self) -> f32 {
        self.detector.unit as f32
    }
}
