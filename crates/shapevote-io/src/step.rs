//! STEP (ISO 10303-21): its solids, placed and meshed by `stepmesh`.

use nalgebra::{Matrix4, Vector3};
use shapevote_geometry::Shape;
use stepmesh::p21::{Record, Value};
use stepmesh::{Error as StepError, SolidMesh};

use crate::Error;
use crate::error::contained;
use crate::parts::Parts;

/// How far the mesh may lie from the surface, as a share of the diagonal. The second is for a part
/// whose thin walls cross at the first.
const DEFLECTIONS: [f64; 2] = [1e-3, 2e-4];

/// In millimetres, for a first mesh that only tells the part's size: by angle alone if that works.
const ROUGH_DEFLECTIONS: [f64; 2] = [1e9, 0.1];

/// In radians, so that even a small hole has 21 sides.
const LARGEST_TURN: f64 = 0.3;

/// The mesher cannot report a lack of memory, so it stops at a few gigabytes.
const MOST_TRIANGLES: usize = 20_000_000;

/// Up to this share of a file's faces, surfaces beside its solids are taken as aids to construction.
const MOST_LOOSE_FACES: f64 = 0.2;

const REMEDY: &str = "export it from your CAD program as STL, 3MF, OBJ or PLY";

pub(crate) fn read(bytes: &[u8]) -> Result<Shape, Error> {
    let solids = contained(|| {
        let size = diagonal(&mesh(bytes, ROUGH_DEFLECTIONS)?);
        check_loose_faces(bytes)?;
        mesh(bytes, DEFLECTIONS.map(|share| share * size))
    })?;
    let mut parts = Parts::default();
    for solid in solids {
        parts.push_mesh(&solid.positions, &solid.triangles, &Matrix4::identity())?;
    }
    parts.into_shape()
}

/// At the first deflection or, if the mesh does not close there, at the second.
fn mesh(bytes: &[u8], [first, second]: [f64; 2]) -> Result<Vec<SolidMesh>, Error> {
    let at = |linear_deflection| {
        let (angular_deflection, max_triangles) = (LARGEST_TURN, Some(MOST_TRIANGLES));
        stepmesh::read_step(
            bytes,
            &stepmesh::Options { linear_deflection, angular_deflection, max_triangles },
        )
    };
    let mesh = match at(first) {
        Err(StepError::NotWatertight { .. } | StepError::Projection { .. }) => at(second),
        result => result,
    };
    Ok(mesh.map_err(explain)?.solids)
}

fn diagonal(solids: &[SolidMesh]) -> f64 {
    let corners = || solids.iter().flat_map(SolidMesh::bounds).map(Vector3::from);
    let [low, high] = [corners().reduce(|a, b| a.inf(&b)), corners().reduce(|a, b| a.sup(&b))];
    (high.unwrap_or_default() - low.unwrap_or_default()).norm()
}

/// The mesher leaves out surfaces that bound no solid, without a word.
fn check_loose_faces(bytes: &[u8]) -> Result<(), Error> {
    const SURFACE_MODEL: &str = "_BASED_SURFACE_MODEL";
    let names_surfaces = |name: &String| memchr::memmem::find(bytes, name.as_bytes()).is_some();
    if ![SURFACE_MODEL.into(), SURFACE_MODEL.to_lowercase()].iter().any(names_surfaces) {
        return Ok(());
    }
    let entities = stepmesh::p21::parse(bytes).map_err(explain)?.entities;
    let records = || entities.values().flat_map(|entity| &entity.records);
    let shells = records().filter(|it| it.name.ends_with(SURFACE_MODEL)).flat_map(members);
    let faces_of = |shell: &Value| match shell {
        Value::Ref(id) => Some(members(entities.get(id)?.records.first()?).len()),
        _ => None,
    };
    let loose: usize = shells.filter_map(faces_of).sum();
    let all = records().filter(|it| ["ADVANCED_FACE", "FACE_SURFACE"].contains(&&*it.name)).count();
    if loose as f64 > MOST_LOOSE_FACES * all as f64 {
        let problem =
            format!("{loose} of its {all} faces bound no solid, and only solids are read");
        return Err(Error::Unsupported(format!("{problem}: {REMEDY}")));
    }
    Ok(())
}

/// The shells of a surface model, or the faces of a shell.
fn members(record: &Record) -> &[Value] {
    if let Some(Value::List(members)) = record.params.get(1) { members } else { &[] }
}

fn explain(error: StepError) -> Error {
    match error {
        StepError::Syntax { line, msg } => {
            Error::Line { line, problem: format!("this is no valid STEP, or is cut off: {msg}") }
        }
        StepError::NotStep => Error::Malformed(error.to_string()),
        StepError::NoGeometry => Error::NoGeometry(
            "it has no solid; export an assembly with its parts in one file".into(),
        ),
        StepError::OpenShell { .. } => {
            Error::Unsupported(format!("only solids are read, and {error}: {REMEDY}"))
        }
        _ => Error::Unsupported(format!("it cannot be meshed ({error}): {REMEDY}")),
    }
}
