use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use shapevote_geometry::Shape;
use shapevote_io::{ExampleFile, ReadOptions};

use crate::{Error, ShapeKind};

/// A shape to learn from.
#[derive(Debug, Clone)]
pub struct Example {
    pub(crate) name: String,
    pub(crate) label: Option<String>,
    content: Content,
}

#[derive(Debug, Clone)]
enum Content {
    Shape(Shape),
    File(PathBuf, ReadOptions),
}

/// What a library knows of an example, beside its description.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ExampleInfo {
    /// The name that it was given, or its file's path as given.
    pub name: String,
    /// The absolute path of its file when it was added. The library does not need the file.
    pub file: Option<String>,
    /// Its class, if it has one.
    pub label: Option<String>,
    /// What it was taken for.
    pub kind: ShapeKind,
}

impl Example {
    /// A shape in memory. Its name tells it from the other examples.
    pub fn new(name: impl Into<String>, shape: impl Into<Shape>) -> Self {
        Self { name: name.into(), label: None, content: Content::Shape(shape.into()) }
    }

    /// A file, which is read when its turn comes and then let go.
    pub fn from_file(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self {
            name: path.to_string_lossy().into_owned(),
            label: None,
            content: Content::File(path, ReadOptions::default()),
        }
    }

    /// Gives it a class. Examples without one are found by searches only.
    #[must_use]
    pub fn with_label(mut self, label: impl Into<String>) -> Self {
        self.label = Some(label.into());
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

    /// Calls `describe` with its shape.
    pub(crate) fn describe<T>(
        &self,
        describe: impl Fn(&Shape) -> Result<(T, ShapeKind), Error>,
    ) -> Result<(ExampleInfo, T), Error> {
        let ((described, kind), file) = match &self.content {
            Content::Shape(shape) => (describe(shape)?, None),
            Content::File(path, options) => {
                (describe(&shapevote_io::read_with_options(path, options)?)?, Some(located(path)?))
            }
        };
        Ok((
            ExampleInfo { name: self.name.clone(), file, label: self.label.clone(), kind },
            described,
        ))
    }
}

impl From<ExampleFile> for Example {
    fn from(file: ExampleFile) -> Self {
        Self { label: file.label, ..Self::from_file(file.path) }
    }
}

impl ExampleInfo {
    /// One file is one example, however its path was spelled.
    pub(crate) fn identity(&self) -> &str {
        self.file.as_ref().unwrap_or(&self.name)
    }
}

/// The one spelling of a file's place. Only its folder has to exist.
pub(crate) fn located(path: &Path) -> std::io::Result<String> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path).canonicalize()?;
    Ok(folder.join(path.file_name().unwrap_or_default()).to_string_lossy().into_owned())
}
