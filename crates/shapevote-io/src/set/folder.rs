use std::fs::File;
use std::io::Read;
use std::path::Path;

use walkdir::WalkDir;

use super::{ExampleFile, ExampleSet};
use crate::depth::has_own_camera;
use crate::depth::png::{holds_colours, holds_depth};
use crate::format::{check_not_placeholder, decode_text, extension, foreign_advice};
use crate::input::HEAD;
use crate::{Error, Format, ReadOptions, kitti, table};

/// Extensions of what comes with shapes: notes, materials, textures, cameras, libraries.
const COMPANIONS: &str = "md rst pdf html htm doc docx rtf xls xlsx ods log ini db url xml yaml \
    yml toml json jsonl mtl jpg jpeg bmp gif tga dds webp ktx2 svg hdr prj shapes";

enum Kind {
    Shape,
    Companion,
    Unrecognised,
}

pub(super) fn list(root: &Path, options: &ReadOptions) -> Result<ExampleSet, Error> {
    let mut set = ExampleSet { files: Vec::new(), unrecognised: Vec::new() };
    let walk = WalkDir::new(root).min_depth(1).follow_links(true);
    for entry in walk.into_iter().filter_entry(|it| it.depth() == 0 || !is_hidden(it.path())) {
        let (path, kind) = match entry {
            Ok(entry) if !entry.file_type().is_file() => continue,
            Ok(entry) => (entry.path().to_owned(), kind(entry.path(), options)),
            Err(error) => match error.path().filter(|&path| path != root) {
                None => return Err(std::io::Error::other(error.to_string()).into()),
                Some(path) if is_hidden(path) => continue,
                Some(path) if error.loop_ancestor().is_some() => (path.into(), Kind::Unrecognised),
                // A folder that cannot be opened may hold shapes.
                Some(path) if path.is_dir() => (path.into(), Kind::Shape),
                Some(path) => (path.into(), kind(path, options)),
            },
        };
        let inside = path.strip_prefix(root).ok().and_then(Path::parent);
        let label = inside.and_then(|folders| folders.iter().next());
        let label = label.map(|name| name.to_string_lossy().into_owned());
        match kind {
            Kind::Shape => set.files.push(ExampleFile::new(path, label.as_deref())),
            Kind::Companion => {}
            Kind::Unrecognised => set.unrecognised.push(path),
        }
    }
    set.files.sort_by(|a, b| a.path.cmp(&b.path));
    set.unrecognised.sort();
    if set.files.is_empty() {
        let problem = match set.unrecognised.first() {
            Some(file) => format!("{} does not look like one", file.display()),
            None => "put them in it, or in its subfolders".into(),
        };
        return Err(Error::InvalidArgument(format!("the folder holds no shape files: {problem}")));
    }
    Ok(set)
}

fn is_hidden(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.as_encoded_bytes().starts_with(b".") || name == "__MACOSX"
}

fn kind(path: &Path, options: &ReadOptions) -> Kind {
    // What cannot be read here is named later: as a file of no known kind, or when it is read.
    let head = || {
        let mut head = Vec::new();
        File::open(path).and_then(|file| file.take(HEAD as u64).read_to_end(&mut head)).ok();
        head
    };
    let shape_if = |is_shape| if is_shape { Kind::Shape } else { Kind::Unrecognised };
    let extension = extension(path);
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let is_note = ["readme", "license", "licence", "copying", "notes"].contains(&stem.as_str());
    match Format::from_path(path) {
        Some(Format::Png | Format::Tiff) if has_own_camera(path) => Kind::Shape,
        Some(Format::Png) if holds_colours(&head()) => Kind::Companion,
        Some(Format::Png) => shape_if(holds_depth(&head())),
        Some(Format::Tiff) => shape_if(options.camera.is_some() || options.camera_path.is_some()),
        Some(Format::TextPoints) if ["txt", "csv", "tsv"].contains(&extension.as_str()) => {
            match head() {
                head if table::names_points(decode_text(&head).as_bytes()) => Kind::Shape,
                head if is_note || ExampleSet::from_manifest(&head, "").is_ok() => Kind::Companion,
                head => shape_if(holds_points(&head, options)),
            }
        }
        Some(Format::Kitti) if path.with_extension("gltf").exists() => Kind::Companion,
        Some(Format::Kitti) if kitti::starts_like_scan(&head()) => Kind::Shape,
        None if foreign_advice(path).is_some() => Kind::Shape,
        None if is_note || COMPANIONS.split(' ').any(|known| known == extension) => Kind::Companion,
        None | Some(Format::Kitti) => shape_if(Format::from_signature(&head()).is_some()),
        Some(_) => Kind::Shape,
    }
}

/// Whether text is meant as points, unlike a note or a bill of materials.
fn holds_points(head: &[u8], options: &ReadOptions) -> bool {
    let text = decode_text(head);
    let is_placeholder = !head.is_empty() && check_not_placeholder(head).is_err();
    let has_no_heading = text.trim_start().starts_with(|it: char| it.is_numeric() || it == '-');
    let has_layout = || table::has_layout(text.as_bytes(), options.columns.as_ref());
    is_placeholder || holds_numbers(&text) && (has_no_heading || has_layout())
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
    points > 0 && 2 * points >= lines.count()
}
