//! Saving and opening a library.

use std::borrow::Cow;
use std::fs::File;
use std::io::{Cursor, Write};
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::catalogue::Catalogue;
use crate::fusion::{Fusion, SavedFusion};
use crate::hough::{Hough, SavedHough};
use crate::library::Engine;
use crate::lock::{lock, on_own_threads};
use crate::store::{self, Block, Blocks};
use crate::{Error, ExampleInfo, Library};

/// Checking every block of a file of this size takes about 10 ms.
const CHECKED_AT_ONCE: usize = 64 << 20;

#[derive(Serialize, Deserialize)]
struct Content<'a> {
    examples: Cow<'a, [ExampleInfo]>,
    method: SavedMethod,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum SavedMethod {
    Fusion(Box<SavedFusion>),
    Hough(SavedHough),
}

impl Library {
    /// The first bytes of every saved library.
    pub const MAGIC: [u8; 8] = store::MAGIC;

    /// Saves the library, atomically and durably: whatever happens, the file is the old or the new.
    ///
    /// It waits for any other writer of the file, in this process or another. Fails if the file is
    /// read-only. To change a library that others may change too, use [`update`](Self::update).
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let _held = lock(path).map_err(|error| Error::from(error).in_file(path))?;
        self.replace(path)
    }

    /// Opens a saved library, and saves and returns what `change` makes of it, while all other
    /// writers of the file wait. If `change` fails, the file stays as it is.
    ///
    /// `change` runs on a rayon pool of its own, as large as the caller's, and must not itself
    /// write to `path`. Writers take turns on Unix only.
    ///
    /// ```
    /// # use shapevote_eval::Family;
    /// # use shapevote_library::{Error, Example, Library};
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("parts.shapes");
    /// Library::train([Example::new("bolt", Family::Bolt.member(0))])?.save(&path)?;
    /// let grown = Library::update(&path, |library| {
    ///     let mut trainer = library.edit()?;
    ///     trainer.add([Example::new("gear", Family::Gear.member(0))])?;
    ///     trainer.fit()
    /// })?;
    /// assert_eq!(grown.examples().len(), 2);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn update<E: From<Error> + Send>(
        path: impl AsRef<Path>,
        change: impl FnOnce(&Self) -> Result<Self, E> + Send,
    ) -> Result<Self, E> {
        let path = path.as_ref();
        let named = |error| Error::System(error).in_file(path);
        let _held = lock(path).map_err(named)?;
        let changed = on_own_threads(|| change(&Self::open(path)?)).map_err(named)??;
        changed.replace(path)?;
        Ok(changed)
    }

    /// It runs under the file's lock, so it must start no rayon work.
    fn replace(&self, path: &Path) -> Result<(), Error> {
        Ok(shapevote_io::write_atomically(path, |out| {
            self.write_to(out).map_err(std::io::Error::other)
        })?)
    }

    /// The bytes that [`save`](Self::save) would write.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        self.write_to(&mut bytes)?;
        Ok(bytes)
    }

    /// Opens a saved library. Fails, and names the file, if it is damaged or from a newer release.
    ///
    /// The file stays open, and examples are read when a query needs them. Above 64 MiB, that is
    /// also when their checksums are tested; [`verify`](Self::verify) tests them all.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let open = || Self::assemble(store::open(File::open(path)?, Some(path))?);
        open().map_err(|error| error.in_file(path))
    }

    /// Like [`open`](Self::open), for a library in memory.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self, Error> {
        Self::assemble(store::open(Cursor::new(bytes.into()), None)?)
    }

    /// Reads all of an opened library, and fails if any of it is damaged.
    pub fn verify(&self) -> Result<(), Error> {
        verify(&self.to_saved().1)
    }

    fn to_saved(&self) -> (SavedMethod, Vec<Block>) {
        match &self.engine {
            Engine::Fusion(fusion) => {
                let (saved, blocks) = fusion.to_saved();
                (SavedMethod::Fusion(Box::new(saved)), blocks)
            }
            Engine::Hough(hough) => {
                let (saved, blocks) = hough.to_saved();
                (SavedMethod::Hough(saved), blocks)
            }
        }
    }

    fn write_to(&self, out: &mut dyn Write) -> Result<(), Error> {
        let (method, blocks) = self.to_saved();
        store::write(Content { examples: self.examples().into(), method }, &blocks, out)
    }

    fn assemble((content, mut blocks): (Content, Blocks)) -> Result<Self, Error> {
        let catalogue = Catalogue::new(content.examples.into_owned());
        store::require(!catalogue.examples.is_empty(), "examples")?;
        let engine = match content.method {
            SavedMethod::Fusion(saved) => {
                if blocks.all().iter().map(Block::len).sum::<usize>() <= CHECKED_AT_ONCE {
                    verify(blocks.all())?;
                }
                Engine::Fusion(Arc::new(Fusion::from_saved(*saved, &mut blocks, &catalogue)?))
            }
            SavedMethod::Hough(saved) => {
                Engine::Hough(Hough::from_saved(&saved, &mut blocks, &catalogue)?)
            }
        };
        store::require(blocks.all().is_empty(), "blocks")?;
        Ok(Self { catalogue: Arc::new(catalogue), engine })
    }
}

fn verify(blocks: &[Block]) -> Result<(), Error> {
    blocks.iter().try_for_each(|block| block.read().map(drop))
}
