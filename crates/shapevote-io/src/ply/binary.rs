use super::header::{Element, Property, Role};
use super::index;
use crate::Error;
use crate::binary::{ByteOrder, Column, Layout, Scalar, array};
use crate::input::{BATCH, HEAD, Input};
use crate::parts::Parts;

pub(super) fn read(
    input: &mut Input,
    elements: &[Element],
    order: ByteOrder,
) -> Result<Parts, Error> {
    let mut parts = Parts::default();
    let is_mesh = elements.iter().any(|it| it.has(Role::Polygon) || it.has(Role::Strips));
    for element in elements {
        let size = scalars_size(&element.properties);
        let columns = |role: fn(usize) -> Role| {
            let [x, y, z] = [0, 1, 2].map(|axis| {
                let at = element.properties.iter().position(|it| it.role == role(axis))?;
                let (offset, scalar) =
                    (scalars_size(&element.properties[..at]), element.properties[at].scalar);
                Some(Column { offset, stride: size, scalar, order })
            });
            Some([x?, y?, z?])
        };
        let normals = columns(Role::Normal).filter(|_| !is_mesh);
        let layout = Layout { points: columns(Role::Point), normals };
        if element.properties.iter().any(|it| it.list.is_some()) || element.has(Role::Viewpoint(0))
        {
            read_with_lists(input, element, order, &layout, &mut parts)?;
        } else {
            input.check_room(element.count, size, &element.records())?;
            layout.read(input, element.count, size, &mut parts)?;
        }
    }
    let extra = input.remaining();
    if input.peek(HEAD)?.iter().any(|byte| !b"\0\n\r\x1a ".contains(byte)) {
        return Err(Error::Malformed(format!(
            "{extra} bytes follow the data that the header describes: its counts or types are \
             wrong, or the file's line ends were converted"
        )));
    }
    Ok(parts)
}

/// The bytes that the properties take, lists left out.
fn scalars_size(properties: &[Property]) -> usize {
    properties.iter().filter(|it| it.list.is_none()).map(|it| it.scalar.size()).sum()
}

/// Reads records of varying length. `layout` describes them with their lists left out.
fn read_with_lists(
    input: &mut Input,
    element: &Element,
    order: ByteOrder,
    layout: &Layout,
    parts: &mut Parts,
) -> Result<(), Error> {
    let triangles = TriangleRecord::of(element, order);
    if element.has(Role::Polygon) {
        parts.triangles.reserve(element.count.min(input.remaining() / 4));
    }
    let (mut left, mut wanted, mut scalars) = (element.count, HEAD, Vec::new());
    while left > 0 {
        let remaining = input.remaining();
        let batch = input.peek(wanted)?;
        let (mut rest, left_before) = (batch, left);
        scalars.clear();
        while left > 0 {
            if let Some(record) = &triangles {
                let count = record.decode_run(rest, left, &mut parts.triangles);
                (rest, left) = (&rest[count * record.size..], left - count);
            }
            let Some(size) = record_size(element, rest, order).filter(|_| left > 0) else { break };
            decode_record(element, &rest[..size], order, &mut scalars, parts)
                .map_err(|problem| Error::Malformed(format!("in the faces, {problem}")))?;
            (rest, left) = (&rest[size..], left - 1);
        }
        layout.decode(&scalars, left_before - left, parts);
        parts.check_limits()?;
        if left == left_before && batch.len() == remaining {
            return Err(Error::Truncated(format!(
                "the data ends inside the {}",
                element.records()
            )));
        }
        // One record, such as a strip over the whole mesh, may be longer than a batch.
        wanted = if left == left_before { 2 * wanted } else { BATCH };
        let used = batch.len() - rest.len();
        input.consume(used);
    }
    Ok(())
}

/// The size of the record that `data` starts with, if all of it is there.
#[inline]
fn record_size(element: &Element, data: &[u8], order: ByteOrder) -> Option<usize> {
    let mut size = 0_usize;
    for property in &element.properties {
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

/// The usual face: a one-byte 3, then three little-endian indices, amid values of fixed size.
struct TriangleRecord {
    list_offset: usize,
    size: usize,
    index: Scalar,
}

impl TriangleRecord {
    fn of(element: &Element, order: ByteOrder) -> Option<Self> {
        let mut lists = element.properties.iter().enumerate().filter(|(_, it)| it.list.is_some());
        let (at, list) = lists.next()?;
        let is_usual = list.role == Role::Polygon && list.list?.size() == 1;
        (is_usual && order == ByteOrder::Little && lists.next().is_none()).then(|| Self {
            list_offset: scalars_size(&element.properties[..at]),
            size: scalars_size(&element.properties) + 1 + 3 * list.scalar.size(),
            index: list.scalar,
        })
    }

    /// Decodes up to `most` records, as long as they are triangles. Returns how many.
    fn decode_run(&self, data: &[u8], most: usize, triangles: &mut Vec<[u32; 3]>) -> usize {
        match self.index {
            // A negative index becomes one past any mesh's end.
            Scalar::I32 | Scalar::U32 => self.run(data, most, triangles, u32::from_le_bytes),
            Scalar::U16 => self.run(data, most, triangles, |it| u16::from_le_bytes(it).into()),
            Scalar::I16 => self.run(data, most, triangles, |it| i16::from_le_bytes(it) as u32),
            _ => 0,
        }
    }

    fn run<const N: usize>(
        &self,
        data: &[u8],
        most: usize,
        triangles: &mut Vec<[u32; 3]>,
        index: impl Fn([u8; N]) -> u32,
    ) -> usize {
        let lists = data.chunks_exact(self.size).map(|it| &it[self.list_offset..][..1 + 3 * N]);
        let count = lists.clone().take(most).take_while(|list| list[0] == 3).count();
        let corner = |list: &[u8], at: usize| index(array(&list[1 + at * N..]));
        triangles.extend(lists.take(count).map(|it| [corner(it, 0), corner(it, 1), corner(it, 2)]));
        count
    }
}
