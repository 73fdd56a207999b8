use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use shapevote_geometry::Shape;

use crate::depth::{self, Pixels};
use crate::error::in_file;
use crate::format::{check_not_placeholder, decode_text};
use crate::input::{HEAD, Input};
use crate::{
    CameraFile, Columns, Error, Format, kitti, memory, npy, obj, off, pcd, ply, stl, table,
};

/// What a file does not say of itself.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct ReadOptions {
    /// The camera of depth images. Without it or `camera_path`, each needs its own camera file.
    pub camera: Option<CameraFile>,
    /// A camera file for all depth images, if there is no `camera`. It is read for each image, so it
    /// may list cameras by image number, as BOP does, or by size, as RealSense Viewer does.
    pub camera_path: Option<PathBuf>,
    /// The depth that a pixel value of 1 stands for. It overrides the camera's.
    pub depth_scale: Option<f64>,
    /// The columns of text points. Without it, a header names them, or they are plain to see.
    pub columns: Option<Columns>,
}

/// Reads a cloud, a mesh or a depth image, in any [`Format`].
///
/// The extension tells the format or, if it is unknown, the first bytes do. A file with faces
/// gives a mesh. A depth image needs a [`CameraFile`] beside it. Large files are streamed, and
/// parsed on the caller's rayon pool.
///
/// Fails, naming the file and the cause, if it is damaged, ambiguous, empty or past a limit.
pub fn read(path: impl AsRef<Path>) -> Result<Shape, Error> {
    read_with_options(path, &ReadOptions::default())
}

/// Like [`read`], with options.
pub fn read_with_options(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Shape, Error> {
    let path = path.as_ref();
    in_file(path, || {
        if path.is_dir() {
            // If it cannot be listed, that is the cause to name.
            path.read_dir()?;
            return Err(Error::Unsupported("this is a folder: name the files in it".into()));
        }
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        let context = Context { path: Some(path), options };
        let parse = |input: &mut Input| {
            let head = input.peek(HEAD)?;
            let format = Format::of_file(path, head)?;
            context.parse(input, format)
        };
        if metadata.is_file() {
            parse(&mut Input::new(&file, metadata.len().try_into().unwrap_or(usize::MAX)))
        } else {
            let bytes = read_to_end(file)?;
            parse(&mut Input::new(&bytes, bytes.len()))
        }
    })
}

/// Like [`read`], from memory. A depth image needs the camera in `options`.
///
/// ```
/// use shapevote_geometry::Shape;
/// use shapevote_io::{Format, ReadOptions, read_bytes};
///
/// let pcd = b"FIELDS x y z\nPOINTS 2\nDATA ascii\n1 2 3\n4 5 6\n";
/// let shape = read_bytes(pcd, Format::Pcd, &ReadOptions::default())?;
/// assert!(matches!(shape, Shape::Cloud(cloud) if cloud.len() == 2));
/// # Ok::<(), shapevote_io::Error>(())
/// ```
pub fn read_bytes(bytes: &[u8], format: Format, options: &ReadOptions) -> Result<Shape, Error> {
    Context { path: None, options }.parse(&mut Input::new(&bytes, bytes.len()), format)
}

/// Like [`read_bytes`], from all that `reader` gives.
pub fn read_from(reader: impl Read, format: Format, options: &ReadOptions) -> Result<Shape, Error> {
    read_bytes(&read_to_end(reader)?, format, options)
}

fn read_to_end(mut reader: impl Read) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// What lies outside the file.
struct Context<'a> {
    path: Option<&'a Path>,
    options: &'a ReadOptions,
}

impl Context<'_> {
    fn parse(&self, input: &mut Input, format: Format) -> Result<Shape, Error> {
        // These may start with anything, a byte-order mark included.
        if format == Format::Stl && stl::is_binary(input)? {
            return stl::read(input);
        } else if format == Format::Kitti {
            return self.dispatch(input, format);
        }
        match encoding_rs::Encoding::for_bom(input.peek(3)?) {
            Some((encoding, mark)) if encoding == encoding_rs::UTF_8 => input.consume(mark),
            Some(_) => {
                memory::check(input.remaining(), 3)?;
                let text = decode_text(input.take_all()?);
                return self.dispatch(&mut Input::new(&text.as_bytes(), text.len()), format);
            }
            None => {}
        }
        self.dispatch(input, format)
    }

    fn dispatch(&self, input: &mut Input, format: Format) -> Result<Shape, Error> {
        check_not_placeholder(input.peek(HEAD)?)?;
        match format {
            Format::Ply => ply::read(input),
            Format::Pcd => pcd::read(input),
            Format::Off => off::read(input),
            Format::Obj => obj::read(input),
            Format::Stl => stl::read(input),
            Format::TextPoints => table::read(input, self.options.columns.as_ref()),
            Format::Kitti => kitti::read(input),
            Format::Npy => match npy::read(input)? {
                npy::Array::Points(parts) => parts.into_shape(),
                npy::Array::Depths(pixels) => self.depth_image(pixels),
            },
            Format::Png => self.depth_image(depth::png::read(input.take_all()?)?),
            #[cfg(feature = "tiff")]
            Format::Tiff => self.depth_image(depth::tiff::read(input.take_all()?)?),
            #[cfg(feature = "gltf")]
            Format::Gltf => crate::gltf::read(input.take_all()?, self.path.and_then(Path::parent)),
            #[cfg(feature = "las")]
            Format::Las => crate::las::read(input),
            #[cfg(feature = "step")]
            Format::Step => crate::step::read(input.take_all()?),
            #[cfg(feature = "3mf")]
            Format::ThreeMf => crate::three_mf::read(input.take_all()?),
            #[cfg(feature = "e57")]
            Format::E57 => crate::e57::read(input.take_all()?),
            #[allow(unreachable_patterns, reason = "a build with every feature leaves none out")]
            _ => Err(Error::needs_feature(&match format {
                Format::ThreeMf => "3mf".into(),
                Format::Las => "las`, or for LAZ `laz".into(),
                _ => format!("{format:?}").to_lowercase(),
            })),
        }
    }

    fn depth_image(&self, pixels: Pixels) -> Result<Shape, Error> {
        Ok(depth::to_image(pixels, self.path, self.options)?.into())
    }
}
