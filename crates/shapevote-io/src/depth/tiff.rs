use std::io::Cursor;

use shapevote_geometry::Camera;
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::Tag;
use tiff::{ColorType, TiffError};

use super::{Pixels, not_depth};
use crate::Error;
use crate::fields::Fields;

/// LZW, with its codes of 12 bits for up to 4,096 bytes, packs no tighter than this.
const BEST_RATIO: usize = 2731;

pub(crate) fn read(bytes: &[u8]) -> Result<Pixels, Error> {
    let mut decoder = Decoder::new(Cursor::new(bytes)).map_err(explain)?;
    let bits = match decoder.colortype().map_err(explain)? {
        ColorType::Gray(bits @ (16 | 32 | 64)) => usize::from(bits),
        ColorType::Gray(_) => return Err(not_depth("a TIFF of 8-bit or coarser grey")),
        _ => return Err(not_depth("a TIFF of several channels or of colours")),
    };
    // The decoder would turn such values upside down.
    if decoder.get_tag_u32(Tag::PhotometricInterpretation).ok() == Some(0) {
        return Err(not_depth("a TIFF in which 0 is white"));
    }
    let (width, height) = decoder.dimensions().map_err(explain)?;
    let size = [width as usize, height as usize];
    let count = size[0].saturating_mul(size[1]);
    Error::check_limit("pixels", count, Camera::MAX_PIXELS)?;
    if count * (bits / 8) > bytes.len().saturating_mul(BEST_RATIO) {
        return Err(Error::Truncated(format!("it is too short for its {count} pixels")));
    }
    Pixels::check_memory(count)?;
    let mark = no_data_mark(&mut decoder)?;
    let mut limits = Limits::default();
    limits.decoding_buffer_size = limits.decoding_buffer_size.max(count * (bits / 8));
    limits.intermediate_buffer_size = limits.intermediate_buffer_size.max(bytes.len());
    let values = match decoder.with_limits(limits).read_image().map_err(explain)? {
        DecodingResult::F32(values) => values,
        DecodingResult::F16(values) => convert(values, f32::from),
        DecodingResult::F64(values) => convert(values, |value| value as f32),
        DecodingResult::U16(values) => convert(values, f32::from),
        DecodingResult::I16(values) => convert(values, f32::from),
        DecodingResult::U32(values) => convert(values, |value| value as f32),
        DecodingResult::I32(values) => convert(values, |value| value as f32),
        _ => {
            return Err(Error::Unsupported("its pixel type is not read: save it as floats".into()));
        }
    };
    Ok(Pixels { size, values }.without(mark))
}

/// GDAL's tag holds the value as text.
fn no_data_mark(decoder: &mut Decoder<Cursor<&[u8]>>) -> Result<Option<f32>, Error> {
    let Some(tag) = decoder.find_tag(Tag::GdalNodata).map_err(explain)? else { return Ok(None) };
    let text = tag.into_string().map_err(explain)?;
    let mark = Fields::new(text.as_bytes()).number();
    let mark = mark.map_err(|problem| Error::Malformed(format!("in GDAL_NODATA, {problem}")))?;
    Ok(Some(mark as f32))
}

fn convert<T>(values: Vec<T>, to_single: impl Fn(T) -> f32) -> Vec<f32> {
    values.into_iter().map(to_single).collect()
}

fn explain(error: TiffError) -> Error {
    match error {
        TiffError::IoError(error) if error.kind() == std::io::ErrorKind::UnexpectedEof => {
            Error::Truncated("the data ends inside the image".into())
        }
        TiffError::UnsupportedError(what) => {
            Error::Unsupported(format!("{what}: save it uncompressed, or with Deflate or LZW"))
        }
        other => Error::Malformed(format!("this is no valid TIFF file: {other}")),
    }
}
