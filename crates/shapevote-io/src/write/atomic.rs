use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;

use crate::Error;
use crate::error::in_file;

/// Large enough that system calls cost nothing beside the copying.
const BUFFER: usize = 1 << 18;

/// Creates or replaces a file with what `content` writes to a buffered stream.
///
/// Whatever happens meanwhile (an error, a full disk, a kill, a power cut), the path holds the
/// whole old file or the whole new one. On return, the new one is on the disk. A replaced file
/// keeps its permissions, a new one follows the umask, and a symbolic link is written through.
/// A pipe or a device is simply written to.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// let path = folder.path().join("notes.txt");
/// shapevote_io::write_atomically(&path, |file| file.write_all(b"whole"))?;
/// assert_eq!(std::fs::read(&path)?, b"whole");
/// # Ok::<(), shapevote_io::Error>(())
/// ```
pub fn write_atomically(
    path: impl AsRef<Path>,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    let path = path.as_ref();
    let write = |file: &mut dyn Write| {
        let mut buffered = BufWriter::with_capacity(BUFFER, file);
        content(&mut buffered)?;
        buffered.flush()
    };
    in_file(path, || {
        let target = match path.metadata() {
            Ok(existing) if !existing.is_file() => return Ok(write(&mut File::create(path)?)?),
            Ok(_) => path.canonicalize()?,
            Err(_) => path.to_owned(),
        };
        let mut file = AtomicWriteFile::open(target)?;
        write(&mut file)?;
        Ok(file.commit()?)
    })
}
