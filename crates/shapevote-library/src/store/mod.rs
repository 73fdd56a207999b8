//! The saved library: a fixed prefix, a JSON header, and blocks. `docs/library-format.md` has it all.

mod block;

use std::io::{SeekFrom, Write};
use std::path::Path;
use std::sync::{Arc, Mutex};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(crate) use self::block::Block;
use self::block::{Medium, OpenFile};
use crate::Error;

pub(crate) const MAGIC: [u8; 8] = *b"\x89SHAPES\n";

/// Raised by any change to the layout, or to how shapes are described.
const VERSION: u32 = 1;

/// The magic number, the version, and the header's checksum and length.
const PREFIX_LEN: usize = 24;

#[derive(Serialize, Deserialize)]
struct Header<Content> {
    content: Content,
    /// Each block's length and checksum.
    blocks: Vec<(usize, u32)>,
}

/// A file's blocks, to be taken in order.
pub(crate) struct Blocks(std::vec::IntoIter<Block>);

impl Blocks {
    pub(crate) fn next(&mut self) -> Result<Block, Error> {
        self.0.next().ok_or_else(|| Error::Damaged("a block is missing".into()))
    }

    pub(crate) fn all(&self) -> &[Block] {
        self.0.as_slice()
    }
}

pub(crate) fn require(is_sound: bool, part: &str) -> Result<(), Error> {
    if is_sound { Ok(()) } else { Err(Error::Damaged(format!("its {part} do not fit the rest"))) }
}

pub(crate) fn write(
    content: impl Serialize,
    blocks: &[Block],
    out: &mut dyn Write,
) -> Result<(), Error> {
    let table = blocks.iter().map(|block| (block.len(), block.checksum)).collect();
    let header =
        serde_json::to_vec(&Header { content, blocks: table }).map_err(std::io::Error::from)?;
    out.write_all(&MAGIC)?;
    out.write_all(&VERSION.to_le_bytes())?;
    out.write_all(&crc32fast::hash(&header).to_le_bytes())?;
    out.write_all(&(header.len() as u64).to_le_bytes())?;
    out.write_all(&header)?;
    blocks.iter().try_for_each(|block| Ok(out.write_all(&block.read()?)?))
}

/// Reads the header only. `path` names the file in the errors of later reads.
pub(crate) fn open<Content: DeserializeOwned>(
    mut medium: impl Medium + 'static,
    path: Option<&Path>,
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
    if version != VERSION {
        return Err(Error::UnknownVersion { found: version, newest: VERSION });
    }
    let mut offset = PREFIX_LEN as u64;
    let mut take = |len: u64, checksum: u32| {
        let start = offset;
        offset = start.checked_add(len).filter(|&end| end <= file_len).ok_or_else(cut_short)?;
        Ok::<_, Error>(Block::in_file(file.clone(), start, len as usize, checksum))
    };
    let header = take(u64::from(high) << 32 | u64::from(low), checksum)?;
    let header: Header<Content> = serde_json::from_slice(&header.read()?)
        .map_err(|error| Error::Damaged(format!("its header is invalid: {error}")))?;
    let blocks = header.blocks.into_iter().map(|(len, checksum)| take(len as u64, checksum));
    let blocks = blocks.collect::<Result<Vec<_>, _>>()?;
    if offset < file_len {
        return Err(Error::Damaged("other data follows its end".into()));
    }
    Ok((header.content, Blocks(blocks.into_iter())))
}
