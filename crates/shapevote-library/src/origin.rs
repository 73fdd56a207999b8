//! Where examples came from, and whether their files are still what they were.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use shapevote_io::{CameraFile, Format};
use xxhash_rust::xxh3::Xxh3;

use crate::ShapeKind;

/// An example's file.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Origin {
    /// As [`located`] spells it.
    pub(crate) path: PathBuf,
    /// None for a pipe, and for an example from format version 1.
    pub(crate) digest: Option<Digest>,
    pub(crate) listing: Option<Listing>,
}

/// What a followed set last said of a file.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Listing {
    /// Its place among the followed sets.
    pub(crate) set: usize,
    pub(crate) label: Option<String>,
}

/// A folder or manifest that examples were taken from.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct FollowedSet {
    /// Its path as it was given.
    pub(crate) name: String,
    pub(crate) path: PathBuf,
    /// What the user said of all its files.
    pub(crate) label: Option<String>,
    pub(crate) kind: Option<ShapeKind>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Sets {
    pub(crate) followed: Vec<FollowedSet>,
    /// Files and whole sets that the user took out of the library, and that are not to come back.
    pub(crate) removed: BTreeMap<PathBuf, Option<Digest>>,
}

/// A file's length, and the XXH3 hash of its bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Digest {
    pub(crate) len: u64,
    pub(crate) hash: u128,
}

impl Digest {
    /// None for a pipe, which can be read only once.
    pub(crate) fn of(path: &Path) -> io::Result<Option<Self>> {
        if !path.metadata()?.is_file() {
            return Ok(None);
        }
        let mut hasher = Xxh3::new();
        let mut hash = |path: &Path| {
            io::copy(&mut io::BufReader::with_capacity(1 << 16, File::open(path)?), &mut hasher)
        };
        let len = hash(path)?;
        // These hold part of the shape.
        let companion = match Format::from_path(path) {
            Some(Format::Png | Format::Tiff | Format::Npy) => Some(CameraFile::path_beside(path)),
            Some(Format::Gltf) => Some(path.with_extension("bin")),
            _ => None,
        };
        companion.filter(|it| it.is_file()).map(|it| hash(&it)).transpose()?;
        Ok(Some(Self { len, hash: hasher.digest128() }))
    }
}

/// Why an example no longer stands for its file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Staleness {
    /// The file has other content now, or cannot be read.
    Changed,
    /// It was deleted or moved.
    Missing,
}

impl Origin {
    pub(crate) fn staleness(&self) -> Option<Staleness> {
        match self.path.exists() {
            false => Some(Staleness::Missing),
            true => self
                .digest
                .filter(|&own| Digest::of(&self.path).ok() != Some(Some(own)))
                .map(|_| Staleness::Changed),
        }
    }
}

/// The one spelling of a file's place. Only its folder has to exist.
pub(crate) fn located(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if !path.is_dir() => Ok(folder.canonicalize()?.join(name)),
        _ => path.canonicalize(),
    }
}
