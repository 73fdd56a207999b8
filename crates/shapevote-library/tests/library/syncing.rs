//! Libraries and the files that they came from.

use std::fs;
use std::path::{Path, PathBuf};

use shapevote_eval::Family;
use shapevote_io::ExampleSet;
use shapevote_library::{Changes, Example, Library, Staleness};
use tempfile::TempDir;

fn write(path: impl AsRef<Path>, family: Family, seed: u64) {
    fs::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
    shapevote_io::write_ply(path, &family.member(seed).into()).unwrap();
}

/// `work/parts/<bolt or nut>/<0 or 1>.ply`, and their library `work/parts.shapes`.
fn project() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let work = folder.path().canonicalize().unwrap().join("work");
    fill(&work.join("parts"));
    Library::from_folder(work.join("parts")).unwrap().save(work.join("parts.shapes")).unwrap();
    (folder, work)
}

fn fill(parts: &Path) {
    for (family, seed) in [Family::Bolt, Family::Nut].into_iter().flat_map(|it| [(it, 0), (it, 1)])
    {
        write(parts.join(format!("{}/{seed}.ply", family.name())), family, seed);
    }
}

fn sync(work: &Path) -> (Library, Changes) {
    let mut changes = Changes::default();
    let library = Library::update(work.join("parts.shapes"), |library| {
        let mut trainer = library.edit()?;
        changes = trainer.sync()?;
        trainer.fit()
    });
    (library.unwrap(), changes)
}

fn counts(Changes { added, changed, moved, removed, .. }: &Changes) -> [usize; 4] {
    [added, changed, moved, removed].map(Vec::len)
}

fn labels(library: &Library) -> Vec<&str> {
    library.examples().iter().map(|it| it.label.as_deref().unwrap_or("-")).collect()
}

fn with_set(library: &Library, set: &Path) -> Library {
    let mut trainer = library.edit().unwrap();
    trainer.add(ExampleSet::read(set).unwrap().files.into_iter().map(Example::from)).unwrap();
    trainer.fit().unwrap()
}

#[test]
fn sync_follows_added_changed_moved_and_deleted_files() {
    let (_folder, work) = project();
    let parts = work.join("parts");
    write(parts.join("gear/0.ply"), Family::Gear, 0);
    write(parts.join("bolt/0.ply"), Family::Bolt, 5);
    fs::rename(parts.join("bolt/1.ply"), parts.join("gear/other.ply")).unwrap();
    fs::remove_file(parts.join("nut/0.ply")).unwrap();
    let old = Library::open(work.join("parts.shapes")).unwrap();
    let states: Vec<_> = old.examples().iter().map(|example| example.staleness()).collect();
    assert_eq!(
        states,
        [Some(Staleness::Changed), Some(Staleness::Missing), Some(Staleness::Missing), None]
    );

    let (library, changes) = sync(&work);
    assert_eq!((counts(&changes), labels(&library)), ([1; 4], vec!["bolt", "gear", "nut", "gear"]));
    assert!(library.examples().iter().all(|example| example.staleness().is_none()));
    let found = library.search(&Family::Bolt.member(5).into(), 1).unwrap();
    assert_eq!((found[0].index, found[0].distance), (0, 0.0));
    assert_eq!(sync(&work).1, Changes::default());
}

#[test]
fn a_library_that_is_moved_or_copied_with_its_folder_follows_the_new_one() {
    let (folder, work) = project();
    let [copy, moved] =
        ["copy", "moved"].map(|name| folder.path().canonicalize().unwrap().join(name));
    fill(&copy.join("parts"));
    fs::copy(work.join("parts.shapes"), copy.join("parts.shapes")).unwrap();
    fs::remove_file(copy.join("parts/nut/1.ply")).unwrap();
    assert_eq!(counts(&sync(&copy).1), [0, 0, 0, 1]);
    fs::rename(&work, &moved).unwrap();
    let (library, changes) = sync(&moved);
    assert!(
        changes == Changes::default()
            && library.examples().iter().all(|it| it.path().unwrap().starts_with(&moved))
    );
}

#[test]
fn a_folder_that_is_gone_costs_no_example_and_is_found_again_by_content() {
    let (_folder, work) = project();
    fs::rename(work.join("parts"), work.join("elsewhere")).unwrap();
    let (library, changes) = sync(&work);
    assert_eq!((counts(&changes), changes.missing.len(), library.examples().len()), ([0; 4], 4, 4));
    let mut trainer = library.edit().unwrap();
    trainer.follow(work.join("elsewhere")).unwrap();
    assert_eq!(counts(&trainer.sync().unwrap()), [0, 0, 4, 0]);
}

#[test]
fn a_copied_folder_doubles_nothing_and_a_subfolder_relabels_nothing() {
    let (_folder, work) = project();
    let library = Library::open(work.join("parts.shapes")).unwrap();
    fill(&work.join("copy"));
    for set in [work.join("copy"), work.clone()] {
        assert_eq!(labels(&with_set(&library, &work.join("copy"))), labels(&library));
        assert_eq!(labels(&with_set(&library, &set))[..4], labels(&library));
    }
    assert_eq!(
        library.find_files([work.join("copy/nut/1.ply"), work.join("none.ply")]),
        [Some(3), None]
    );
    assert_eq!(library.edit().unwrap().remove_folder(work.join("copy/bolt")).len(), 2);
}

#[test]
fn another_file_of_the_same_name_is_another_example() {
    let (_folder, work) = project();
    fs::remove_dir_all(work.join("parts/nut")).unwrap();
    write(work.join("new/nut/0.ply"), Family::Gear, 0);
    let mut trainer = Library::open(work.join("parts.shapes")).unwrap().edit().unwrap();
    trainer.add([Example::from_file(work.join("new/nut/0.ply"))]).unwrap();
    assert_eq!(labels(&trainer.fit().unwrap()), ["bolt", "bolt", "nut", "nut", "-"]);
}

#[cfg(target_os = "linux")]
#[test]
fn names_that_are_no_unicode_stay_apart() {
    use std::os::unix::ffi::OsStrExt;
    let (_folder, work) = project();
    for (name, seed) in [(b"\xe4.ply", 2), (b"\xf6.ply", 3)] {
        write(work.join("parts/nut").join(std::ffi::OsStr::from_bytes(name)), Family::Nut, seed);
    }
    assert_eq!([(); 2].map(|()| counts(&sync(&work).1)), [[2, 0, 0, 0], [0; 4]]);
}

#[test]
fn what_the_user_removed_or_relabelled_stays_so() {
    let (_folder, work) = project();
    let edit = |library: &Library| {
        let mut trainer = library.edit()?;
        trainer.remove(work.join("parts/bolt/0.ply"))?;
        trainer.add([Example::from_file(work.join("parts/nut/0.ply")).with_label("special")])?;
        trainer.fit()
    };
    Library::update(work.join("parts.shapes"), edit).unwrap();
    let (library, changes) = sync(&work);
    assert_eq!((changes, labels(&library)), (Changes::default(), vec!["bolt", "special", "nut"]));
}

#[test]
fn a_manifest_is_followed_and_the_rest_of_its_folder_is_not() {
    let (_folder, work) = project();
    let list =
        |lines: &str| fs::write(work.join("list.csv"), format!("path,label\n{lines}")).unwrap();
    list("parts/bolt/0.ply,a\nparts/nut/0.ply,b\n");
    Library::from_folder(work.join("list.csv")).unwrap().save(work.join("parts.shapes")).unwrap();
    list("parts/bolt/0.ply,c\nparts/nut/1.ply,b\n");
    let (library, changes) = sync(&work);
    assert_eq!((counts(&changes), labels(&library)), ([1, 1, 0, 1], vec!["c", "b"]));
}

#[test]
fn sync_upgrades_the_examples_of_version_1_whose_files_are_beside_it() {
    let (_folder, work) = project();
    let bytes = fs::read(crate::formats::fixture("version-1-default.shapes")).unwrap();
    let end = 24 + u64::from_le_bytes(*bytes[16..].first_chunk().unwrap()) as usize;
    let json = str::from_utf8(&bytes[24..end]).unwrap();
    let json = json.replace(
        r#""name":"bolt","file":null"#,
        r#""name":"parts/bolt/0.ply","file":"/gone/parts/bolt/0.ply""#,
    );
    let numbers =
        [&crc32fast::hash(json.as_bytes()).to_le_bytes()[..], &(json.len() as u64).to_le_bytes()]
            .concat();
    fs::write(
        work.join("parts.shapes"),
        [&bytes[..12], &numbers, json.as_bytes(), &bytes[end..]].concat(),
    )
    .unwrap();
    let (library, changes) = sync(&work);
    assert_eq!((counts(&changes), changes.upgraded), ([0; 4], vec!["parts/bolt/0.ply".to_owned()]));
    assert_eq!([0, 1].map(|at| library.shape_of(at).unwrap().is_some()), [true, false]);
}

#[test]
fn labels_and_removals_follow_their_content_through_renumbering_and_moves() {
    let (_folder, work) = project();
    let nut = |name: &str| work.join("parts/nut").join(name);
    let edit = |library: &Library| {
        let mut trainer = library.edit()?;
        trainer.remove(work.join("parts/bolt/0.ply"))?;
        trainer.add([Example::from_file(nut("0.ply")).with_label("special")])?;
        trainer.fit()
    };
    Library::update(work.join("parts.shapes"), edit).unwrap();
    fs::rename(nut("1.ply"), nut("2.ply")).unwrap();
    fs::rename(nut("0.ply"), nut("1.ply")).unwrap();
    fs::rename(work.join("parts/bolt"), work.join("parts/screw")).unwrap();
    let (library, changes) = sync(&work);
    assert_eq!(
        (counts(&changes), labels(&library)),
        ([0, 0, 3, 0], vec!["screw", "special", "nut"])
    );

    fs::create_dir(work.join("archive")).unwrap();
    fs::rename(work.join("parts"), work.join("archive/parts")).unwrap();
    let mut trainer = library.edit().unwrap();
    trainer.follow(work.join("archive")).unwrap();
    assert_eq!(counts(&trainer.sync().unwrap()), [0, 0, 3, 0]);
    assert_eq!(labels(&trainer.fit().unwrap()), labels(&library));
}

#[cfg(unix)]
#[test]
fn a_link_to_a_drive_that_is_not_there_costs_no_example() {
    let (_folder, work) = project();
    write(work.join("drive/gear/0.ply"), Family::Gear, 0);
    std::os::unix::fs::symlink(work.join("drive/gear"), work.join("parts/gear")).unwrap();
    assert_eq!(counts(&sync(&work).1), [1, 0, 0, 0]);
    fs::rename(work.join("drive"), work.join("off")).unwrap();
    let changes = sync(&work).1;
    assert_eq!((counts(&changes), changes.missing.len()), ([0; 4], 1));
}
