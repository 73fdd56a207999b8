//! The tables, floors and walls that a posed model rests against.
//!
//! A scan blurs an object into what it stands on, and that is no fault of the pose. A plane counts
//! only if the whole model is on its near side, so a model that is sunk into a table gains nothing.

use nalgebra::{Isometry3, Point3, Vector3};

use super::Verifier;
use crate::model::Model;
use shapevote_registration::stages::{Motion, Sides, Surfel, some_of, tangents};

/// A plane is placed by at least this many cells beside the model.
const FEWEST_CELLS: usize = 4;

/// And has this area, in squared diameters; a sensor's warp breaks a table into such pieces.
const LEAST_AREA: f32 = 0.3;

/// How far the model may dip into a plane, in tolerances.
const DIP: f32 = 2.0;

/// Samples that the model's lowest point is taken from.
const SAMPLES: usize = 400;

#[derive(Debug, Clone, Default)]
pub(super) struct Ground {
    planes: Vec<Surfel>,
    thickness: f32,
    /// Whether the model stands on one of them, with its centre well over its feet.
    pub(super) is_stood_on: bool,
}

impl Ground {
    /// `near` holds every surfel within reach of the model.
    pub(super) fn new(
        verifier: &Verifier<'_>,
        near: &[u32],
        pose: &Isometry3<f32>,
        tolerance: f32,
    ) -> Self {
        let (layer, model) = (verifier.layer, verifier.model);
        // With no sides, the faces of parts that touch could be taken for the ground beneath them.
        let least_area = match verifier.scene.sides() {
            Sides::Known => LEAST_AREA * model.diameter.powi(2),
            Sides::Unknown => model.least_furniture(),
        };
        let furniture = |&cell: &u32| Some((layer.planes.at_least(least_area, cell)?, cell));
        let mut cells: Vec<_> = some_of(near, 512).filter_map(furniture).collect();
        cells.sort_unstable();
        let plane = |cells: &[(u32, u32)]| {
            let sum: Vector3<f32> =
                cells.iter().map(|&(_, cell)| layer.surfel(cell).position.coords).sum();
            let plane = Surfel {
                position: (sum / cells.len() as f32).into(),
                normal: layer.planes.normal(cells[0].0),
            };
            let faces_away = plane.height_of(&pose.translation.vector.into()) < 0.0;
            if faces_away && verifier.scene.sides() == Sides::Unknown {
                plane.flipped()
            } else {
                plane
            }
        };
        let bears_the_model = |plane: &Surfel| {
            let (position, normal) = (
                pose.inverse_transform_point(&plane.position),
                pose.inverse_transform_vector(&plane.normal),
            );
            let mut heights = some_of(model.field.samples(), SAMPLES)
                .map(|at| normal.dot(&(at.position - position)));
            heights.all(|height| height > -DIP * tolerance)
        };
        let regions = cells.chunk_by(|a, b| a.0 == b.0).filter(|cells| cells.len() >= FEWEST_CELLS);
        let planes: Vec<_> = regions.map(plane).filter(bears_the_model).collect();
        let into_body = Motion::new(&pose.inverse());
        let is_stood_on =
            planes.iter().any(|plane| stands_on(model, &into_body.surfel(plane), tolerance));
        Self { planes, thickness: tolerance, is_stood_on }
    }

    #[inline]
    pub(super) fn holds(&self, point: &Point3<f32>) -> bool {
        self.planes.iter().any(|plane| plane.height_of(point) < self.thickness)
    }
}

/// The plane is in the body's frame, whose origin is the model's centre.
fn stands_on(model: &Model, plane: &Surfel, tolerance: f32) -> bool {
    /// The feet reach this many diameters beyond the centre, in every direction.
    const STANCE: f32 = 0.04;
    let samples = || some_of(model.field.samples(), 4 * SAMPLES).map(|sample| sample.position);
    let lowest = samples().map(|at| plane.height_of(&at)).fold(f32::MAX, f32::min);
    let feet: Vec<_> = samples().filter(|at| plane.height_of(at) < lowest + tolerance).collect();
    let [across, along] = tangents(&plane.normal);
    let ways = [across, along, (across + along).normalize(), (across - along).normalize()];
    let reaches =
        |way: Vector3<f32>| feet.iter().any(|foot| foot.coords.dot(&way) > STANCE * model.diameter);
    lowest < DIP * tolerance && ways.into_iter().all(|way| reaches(way) && reaches(-way))
}
