//! Training and classifying from files.

use std::path::Path;

use anyhow::Result;
use shapevote::Library;
use shapevote::geometry::stratified_indices;
use shapevote::io::{self, ExampleSet};
use shapevote::library::Example;
use shapevote_benches::timed;

pub(crate) fn run(data: &Path) -> Result<()> {
    for name in ["asw", "psb"] {
        let (library, training) =
            timed(1, || Library::from_folder(data.join(name).join("train.csv")));
        let library = library?;
        let examples = library.examples().len() as f64;
        let files = ExampleSet::read(data.join(name).join("test.csv"))?.files;
        let classify = |path: &Path| anyhow::Ok(library.classify(&io::read(path)?).map(drop)?);
        let (result, classifying) =
            timed(2, || files.iter().try_for_each(|file| classify(&file.path)));
        result?;
        println!(
            "{name}: training {:.1} ms and {:.1} kB a shape; classifying one after another {:.2} ms a file",
            1e3 * training / examples,
            library.to_bytes()?.len() as f64 / 1e3 / examples,
            1e3 * classifying / files.len() as f64,
        );
    }
    adding(data)
}

/// From files to a saved library: 500 shapes, and then one more.
fn adding(data: &Path) -> Result<()> {
    let (files, folder) =
        (ExampleSet::read(data.join("psb/train.csv"))?.files, tempfile::tempdir()?);
    let mut chosen: Vec<_> =
        stratified_indices(files.len(), 501).map(|at| Example::from(files[at].clone())).collect();
    let (path, last) = (folder.path().join("parts.shapes"), chosen.pop());
    let (result, training) = timed(1, || Library::train(chosen.clone())?.save(&path));
    result?;
    let add = |library: &Library| {
        let mut trainer = library.edit()?;
        trainer.add(last.clone())?;
        trainer.fit()
    };
    let (result, adding) = timed(1, || Library::update(&path, add));
    result?;
    println!(
        "training 500 takes {training:.1} s, and adding one {adding:.2} s: {:.1} %",
        100.0 * adding / training
    );
    Ok(())
}
