//! The container of a saved library: a fixed prefix, a JSON header, and named lists of blocks.
//! `docs/library-format.md` has it all.

mod block;

use std::collections::BTreeMap;
use std::io::{SeekFrom, Write};
use std::path::Path;
use std::sync::{Arc, Mutex};

use bytemuck::Pod;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use self::block::OpenFile;
pub(crate) use self::block::{Block, Medium};
use crate::Error;

pub(crate) const MAGIC: [u8; 8] = *b"\x89SHAPES\n";

/// Raised by any change to the layout.
pub(crate) const VERSION: u32 = 2;

/// The magic number, the version, and the header's checksum and length.
const PREFIX_LEN: usize = 24;

/// A block's length and checksum.
pub(crate) type Extent = (usize, u32);

#[derive(Serialize, Deserialize)]
pub(crate) struct Header<Content> {
    pub(crate) content: Content,
    /// In the order in which they lie in the file.
    pub(crate) blocks: Vec<(String, Vec<Extent>)>,
}

#[derive(Default)]
pub(crate) struct Blocks(BTreeMap<String, Vec<Block>>);

impl Blocks {
    pub(crate) fn put(&mut self, name: &str, list: impl IntoIterator<Item = Block>) {
        self.0.insert(name.into(), list.into_iter().collect());
    }

    /// Fails unless there are `count` of this name.
    pub(crate) fn list(&self, name: &str, count: usize) -> Result<&[Block], Error> {
        self.0
            .get(name)
            .filter(|list| list.len() == count)
            .map(Vec::as_slice)
            .ok_or_else(|| misfit(name))
    }

    /// Those of the only block of this name.
    pub(crate) fn values<T: Pod>(&self, name: &str) -> Result<Vec<T>, Error> {
        self.list(name, 1)?[0].values()
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Block> {
        self.0.values().flatten()
    }
}

pub(crate) fn misfit(part: &str) -> Error {
    Error::Damaged(format!("its {part} do not fit the rest"))
}

pub(crate) fn require(is_sound: bool, part: &str) -> Result<(), Error> {
    if is_sound { Ok(()) } else { Err(misfit(part)) }
}

pub(crate) fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T, Error> {
    serde_json::from_slice(json)
        .map_err(|error| Error::Damaged(format!("its header is invalid: {error}")))
}

pub(crate) fn write(
    content: impl Serialize,
    blocks: &Blocks,
    out: &mut dyn Write,
) -> Result<(), Error> {
    let extents = |list: &[Block]| list.iter().map(|block| (block.len(), block.checksum)).collect();
    let table = blocks.0.iter().map(|(name, list)| (name.clone(), extents(list))).collect();
    let header =
        serde_json::to_vec(&Header { content, blocks: table }).map_err(std::io::Error::from)?;
    out.write_all(&MAGIC)?;
    out.write_all(&VERSION.to_le_bytes())?;
    out.write_all(&crc32fast::hash(&header).to_le_bytes())?;
    out.write_all(&(header.len() as u64).to_le_bytes())?;
    out.write_all(&header)?;
    blocks.all().try_for_each(|block| Ok(out.write_all(&block.read()?)?))
}

/// Reads the header only, which `decode` gets with its version. `path` names the file in the errors
/// of later reads.
pub(crate) fn open<Content>(
    mut medium: impl Medium + 'static,
    path: Option<&Path>,
    decode: impl FnOnce(u32, &[u8]) -> Result<Header<Content>, Error>,
) -> Result<(Content, Blocks), Error> {
    let file_len = medium.seek(SeekFrom::End(0))?;
    let file =
        Arc::new(OpenFile { path: path.map(Path::to_owned), medium: Mutex::new(Box::new(medium)) });
    let prefix = file.read(0, file_len.min(PREFIX_LEN as u64) as usize)?;
    let cut_short = || Error::Damaged("it is cut short".into());
    let numbers = prefix.strip_prefix(&MAGIC).ok_or(Error::NotALibrary)?;
    let &[version, checksum, low, high] = numbers.as_chunks::<4>().0 else {
        return Err(cut_short());
    };
    let [version, checksum, low, high] = [version, checksum, low, high].map(u32::from_le_bytes);
    if version > VERSION {
        return Err(Error::UnknownVersion { found: version, newest: VERSION });
    }
    let mut offset = PREFIX_LEN as u64;
    let mut take = |len: u64, checksum: u32| {
        let start = offset;
        offset = start.checked_add(len).filter(|&end| end <= file_len).ok_or_else(cut_short)?;
        Ok::<_, Error>(Block::in_file(file.clone(), start, len as usize, checksum))
    };
    let header = take(u64::from(high) << 32 | u64::from(low), checksum)?;
    let (header, mut blocks) = (decode(version, &header.read()?)?, Blocks::default());
    for (name, extents) in header.blocks {
        let list = extents.into_iter().map(|(len, checksum)| take(len as u64, checksum));
        blocks.put(&name, list.collect::<Result<Vec<_>, _>>()?);
    }
    if offset < file_len {
        return Err(Error::Damaged("other data follows its end".into()));
    }
    Ok((header.content, blocks))
}
