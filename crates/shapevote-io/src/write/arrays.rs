use std::io::{self, Write};
use std::path::Path;

use shapevote_geometry::DepthImage;

use super::write_atomically;
use crate::npy::header::SIGNATURE;
use crate::{CameraFile, Error};

/// Writes a 16-bit PNG, with 0 for no reading, and its [`CameraFile`] beside it.
///
/// Whole depths up to 65,535 are stored as they are. Otherwise `depth_scale` makes the farthest
/// depth 65,535, which keeps the most detail.
pub fn write_depth_png(path: impl AsRef<Path>, image: &DepthImage) -> Result<(), Error> {
    let camera_path = CameraFile::path_beside(&path);
    if camera_path == path.as_ref() {
        let problem = "a depth image cannot have the extension json, which its camera file takes";
        return Err(Error::InvalidArgument(problem.into()));
    }
    let (camera, depths) = (image.camera(), image.depths());
    let depth_scale = if depths.iter().all(|&depth| f32::from(depth as u16) == depth) {
        1.0
    } else {
        f64::from(depths.iter().copied().fold(0.0, f32::max)) / f64::from(u16::MAX)
    };
    let sample = |&depth: &f32| {
        let rounded = (f64::from(depth) / depth_scale + 0.5) as u16;
        rounded.max(u16::from(depth > 0.0)).to_be_bytes()
    };
    let samples: Vec<_> = depths.iter().map(sample).collect();
    write_atomically(&path, |file| {
        let mut encoder = png::Encoder::new(file, camera.width() as u32, camera.height() as u32);
        encoder.set_depth(png::BitDepth::Sixteen);
        encoder.set_compression(png::Compression::Fast);
        // The command line replaces no depth image or camera file without these marks.
        encoder.add_text_chunk("Software".into(), "shapevote".into())?;
        let mut writer = encoder.write_header()?;
        writer.write_image_data(samples.as_flattened())?;
        Ok(writer.finish()?)
    })?;
    let ([fx, fy], [cx, cy]) = (camera.focal(), camera.centre());
    let json = serde_json::json!({
        "cam_K": [fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0],
        "depth_scale": depth_scale,
        "width": camera.width(),
        "height": camera.height(),
        "written_by": "shapevote",
    });
    write_atomically(camera_path, |file| writeln!(file, "{json}"))
}

/// Writes `values`, row by row, as a NumPy `float32` matrix with this many `columns`.
///
/// Fails unless the values make whole rows.
pub fn write_npy(path: impl AsRef<Path>, values: &[f32], columns: usize) -> Result<(), Error> {
    if columns == 0 || !values.len().is_multiple_of(columns) {
        let problem = format!("{} values make no whole rows of {columns}", values.len());
        return Err(Error::InvalidArgument(problem));
    }
    write_atomically(path, |file| encode_npy(file, values, columns))
}

fn encode_npy(file: &mut dyn Write, values: &[f32], columns: usize) -> io::Result<()> {
    // The data starts at a multiple of 64 bytes, and any two counts fit in this.
    const HEADER: u16 = 128 - 10;
    let rows = values.len() / columns;
    let header =
        format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({rows}, {columns}), }}");
    file.write_all(&[SIGNATURE, &[1, 0], &HEADER.to_le_bytes()].concat())?;
    writeln!(file, "{header:width$}", width = usize::from(HEADER) - 1)?;
    values.iter().try_for_each(|value| file.write_all(&value.to_le_bytes()))
}
