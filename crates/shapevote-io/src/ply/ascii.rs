use super::header::{Element, Role};
use crate::Error;
use crate::fields::Fields;
use crate::input::Input;
use crate::lines::{self, LineFormat};
use crate::parts::Parts;

/// One record a line.
struct Body<'a> {
    elements: &'a [Element],
    /// For each element, the number of records up to its end.
    ends: Vec<usize>,
}

pub(super) fn read(input: &mut Input, elements: &[Element]) -> Result<Parts, Error> {
    let ends = elements.iter().scan(0, |end, element| {
        *end += element.count;
        Some(*end)
    });
    let body = Body { elements, ends: ends.collect() };
    let (parts, records) = lines::parse(input, &body)?;
    match body.element_of(records) {
        Some(element) => {
            Err(Error::Truncated(format!("the data ends inside the {}", element.records())))
        }
        None => Ok(parts),
    }
}

impl Body<'_> {
    #[inline]
    fn element_of(&self, record: usize) -> Option<&Element> {
        self.elements.get(self.ends.partition_point(|&end| end <= record))
    }
}

impl LineFormat for Body<'_> {
    #[inline]
    fn parse(&self, line: &[u8], record: usize, parts: &mut Parts) -> Result<(), String> {
        let element = self.element_of(record).ok_or("there is more data than the header counts")?;
        parse_record(element, Fields::new(line), parts)
            .map_err(|problem| format!("in the {}, {problem}", element.records()))
    }
}

#[inline]
fn parse_record(element: &Element, mut fields: Fields, parts: &mut Parts) -> Result<(), String> {
    let (mut point, mut normal) = (None, None);
    for property in &element.properties {
        let length = if property.list.is_some() { fields.whole_number()? } else { 1 };
        match property.role {
            Role::Point(axis) => point.get_or_insert([0.0; 3])[axis] = fields.number()?,
            Role::Normal(axis) => normal.get_or_insert([0.0; 3])[axis] = fields.number()? as f32,
            Role::Viewpoint(axis) => {
                parts.viewpoint.get_or_insert_default()[axis] = fields.number()?;
            }
            Role::Polygon => parts.push_polygon((0..length).map(|_| fields.whole_number()))?,
            Role::Strips => {
                let indices: Result<Vec<_>, _> = (0..length).map(|_| fields.number()).collect();
                super::push_strips(&indices?, parts)?;
            }
            Role::Ignored => (0..length).try_for_each(|_| fields.skip())?,
        }
    }
    if let Some(point) = point {
        parts.points.double.push(point);
    }
    if let Some(normal) = normal {
        parts.normals.push(normal);
    }
    fields.finish()
}
