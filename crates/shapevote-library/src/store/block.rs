//! Runs of bytes that are in memory, or are read from a file each time that they are needed.

use std::borrow::Cow;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use bytemuck::Pod;

use crate::Error;

pub(crate) trait Medium: Read + Seek + Send {}
impl<T: Read + Seek + Send> Medium for T {}

/// An open library file. Saving replaces a file rather than changing it, so this stays as it was.
pub(super) struct OpenFile {
    pub(super) path: Option<PathBuf>,
    pub(super) medium: Mutex<Box<dyn Medium>>,
}

impl OpenFile {
    fn named(&self, error: Error) -> Error {
        match &self.path {
            Some(path) => error.in_file(path),
            None => error,
        }
    }

    pub(super) fn read(&self, offset: u64, len: usize) -> std::io::Result<Vec<u8>> {
        let mut bytes = vec![0; len];
        let mut medium = self.medium.lock().unwrap_or_else(PoisonError::into_inner);
        medium.seek(SeekFrom::Start(offset))?;
        medium.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}

#[derive(Clone)]
enum Place {
    Memory(Arc<[u8]>),
    File(Arc<OpenFile>, u64),
}

#[derive(Clone)]
pub(crate) struct Block {
    place: Place,
    len: usize,
    pub(super) checksum: u32,
}

/// By length and checksum, so that nothing is read.
impl PartialEq for Block {
    fn eq(&self, other: &Self) -> bool {
        (self.len, self.checksum) == (other.len, other.checksum)
    }
}

impl Block {
    pub(crate) fn of<T: Pod>(values: &[T]) -> Self {
        const { assert!(cfg!(target_endian = "little"), "saved libraries are little-endian") };
        let bytes: &[u8] = bytemuck::cast_slice(values);
        Self {
            place: Place::Memory(bytes.into()),
            len: bytes.len(),
            checksum: crc32fast::hash(bytes),
        }
    }

    pub(super) fn in_file(file: Arc<OpenFile>, offset: u64, len: usize, checksum: u32) -> Self {
        Self { place: Place::File(file, offset), len, checksum }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn read(&self) -> Result<Cow<'_, [u8]>, Error> {
        let (file, offset) = match &self.place {
            Place::Memory(bytes) => return Ok(Cow::Borrowed(bytes)),
            Place::File(file, offset) => (file, *offset),
        };
        let bytes = file.read(offset, self.len).map_err(|error| file.named(error.into()))?;
        // A fuzzer cannot guess checksums, and must get past them to test what lies behind.
        if crc32fast::hash(&bytes) != self.checksum && !cfg!(fuzzing) {
            return Err(file.named(Error::Damaged(format!(
                "the checksum of the block at byte {offset} is wrong"
            ))));
        }
        Ok(Cow::Owned(bytes))
    }

    pub(crate) fn values<T: Pod>(&self) -> Result<Vec<T>, Error> {
        Ok(bytemuck::pod_collect_to_vec(&self.read()?))
    }
}
