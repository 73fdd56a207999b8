//! glTF 2.0 and GLB: the default scene, flattened through its node transforms.

mod buffers;
mod document;

use std::path::Path;

use nalgebra::{Matrix4, Point3};
use shapevote_geometry::{Mesh, PointCloud, Shape};

use self::buffers::Buffers;
use self::document::{Document, Primitive, item};
use crate::Error;
use crate::binary::array;
use crate::error::quoted;
use crate::parts::Parts;

const POINTS: u32 = 0;
const TRIANGLES: u32 = 4;
const TRIANGLE_STRIP: u32 = 5;
const TRIANGLE_FAN: u32 = 6;

/// A mesh, and its place in the scene.
type Instance = (usize, Matrix4<f64>);

/// Buffers in files of their own are looked for in `folder`.
pub(crate) fn read(bytes: &[u8], folder: Option<&Path>) -> Result<Shape, Error> {
    let (json, embedded) =
        if bytes.starts_with(b"glTF") { split_glb(bytes)? } else { (bytes, None) };
    let document: Document =
        serde_json::from_slice(json).map_err(|error| match error.is_eof() {
            true => Error::Truncated("its JSON ends early".into()),
            false => Error::Malformed(format!("this is no valid glTF 2.0 file: {error}")),
        })?;
    if let Some(name) = document.extensions_required.iter().find(|name| hides_geometry(name)) {
        return Err(unsupported_extension(name));
    }
    let instances = instances(&document)?;
    check_limits(&document, &instances)?;
    let (buffers, mut parts) = (Buffers::new(&document, embedded, folder), Parts::default());
    for (mesh, scene_from_mesh) in &instances {
        for primitive in &document.meshes[*mesh].primitives {
            add(primitive, scene_from_mesh, &buffers, &mut parts)?;
        }
    }
    parts.into_shape()
}

/// The JSON chunk and the binary one.
fn split_glb(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>), Error> {
    let truncated = || Error::Truncated("it ends inside a chunk".into());
    let (header, mut rest) = bytes.split_first_chunk::<12>().ok_or_else(truncated)?;
    if header[4] != 2 {
        return Err(Error::Unsupported("only version 2 of glTF is read: export it again".into()));
    }
    let mut chunks = std::iter::from_fn(|| {
        let header = rest.split_off(..8)?;
        let data = rest.split_off(..u32::from_le_bytes(array(header)) as usize);
        Some(data.map(|data| (&header[4..], data)).ok_or_else(truncated))
    });
    let (_, json) = chunks.next().ok_or_else(truncated)??;
    let binary = chunks.next().transpose()?.filter(|(kind, _)| *kind == b"BIN\0");
    Ok((json, binary.map(|(_, data)| data)))
}

/// Of the extensions that a file may require, those on looks and on integer positions do no harm.
fn hides_geometry(extension: &str) -> bool {
    !["material", "texture", "light", "quantization"].iter().any(|word| extension.contains(word))
}

fn unsupported_extension(name: &str) -> Error {
    Error::Unsupported(format!("the extension {} is not read: export it without", quoted(name)))
}

fn instances(document: &Document) -> Result<Vec<Instance>, Error> {
    if document.nodes.is_empty() {
        return Ok((0..document.meshes.len()).map(|mesh| (mesh, Matrix4::identity())).collect());
    }
    let mut pending: Vec<_> =
        roots(document)?.into_iter().rev().map(|it| (it, Matrix4::identity())).collect();
    let (mut instances, mut seen) = (Vec::new(), vec![false; document.nodes.len()]);
    while let Some((index, scene_from_parent)) = pending.pop() {
        let node = item(&document.nodes, index, "node")?;
        if std::mem::replace(&mut seen[index], true) {
            return Err(Error::Malformed(format!("node {index} has more than one parent")));
        }
        if let Some(name) = node.extensions.keys().find(|name| name.ends_with("_instancing")) {
            return Err(unsupported_extension(name));
        }
        let scene_from_node = scene_from_parent * node.parent_from_node();
        // By the specification, a skinned mesh ignores its node's transform.
        let place = if node.skin.is_some() { Matrix4::identity() } else { scene_from_node };
        instances.extend(node.mesh.map(|mesh| (mesh, place)));
        pending.extend(node.children.iter().rev().map(|&child| (child, scene_from_node)));
    }
    Ok(instances)
}

/// The nodes of the default scene or, if there is no scene, all that have no parent.
fn roots(document: &Document) -> Result<Vec<usize>, Error> {
    if !document.scenes.is_empty() {
        return Ok(item(&document.scenes, document.scene, "scene")?.nodes.clone());
    }
    let children: std::collections::BTreeSet<_> =
        document.nodes.iter().flat_map(|it| &it.children).collect();
    Ok((0..document.nodes.len()).filter(|node| !children.contains(node)).collect())
}

/// A small file can place a large mesh many times, so the counts are summed before any is read.
fn check_limits(document: &Document, instances: &[Instance]) -> Result<(), Error> {
    let count = |accessor: Option<usize>| {
        accessor.and_then(|it| document.accessors.get(it)).map(|it| it.count)
    };
    let add = |a: [usize; 2], b: [usize; 2]| [0, 1].map(|at| a[at].saturating_add(b[at]));
    let of_primitive = |primitive: &Primitive| {
        let points = count(primitive.attributes.position).unwrap_or(0);
        let corners = count(primitive.indices).unwrap_or(points);
        match primitive.mode.unwrap_or(TRIANGLES) {
            POINTS => [points.max(corners), 0],
            TRIANGLES => [points, corners / 3],
            _ => [points, corners],
        }
    };
    let of_mesh =
        |mesh: &document::Mesh| mesh.primitives.iter().map(of_primitive).fold([0; 2], add);
    let meshes: Vec<_> = document.meshes.iter().map(of_mesh).collect();
    let mut total = [0; 2];
    for (mesh, _) in instances {
        total = add(total, *item(&meshes, *mesh, "mesh")?);
    }
    Error::check_limit("points", total[0], PointCloud::MAX_POINTS)?;
    Error::check_limit("triangles", total[1], Mesh::MAX_TRIANGLES)
}

fn add(
    primitive: &Primitive,
    scene_from_mesh: &Matrix4<f64>,
    buffers: &Buffers,
    parts: &mut Parts,
) -> Result<(), Error> {
    let mode = primitive.mode.unwrap_or(TRIANGLES);
    let is_drawn = matches!(mode, POINTS | TRIANGLES..=TRIANGLE_FAN);
    let Some(positions) = primitive.attributes.position.filter(|_| is_drawn) else { return Ok(()) };
    let mut points = buffers.read::<3>(positions)?;
    for point in &mut points {
        *point = (scene_from_mesh * Point3::from(*point).to_homogeneous()).xyz().into();
    }
    let corners: Vec<u32> = match primitive.indices {
        Some(indices) => buffers.read(indices)?.into_iter().map(|[index]| index as u32).collect(),
        None => (0..points.len() as u32).collect(),
    };
    if let Some(corner) = corners.iter().find(|&&corner| corner as usize >= points.len()) {
        let count = points.len();
        return Err(Error::Malformed(format!(
            "a face uses vertex {corner}, but there are only {count}"
        )));
    }
    if mode == POINTS {
        parts.points.double.extend(corners.iter().map(|&corner| points[corner as usize]));
        return Ok(());
    }
    let first = parts.points.len() as u32;
    let is_mirrored = scene_from_mesh.fixed_view::<3, 3>(0, 0).determinant() < 0.0;
    let count = if mode == TRIANGLES { corners.len() / 3 } else { corners.len().saturating_sub(2) };
    parts.triangles.extend((0..count).map(|at| {
        let [a, b, c] = match mode {
            TRIANGLE_STRIP => [at, at + 1 + at % 2, at + 2 - at % 2],
            TRIANGLE_FAN => [at + 1, at + 2, 0],
            _ => [3 * at, 3 * at + 1, 3 * at + 2],
        };
        if is_mirrored { [a, c, b] } else { [a, b, c] }.map(|corner| first + corners[corner])
    }));
    parts.points.double.extend(points);
    Ok(())
}
