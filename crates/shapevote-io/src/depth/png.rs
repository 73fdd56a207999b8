use std::io::Cursor;

use png::{BitDepth, ColorType, Decoder, DecodingError};
use shapevote_geometry::Camera;

use super::{Pixels, not_depth};
use crate::Error;

/// Deflate packs no tighter than this.
const BEST_RATIO: usize = 1032;

/// Whether a file that starts with `head` has the pixel type of a depth image.
pub(crate) fn holds_depth(head: &[u8]) -> bool {
    Decoder::new(Cursor::new(head)).read_header_info().is_ok_and(|info| check_type(info).is_ok())
}

/// Whether a file that starts with `head` is a colour picture, as textures and photos are.
pub(crate) fn holds_colours(head: &[u8]) -> bool {
    let is_grey = |colour| matches!(colour, ColorType::Grayscale | ColorType::GrayscaleAlpha);
    Decoder::new(Cursor::new(head)).read_header_info().is_ok_and(|info| !is_grey(info.color_type))
}

fn check_type(info: &png::Info) -> Result<(), Error> {
    match (info.color_type, info.bit_depth) {
        (ColorType::Grayscale, BitDepth::Sixteen) => Ok(()),
        (ColorType::Grayscale, _) => Err(not_depth("a PNG of 8-bit or coarser grey")),
        (ColorType::GrayscaleAlpha, _) => Err(not_depth("a PNG with transparency")),
        _ => Err(not_depth("a colour PNG")),
    }
}

pub(crate) fn read(bytes: &[u8]) -> Result<Pixels, Error> {
    let mut decoder = Decoder::new(Cursor::new(bytes));
    let info = decoder.read_header_info().map_err(explain)?;
    check_type(info)?;
    let size = [info.width as usize, info.height as usize];
    let count = size[0].saturating_mul(size[1]);
    Error::check_limit("pixels", count, Camera::MAX_PIXELS)?;
    if 2 * count > bytes.len().saturating_mul(BEST_RATIO) {
        return Err(Error::Truncated(format!("it is too short for its {count} pixels")));
    }
    Pixels::check_memory(count)?;
    let mut samples = vec![0; 2 * count];
    let mut reader = decoder.read_info().map_err(explain)?;
    reader.next_frame(&mut samples).map_err(explain)?;
    let value = |sample: &[u8; 2]| f32::from(u16::from_be_bytes(*sample));
    let pixels = Pixels { size, values: samples.as_chunks().0.iter().map(value).collect() };
    // The one grey that is declared transparent is how GDAL marks no data in a PNG.
    Ok(pixels.without(reader.info().trns.as_ref().and_then(|it| it.first_chunk()).map(value)))
}

fn explain(error: DecodingError) -> Error {
    match error {
        DecodingError::IoError(_) => Error::Truncated("the data ends inside the image".into()),
        other => Error::Malformed(format!("this is no valid PNG file: {other}")),
    }
}
