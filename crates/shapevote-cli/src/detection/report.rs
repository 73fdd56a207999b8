//! What is printed about one scene.

use serde::Serialize;
use shapevote::detect::{Check, Detection, Evidence, Findings, FreeMotion};
use shapevote::geometry::Sensor;
use shapevote::nalgebra::{Matrix4, UnitQuaternion};

use crate::output::Report;
use crate::table::{Table, significant};

#[derive(Serialize)]
pub(super) struct SceneReport {
    detections: Vec<Found>,
    /// One for each model that was not found.
    rejected: Vec<Rejected>,
    viewpoint: Option<[f64; 3]>,
    /// `given`, `assumed` or `unknown`.
    viewpoint_source: &'static str,
}

#[derive(Serialize)]
struct Found {
    model: String,
    score: f64,
    pose: [[f64; 4]; 4],
    #[serde(rename = "box")]
    bounding_box: BoundingBox,
    visible: f64,
    residual: f64,
    symmetry: String,
    ambiguous: bool,
    unconstrained: Vec<FreeMotion>,
    points: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    indices: Option<Vec<u32>>,
    evidence: Evidence,
    #[serde(skip)]
    rotation: UnitQuaternion<f64>,
}

#[derive(Serialize)]
struct BoundingBox {
    centre: [f64; 3],
    /// The unit direction of each side.
    axes: [[f64; 3]; 3],
    extents: [f64; 3],
}

#[derive(Serialize)]
struct Rejected {
    model: String,
    failed: Option<Check>,
    reason: String,
    candidate: Option<Found>,
}

pub(super) fn rows_of(matrix: &Matrix4<f64>) -> [[f64; 4]; 4] {
    matrix.transpose().into()
}

impl Found {
    fn new(found: &Detection) -> Self {
        let frame = found.bounding_box.parent_from_box;
        Self {
            model: found.name.clone(),
            score: found.score,
            pose: rows_of(&found.matrix()),
            bounding_box: BoundingBox {
                centre: frame.translation.vector.into(),
                axes: frame.rotation.to_rotation_matrix().into_inner().into(),
                extents: found.bounding_box.extents.into(),
            },
            visible: found.visible,
            residual: found.residual,
            symmetry: found.symmetry.to_string(),
            ambiguous: found.ambiguous,
            unconstrained: found.unconstrained.clone(),
            points: found.points.len(),
            indices: None,
            evidence: found.evidence,
            rotation: found.scene_from_model.rotation,
        }
    }

    /// To about a thousandth of the object's size, however far off the origin is.
    fn centre(&self) -> String {
        let decimals = (2.0 - self.bounding_box.extents[0].log10().floor()).max(0.0) as usize;
        self.bounding_box.centre.map(|coordinate| format!("{coordinate:.decimals$}")).join(", ")
    }

    fn row(&self) -> [String; 7] {
        let (roll, pitch, yaw) = self.rotation.euler_angles();
        [
            self.model.clone(),
            format!("{:.2}", self.score),
            self.centre(),
            [roll, pitch, yaw]
                .map(|angle| (angle.to_degrees().round() as i32).to_string())
                .join(", "),
            format!("{:.0} %", 100.0 * self.visible),
            significant(self.residual),
            self.symmetry.clone() + if self.ambiguous { " (ambiguous pose)" } else { "" },
        ]
    }
}

impl SceneReport {
    pub(super) fn new(findings: &Findings, names: &[String]) -> Self {
        let is_missing = |(model, _): &(usize, &String)| {
            findings.detections.iter().all(|found| found.model != *model)
        };
        let rejected = |(model, name): (usize, &String)| {
            let best =
                findings.rejections.iter().find(|rejection| rejection.candidate.model == model);
            Rejected {
                model: name.clone(),
                failed: best.map(|best| best.failed),
                reason: best.map_or("nothing in the scene votes for it".into(), |best| {
                    best.failed.to_string()
                }),
                candidate: best.map(|best| Found::new(&best.candidate)),
            }
        };
        Self {
            detections: findings.detections.iter().map(Found::new).collect(),
            rejected: names.iter().enumerate().filter(is_missing).map(rejected).collect(),
            viewpoint: findings.sensor.place().map(Into::into),
            viewpoint_source: match findings.sensor {
                Sensor::Given(_) => "given",
                Sensor::AssumedAtOrigin => "assumed",
                Sensor::Unknown => "unknown",
            },
        }
    }

    pub(super) fn with_indices(mut self, findings: Findings) -> Self {
        for (found, detection) in self.detections.iter_mut().zip(findings.detections) {
            found.indices = Some(detection.points);
        }
        self
    }
}

impl Report for SceneReport {
    fn table(&self) -> Table {
        let headings =
            ["model", "score", "centre", "roll, pitch, yaw", "visible", "residual", "symmetry"];
        let table = Table::new(headings).rows(self.detections.iter().map(Found::row));
        let table =
            self.rejected.iter().fold(table, |table, Rejected { model, reason, candidate, .. }| {
                let best = candidate.as_ref().map(|best| {
                    format!("; its best candidate, at {}, scores {:.2}", best.centre(), best.score)
                });
                table.note(format_args!(
                    "{model} was not found{}: {reason}",
                    best.unwrap_or_default()
                ))
            });
        match self.viewpoint_source {
            "assumed" => {
                table.note("the sensor is taken to be at the origin; --viewpoint overrides that")
            }
            "unknown" => {
                table.note("no viewpoint is known; for a single scan, --viewpoint X,Y,Z finds more")
            }
            _ => table,
        }
    }
}
