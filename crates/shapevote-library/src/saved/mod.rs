//! Saving and opening a library.

mod content;
mod lock;
mod options;
mod relocation;
mod version_1;

use std::fs::File;
use std::io::{Cursor, Write};
use std::path::Path;
use std::sync::Arc;

use shapevote_features::DESCRIPTOR_VERSION;

use self::content::{Cache, Content, SavedExample, SavedPath, SavedSets};
use self::lock::{lock, on_own_threads};
use crate::catalogue::Catalogue;
use crate::fusion::Fusion;
use crate::hough::Hough;
use crate::library::Engine;
use crate::origin::located;
use crate::store::{self, Block, Blocks, Medium};
use crate::{Error, Library, Method, Trainer};

/// Checking every block of a file of this size takes about 10 ms.
const CHECKED_AT_ONCE: usize = 64 << 20;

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
            self.write_to(out, Some(path)).map_err(std::io::Error::other)
        })?)
    }

    /// The bytes that [`save`](Self::save) would write, but for its note of where they lie.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        self.write_to(&mut bytes, None)?;
        Ok(bytes)
    }

    /// Opens a saved library. Fails, and names the file, if it is damaged or from a newer release.
    ///
    /// If it was moved or copied together with its examples' files, it knows their new places.
    /// The file stays open, and examples are read when a query needs them. Above 64 MiB, that is
    /// also when their checksums are tested; [`verify`](Self::verify) tests them all.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let open = || Self::read(File::open(path)?, Some(path));
        open().map_err(|error| error.in_file(path))
    }

    /// Like [`open`](Self::open), for a library in memory.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self, Error> {
        Self::read(Cursor::new(bytes.into()), None)
    }

    /// Reads all of an opened library, and fails if any of it is damaged.
    pub fn verify(&self) -> Result<(), Error> {
        verify(self.to_saved(None)?.1.all())
    }

    fn to_saved(&self, path: Option<&Path>) -> Result<(Content, Blocks), Error> {
        let (Catalogue { examples, surfaces, sets, .. }, mut blocks) =
            (&*self.catalogue, Blocks::default());
        let empty = || Block::of::<u8>(&[]);
        blocks.put("surfaces", surfaces.iter().map(|it| it.clone().unwrap_or_else(empty)));
        let fitted = match &self.engine {
            Engine::Fusion(fusion) => {
                serde_json::value::to_raw_value(&fusion.to_saved(&mut blocks))
            }
            Engine::Hough(hough) => serde_json::value::to_raw_value(&hough.to_saved(&mut blocks)),
        };
        let content = Content {
            examples: examples.iter().map(SavedExample::from).collect(),
            sets: SavedSets::from(sets),
            place: path.map(located).transpose()?.as_deref().map(SavedPath::from),
            method: (&self.method()).into(),
            cache: Cache {
                descriptors: DESCRIPTOR_VERSION,
                fitted: fitted.map_err(std::io::Error::from)?,
            },
        };
        Ok((content, blocks))
    }

    fn write_to(&self, out: &mut dyn Write, path: Option<&Path>) -> Result<(), Error> {
        let (content, blocks) = self.to_saved(path)?;
        store::write(content, &blocks, out)
    }

    fn read(medium: impl Medium + 'static, path: Option<&Path>) -> Result<Self, Error> {
        let place = path.map(located).transpose()?;
        let decode = |version, json: &[u8]| match version {
            1 => version_1::migrate(json, place.as_deref()),
            store::VERSION => store::parse(json),
            _ => Err(Error::Damaged(format!("it has format version {version}"))),
        };
        let (Content { examples, sets, place: old_place, method, cache }, blocks) =
            store::open(medium, path, decode)?;
        let (mut examples, mut sets) =
            (examples.into_iter().map(Into::into).collect::<Vec<_>>(), sets.into());
        if let Some((old, new)) = old_place.zip(place.as_ref()) {
            relocation::relocate(&mut examples, &mut sets, &old.into_path(), new);
        }
        let surfaces = blocks.list("surfaces", examples.len())?.iter();
        let surfaces =
            surfaces.map(|block| Some(block.clone()).filter(|it| it.len() > 0)).collect();
        store::require(!examples.is_empty(), "examples")?;
        let (catalogue, method) = (Catalogue::new(examples, surfaces, sets), method.into());
        if blocks.all().map(Block::len).sum::<usize>() <= CHECKED_AT_ONCE {
            verify(blocks.all())?;
        }
        if cache.descriptors != DESCRIPTOR_VERSION {
            return Trainer::from_surfaces(method, &catalogue)?.fit();
        }
        let fitted = cache.fitted.get().as_bytes();
        let engine = match method {
            Method::Fusion(options) => Engine::Fusion(Arc::new(Fusion::from_saved(
                store::parse(fitted)?,
                options,
                &blocks,
                &catalogue,
            )?)),
            Method::Hough(options) => Engine::Hough(Hough::from_saved(
                &store::parse(fitted)?,
                &options,
                &blocks,
                &catalogue,
            )?),
        };
        Ok(Self { catalogue: Arc::new(catalogue), engine })
    }
}

fn verify<'a>(mut blocks: impl Iterator<Item = &'a Block>) -> Result<(), Error> {
    blocks.try_for_each(|block| block.read().map(drop))
}
