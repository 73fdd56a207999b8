//! Finds the files of a library that was moved or copied together with them.

use std::path::{Path, PathBuf};

use shapevote_geometry::stratified_indices;

use crate::ExampleInfo;
use crate::origin::{Digest, Sets};

/// Files whose content is looked at to tell whether they came along.
const PROBES: usize = 8;

/// The library was saved as `old`, and is opened as `new`.
pub(super) fn relocate(examples: &mut [ExampleInfo], sets: &mut Sets, old: &Path, new: &Path) {
    if old.parent() == new.parent() {
        return;
    }
    // As many folders up from the new place as from the old, and down the same way.
    let alongside = |path: &Path| {
        let mut folders = old.ancestors().zip(new.ancestors()).skip(1);
        folders.find_map(|(old, new)| Some(new.join(path.strip_prefix(old).ok()?)))
    };
    let origins: Vec<_> = examples.iter().filter_map(|example| example.origin.as_ref()).collect();
    let came_along =
        stratified_indices(origins.len(), PROBES).map(|at| origins[at]).any(|origin| {
            let there =
                alongside(&origin.path).filter(|there| *there != origin.path && there.is_file());
            there.is_some_and(|there| {
                origin.digest.is_none_or(|digest| Digest::of(&there).ok() == Some(Some(digest)))
            })
        });
    if !came_along {
        return;
    }
    let relocated = |path: &Path| -> PathBuf {
        alongside(path)
            .filter(|there| there.exists() || !path.exists())
            .unwrap_or_else(|| path.into())
    };
    for set in &mut sets.followed {
        let there = relocated(&set.path);
        if Path::new(&set.name).is_absolute() {
            set.name = there.to_string_lossy().into();
        }
        set.path = there;
    }
    sets.removed = sets.removed.iter().map(|(path, digest)| (relocated(path), *digest)).collect();
    for example in examples {
        let Some(origin) = &example.origin else { continue };
        // A file that was deleted from a copy of its set is not the one in the original.
        let set = origin.listing.as_ref().and_then(|listing| sets.followed.get(listing.set));
        let in_set = alongside(&origin.path)
            .filter(|there| set.is_some_and(|set| there.starts_with(&set.path)));
        let there = in_set.unwrap_or_else(|| relocated(&origin.path));
        let name =
            Path::new(&example.name).is_absolute().then(|| there.to_string_lossy().into_owned());
        example.move_to(there, name);
    }
}
