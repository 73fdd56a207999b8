use std::fs::{File, Metadata};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use atomic_write_file::AtomicWriteFile;

use crate::Error;
use crate::error::in_file;

/// Large enough that system calls cost nothing beside the copying.
const BUFFER: usize = 1 << 18;

/// `AtomicWriteFile` adds eight bytes to a name, and file systems allow 255.
const LONGEST_NAME: usize = 247;

/// As many symbolic links as Linux follows.
const MOST_LINKS: usize = 40;

/// Creates or replaces a file with what `content` writes to a buffered stream.
///
/// Whatever happens meanwhile (an error, a full disk, a kill, a power cut), the path holds the
/// whole old file or the whole new one. On return, the new one is on the disk. A replaced file
/// keeps its permissions and group, a new one follows the umask, and a symbolic link is written
/// through. A pipe or a device is simply written to. Fails if the file is read-only.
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
        let old = path.metadata().ok();
        match &old {
            Some(old) if !old.is_file() => return Ok(write(&mut File::create(path)?)?),
            Some(old) => check_writable(path, old)?,
            None => {}
        }
        let target = followed(path)?;
        let stand_in = stand_in(&target);
        let mut file = AtomicWriteFile::open(stand_in.as_ref().unwrap_or(&target))?;
        if let Some(old) = &old {
            copy_access(old, &file)?;
        }
        write(&mut file)?;
        file.commit()?;
        Ok(stand_in.map_or(Ok(()), |stand_in| rename_durably(&stand_in, &target))?)
    })
}

/// Renaming asks only for the folder's permission, so the file's own is tested here.
fn check_writable(path: &Path, metadata: &Metadata) -> io::Result<()> {
    if metadata.permissions().readonly() {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
    }
    File::options().write(true).open(path).map(drop)
}

/// Where a path's symbolic links lead. Unlike `canonicalize`, it needs no file there.
fn followed(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let Ok(target) = path.read_link() else { return Ok(path) };
        path.pop();
        path.push(target);
    }
    Err(io::Error::other("its symbolic links lead in a circle"))
}

/// A short name to write under first, if that of `target` is too long.
fn stand_in(target: &Path) -> Option<PathBuf> {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    (target.file_name()?.len() > LONGEST_NAME).then(|| {
        let count = COUNT.fetch_add(1, Ordering::Relaxed);
        target.with_file_name(format!(".shapevote-{}-{count}", std::process::id()))
    })
}

fn copy_access(old: &Metadata, file: &File) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Apart, since any member may keep the group, but only root another user as the owner.
        fchown(file, None, Some(old.gid())).ok();
        fchown(file, Some(old.uid()), None).ok();
    }
    file.set_permissions(old.permissions())
}

fn rename_durably(from: &Path, to: &Path) -> io::Result<()> {
    std::fs::rename(from, to).inspect_err(|_| drop(std::fs::remove_file(from)))?;
    if cfg!(unix) {
        File::open(to.with_file_name("."))?.sync_all()?;
    }
    Ok(())
}
