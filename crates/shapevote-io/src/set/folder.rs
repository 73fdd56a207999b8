use std::fs::File;
use std::io::Read;
use std::path::Path;

use walkdir::WalkDir;

use super::{ExampleFile, ExampleSet};
use crate::depth::png::holds_depth;
use crate::error::in_file;
use crate::format::{decode_text, extension, foreign_advice};
use crate::input::HEAD;
use crate::{CameraFile, Error, Format, kitti};

/// Extensions of what comes with shapes: notes, materials, textures, cameras, libraries.
const COMPANIONS: &str = "md rst pdf html htm doc docx rtf xls xlsx ods log ini db url xml yaml \
    yml toml json jsonl mtl jpg jpeg bmp gif tga dds webp ktx2 svg hdr prj shapes";

enum Kind {
    Shape,
    Companion,
    Unrecognised,
}

pub(super) fn list(root: &Path) -> Result<ExampleSet, Error> {
    let mut set = ExampleSet { files: Vec::new(), unrecognised: Vec::new() };
    let walk = WalkDir::new(root).min_depth(1).follow_links(true).sort_by_file_name();
    for entry in walk.into_iter().filter_entry(|entry| !is_hidden(entry)) {
        let entry = entry.map_err(|error| std::io::Error::other(error.to_string()))?;
        if !entry.file_type().is_file() {
            continue;
        }
        let top_folder = entry.path().ancestors().nth(entry.depth() - 1).and_then(Path::file_name);
        let label = top_folder.filter(|_| entry.depth() > 1).map(|it| it.to_string_lossy());
        let path = entry.path().to_owned();
        match in_file(&path, || kind(&path))? {
            Kind::Shape => set.files.push(ExampleFile::new(path, label.as_deref())),
            Kind::Companion => {}
            Kind::Unrecognised => set.unrecognised.push(path),
        }
    }
    if set.files.is_empty() {
        let problem = "the folder holds no shape files: put them in it, in one subfolder a label";
        return Err(Error::InvalidArgument(problem.into()));
    }
    Ok(set)
}

fn is_hidden(entry: &walkdir::DirEntry) -> bool {
    let name = entry.file_name();
    entry.depth() > 0 && (name.as_encoded_bytes().starts_with(b".") || name == "__MACOSX")
}

fn kind(path: &Path) -> Result<Kind, Error> {
    let head = || {
        let mut head = Vec::new();
        File::open(path)?.take(HEAD as u64).read_to_end(&mut head).map(|_| head)
    };
    let extension = extension(path);
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let is_note = ["readme", "license", "licence", "copying", "notes"].contains(&stem.as_str());
    let is_shape = match Format::from_path(path) {
        Some(Format::Png | Format::Tiff)
            if CameraFile::read(CameraFile::path_beside(path)).is_ok() =>
        {
            true
        }
        Some(Format::Png) => holds_depth(&head()?),
        Some(Format::Tiff) => return Ok(Kind::Unrecognised),
        Some(Format::TextPoints) if ["txt", "csv", "tsv"].contains(&extension.as_str()) => {
            let head = head()?;
            let is_points = !is_note && holds_numbers(&decode_text(&head));
            if !is_points && !is_note && ExampleSet::from_manifest(&head, "").is_err() {
                return Ok(Kind::Unrecognised);
            }
            is_points
        }
        Some(Format::Kitti) if path.with_extension("gltf").exists() => false,
        Some(Format::Kitti) => {
            let head = head()?;
            if !kitti::starts_like_scan(&head) && Format::from_signature(&head).is_none() {
                return Ok(Kind::Unrecognised);
            }
            true
        }
        Some(_) => true,
        None if foreign_advice(path).is_some() => true,
        None if is_note || COMPANIONS.split(' ').any(|known| known == extension) => false,
        None if Format::from_signature(&head()?).is_some() => true,
        None => return Ok(Kind::Unrecognised),
    };
    Ok(if is_shape { Kind::Shape } else { Kind::Companion })
}

/// Whether most lines have three numbers or more, unlike those of a note or a manifest.
fn holds_numbers(text: &str) -> bool {
    let lines = text.split(['\n', '\r']).map(str::trim);
    let lines = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
    let has_point = |line: &&str| {
        let fields = line.split([' ', '\t', ',', ';', '|', '"']);
        fields.filter(|field| field.parse::<f64>().is_ok()).count() >= 3
    };
    let points = lines.clone().filter(has_point).count();
    text.starts_with("version https://git-lfs") || points > 0 && 2 * points >= lines.count()
}
