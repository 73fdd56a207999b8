//! The ZIP archive around a 3MF model, and the XML in it.

use std::io::{Cursor, Read};

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use crate::error::quoted;
use crate::{Error, memory};

/// Of all the XML that is read; it holds about 20 million triangles.
const MOST_BYTES: u64 = 2 << 30;

/// Meshes pack about 5 to 1, and regular ones 30 to 1. Small parts may pack as they like.
const BEST_RATIO: u64 = 200;
const SMALL: u64 = 16 << 20;

pub(super) fn invalid(problem: impl std::fmt::Display) -> Error {
    Error::Malformed(format!("this is no valid 3MF file: {problem}"))
}

pub(super) struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    /// The bytes that may still be unpacked.
    allowance: u64,
}

impl<'a> Package<'a> {
    pub(super) fn open(bytes: &'a [u8]) -> Result<Self, Error> {
        let archive = ZipArchive::new(Cursor::new(bytes)).map_err(invalid)?;
        let allowance = (bytes.len() as u64).saturating_mul(BEST_RATIO).clamp(SMALL, MOST_BYTES);
        Ok(Self { archive, allowance })
    }

    /// The name of the part that has the build.
    pub(super) fn root(&mut self) -> Result<String, Error> {
        let mut root = None;
        self.for_each_element("_rels/.rels", |element| {
            if attribute(element, "Type").is_some_and(|kind| kind.ends_with("/3dmodel")) {
                root = attribute(element, "Target");
            }
            Ok(())
        })?;
        root.ok_or_else(|| invalid("it names no model"))
    }

    /// Visits the start of every element of a part, in order.
    pub(super) fn for_each_element(
        &mut self,
        part: &str,
        mut visit: impl FnMut(&BytesStart) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let bytes = self.unpack(part)?;
        let text = String::from_utf8_lossy(&bytes);
        let (mut reader, mut depth) = (Reader::from_str(&text), 0_usize);
        loop {
            match reader.read_event().map_err(invalid)? {
                Event::Start(element) => {
                    depth += 1;
                    visit(&element)?;
                }
                Event::Empty(element) => visit(&element)?,
                Event::End(_) => depth = depth.saturating_sub(1),
                Event::Eof if depth > 0 => {
                    return Err(Error::Truncated("its XML ends early".into()));
                }
                Event::Eof => return Ok(()),
                _ => {}
            }
        }
    }

    fn unpack(&mut self, part: &str) -> Result<Vec<u8>, Error> {
        let name = part.trim_start_matches('/');
        // Part names ignore case, and may be percent-encoded on either side.
        let plain = |name: &str| {
            percent_encoding::percent_decode_str(name).decode_utf8_lossy().to_lowercase()
        };
        let index = self.archive.index_for_name(name).or_else(|| {
            self.archive.file_names().position(|it| it.is_ok_and(|it| plain(&it) == plain(name)))
        });
        let index = index.ok_or_else(|| invalid(format!("it lacks the part {}", quoted(part))))?;
        let file = self.archive.by_index(index).map_err(invalid)?;
        let size = file.size();
        self.allowance = self.allowance.checked_sub(size).ok_or_else(|| {
            Error::Unsupported(format!(
                "it unpacks to more than the limit of {} GiB, or of {BEST_RATIO} times its size: \
                 export it as binary STL or PLY",
                MOST_BYTES >> 30
            ))
        })?;
        let mut bytes = Vec::new();
        memory::reserve(&mut bytes, size as usize + 1)?;
        // Reading to the end tests the checksum.
        if file.take(size + 1).read_to_end(&mut bytes).map_err(invalid)? as u64 != size {
            return Err(invalid("a part is not of its stated size"));
        }
        Ok(bytes)
    }
}

/// The value of the attribute of this name, whatever its namespace.
pub(super) fn attribute(element: &BytesStart, name: &str) -> Option<String> {
    let mut attributes = element.attributes();
    let found = attributes
        .with_checks(false)
        .map_while(Result::ok)
        .find(|it| it.key.local_name().as_ref() == name)?;
    Some(quick_xml::escape::unescape(&found.value).ok()?.into_owned())
}
