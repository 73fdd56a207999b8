//! glTF 2.0 and GLB: the default scene, flattened through its node transforms.

mod buffers;
mod document;
mod scene;
mod skin;

use std::path::Path;

use nalgebra::{Matrix4, Point3, Vector3};
use shapevote_geometry::{Mesh, PointCloud, Shape};

use self::buffers::Buffers;
use self::document::{Document, Primitive, item};
use self::skin::Joints;
use crate::binary::array;
use crate::error::quoted;
use crate::parts::Parts;
use crate::{Error, memory};

const POINTS: u32 = 0;
const TRIANGLES: u32 = 4;
const TRIANGLE_STRIP: u32 = 5;
const TRIANGLE_FAN: u32 = 6;

/// A mesh in the scene.
struct Instance {
    mesh: usize,
    scene_from_mesh: Matrix4<f64>,
    skin: Option<usize>,
}

/// Buffers in files of their own are looked for in `folder`.
pub(crate) fn read(bytes: &[u8], folder: Option<&Path>) -> Result<Shape, Error> {
    let (json, embedded) =
        if bytes.starts_with(b"glTF") { split_glb(bytes)? } else { (bytes, None) };
    // The JSON is copied once, with the buffers that it embeds.
    memory::check(json.len(), 2)?;
    let document = Document::parse(json)?;
    if let Some(name) = document.extensions_required.iter().find(|name| hides_geometry(name)) {
        return Err(unsupported_extension(name));
    }
    let instances = instances(&document)?;
    check_limits(&document, &instances)?;
    let (buffers, mut parts) = (Buffers::new(&document, embedded, folder), Parts::default());
    let skins = Joints::of_skins(instances.iter().filter_map(|it| it.skin), &document, &buffers)?;
    for Instance { mesh, scene_from_mesh, skin } in &instances {
        let joints = skin.and_then(|skin| skins.get(&skin));
        for primitive in &document.meshes[*mesh].primitives {
            add(primitive, scene_from_mesh, joints, &buffers, &mut parts)?;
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
        let alone = |mesh| Instance { mesh, scene_from_mesh: Matrix4::identity(), skin: None };
        return Ok((0..document.meshes.len()).map(alone).collect());
    }
    let mut instances = Vec::new();
    for (index, scene_from_node) in scene::shown(document)? {
        let node @ &document::Node { mesh, skin, .. } = &document.nodes[index];
        if let Some(name) = node.extensions.keys().find(|name| name.ends_with("_instancing")) {
            return Err(unsupported_extension(name));
        }
        // By the specification, a skinned mesh ignores its node's transform.
        let scene_from_mesh = if skin.is_some() { Matrix4::identity() } else { scene_from_node };
        instances.extend(mesh.map(|mesh| Instance { mesh, scene_from_mesh, skin }));
    }
    Ok(instances)
}

/// A small file can place a large mesh many times, so the counts are summed before any is read.
fn check_limits(document: &Document, instances: &[Instance]) -> Result<(), Error> {
    let count = |accessor: Option<usize>| {
        accessor.and_then(|it| document.accessors.get(it)).map(|it| it.count)
    };
    let add = |a: [usize; 2], b: [usize; 2]| [0, 1].map(|at| a[at].saturating_add(b[at]));
    let of_primitive = |primitive: &Primitive| {
        let points = count(primitive.attribute("POSITION")).unwrap_or(0);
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
    for instance in instances {
        total = add(total, *item(&meshes, instance.mesh, "mesh")?);
    }
    Error::check_limit("points", total[0], PointCloud::MAX_POINTS)?;
    Error::check_limit("triangles", total[1], Mesh::MAX_TRIANGLES)
}

fn add(
    primitive: &Primitive,
    scene_from_mesh: &Matrix4<f64>,
    joints: Option<&Joints>,
    buffers: &Buffers,
    parts: &mut Parts,
) -> Result<(), Error> {
    let mode = primitive.mode.unwrap_or(TRIANGLES);
    let is_drawn = matches!(mode, POINTS | TRIANGLES..=TRIANGLE_FAN);
    let Some(positions) = primitive.attribute("POSITION").filter(|_| is_drawn) else {
        return Ok(());
    };
    let mut points = buffers.read::<3>(positions)?;
    let blended = joints.map_or(Ok(None), |it| it.blend(primitive, points.len(), buffers))?;
    let place = |vertex: usize| blended.as_ref().map_or(scene_from_mesh, |it| &it[vertex]);
    for (vertex, point) in points.iter_mut().enumerate() {
        *point = (place(vertex) * Point3::from(*point).to_homogeneous()).xyz().into();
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
        let normals = primitive.attribute("NORMAL").map(|it| buffers.read::<3>(it)).transpose()?;
        if let Some(normals) = normals.filter(|normals| normals.len() == points.len()) {
            let placed = |vertex: usize| place_normal(place(vertex), normals[vertex]);
            memory::reserve(&mut parts.normals, corners.len())?;
            parts.normals.extend(corners.iter().map(|&corner| placed(corner as usize)));
        }
        memory::reserve(&mut parts.points.double, corners.len())?;
        parts.points.double.extend(corners.iter().map(|&corner| points[corner as usize]));
        return Ok(());
    }
    let first = parts.points.len() as u32;
    let is_mirrored = place(0).fixed_view::<3, 3>(0, 0).determinant() < 0.0;
    let count = if mode == TRIANGLES { corners.len() / 3 } else { corners.len().saturating_sub(2) };
    memory::reserve(&mut parts.triangles, count)?;
    memory::reserve(&mut parts.points.double, points.len())?;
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

/// Normals go by the inverse transpose, which keeps them square to a stretched surface.
fn place_normal(scene_from_mesh: &Matrix4<f64>, normal: [f64; 3]) -> [f32; 3] {
    let inverse = scene_from_mesh.fixed_view::<3, 3>(0, 0).try_inverse().unwrap_or_default();
    inverse.tr_mul(&Vector3::from(normal)).normalize().cast().into()
}
