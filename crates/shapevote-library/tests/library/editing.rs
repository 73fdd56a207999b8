use std::ops::ControlFlow;

use shapevote_eval::Family;
use shapevote_library::{Error, Example, Library, Method, Trainer};

use crate::{example, examples};

#[test]
fn adding_and_removing_gives_the_library_that_training_anew_would() {
    for method in [Method::default(), Method::seib2015()] {
        let trained = |families: &[Family]| {
            let mut trainer = Trainer::with_method(method.clone()).unwrap();
            trainer.add(examples(families, 2)).unwrap();
            trainer.fit().unwrap().to_bytes().unwrap()
        };
        let mut trainer =
            Library::from_bytes(trained(&[Family::Nut, Family::Bolt])).unwrap().edit().unwrap();
        trainer.add(examples(&[Family::Link], 2).chain([example(Family::Bolt, 1)])).unwrap();
        for name in ["nut-0", "nut-1"] {
            assert_eq!(trainer.remove(name).unwrap().name, name);
            assert!(matches!(trainer.remove(name), Err(Error::NoSuchExample(_))));
        }
        assert!(
            trainer.fit().unwrap().to_bytes().unwrap() == trained(&[Family::Bolt, Family::Link])
        );
    }
}

#[test]
fn a_file_is_one_example_however_its_path_is_spelled() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("nut/one.ply");
    std::fs::create_dir(path.parent().unwrap()).unwrap();
    shapevote_io::write_ply(&path, &Family::Nut.member(0).into()).unwrap();
    let mut trainer = Library::from_folder(folder.path()).unwrap().edit().unwrap();
    let detour = folder.path().join("nut/../nut/one.ply");
    trainer.add([Example::from_file(&detour).with_label("renamed")]).unwrap();
    assert_eq!(trainer.fit().unwrap().labels(), ["renamed"]);

    let twice =
        [Example::from_file(&path).with_label("a"), Example::from_file(&detour).with_label("b")];
    assert!(trainer.add(twice).unwrap_err().to_string().contains("both \"a\" and \"b\""));
    std::fs::remove_file(&path).unwrap();
    trainer.remove(&detour).unwrap();
    assert!(matches!(trainer.fit(), Err(Error::NoExamples)));
}

#[test]
fn a_failure_can_be_passed_over_and_work_can_be_cancelled() {
    let (mut trainer, mut failed) = (Trainer::new(), Vec::new());
    let given = [Example::from_file("absent.ply"), example(Family::Nut, 0)];
    let result = trainer.add_each(given.clone(), &|_| ControlFlow::Continue(()), |name, _| {
        failed.push(name.to_owned());
        Ok(())
    });
    assert!(
        result.is_ok() && failed == ["absent.ply"] && trainer.fit().unwrap().examples().len() == 1
    );
    let stop = |_| ControlFlow::Break(());
    assert!(matches!(trainer.add_each(given, &stop, |_, _| Ok(())), Err(Error::Cancelled)));
    assert!(matches!(trainer.fit_with_progress(&stop), Err(Error::Cancelled)));
}

#[test]
fn a_file_added_again_without_a_label_keeps_its_own() {
    let mut trainer = Library::train([example(Family::Nut, 0)]).unwrap().edit().unwrap();
    trainer.add([Example::new("nut-0", Family::Nut.member(1))]).unwrap();
    assert_eq!(trainer.fit().unwrap().labels(), ["nut"]);
}

#[test]
fn one_more_example_in_a_large_library_counts_at_once() {
    let library = Library::train(examples(&[Family::Bolt, Family::Nut], 25)).unwrap();
    let mut trainer = library.edit().unwrap();
    trainer.add([example(Family::Bolt, 99).with_label("nut")]).unwrap();
    let grown = Library::from_bytes(trainer.fit().unwrap().to_bytes().unwrap()).unwrap();
    let label = |library: &Library, seed| {
        library.classify(&Family::Bolt.member(seed).into()).unwrap().label
    };
    assert_eq!([label(&library, 99), label(&grown, 99), label(&grown, 3)], ["bolt", "nut", "bolt"]);
    assert_eq!(grown.search(&Family::Bolt.member(99).into(), 1).unwrap()[0].index, 50);
}
