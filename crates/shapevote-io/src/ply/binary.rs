use std::sync::atomic::{AtomicBool, Ordering};

use super::header::{Element, Property, Role};
use super::index;
use crate::binary::{ByteOrder, Column, Layout, Scalar, array};
use crate::input::{BATCH, HEAD, Input, records_a_piece};
use crate::parts::Parts;
use crate::{Error, memory};

pub(super) fn read(
    input: &mut Input,
    elements: &[Element],
    order: ByteOrder,
) -> Result<Parts, Error> {
    let mut parts = Parts::default();
    let is_mesh = elements.iter().any(|it| it.has(Role::Polygon) || it.has(Role::Strips));
    for element in elements {
        let normals = columns(element, Role::Normal, order).filter(|_| !is_mesh);
        let layout = columns(element, Role::Point, order).map(|points| Layout { points, normals });
        let has_lists = element.properties.iter().any(|property| property.list.is_some());
        let content = match (layout, read_triangles(input, element, order)?) {
            (_, Some(triangles)) => Parts { triangles, ..Parts::default() },
            (Some(layout), _) if !has_lists => {
                let size = scalars_size(&element.properties);
                input.check_room(element.count, size, &element.records())?;
                layout.read(input, element.count, size)?
            }
            (layout, _) => read_one_by_one(input, element, order, layout)?,
        };
        parts.append(content)?;
    }
    input.check_end()?;
    Ok(parts)
}

/// The bytes that the properties take, lists left out.
fn scalars_size(properties: &[Property]) -> usize {
    properties.iter().filter(|it| it.list.is_none()).map(|it| it.scalar.size()).sum()
}

/// Where the three axes of a role lie in a record, lists left out.
fn columns(element: &Element, role: fn(usize) -> Role, order: ByteOrder) -> Option<[Column; 3]> {
    let properties = &element.properties;
    let [x, y, z] = [0, 1, 2].map(|axis| {
        let at = properties.iter().position(|property| property.role == role(axis))?;
        let [offset, stride] = [&properties[..at], properties].map(scalars_size);
        Some(Column { offset, stride, scalar: properties[at].scalar, order })
    });
    Some([x?, y?, z?])
}

/// Reads records of any kind and of varying length.
fn read_one_by_one(
    input: &mut Input,
    element: &Element,
    order: ByteOrder,
    layout: Option<Layout>,
) -> Result<Parts, Error> {
    let (mut parts, mut scalars) = (Parts::default(), Vec::new());
    let (mut left, mut wanted) = (element.count, HEAD);
    while left > 0 {
        let remaining = input.remaining();
        let batch = input.peek(wanted)?;
        let (mut rest, mut count) = (batch, 0);
        scalars.clear();
        // Each byte may be a corner, and so a triangle.
        memory::reserve(&mut parts.triangles, batch.len())?;
        while count < left
            && let Some(size) = record_size(&element.properties, rest, order)
        {
            decode_record(element, &rest[..size], order, &mut scalars, &mut parts)
                .map_err(|problem| Error::Malformed(format!("in the faces, {problem}")))?;
            (rest, count) = (&rest[size..], count + 1);
        }
        if count == 0 && batch.len() == remaining {
            let records = element.records();
            return Err(Error::Truncated(format!("the data ends inside the {records}")));
        }
        let points = layout.as_ref().map(|it| it.decode(&scalars, count)).transpose()?;
        parts.append(points.unwrap_or_default())?;
        // One record, such as a strip over the whole mesh, may be longer than a batch.
        wanted = if count == 0 { 2 * wanted } else { BATCH };
        left -= count;
        let used = batch.len() - rest.len();
        input.consume(used);
    }
    Ok(parts)
}

/// The size of the record that `data` starts with, if all of it is there.
#[inline]
fn record_size(properties: &[Property], data: &[u8], order: ByteOrder) -> Option<usize> {
    let mut size = 0_usize;
    for property in properties {
        let mut length = 1;
        if let Some(list) = property.list {
            let bytes = data.get(size..)?.get(..list.size())?;
            // A length that is no count reaches past the end of any file.
            length = index(list.decode(bytes, order)).map_or(usize::MAX, |it| it as usize);
            size += list.size();
        }
        size = size.saturating_add(length.saturating_mul(property.scalar.size()));
    }
    (size <= data.len()).then_some(size)
}

/// Adds a record's faces to `parts`, and its other values to `scalars`.
#[inline]
fn decode_record(
    element: &Element,
    mut record: &[u8],
    order: ByteOrder,
    scalars: &mut Vec<u8>,
    parts: &mut Parts,
) -> Result<(), String> {
    for &Property { list, scalar, role, .. } in &element.properties {
        let length = list.map_or(1, |list| list.decode(record, order) as usize);
        let bytes;
        (bytes, record) = record[list.map_or(0, Scalar::size)..].split_at(length * scalar.size());
        let mut values = bytes.chunks_exact(scalar.size()).map(|it| scalar.decode(it, order));
        match role {
            Role::Polygon => parts.push_polygon(values.map(index))?,
            Role::Strips => super::push_strips(&values.collect::<Vec<_>>(), parts)?,
            Role::Viewpoint(axis) => {
                parts.viewpoint.get_or_insert_default()[axis] = values.next().unwrap_or(0.0);
            }
            _ if list.is_none() => scalars.extend_from_slice(bytes),
            _ => {}
        }
    }
    Ok(())
}

/// The usual faces, on all threads: little-endian triangles whose other lists, if any, are as
/// long as in the first record. Consumes nothing if the element turns out to be anything else.
fn read_triangles(
    input: &mut Input,
    element: &Element,
    order: ByteOrder,
) -> Result<Option<Vec<[u32; 3]>>, Error> {
    let remaining = input.remaining();
    let record = TriangleRecord::like_first(element, input.peek(HEAD)?, order);
    let Some(record) = record.filter(|it| it.size.saturating_mul(element.count) <= remaining)
    else {
        return Ok(None);
    };
    let (mut triangles, are_alike) = (memory::zeros(element.count)?, AtomicBool::new(true));
    let targets = triangles.chunks_mut(records_a_piece(record.size)).collect();
    input.for_each_piece([element.count, record.size], targets, |data, triangles| {
        are_alike.fetch_and(record.decode(data, triangles), Ordering::Relaxed);
    })?;
    Ok(are_alike.into_inner().then(|| {
        input.consume(element.count * record.size);
        triangles
    }))
}

struct TriangleRecord {
    size: usize,
    /// The bytes that state the lengths of lists, each with its offset.
    lengths: Vec<(usize, u8)>,
    /// The offset of the first index.
    corners: usize,
    index: Scalar,
}

impl TriangleRecord {
    fn like_first(element: &Element, data: &[u8], order: ByteOrder) -> Option<Self> {
        let properties = &element.properties;
        let size = record_size(properties, data, order).filter(|_| order == ByteOrder::Little)?;
        let (mut lengths, mut polygon, mut start) = (Vec::new(), None, 0);
        for property in properties {
            let end = start + record_size(std::slice::from_ref(property), &data[start..], order)?;
            let items = start + property.list.map_or(0, Scalar::size);
            lengths.extend((start..items).map(|offset| (offset, data[offset])));
            if property.role == Role::Polygon && end - items == 3 * property.scalar.size() {
                polygon = Some((items, property.scalar));
            }
            start = end;
        }
        polygon.map(|(corners, index)| Self { size, lengths, corners, index })
    }

    /// Whether all records of `data` are like this one; if so, `triangles` holds them.
    fn decode(&self, data: &[u8], triangles: &mut [[u32; 3]]) -> bool {
        match self.index {
            // A negative index becomes one past any mesh's end.
            Scalar::I32 | Scalar::U32 => self.fill(data, triangles, u32::from_le_bytes),
            Scalar::U16 => self.fill(data, triangles, |it| u16::from_le_bytes(it).into()),
            Scalar::I16 => self.fill(data, triangles, |it| i16::from_le_bytes(it) as u32),
            _ => return false,
        }
        let records = || data.chunks_exact(self.size);
        self.lengths.iter().all(|&(offset, byte)| records().all(|record| record[offset] == byte))
    }

    fn fill<const N: usize>(
        &self,
        data: &[u8],
        triangles: &mut [[u32; 3]],
        index: impl Fn([u8; N]) -> u32,
    ) {
        let start = self.corners;
        for (triangle, record) in triangles.iter_mut().zip(data.chunks_exact(self.size)) {
            let corners = &record[start..][..3 * N];
            let corner = |at: usize| index(array(&corners[at * N..]));
            *triangle = [corner(0), corner(1), corner(2)];
        }
    }
}
