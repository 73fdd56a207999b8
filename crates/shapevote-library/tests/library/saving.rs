use shapevote_eval::Family;
use shapevote_geometry::Shape;
use shapevote_library::{Error, Library};

use crate::formats::fixture;
use crate::{LIBRARY, example, examples, scan};

const FIXTURES: [&str; 3] =
    ["version-1-default.shapes", "version-1-seib2015.shapes", "version-2-default.shapes"];

#[test]
fn a_saved_library_gives_the_same_answers_and_can_be_saved_over_itself() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("parts.shapes");
    LIBRARY.save(&path).unwrap();
    let opened = Library::open(&path).unwrap();
    opened.save(&path).unwrap();
    assert!(Library::open(&path).unwrap().to_bytes().unwrap() == LIBRARY.to_bytes().unwrap());
    for shape in [Shape::from(Family::Gear.member(30)), scan(&Family::Gear.member(30), 0).into()] {
        assert_eq!(opened.classify(&shape).unwrap(), LIBRARY.classify(&shape).unwrap());
        assert_eq!(opened.search(&shape, 9).unwrap(), LIBRARY.search(&shape, 9).unwrap());
    }
}

#[test]
fn any_changed_byte_or_cut_is_refused() {
    let mut rng = fastrand::Rng::with_seed(6);
    for name in FIXTURES {
        let bytes = std::fs::read(fixture(name)).unwrap();
        for place in (0..40).chain((0..100).map(|_| rng.usize(..bytes.len())).collect::<Vec<_>>()) {
            let mut changed = bytes.clone();
            changed[place] ^= 1 << rng.u8(..8);
            assert!(
                Library::from_bytes(changed).is_err()
                    && Library::from_bytes(&bytes[..place]).is_err(),
                "{place}"
            );
        }
    }
}

#[test]
fn newer_and_foreign_files_are_refused_by_name() {
    let mut bytes = std::fs::read(fixture(FIXTURES[0])).unwrap();
    bytes[8] = 3;
    assert!(matches!(
        Library::from_bytes(bytes),
        Err(Error::UnknownVersion { found: 3, newest: 2 })
    ));
    let error = Library::open(concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml")).unwrap_err();
    assert!(error.to_string().contains("Cargo.toml: it is not a shapevote library"));
}

#[test]
fn a_header_with_impossible_numbers_and_a_right_checksum_causes_no_panic() {
    let (mut rng, shape) = (fastrand::Rng::with_seed(7), Family::Link.member(1).into());
    let mut refused = 0;
    for name in FIXTURES {
        let bytes = std::fs::read(fixture(name)).unwrap();
        let end = 24 + u64::from_le_bytes(*bytes[16..].first_chunk().unwrap()) as usize;
        let digits: Vec<_> = (24..end).filter(|&place| bytes[place].is_ascii_digit()).collect();
        for _ in 0..100 {
            let mut changed = bytes.clone();
            changed[digits[rng.usize(..digits.len())]] = b"09-e"[rng.usize(..4)];
            let checksum = crc32fast::hash(&changed[24..end]);
            changed[12..16].copy_from_slice(&checksum.to_le_bytes());
            match Library::from_bytes(changed).and_then(|library| library.classify(&shape)) {
                Ok(answer) => assert!((0.0..=1.0).contains(&answer.score)),
                Err(_) => refused += 1,
            }
        }
    }
    assert!(refused > 50);
}

#[cfg(unix)]
#[test]
fn updates_from_the_threads_of_one_pool_are_all_kept() {
    use rayon::prelude::*;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.shapes");
    Library::train([example(Family::Bolt, 0)]).unwrap().save(&path).unwrap();
    let add = |seed| {
        Library::update(&path, |library| {
            let mut trainer = library.edit()?;
            trainer.add([example(Family::Gear, seed)])?;
            trainer.fit()
        })
        .map(drop)
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    pool.install(|| (0..6).into_par_iter().try_for_each(add)).unwrap();
    assert_eq!(Library::open(&path).unwrap().examples().len(), 7);
}

#[cfg(unix)]
#[test]
fn a_save_waits_for_an_update() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.shapes");
    let [old, new] = [1, 2].map(|each| Library::train(examples(&[Family::Bolt], each)).unwrap());
    old.save(&path).unwrap();
    std::thread::scope(|scope| {
        let slow = |library: &Library| {
            scope.spawn(|| new.save(&path).unwrap());
            std::thread::sleep(std::time::Duration::from_millis(300));
            Ok::<_, shapevote_library::Error>(library.clone())
        };
        Library::update(&path, slow).unwrap();
    });
    assert_eq!(Library::open(&path).unwrap().examples().len(), 2);
}
