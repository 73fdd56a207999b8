use std::borrow::Cow;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use shapevote_geometry::Shape;
use shapevote_io::{ExampleFile, ReadOptions};

use crate::origin::{Digest, Origin, Staleness, located};
use crate::{Error, ShapeKind};

/// A shape to learn from.
#[derive(Debug, Clone)]
pub struct Example {
    pub(crate) name: String,
    /// The label that the user gave it.
    pub(crate) label: Option<String>,
    pub(crate) kind: Option<ShapeKind>,
    /// The folder or manifest that lists it, and the label that it has there.
    pub(crate) set: Option<(PathBuf, Option<String>)>,
    content: Content,
}

#[derive(Debug, Clone)]
enum Content {
    Shape(Shape),
    File(PathBuf, ReadOptions),
}

/// What a library knows of an example, beside its shape.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ExampleInfo {
    /// The name that it was given, or its file's path as given.
    pub name: String,
    /// The absolute path of its file, as text. The library does not need the file.
    pub file: Option<String>,
    /// Its class, if it has one.
    pub label: Option<String>,
    /// What it was taken for.
    pub kind: ShapeKind,
    #[serde(skip)]
    pub(crate) is_kind_stated: bool,
    #[serde(skip)]
    pub(crate) origin: Option<Origin>,
}

impl Example {
    /// A shape in memory. Its name tells it from the other examples.
    pub fn new(name: impl Into<String>, shape: impl Into<Shape>) -> Self {
        Self::of(name.into(), Content::Shape(shape.into()))
    }

    /// A file, which is read when its turn comes and then let go.
    pub fn from_file(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self::of(path.to_string_lossy().into_owned(), Content::File(path, ReadOptions::default()))
    }

    fn of(name: String, content: Content) -> Self {
        Self { name, label: None, kind: None, set: None, content }
    }

    /// Gives it a class. Examples without one are found by searches only.
    #[must_use]
    pub fn with_label(mut self, label: impl Into<String>) -> Self {
        self.label = Some(label.into());
        self
    }

    /// Says whether it is a whole shape or a scan, which is otherwise told from the shape.
    #[must_use]
    pub fn with_kind(mut self, kind: ShapeKind) -> Self {
        self.kind = Some(kind);
        self
    }

    /// Says how its file is read, such as with which camera.
    #[must_use]
    pub fn with_read_options(mut self, options: &ReadOptions) -> Self {
        if let Content::File(_, held) = &mut self.content {
            held.clone_from(options);
        }
        self
    }

    pub(crate) fn read(&self) -> Result<(Cow<'_, Shape>, Option<Origin>), Error> {
        match &self.content {
            Content::Shape(shape) => Ok((Cow::Borrowed(shape), None)),
            Content::File(path, options) => {
                // The digest comes first, so a file that changes meanwhile is stale and not wrong.
                let (digest, shape) =
                    (Digest::of(path), shapevote_io::read_with_options(path, options)?);
                Ok((
                    Cow::Owned(shape),
                    Some(Origin { path: located(path)?, digest: digest?, listing: None }),
                ))
            }
        }
    }
}

/// The library then follows the file's set: see [`Trainer::sync`](crate::Trainer::sync).
impl From<ExampleFile> for Example {
    fn from(file: ExampleFile) -> Self {
        match file.set {
            Some(set) => Self { set: Some((set, file.label)), ..Self::from_file(file.path) },
            None => Self { label: file.label, ..Self::from_file(file.path) },
        }
    }
}

impl ExampleInfo {
    pub(crate) fn new(
        name: String,
        origin: Option<Origin>,
        label: Option<String>,
        kind: ShapeKind,
    ) -> Self {
        let file = origin.as_ref().map(|origin| origin.path.to_string_lossy().into_owned());
        Self { name, file, label, kind, is_kind_stated: false, origin }
    }

    /// The absolute path of its file, also if that is no Unicode.
    pub fn path(&self) -> Option<&Path> {
        Some(&self.origin.as_ref()?.path)
    }

    /// Whether its file has changed or gone since it was learned. It reads the whole file.
    pub fn staleness(&self) -> Option<Staleness> {
        self.origin.as_ref()?.staleness()
    }

    pub(crate) fn move_to(&mut self, path: PathBuf, name: Option<String>) {
        if let Some(origin) = &mut self.origin {
            self.file = Some(path.to_string_lossy().into_owned());
            origin.path = path;
            self.name = name.unwrap_or(std::mem::take(&mut self.name));
        }
    }
}
