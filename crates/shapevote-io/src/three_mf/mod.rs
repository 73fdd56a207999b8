//! 3MF: the items of its build, flattened through their components, in millimetres.

mod model;
mod package;

use std::collections::BTreeMap;

use nalgebra::Matrix4;
use shapevote_geometry::{Mesh, PointCloud, Shape};

use self::model::{Model, Object};
use self::package::{Package, invalid};
use crate::Error;
use crate::parts::Parts;

/// Components can double the count at each level, or contain themselves.
const MOST_PLACEMENTS: usize = 1_000_000;

/// An object, and its place in the scene.
type Instance<'a> = (&'a Object, Matrix4<f64>);

pub(crate) fn read(bytes: &[u8]) -> Result<Shape, Error> {
    let mut package = Package::open(bytes)?;
    let name = package.root()?;
    let (root, mut others) = (Model::read(&mut package, &name)?, BTreeMap::new());
    // Only the root may refer to other parts.
    let placements = root.build.iter().chain(root.objects.values().flat_map(|it| &it.components));
    for part in placements.filter_map(|placement| placement.part.as_deref()) {
        if !others.contains_key(part) {
            others.insert(part, Model::read(&mut package, part)?);
        }
    }
    let instances = instances(&root, &others)?;
    let total = |count: fn(&Object) -> usize| {
        instances.iter().map(|(object, _)| count(object)).fold(0, usize::saturating_add)
    };
    Error::check_limit("points", total(|it| it.vertices.len()), PointCloud::MAX_POINTS)?;
    Error::check_limit("triangles", total(|it| it.triangles.len()), Mesh::MAX_TRIANGLES)?;
    let mut parts = Parts::default();
    for (object, scene_from_object) in &instances {
        parts.push_mesh(&object.vertices, &object.triangles, scene_from_object)?;
    }
    parts.into_shape()
}

fn instances<'a>(
    root: &'a Model,
    others: &'a BTreeMap<&str, Model>,
) -> Result<Vec<Instance<'a>>, Error> {
    let scene_from_build = Matrix4::new_scaling(root.millimetres);
    let mut pending: Vec<_> =
        root.build.iter().rev().map(|it| (it, root, scene_from_build)).collect();
    let (mut instances, mut count) = (Vec::new(), pending.len());
    while let Some((placement, model, scene_from_parent)) = pending.pop() {
        let model = placement.part.as_deref().map_or(Some(model), |part| others.get(part));
        let found = model.and_then(|model| Some((model, model.objects.get(&placement.object)?)));
        let (model, object) =
            found.ok_or_else(|| invalid(format!("object {} does not exist", placement.object)))?;
        if object.is_aid {
            continue;
        }
        count += object.components.len();
        if count > MOST_PLACEMENTS {
            return Err(Error::Unsupported(format!(
                "an object contains itself, or more than the limit of {MOST_PLACEMENTS} are placed"
            )));
        }
        let scene_from_object = scene_from_parent * placement.parent_from_object;
        pending.extend(object.components.iter().rev().map(|it| (it, model, scene_from_object)));
        if !object.triangles.is_empty() {
            instances.push((object, scene_from_object));
        }
    }
    Ok(instances)
}
