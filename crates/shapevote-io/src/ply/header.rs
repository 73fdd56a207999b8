use shapevote_geometry::{Mesh, PointCloud};

use crate::Error;
use crate::binary::{ByteOrder, NORMAL_NAMES, POINT_NAMES, Scalar, find_triple};
use crate::error::quoted;
use crate::input::{HEAD, Input};

pub(super) struct Header {
    /// Absent for ASCII.
    pub(super) byte_order: Option<ByteOrder>,
    /// Those that have any data.
    pub(super) elements: Vec<Element>,
}

pub(super) struct Element {
    pub(super) name: String,
    pub(super) count: usize,
    pub(super) properties: Vec<Property>,
}

pub(super) struct Property {
    pub(super) name: String,
    /// The type of the length, if this is a list.
    pub(super) list: Option<Scalar>,
    pub(super) scalar: Scalar,
    pub(super) role: Role,
}

/// What a property means to us; the number is an axis.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Ignored,
    Point(usize),
    Normal(usize),
    Viewpoint(usize),
    Polygon,
    Strips,
}

impl Element {
    pub(super) fn has(&self, role: Role) -> bool {
        self.properties.iter().any(|property| property.role == role)
    }

    /// The element's records, for a message.
    pub(super) fn records(&self) -> String {
        format!("{} records", quoted(&self.name))
    }

    fn assign_triple(&mut self, spellings: &[[&str; 3]], role: fn(usize) -> Role) {
        let scalars = self.properties.iter().enumerate().filter(|(_, it)| it.list.is_none());
        let found = find_triple(spellings, scalars.map(|(at, it)| (it.name.as_str(), at)));
        for (axis, at) in found.into_iter().flatten().enumerate() {
            self.properties[at].role = role(axis);
        }
    }

    fn assign_corners(&mut self, role: Role) -> Result<(), Error> {
        let mut lists = self.properties.iter_mut().filter(|property| property.list.is_some());
        let names = ["vertex_indices", "vertex_index", "vertex_ids", "vertices", "indices"];
        let list = lists.find(|it| names.contains(&it.name.as_str())).ok_or_else(|| {
            Error::Malformed("the faces have no list property called `vertex_indices`".into())
        })?;
        list.role = role;
        Ok(())
    }
}

pub(super) fn read(input: &mut Input) -> Result<Header, Error> {
    let head = input.peek(HEAD)?.trim_ascii_start();
    let line_end = memchr::memchr2(b'\n', b'\r', head).map(|end| &head[end..]);
    let ends_lines_with_cr = matches!(line_end, Some([b'\r', next, ..]) if *next != b'\n');
    if !head.get(..3).is_some_and(|magic| magic.eq_ignore_ascii_case(b"ply")) {
        return Err(Error::Malformed("this is no PLY file: it does not start with `ply`".into()));
    }
    let (mut encoding, mut elements) = (None, Vec::new());
    loop {
        // With such line ends, a line feed that follows is the first byte of the data.
        if ends_lines_with_cr && input.peek(11)? == b"end_header\r" {
            input.consume(11);
            input.line += 1;
            break;
        }
        let line = input.header_line()?.map(|line| line.to_ascii_lowercase());
        let line = line.ok_or_else(|| Error::Truncated("the header has no `end_header`".into()))?;
        let words: Vec<_> = line.split_whitespace().collect();
        if words == ["end_header"] {
            break;
        }
        parse_line(&words, &mut encoding, &mut elements).ok_or_else(|| {
            input.error_on_line(format!("{} is not valid in a PLY header", quoted(line.trim())))
        })?;
    }
    let byte_order =
        encoding.ok_or_else(|| Error::Malformed("the header has no `format` line".into()))?;
    elements.retain(|element| element.count > 0);
    assign_roles(&mut elements)?;
    elements.retain(|element| !element.properties.is_empty());
    for element in &elements {
        let least = |it: &Property| byte_order.map_or(1, |_| it.list.unwrap_or(it.scalar).size());
        let size = element.properties.iter().map(least).sum();
        input.check_room(element.count, size, &element.records())?;
        if element.has(Role::Point(0)) {
            Error::check_limit("points", element.count, PointCloud::MAX_POINTS)?;
        } else if element.has(Role::Polygon) {
            Error::check_limit("triangles", element.count, Mesh::MAX_TRIANGLES)?;
        }
    }
    Ok(Header { byte_order, elements })
}

fn parse_line(
    words: &[&str],
    encoding: &mut Option<Option<ByteOrder>>,
    elements: &mut Vec<Element>,
) -> Option<()> {
    let property = |name: &str, list, scalar| Property {
        name: name.to_owned(),
        list,
        scalar,
        role: Role::Ignored,
    };
    match *words {
        ["format", "ascii", ..] => *encoding = Some(None),
        ["format", "binary_little_endian", ..] => *encoding = Some(Some(ByteOrder::Little)),
        ["format", "binary_big_endian", ..] => *encoding = Some(Some(ByteOrder::Big)),
        ["element", name, count] => {
            let count = count.parse().ok()?;
            elements.push(Element { name: name.to_owned(), count, properties: Vec::new() });
        }
        ["property", "list", length, item, name] => {
            let property = property(name, Some(scalar(length)?), scalar(item)?);
            elements.last_mut()?.properties.push(property);
        }
        ["property", kind, name, ..] => {
            elements.last_mut()?.properties.push(property(name, None, scalar(kind)?));
        }
        ["format" | "element" | "property" | "end_header", ..] => return None,
        // Comments, and the remarks that some exporters write without `comment` before them.
        _ => {}
    }
    Some(())
}

fn scalar(name: &str) -> Option<Scalar> {
    Some(match name {
        "char" | "int8" => Scalar::I8,
        "uchar" | "uint8" => Scalar::U8,
        "short" | "int16" => Scalar::I16,
        "ushort" | "uint16" => Scalar::U16,
        "int" | "int32" => Scalar::I32,
        "uint" | "uint32" => Scalar::U32,
        "int64" => Scalar::I64,
        "uint64" => Scalar::U64,
        "float" | "float32" => Scalar::F32,
        "double" | "float64" => Scalar::F64,
        _ => return None,
    })
}

fn assign_roles(elements: &mut [Element]) -> Result<(), Error> {
    for element in elements.iter_mut() {
        match element.name.as_str() {
            "vertex" => {
                element.assign_triple(POINT_NAMES, Role::Point);
                element.assign_triple(NORMAL_NAMES, Role::Normal);
            }
            "face" => element.assign_corners(Role::Polygon)?,
            "tristrips" => element.assign_corners(Role::Strips)?,
            "camera" if element.count == 1 => {
                element.assign_triple(&[["view_px", "view_py", "view_pz"]], Role::Viewpoint);
            }
            _ => {}
        }
    }
    let mut vertices = elements.iter().filter(|element| element.name == "vertex");
    match (vertices.next(), vertices.next()) {
        (Some(only), None) if only.has(Role::Point(0)) => Ok(()),
        (Some(_), None) => Err(Error::NoGeometry("the vertices have no x, y and z".into())),
        (Some(_), Some(_)) => Err(Error::Malformed("the header declares vertices twice".into())),
        (None, _) => Err(Error::NoGeometry("the header declares 0 vertices".into())),
    }
}
