//! What is printed about one scene.

use serde::Serialize;
use shapevote::Shape;
use shapevote::detect::{
    Cause, Check, Detection, Detector, Evidence, Findings, FreeMotion, Rejection, Viewpoint,
};
use shapevote::geometry::Sensor;
use shapevote::nalgebra::{Matrix4, UnitQuaternion};

use super::settings::depth_scale_remedy;
use crate::objects::BoundingBox;
use crate::output::Report;
use crate::table::{Table, significant};

/// The table mentions further candidates that score at least this; lesser ones are mere clutter.
const WORTH_A_NOTE: f64 = 0.05;

#[derive(Serialize)]
pub(super) struct SceneReport {
    detections: Vec<Found>,
    /// One for each model that was not found.
    rejected: Vec<Rejected>,
    /// The rejected candidates that are not in `rejected`, also of models that were found, best first.
    further_candidates: Vec<Rejected>,
    viewpoint: Option<[f64; 3]>,
    /// `given`, `assumed` or `unknown`.
    viewpoint_source: &'static str,
    /// The file's viewpoint, if its points contradict it.
    #[serde(skip_serializing_if = "Option::is_none")]
    contradicted_viewpoint: Option<[f64; 3]>,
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
    alternatives: Vec<Alternative>,
    unconstrained: Vec<FreeMotion>,
    points: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    indices: Option<Vec<u32>>,
    evidence: Evidence,
    #[serde(skip)]
    rotation: UnitQuaternion<f64>,
}

/// Another model that fits equally well.
#[derive(Serialize)]
struct Alternative {
    model: String,
    pose: [[f64; 4]; 4],
}

#[derive(Serialize)]
struct Rejected {
    model: String,
    failed: Option<Check>,
    reason: String,
    candidate: Option<Found>,
    /// Only for a model that could not be searched for.
    #[serde(skip_serializing_if = "Option::is_none")]
    unusable: Option<Cause>,
}

pub(super) fn rows_of(matrix: &Matrix4<f64>) -> [[f64; 4]; 4] {
    matrix.transpose().into()
}

impl Found {
    fn new(found: &Detection) -> Self {
        Self {
            model: found.name.clone(),
            score: found.score,
            pose: rows_of(&found.matrix()),
            bounding_box: BoundingBox::new(&found.bounding_box),
            visible: found.visible,
            residual: found.residual,
            symmetry: found.symmetry.to_string(),
            ambiguous: found.ambiguous,
            alternatives: (found.alternatives.iter())
                .map(|other| Alternative {
                    model: other.name.clone(),
                    pose: rows_of(
                        &other.scene_from_model.to_homogeneous().prepend_scaling(found.model_scale),
                    ),
                })
                .collect(),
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
        let others = self.alternatives.iter().map(|other| other.model.as_str());
        [
            std::iter::once(self.model.as_str()).chain(others).collect::<Vec<_>>().join(" or "),
            format!("{:.2}", self.score),
            self.centre(),
            [roll, pitch, yaw]
                .map(|angle| (angle.to_degrees().round() as i32).to_string())
                .join(", "),
            format!("{:.0} %", 100.0 * self.visible),
            significant(self.residual),
            self.symmetry.clone() + if self.ambiguous { " (ambiguous)" } else { "" },
        ]
    }
}

impl Rejected {
    fn of_candidate(Rejection { candidate, failed, .. }: &Rejection) -> Self {
        Self {
            model: candidate.name.clone(),
            failed: Some(*failed),
            reason: failed.to_string(),
            candidate: Some(Found::new(candidate)),
            unusable: None,
        }
    }

    /// `suspect` is the scene, if it may be the one whose unit is wrong.
    fn without_candidate(name: &str, cause: Option<&Cause>, suspect: Option<&Shape>) -> Self {
        let reason = cause.map_or("nothing in the scene votes for it".into(), |cause| {
            let remedy =
                suspect.zip(cause.unit_factor()).map(|(it, factor)| depth_scale_remedy(it, factor));
            format!("{cause}{}", remedy.unwrap_or_default())
        });
        Self { model: name.into(), failed: None, reason, candidate: None, unusable: cause.cloned() }
    }

    fn note(&self) -> String {
        let Self { model, reason, .. } = self;
        match &self.candidate {
            Some(best) => format!(
                "{model} was not found; its best candidate, at {}, scores {:.2}: {reason}",
                best.centre(),
                best.score
            ),
            None if self.unusable.is_some() => format!("{model} was not searched for: {reason}"),
            None => format!("{model} was not found: {reason}"),
        }
    }
}

impl SceneReport {
    pub(super) fn new(findings: &Findings, detector: &Detector, scene: &Shape) -> Self {
        let mut further: Vec<_> = findings.rejections.iter().chain(&findings.runners_up).collect();
        further.sort_by(|a, b| b.candidate.score.total_cmp(&a.candidate.score));
        let suspect = (findings.unusable.len() == detector.names().len()).then_some(scene);
        let is_missing = |(model, _): &(usize, &String)| {
            findings.detections.iter().all(|found| found.model != *model)
        };
        let rejected = |(model, name): (usize, &String)| {
            if let Some(best) = further.iter().position(|it| it.candidate.model == model) {
                return Rejected::of_candidate(further.remove(best));
            }
            let unusable = findings.unusable.iter().find(|unusable| unusable.model == model);
            Rejected::without_candidate(name, unusable.map(|unusable| &unusable.cause), suspect)
        };
        let rejected =
            detector.names().iter().enumerate().filter(is_missing).map(rejected).collect();
        let was_tested = detector.options().viewpoint == Viewpoint::Automatic;
        let contradicted = match scene {
            Shape::Cloud(cloud) if was_tested && !matches!(findings.sensor, Sensor::Given(_)) => {
                cloud.viewpoint()
            }
            _ => None,
        };
        Self {
            detections: findings.detections.iter().map(Found::new).collect(),
            rejected,
            further_candidates: further.into_iter().map(Rejected::of_candidate).collect(),
            contradicted_viewpoint: contradicted.map(Into::into),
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

    /// A line for each further candidate that is worth one.
    fn further_notes(&self) -> impl Iterator<Item = String> {
        self.further_candidates.iter().filter_map(
            |Rejected { model, reason, candidate, .. }| {
                let candidate = candidate.as_ref().filter(|it| it.score >= WORTH_A_NOTE)?;
                let (centre, score) = (candidate.centre(), candidate.score);
                Some(format!(
                    "another candidate for {model}, at {centre}, scores {score:.2}: {reason}"
                ))
            },
        )
    }
}

impl Report for SceneReport {
    fn table(&self) -> Table {
        let headings =
            ["model", "score", "centre", "roll, pitch, yaw", "visible", "residual", "symmetry"];
        let table = Table::new(headings).rows(self.detections.iter().map(Found::row));
        let contradicted = self.contradicted_viewpoint.map(|place| {
            let place = place.map(significant).join(", ");
            format!(
                "the file's viewpoint, {place}, is not used: the points were not seen from there"
            )
        });
        let notes = self.rejected.iter().map(Rejected::note).chain(self.further_notes());
        let table = notes.chain(contradicted).fold(table, |table, note| table.note(note));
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
