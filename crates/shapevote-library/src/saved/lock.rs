//! Makes the writers of one library file take turns.

use std::fs::File;
use std::io;
use std::path::Path;

use same_file::Handle;

/// Waits for the lock on the file at `path`, which is held until the result is dropped.
///
/// There is none if there is no file yet, or on Windows, whose locks would keep readers out too.
pub(super) fn lock(path: &Path) -> io::Result<Option<Handle>> {
    while cfg!(unix) && path.is_file() {
        // NFS locks only files that are open for writing.
        let file = File::options().read(true).write(true).open(path)?;
        match file.lock() {
            Err(error) if error.kind() == io::ErrorKind::Unsupported => break,
            result => result?,
        }
        // The writer that held the lock may have replaced the file.
        let held = Handle::from_file(file)?;
        if held == Handle::from_path(path)? {
            return Ok(Some(held));
        }
    }
    Ok(None)
}

/// Runs `work` on threads of its own, as many as the caller's pool has.
///
/// Work under a lock must not share a pool with those who wait for the lock: they may block all of
/// its threads, or be taken up by the very thread that holds the lock.
pub(super) fn on_own_threads<T: Send>(work: impl FnOnce() -> T + Send) -> io::Result<T> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads());
    let pool = pool.build().map_err(io::Error::other)?;
    // A worker that called `install` itself would go on taking jobs from its own pool.
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().spawn_scoped(scope, || pool.install(work))?;
        Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
