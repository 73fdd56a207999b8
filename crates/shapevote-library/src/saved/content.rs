//! The header's content as it is saved. The public types may change, and these only with the format.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::options::SavedMethod;
use crate::origin::{Digest, FollowedSet, Listing, Origin, Sets};
use crate::{ExampleInfo, ShapeKind};

#[derive(Serialize, Deserialize)]
pub(super) struct Content {
    pub(super) examples: Vec<SavedExample>,
    pub(super) sets: SavedSets,
    /// Where the library itself was saved.
    pub(super) place: Option<SavedPath>,
    pub(super) method: SavedMethod,
    pub(super) cache: Cache,
}

/// What can be worked out again from the surfaces.
#[derive(Serialize, Deserialize)]
pub(super) struct Cache {
    /// The version of the descriptors, which also says how to read the rest.
    pub(super) descriptors: u32,
    pub(super) fitted: Box<RawValue>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedExample {
    pub(super) name: String,
    pub(super) file: Option<SavedPath>,
    pub(super) label: Option<String>,
    pub(super) kind: SavedKind,
    #[serde(default)]
    pub(super) is_kind_stated: bool,
    /// The file's length, and the two halves of its hash.
    pub(super) digest: Option<[u64; 3]>,
    /// The set that lists it, and the label that this gives it.
    pub(super) listing: Option<(usize, Option<String>)>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum SavedKind {
    Whole,
    Scan,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct SavedSets {
    followed: Vec<SavedSet>,
    removed: Vec<(SavedPath, Option<[u64; 3]>)>,
}

#[derive(Serialize, Deserialize)]
struct SavedSet {
    name: String,
    path: SavedPath,
    label: Option<String>,
    kind: Option<SavedKind>,
}

/// A name on Unix may be any bytes.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum SavedPath {
    Text(String),
    Bytes(Vec<u8>),
}

impl From<&Path> for SavedPath {
    fn from(path: &Path) -> Self {
        let bytes = || Self::Bytes(path.as_os_str().as_encoded_bytes().into());
        path.to_str().map_or_else(bytes, |text| Self::Text(text.into()))
    }
}

impl SavedPath {
    pub(super) fn into_path(self) -> PathBuf {
        match self {
            Self::Text(text) => text.into(),
            #[cfg(unix)]
            Self::Bytes(bytes) => {
                <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into()
            }
            #[cfg(not(unix))]
            Self::Bytes(bytes) => String::from_utf8_lossy(&bytes).into_owned().into(),
        }
    }
}

impl From<ShapeKind> for SavedKind {
    fn from(kind: ShapeKind) -> Self {
        if kind == ShapeKind::Scan { Self::Scan } else { Self::Whole }
    }
}

impl From<SavedKind> for ShapeKind {
    fn from(kind: SavedKind) -> Self {
        if matches!(kind, SavedKind::Scan) { Self::Scan } else { Self::Whole }
    }
}

impl From<&ExampleInfo> for SavedExample {
    fn from(info: &ExampleInfo) -> Self {
        let origin = info.origin.as_ref();
        Self {
            name: info.name.clone(),
            file: origin.map(|it| it.path.as_path().into()),
            label: info.label.clone(),
            kind: info.kind.into(),
            is_kind_stated: info.is_kind_stated,
            digest: origin.and_then(|it| it.digest).map(words),
            listing: origin.and_then(|it| it.listing.clone()).map(|it| (it.set, it.label)),
        }
    }
}

impl From<SavedExample> for ExampleInfo {
    fn from(saved: SavedExample) -> Self {
        let origin = saved.file.map(|path| Origin {
            path: path.into_path(),
            digest: saved.digest.map(digest),
            listing: saved.listing.map(|(set, label)| Listing { set, label }),
        });
        Self {
            is_kind_stated: saved.is_kind_stated,
            ..Self::new(saved.name, origin, saved.label, saved.kind.into())
        }
    }
}

impl From<&Sets> for SavedSets {
    fn from(sets: &Sets) -> Self {
        let saved = |FollowedSet { name, path, label, kind }: &FollowedSet| SavedSet {
            name: name.clone(),
            path: path.as_path().into(),
            label: label.clone(),
            kind: kind.map(Into::into),
        };
        let removed = sets
            .removed
            .iter()
            .map(|(path, digest)| (path.as_path().into(), digest.map(words)))
            .collect();
        Self { followed: sets.followed.iter().map(saved).collect(), removed }
    }
}

impl From<SavedSets> for Sets {
    fn from(saved: SavedSets) -> Self {
        let set = |SavedSet { name, path, label, kind }| FollowedSet {
            name,
            path: path.into_path(),
            label,
            kind: kind.map(Into::into),
        };
        let removed = saved
            .removed
            .into_iter()
            .map(|(path, words)| (path.into_path(), words.map(digest)))
            .collect();
        Self { followed: saved.followed.into_iter().map(set).collect(), removed }
    }
}

fn words(Digest { len, hash }: Digest) -> [u64; 3] {
    [len, hash as u64, (hash >> 64) as u64]
}

fn digest([len, low, high]: [u64; 3]) -> Digest {
    Digest { len, hash: u128::from(high) << 64 | u128::from(low) }
}
