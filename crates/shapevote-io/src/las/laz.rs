//! LAZ, Isenburg's compression of LAS: its chunks, checked and then unpacked on all threads.

use std::io::Cursor;

use las::raw::{Header, Vlr};
use laz::laszip::ChunkTable;
use laz::record::{
    LayeredPointRecordDecompressor, RecordDecompressor, SequentialPointRecordDecompressor,
};
use laz::{DecompressionSelection, LazItem, LazItemRecordBuilder, LazItemType, LazVlr};
use rayon::prelude::*;
use shapevote_geometry::PointCloud;

use super::{COMPRESSED, Records};
use crate::binary::array;
use crate::error::contained;
use crate::{Error, memory};

/// Even a regular grid packs far fewer points than this into a byte.
const MOST_POINTS_A_BYTE: usize = 1024;

/// The code of the first LASzip, whose points are one stream with no table of chunks.
const UNCHUNKED: [u8; 2] = [1, 0];

/// The packed bytes of a run of points, and their number.
type Chunk<'a> = (&'a [u8], usize);

fn damaged(what: &str) -> Error {
    Error::Malformed(format!("this is no valid LAZ file: {what}"))
}

pub(super) fn read(
    bytes: &[u8],
    header: &Header,
    records: &Records,
) -> Result<Vec<[f64; 3]>, Error> {
    let (start, count) = (header.offset_to_point_data as usize, records.count);
    if start > bytes.len() || count / MOST_POINTS_A_BYTE > bytes.len() {
        return Err(Error::Truncated(format!("it is too short for its {count} points")));
    }
    Error::check_limit("points", count, PointCloud::MAX_POINTS)?;
    if count == 0 {
        return Ok(Vec::new());
    }
    let description = description(&bytes[header.header_size.into()..start])?;
    let vlr = LazVlr::from_buffer(&description).map_err(|error| damaged(&error.to_string()))?;
    check_items(&vlr, header.point_data_record_format & !COMPRESSED, records.size)?;
    let chunks = match description.starts_with(&UNCHUNKED) {
        true => vec![(&bytes[start..], count)],
        false => contained(|| chunks(bytes, start, &vlr, count))?,
    };
    let mut points = memory::zeros(count)?;
    let mut rest = points.as_mut_slice();
    let jobs =
        chunks.into_iter().map(|(packed, count)| Some((packed, rest.split_off_mut(..count)?)));
    let jobs = jobs.collect::<Option<Vec<_>>>().filter(|_| rest.is_empty());
    let jobs =
        jobs.ok_or_else(|| damaged("its chunks do not hold the points that its header counts"))?;
    let unpack = |(packed, points)| contained(|| unpack(packed, vlr.items(), records, points));
    jobs.into_par_iter().map(unpack).reduce(|| Ok(()), Result::and)?;
    Ok(points)
}

/// The content of LASzip's own among the variable-length records.
fn description(mut records: &[u8]) -> Result<Vec<u8>, Error> {
    let mut records = std::iter::from_fn(|| Vlr::read_from(&mut records, false).ok());
    let own = records.find(|it| {
        it.record_id == LazVlr::RECORD_ID && it.user_id.starts_with(LazVlr::USER_ID.as_bytes())
    });
    Ok(own.ok_or_else(|| damaged("it does not say how it is compressed"))?.data)
}

/// The decoder trusts that the compressed fields are those of the point format.
fn check_items(vlr: &LazVlr, format: u8, size: usize) -> Result<(), Error> {
    let extra = vlr.items().last().map_or(0, |last| match last.item_type() {
        LazItemType::Byte(count) | LazItemType::Byte14(count) => count,
        _ => 0,
    });
    let expected = LazItemRecordBuilder::default_for_point_format_id(format, extra);
    let fields =
        |items: &[LazItem]| items.iter().map(|it| (it.item_type(), it.size())).collect::<Vec<_>>();
    let total: usize = vlr.items().iter().map(|item| usize::from(item.size())).sum();
    match expected.is_ok_and(|items| fields(&items) == fields(vlr.items())) && total == size {
        true => Ok(()),
        false => Err(damaged("its compressed fields are not those of its point format")),
    }
}

fn chunks<'a>(
    bytes: &'a [u8],
    start: usize,
    vlr: &LazVlr,
    count: usize,
) -> Result<Vec<Chunk<'a>>, Error> {
    let cut = || Error::Truncated("its table of chunks is missing".into());
    let (&place, _) = bytes[start..].split_first_chunk().ok_or_else(cut)?;
    // A writer that could not seek puts the table's place at the end.
    let place = if place == [0xff; 8] { *bytes.last_chunk().ok_or_else(cut)? } else { place };
    let place = u64::from_le_bytes(place).try_into().unwrap_or(usize::MAX);
    let table = bytes.get(place..).filter(|table| table.len() >= 8).ok_or_else(cut)?;
    let mut packed = bytes.get(start + 8..place).ok_or_else(cut)?;
    // Each chunk starts with one point as it is, and only the last may be empty.
    let stated = u32::from_le_bytes(array(&table[4..])) as usize;
    if stated > packed.len() / super::SHORTEST_RECORD + 1 {
        return Err(damaged("it counts more chunks than it can hold"));
    }
    check_stream(&table[8..])?;
    let is_variable = vlr.uses_variable_size_chunks();
    let table = ChunkTable::read(&mut Cursor::new(table), is_variable).map_err(|_| cut())?;
    let (mut chunks, mut left) = (Vec::new(), count);
    for entry in table.as_ref() {
        let bytes = packed.split_off(..entry.byte_count as usize);
        let bytes = bytes.ok_or_else(|| damaged("a chunk runs past the end"))?;
        let count = if is_variable {
            entry.point_count as usize
        } else {
            left.min(vlr.chunk_size() as usize)
        };
        left = left.saturating_sub(count);
        // What is too short for a point is an empty chunk, with which some writers end.
        if count > 0 || bytes.len() >= vlr.items_size() as usize + 4 && !is_variable {
            chunks.push((bytes, count));
        }
    }
    Ok(chunks)
}

/// An arithmetic code lies below its first interval's end. The decoder trusts that, and else indexes
/// past its tables.
fn check_stream(stream: &[u8]) -> Result<(), Error> {
    if stream.starts_with(&[0xff; 4]) {
        Err(damaged("a stream is no arithmetic code"))
    } else {
        Ok(())
    }
}

/// The number of layers that the point formats from 6 on split a field into.
fn layers(item: &LazItem) -> usize {
    match item.item_type() {
        LazItemType::Point14 => 9,
        LazItemType::RGBNIR14 => 2,
        LazItemType::RGB14 | LazItemType::WavePacket14 => 1,
        LazItemType::Byte14(count) => count.into(),
        _ => 0,
    }
}

fn unpack(
    packed: &[u8],
    items: &Vec<LazItem>,
    records: &Records,
    points: &mut [[f64; 3]],
) -> Result<(), Error> {
    let misfit =
        || damaged("a chunk is damaged, or does not hold the points that the header counts");
    let source = Cursor::new(packed);
    let mut decoder: Box<dyn RecordDecompressor<_>> = match items.iter().map(layers).sum() {
        0 => {
            check_stream(packed.get(records.size..).unwrap_or_default())?;
            Box::new(SequentialPointRecordDecompressor::new(source))
        }
        layers => {
            // The first point is followed by the count, and by sizes that the decoder would allocate.
            let (numbers, _) = packed.get(records.size..).unwrap_or_default().as_chunks();
            let mut numbers = numbers.iter().map(|&bytes| u64::from(u32::from_le_bytes(bytes)));
            if numbers.next() != Some(points.len() as u64) {
                return Err(misfit());
            }
            let mut rest = packed.get(records.size + 4 * (1 + layers)..).ok_or_else(misfit)?;
            for size in numbers.take(layers) {
                check_stream(rest.split_off(..size as usize).ok_or_else(misfit)?)?;
            }
            Box::new(LayeredPointRecordDecompressor::new(source))
        }
    };
    decoder.set_fields_from(items).map_err(|error| damaged(&error.to_string()))?;
    decoder.set_selection(DecompressionSelection::base().decompress_z().decompress_flags());
    let mut record = vec![0; records.size];
    for point in points.chunks_mut(1) {
        decoder.decompress_next(&mut record).map_err(|_| misfit())?;
        records.decode(&record, point);
    }
    // LAZ has no checksum, but a decoder that has gone astray hardly ends where the chunk does.
    if decoder.get().position() == packed.len() as u64 { Ok(()) } else { Err(misfit()) }
}
