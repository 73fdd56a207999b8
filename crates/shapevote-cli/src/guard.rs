//! Keeps a slip of `-o` from destroying a file.

use std::path::Path;

use anyhow::{Context, Result};
use same_file::is_same_file;
use shapevote::io::{CameraFile, Format};
use shapevote::library::EMBEDDING_LEN;

use crate::output::usage_error;
use crate::{inputs, recognition};

/// Where a PNG file has its bit depth and colour type, and what they are for depth.
const PNG_PIXEL_TYPE: std::ops::Range<usize> = 24..26;
const SIXTEEN_BIT_GREY: &[u8] = &[16, 0];

/// The line by which `io::write_coloured_ply` marks its files.
const EXPORT_COMMENT: &str = "comment coloured by shapevote";

/// What a command is about to write.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FileKind {
    Library,
    /// The PLY of `detect --export`.
    Export,
    /// The NPY of `embed`.
    Embeddings,
    /// A PNG to look at.
    Picture,
    /// A 16-bit PNG. Its camera file is checked with it.
    DepthImage,
    Camera,
}

impl FileKind {
    fn name(self) -> &'static str {
        match self {
            Self::Library => "a library",
            Self::Export => "posed models",
            Self::Embeddings => "embeddings",
            Self::Picture => "a PNG picture",
            Self::DepthImage => "a PNG depth image",
            Self::Camera => "a camera file",
        }
    }

    fn format(self) -> Option<Format> {
        match self {
            Self::Library | Self::Camera => None,
            Self::Export => Some(Format::Ply),
            Self::Embeddings => Some(Format::Npy),
            Self::Picture | Self::DepthImage => Some(Format::Png),
        }
    }

    fn describes(self, path: &Path, head: &[u8]) -> bool {
        let has_format = Format::from_signature(head) == self.format();
        let is_depth = head.get(PNG_PIXEL_TYPE) == Some(SIXTEEN_BIT_GREY);
        let header = String::from_utf8_lossy(&head[..head.len().min(128)]);
        match self {
            Self::Library => recognition::is_library(head),
            Self::Camera => CameraFile::read(path).is_ok(),
            Self::Picture => has_format && !is_depth,
            Self::DepthImage => has_format && is_depth,
            // Users' own shapes come in these formats too, so the format alone does not tell.
            Self::Export => has_format && header.contains(EXPORT_COMMENT),
            Self::Embeddings => has_format && header.contains(&format!(", {EMBEDDING_LEN}")),
        }
    }
}

/// Fails, as wrong usage, unless `kind` may be written to `path`. Call it before the work starts.
///
/// The path must not be one of the `inputs` (or the camera file beside one), a file of another
/// kind, or named like one, and its folder must exist.
pub(crate) fn check_output(
    path: &Path,
    kind: FileKind,
    inputs: impl IntoIterator<Item: AsRef<Path>>,
) -> Result<()> {
    let mut read = Vec::new();
    for input in inputs {
        if matches!(Format::from_path(&input), Some(Format::Png | Format::Tiff | Format::Npy)) {
            read.push(CameraFile::path_beside(&input));
        }
        read.push(input.as_ref().to_owned());
    }
    check(path, kind, &read)?;
    if kind == FileKind::DepthImage {
        check(&CameraFile::path_beside(path), FileKind::Camera, &read)?;
    }
    Ok(())
}

fn check(path: &Path, kind: FileKind, inputs: &[impl AsRef<Path>]) -> Result<()> {
    let refuse = |reason: &str| {
        Err(usage_error(format!("cannot write {} to {}: {reason}", kind.name(), path.display())))
    };
    if path.is_dir() {
        return refuse("it is a folder; name a file");
    }
    if path.parent().is_some_and(|folder| folder != Path::new("") && !folder.is_dir()) {
        return refuse("its folder does not exist; create it first");
    }
    let is_input = |input: &Path| input.is_file() && is_same_file(path, input).unwrap_or(false);
    if path.is_file() && inputs.iter().any(|input| is_input(input.as_ref())) {
        return refuse("it is one of the inputs; choose another name");
    }
    let head = inputs::head(path).with_context(|| path.display().to_string())?;
    if !head.is_empty() && !kind.describes(path, &head) {
        return refuse("it is a file of another kind; choose another name, or delete it first");
    }
    // Files of all kinds are called `.bin`.
    let named = Format::from_path(path).filter(|&format| format != Format::Kitti);
    if named.is_some_and(|format| Some(format) != kind.format()) {
        return refuse("its extension is that of another format; choose another name");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use shapevote::{Camera, DepthImage, io};

    use super::*;
    use crate::canvas::Canvas;

    #[test]
    fn only_a_new_file_or_an_unread_one_of_the_same_kind_may_be_written() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let path = |name: &str| folder.path().join(name);
        let image = DepthImage::new(Camera::centred([1, 1], 9.0)?, vec![1.0])?;
        io::write_depth_png(path("scan.png"), &image)?;
        io::write_depth_png(path("old.png"), &image)?;
        io::write_ply(path("part.ply"), &image.clone().into())?;
        io::write_coloured_ply(path("old.ply"), &image.into(), &[[0; 3]])?;
        io::write_npy(path("cloud.npy"), &vec![0.0; 3 * EMBEDDING_LEN], 3)?;
        io::write_npy(path("old.npy"), &vec![0.0; 3 * EMBEDDING_LEN], EMBEDDING_LEN)?;
        Canvas::new([1, 1])?.save(&path("photo.png"))?;
        std::fs::hard_link(path("scan.png"), path("link.png"))?;
        std::fs::write(path("notes.json"), "{}")?;
        for (name, kind, refusal) in [
            ("new.shapes", FileKind::Library, None),
            ("old.ply", FileKind::Export, None),
            ("part.ply", FileKind::Export, Some("another kind")),
            ("old.npy", FileKind::Embeddings, None),
            ("cloud.npy", FileKind::Embeddings, Some("another kind")),
            ("old.png", FileKind::DepthImage, None),
            ("photo.png", FileKind::Picture, None),
            ("./scan.png", FileKind::DepthImage, Some("one of the inputs")),
            ("link.png", FileKind::DepthImage, Some("one of the inputs")),
            ("scan.depth", FileKind::DepthImage, Some("scan.json: it is one of the inputs")),
            ("notes.png", FileKind::DepthImage, Some("notes.json: it is a file of another kind")),
            ("old.ply", FileKind::Library, Some("another kind")),
            ("old.png", FileKind::Picture, Some("another kind")),
            ("photo.png", FileKind::DepthImage, Some("another kind")),
            ("new.stl", FileKind::Export, Some("another format")),
            ("absent/new.npy", FileKind::Embeddings, Some("does not exist")),
            (".", FileKind::Embeddings, Some("a folder")),
        ] {
            match (check_output(&path(name), kind, [path("scan.png")]), refusal) {
                (Ok(()), None) => {}
                (Err(error), Some(reason)) if error.to_string().contains(reason) => {}
                (result, _) => panic!("{name} as {}: {result:?}", kind.name()),
            }
        }
        Ok(())
    }
}
