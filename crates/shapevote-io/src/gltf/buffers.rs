//! From accessors to their numbers.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::document::{Accessor, Document, item};
use crate::binary::{ByteOrder, Column, Scalar};
use crate::error::{in_file, quoted};
use crate::{Error, memory};

/// Loads each buffer when it is first needed, so that those of animations may be missing.
pub(super) struct Buffers<'a> {
    document: &'a Document,
    /// The binary chunk of a GLB.
    embedded: Option<&'a [u8]>,
    folder: Option<&'a Path>,
    loaded: Vec<OnceCell<Cow<'a, [u8]>>>,
}

impl<'a> Buffers<'a> {
    pub(super) fn new(
        document: &'a Document,
        embedded: Option<&'a [u8]>,
        folder: Option<&'a Path>,
    ) -> Self {
        Self { document, embedded, folder, loaded: vec![OnceCell::new(); document.buffers.len()] }
    }

    /// The elements of an accessor, which must have `N` numbers each.
    pub(super) fn read<const N: usize>(&self, index: usize) -> Result<Vec<[f64; N]>, Error> {
        let accessor = item(&self.document.accessors, index, "accessor")?;
        let Accessor { count, component_type, .. } = *accessor;
        if ![(1, "SCALAR"), (3, "VEC3"), (4, "VEC4"), (16, "MAT4")].contains(&(N, &accessor.kind)) {
            return Err(Error::Malformed(format!(
                "accessor {index} has the wrong type for its use"
            )));
        }
        let mut elements = match accessor.buffer_view {
            Some(view) => self.decode(view, accessor.byte_offset, component_type, count)?,
            None => Vec::new(),
        };
        if let Some(sparse) = &accessor.sparse {
            let (at, to) = (&sparse.indices, &sparse.values);
            let places =
                self.decode(at.buffer_view, at.byte_offset, at.component_type, sparse.count)?;
            let values =
                self.decode(to.buffer_view, to.byte_offset, component_type, sparse.count)?;
            // With no view, the rest are zeros. A shape has few such vertices.
            if count <= 16 * sparse.count {
                elements.resize(count, [0.0; N]);
            }
            for ([place], value) in places.into_iter().zip(values) {
                *elements.get_mut(place as usize).ok_or_else(|| no_data(index))? = value;
            }
        }
        if elements.len() < count {
            return Err(no_data(index));
        }
        if let (true, Some(largest)) = (accessor.normalized, largest(scalar(component_type)?)) {
            elements.as_flattened_mut().iter_mut().for_each(|it| *it = (*it / largest).max(-1.0));
        }
        Ok(elements)
    }

    fn decode<const N: usize>(
        &self,
        view: usize,
        offset: usize,
        component_type: u32,
        count: usize,
    ) -> Result<Vec<[f64; N]>, Error> {
        let (view, scalar) =
            (item(&self.document.buffer_views, view, "buffer view")?, scalar(component_type)?);
        let size = N * scalar.size();
        // Some writers give 0 for tightly packed.
        let stride = view.byte_stride.filter(|&stride| stride > 0).unwrap_or(size);
        let data = self.buffer(view.buffer)?.get(view.byte_offset..);
        let data = data.and_then(|data| data.get(..view.byte_length)).ok_or_else(|| {
            Error::Truncated(format!("buffer {} is shorter than its views", view.buffer))
        })?;
        let end = count.saturating_sub(1).saturating_mul(stride).saturating_add(offset);
        if stride < size || end.saturating_add(size) > data.len() {
            return Err(Error::Malformed("an accessor does not fit its buffer view".into()));
        }
        let columns: [_; N] = std::array::from_fn(|at| Column {
            offset: offset + at * scalar.size(),
            stride,
            scalar,
            order: ByteOrder::Little,
        });
        memory::check(count, size_of::<[f64; N]>())?;
        Ok((0..count).map(|element| columns.map(|column| column.get(data, element))).collect())
    }

    fn buffer(&self, index: usize) -> Result<&[u8], Error> {
        let cell = item(&self.loaded, index, "buffer")?;
        if let Some(bytes) = cell.get() {
            return Ok(bytes);
        }
        let bytes = match (&self.document.buffers[index].uri, self.embedded) {
            (Some(uri), _) => self.load(uri)?.into(),
            (None, Some(embedded)) if index == 0 => embedded.into(),
            (None, _) => return Err(Error::Malformed(format!("buffer {index} has no data"))),
        };
        Ok(cell.get_or_init(|| bytes))
    }

    fn load(&self, uri: &str) -> Result<Vec<u8>, Error> {
        if let Some((_, data)) = uri.strip_prefix("data:").and_then(|it| it.split_once(";base64,"))
        {
            let bytes = STANDARD_NO_PAD.decode(data.trim_end_matches('='));
            return bytes
                .map_err(|error| Error::Malformed(format!("a buffer is damaged: {error}")));
        }
        let name = percent_encoding::percent_decode_str(uri).decode_utf8_lossy().replace('\\', "/");
        let is_relative = !name.contains(':') && !name.starts_with('/');
        let path = self.folder.filter(|_| is_relative).map(|folder| folder.join(&name));
        let path = path.filter(|path| path.is_file()).ok_or_else(|| {
            let uri = quoted(uri);
            Error::Unsupported(format!(
                "its buffer {uri} is no file beside it: copy that too, or export GLB"
            ))
        })?;
        in_file(&path, || Ok(std::fs::read(&path)?))
    }
}

fn no_data(accessor: usize) -> Error {
    Error::Malformed(format!("accessor {accessor} lacks data for its elements"))
}

fn scalar(component_type: u32) -> Result<Scalar, Error> {
    Ok(match component_type {
        5120 => Scalar::I8,
        5121 => Scalar::U8,
        5122 => Scalar::I16,
        5123 => Scalar::U16,
        5125 => Scalar::U32,
        5126 => Scalar::F32,
        other => return Err(Error::Malformed(format!("{other} is no component type"))),
    })
}

/// The integer that stands for 1 when normalised.
fn largest(scalar: Scalar) -> Option<f64> {
    match scalar {
        Scalar::I8 => Some(i8::MAX.into()),
        Scalar::U8 => Some(u8::MAX.into()),
        Scalar::I16 => Some(i16::MAX.into()),
        Scalar::U16 => Some(u16::MAX.into()),
        _ => None,
    }
}
