//! Lists of example files, from a folder or a manifest.

mod folder;
mod manifest;

use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use crate::error::in_file;
use crate::{Error, ReadOptions};

/// One shape file of an [`ExampleSet`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ExampleFile {
    /// Where to read it: the set's own path, joined with the file's path in the set.
    pub path: PathBuf,
    /// Its class, if the set gives one.
    pub label: Option<String>,
    /// The folder or manifest that lists it, unless that was in memory.
    pub set: Option<PathBuf>,
}

impl ExampleFile {
    /// macOS spells accents in folder names otherwise than a spreadsheet does, hence the NFC.
    fn new(path: PathBuf, label: Option<&str>) -> Self {
        Self { path, label: label.map(|label| label.nfc().collect()), set: None }
    }
}

/// The files to train on or to test with, in an order that depends on their names alone.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ExampleSet {
    /// At least one file. Shape files that cannot be read, such as IGES, are among them, so that
    /// [`read`](crate::read()) names each with what to do.
    pub files: Vec<ExampleFile>,
    /// Files of a folder that are neither shapes nor their usual companions (hidden files, notes,
    /// materials, textures, camera files). They deserve a warning.
    pub unrecognised: Vec<PathBuf>,
}

impl ExampleSet {
    /// Lists a set, without reading its shapes.
    ///
    /// In a folder, a file's label is the name of the subfolder that it lies in, at any depth;
    /// files at the top have none. They are sorted by path. Anything else is a manifest: a CSV
    /// with the columns `path` and `label`, whose paths are absolute or relative to it.
    ///
    /// Fails if the set cannot be listed or has no shape file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::read_with_options(path, &ReadOptions::default())
    }

    /// Like [`read`](Self::read), and in a folder also lists the files that are shapes only by
    /// these options: tables by their columns, and TIFF images by their camera.
    pub fn read_with_options(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self, Error> {
        let path = path.as_ref();
        let mut set = in_file(path, || {
            if path.is_dir() {
                folder::list(path, options)
            } else {
                Self::from_manifest(&std::fs::read(path)?, path.parent().unwrap_or(path))
            }
        })?;
        set.files.iter_mut().for_each(|file| file.set = Some(path.to_owned()));
        Ok(set)
    }

    /// Lists a manifest in memory, whose relative paths start from `folder`.
    ///
    /// ```
    /// use shapevote_io::ExampleSet;
    ///
    /// let set = ExampleSet::from_manifest(b"Path;Label\r\nnuts\\m6.stl;nut\r\n;\r\n", "parts")?;
    /// assert_eq!(set.files[0].path, std::path::Path::new("parts/nuts/m6.stl"));
    /// assert_eq!(set.files[0].label.as_deref(), Some("nut"));
    /// # Ok::<(), shapevote_io::Error>(())
    /// ```
    pub fn from_manifest(csv: &[u8], folder: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(Self { files: manifest::parse(csv, folder.as_ref())?, unrecognised: Vec::new() })
    }
}
