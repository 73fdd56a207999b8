//! The tables, floors and walls that a posed model rests against.
//!
//! A scan blurs an object into what it stands on, and that is no fault of the pose. A plane counts
//! only if the whole model is on its near side, so a model that is sunk into a table gains nothing.

use nalgebra::{Isometry3, Point3, Vector3};

use super::Verifier;
use crate::surfel::{Sides, Surfel, some_of};

/// A plane is placed by at least this many cells beside the model.
const FEWEST_CELLS: usize = 4;

/// How far the model may dip into a plane, in tolerances.
const DIP: f32 = 1.5;

/// Samples that the model's lowest point is taken from.
const SAMPLES: usize = 400;

#[derive(Debug, Clone, Default)]
pub(super) struct Ground {
    planes: Vec<Surfel>,
    thickness: f32,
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
        let furniture =
            |&cell: &u32| Some((layer.planes.at_least(model.least_furniture(), cell)?, cell));
        let mut cells: Vec<_> = some_of(near, 256).filter_map(furniture).collect();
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
        Self { planes: regions.map(plane).filter(bears_the_model).collect(), thickness: tolerance }
    }

    #[inline]
    pub(super) fn holds(&self, point: &Point3<f32>) -> bool {
        self.planes.iter().any(|plane| plane.height_of(point) < self.thickness)
    }
}
