//! Keeps a slip of `-o` from destroying a file.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use same_file::is_same_file;
use shapevote::io::{CameraFile, Format};
use shapevote::library::EMBEDDING_LEN;

use crate::inputs;
use crate::output::usage_error;

/// Where a PNG file has its bit depth and colour type, and what they are for depth.
const PNG_PIXEL_TYPE: std::ops::Range<usize> = 24..26;
const SIXTEEN_BIT_GREY: &[u8] = &[16, 0];

/// The line by which `io::write_coloured_ply` marks its files.
const EXPORT_COMMENT: &str = "comment coloured by shapevote";

/// The text chunk in every PNG that shapevote writes.
pub(crate) const PNG_MARK: [&str; 2] = ["Software", "shapevote"];

/// The member by which `io::write_depth_png` marks its camera files.
const CAMERA_MARK: &str = r#""written_by":"shapevote""#;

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

    /// Whether shapevote wrote a file that starts with `head`, as this kind. Users' own files come
    /// in the same formats, so the format alone does not tell.
    fn is_marked_in(self, head: &[u8]) -> bool {
        let has_format = Format::from_signature(head) == self.format();
        let is_depth = head.get(PNG_PIXEL_TYPE) == Some(SIXTEEN_BIT_GREY);
        let text = String::from_utf8_lossy(head);
        let has_png_mark = || has_format && text.contains(&PNG_MARK.join("\0"));
        match self {
            Self::Library => head.starts_with(&shapevote::Library::MAGIC),
            Self::Camera => text.contains(CAMERA_MARK),
            Self::Picture => has_png_mark() && !is_depth,
            Self::DepthImage => has_png_mark() && is_depth,
            Self::Export => has_format && text.contains(EXPORT_COMMENT),
            Self::Embeddings => has_format && starts_with_embedding(head),
        }
    }
}

/// NPY has no room for a mark, but an embedding is known by its length and its norm.
fn starts_with_embedding(npy: &[u8]) -> bool {
    let Some(end) = npy.iter().position(|&byte| byte == b'\n') else { return false };
    let values = npy[end + 1..].as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
    let mut row = values.take(EMBEDDING_LEN);
    let is_unit = (row.clone().map(|value| value * value).sum::<f32>() - 1.0).abs() < 1e-3;
    String::from_utf8_lossy(&npy[..end]).contains(&format!(", {EMBEDDING_LEN}"))
        && (is_unit || row.all(f32::is_nan))
}

/// The `--force` option, for `#[command(flatten)]` in any command that writes files.
#[derive(clap::Args)]
pub(crate) struct Guard {
    /// Replace an existing file that would otherwise be kept; never an input
    #[arg(long)]
    pub(crate) force: bool,
}

impl Guard {
    /// Fails, as wrong usage, unless `kind` may be written to `path`. Call it before the work starts.
    ///
    /// The path must not be one of the `inputs` (or the camera file beside one), read-only, or named
    /// like another format, and its folder must exist. Unless forced, a file that is there must be
    /// one that shapevote wrote as that kind.
    pub(crate) fn check_output(
        &self,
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
        self.check(path, kind, &read)?;
        if kind == FileKind::DepthImage {
            self.check(&CameraFile::path_beside(path), FileKind::Camera, &read)?;
            // The camera file is named by the stem, so it would serve another image of that stem too.
            let others = ["png", "tif", "tiff", "npy"].map(|it| path.with_extension(it));
            let is_other =
                |other: &&PathBuf| other.is_file() && !is_same_file(path, other).unwrap_or(false);
            if let Some(other) = others.iter().find(is_other).filter(|_| !self.force) {
                return Err(usage_error(format!(
                    "cannot write {}: its camera file would become that of {} too; choose another \
                     name, or pass --force",
                    path.display(),
                    other.display()
                )));
            }
        }
        Ok(())
    }

    fn check(&self, path: &Path, kind: FileKind, inputs: &[impl AsRef<Path>]) -> Result<()> {
        let refuse = |reason: &str| {
            Err(usage_error(format!(
                "cannot write {} to {}: {reason}",
                kind.name(),
                path.display()
            )))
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
        if path.metadata().is_ok_and(|metadata| metadata.permissions().readonly()) {
            return refuse("it is read-only; choose another name");
        }
        let head = inputs::head(path).with_context(|| path.display().to_string())?;
        if !self.force && !head.is_empty() && !kind.is_marked_in(&head) {
            return refuse(
                "it is a file of another kind or origin; choose another name, or pass --force",
            );
        }
        // Files of all kinds are called `.bin`.
        let named = Format::from_path(path).filter(|&format| format != Format::Kitti);
        if named.is_some_and(|format| Some(format) != kind.format()) {
            return refuse("its extension is that of another format; choose another name");
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use shapevote::{Camera, DepthImage, io};

    use super::*;
    use crate::canvas::Canvas;

    #[test]
    fn only_a_new_file_or_an_unread_one_that_was_written_as_that_kind_may_be_written() -> Result<()>
    {
        let folder = tempfile::tempdir()?;
        let path = |name: &str| folder.path().join(name);
        let image = DepthImage::new(Camera::centred([1, 1], 9.0)?, vec![1.0])?;
        io::write_depth_png(path("scan.png"), &image)?;
        io::write_depth_png(path("old.png"), &image)?;
        io::write_ply(path("part.ply"), &image.clone().into())?;
        io::write_coloured_ply(path("old.ply"), &image.into(), &[[0; 3]])?;
        io::write_npy(path("cloud.npy"), &vec![0.0; 3 * EMBEDDING_LEN], 3)?;
        let unit = (EMBEDDING_LEN as f32).sqrt().recip();
        io::write_npy(path("rows.npy"), &vec![unit; 3 * EMBEDDING_LEN], EMBEDDING_LEN)?;
        io::write_npy(path("depths.npy"), &vec![1.0; 9 * EMBEDDING_LEN], EMBEDDING_LEN)?;
        Canvas::new([1, 1])?.save(&path("drawn.png"))?;
        tiny_skia::Pixmap::new(1, 1).context("no pixels")?.save_png(path("photo.png"))?;
        let mut encoder = png::Encoder::new(std::fs::File::create(path("real.png"))?, 1, 1);
        encoder.set_depth(png::BitDepth::Sixteen);
        encoder.write_header()?.write_image_data(&[1, 2])?;
        let camera = r#"{"cam_K": [9, 0, 0, 0, 9, 0, 0, 0, 1], "depth_scale": 1}"#;
        std::fs::write(path("kinect.json"), camera)?;
        std::fs::hard_link(path("scan.png"), path("link.png"))?;
        std::fs::write(path("notes.json"), "{}")?;
        for (name, kind, refusal) in [
            ("new.shapes", FileKind::Library, None),
            ("old.ply", FileKind::Export, None),
            ("part.ply", FileKind::Export, Some("another kind")),
            ("rows.npy", FileKind::Embeddings, None),
            ("cloud.npy", FileKind::Embeddings, Some("another kind")),
            ("old.png", FileKind::DepthImage, None),
            ("drawn.png", FileKind::Picture, None),
            ("new.bin", FileKind::Library, None),
            ("photo.png", FileKind::Picture, Some("--force")),
            ("real.png", FileKind::DepthImage, Some("--force")),
            ("kinect.png", FileKind::DepthImage, Some("kinect.json: it is a file of another kind")),
            ("depths.npy", FileKind::Embeddings, Some("--force")),
            ("./scan.png", FileKind::DepthImage, Some("one of the inputs")),
            ("link.png", FileKind::DepthImage, Some("one of the inputs")),
            ("scan.depth", FileKind::DepthImage, Some("scan.json: it is one of the inputs")),
            ("notes.png", FileKind::DepthImage, Some("notes.json: it is a file of another kind")),
            ("old.depth", FileKind::DepthImage, Some("--force")),
            ("old.ply", FileKind::Library, Some("another kind")),
            ("old.png", FileKind::Picture, Some("another kind")),
            ("photo.png", FileKind::DepthImage, Some("another kind")),
            ("new.stl", FileKind::Export, Some("another format")),
            ("absent/new.npy", FileKind::Embeddings, Some("does not exist")),
            (".", FileKind::Embeddings, Some("a folder")),
        ] {
            let check = |force| Guard { force }.check_output(&path(name), kind, [path("scan.png")]);
            match (check(false), refusal) {
                (Ok(()), None) => {}
                (Err(error), Some(reason)) if error.to_string().contains(reason) => {}
                (result, _) => panic!("{name} as {}: {result:?}", kind.name()),
            }
            let can_be_forced = refusal.is_none_or(|it| it.contains("kind") || it == "--force");
            let is_named_otherwise = (name, kind) == ("old.ply", FileKind::Library);
            assert_eq!(check(true).is_ok(), can_be_forced && !is_named_otherwise, "{name}");
        }
        Ok(())
    }
}
