//! One model part of a 3MF package.

use std::collections::BTreeMap;
use std::str::FromStr;

use nalgebra::{Matrix3x4, Matrix4};
use quick_xml::events::BytesStart;

use super::package::{Package, attribute, invalid};
use crate::error::quoted;
use crate::{Error, memory};

/// Extensions that a file may require without hiding any of its surface.
const HARMLESS: [&str; 3] = ["/production/", "/material/", "/trianglesets/"];

const MILLIMETRES: [(&str, f64); 6] = [
    ("micron", 0.001),
    ("millimeter", 1.0),
    ("centimeter", 10.0),
    ("inch", 25.4),
    ("foot", 304.8),
    ("meter", 1000.0),
];

#[derive(Default)]
pub(super) struct Model {
    /// The length of its unit.
    pub(super) millimetres: f64,
    pub(super) objects: BTreeMap<u32, Object>,
    pub(super) build: Vec<Placement>,
    /// What the names of the core elements start with; nearly always nothing.
    prefix: String,
    /// The object whose elements are being read.
    current: u32,
}

#[derive(Default)]
pub(super) struct Object {
    /// Supports and slicers' modifiers are no part of the shape.
    pub(super) is_aid: bool,
    pub(super) vertices: Vec<[f64; 3]>,
    pub(super) triangles: Vec<[u32; 3]>,
    pub(super) components: Vec<Placement>,
}

/// An item of the build, or a component.
pub(super) struct Placement {
    /// The part that has the object, if it is another (the production extension).
    pub(super) part: Option<String>,
    pub(super) object: u32,
    pub(super) parent_from_object: Matrix4<f64>,
}

impl Model {
    pub(super) fn read(package: &mut Package, part: &str) -> Result<Self, Error> {
        let mut model = Self::default();
        package.for_each_element(part, |element| model.add(element))?;
        Ok(model)
    }

    fn add(&mut self, element: &BytesStart) -> Result<(), Error> {
        let name = element.name();
        if self.millimetres == 0.0 {
            let prefix = name.as_ref().strip_suffix("model");
            self.prefix = prefix.ok_or_else(|| invalid("a part is no model"))?.into();
            self.millimetres = unit(element)?;
            return check_extensions(element);
        }
        match (name.as_ref().strip_prefix(&self.prefix), self.objects.get_mut(&self.current)) {
            (Some("vertex"), Some(object)) => {
                push(&mut object.vertices, numbers(element, ["x", "y", "z"])?)
            }
            (Some("triangle"), Some(object)) => {
                let (corners, count) =
                    (numbers(element, ["v1", "v2", "v3"])?, object.vertices.len());
                match corners.into_iter().find(|&corner: &u32| corner as usize >= count) {
                    Some(corner) => Err(invalid(format!(
                        "a face uses vertex {corner}, but there are only {count}"
                    ))),
                    None => push(&mut object.triangles, corners),
                }
            }
            (Some("component"), Some(object)) => push(&mut object.components, placement(element)?),
            (Some("item"), _) => push(&mut self.build, placement(element)?),
            (Some("object"), _) => {
                [self.current] = numbers(element, ["id"])?;
                let is_aid =
                    attribute(element, "type").is_some_and(|it| it != "model" && it != "surface");
                match self.objects.insert(self.current, Object { is_aid, ..Object::default() }) {
                    Some(_) => Err(invalid(format!("two objects have the id {}", self.current))),
                    None => Ok(()),
                }
            }
            _ => Ok(()),
        }
    }
}

fn push<T>(items: &mut Vec<T>, item: T) -> Result<(), Error> {
    memory::reserve(items, 1).map(|()| items.push(item))
}

/// The attributes of these `names`, in one pass and with no copy: there are millions.
fn numbers<T: FromStr + Copy + Default, const N: usize>(
    element: &BytesStart,
    names: [&str; N],
) -> Result<[T; N], Error> {
    let mut found = [None; N];
    for attribute in element.attributes().with_checks(false).map_while(Result::ok) {
        if let Some(at) = names.iter().position(|&name| name == attribute.key.as_ref()) {
            found[at] = attribute.value.trim().parse().ok();
        }
    }
    match found.iter().position(Option::is_none) {
        Some(at) => Err(invalid(format!("{} has no valid {}", quoted(&**element), names[at]))),
        None => Ok(found.map(Option::unwrap_or_default)),
    }
}

fn placement(element: &BytesStart) -> Result<Placement, Error> {
    let ([object], mut parent_from_object) = (numbers(element, ["objectid"])?, Matrix4::identity());
    if let Some(text) = attribute(element, "transform") {
        let numbers: Option<Vec<f64>> = text.split_whitespace().map(|it| it.parse().ok()).collect();
        let numbers = numbers.filter(|numbers| numbers.len() == 12);
        let numbers = numbers.ok_or_else(|| invalid("a transform is not twelve numbers"))?;
        // The format multiplies row vectors, so its rows are these columns.
        parent_from_object
            .fixed_rows_mut::<3>(0)
            .copy_from(&Matrix3x4::from_column_slice(&numbers));
    }
    Ok(Placement { part: attribute(element, "path"), object, parent_from_object })
}

fn unit(model: &BytesStart) -> Result<f64, Error> {
    let Some(unit) = attribute(model, "unit") else { return Ok(1.0) };
    let known = MILLIMETRES.into_iter().find(|&(name, _)| name == unit);
    Ok(known.ok_or_else(|| invalid(format!("{} is no unit", quoted(unit))))?.1)
}

fn check_extensions(model: &BytesStart) -> Result<(), Error> {
    let required = attribute(model, "requiredextensions").unwrap_or_default();
    for prefix in required.split_whitespace().collect::<std::collections::BTreeSet<_>>() {
        let namespace = attribute(model, prefix).unwrap_or_default();
        if !HARMLESS.iter().any(|name| namespace.contains(name)) {
            let name = quoted(namespace.rsplit("3dmanufacturing/").next().unwrap_or(prefix));
            return Err(Error::Unsupported(format!(
                "the extension {name} is not read: export it as a plain mesh"
            )));
        }
    }
    Ok(())
}
