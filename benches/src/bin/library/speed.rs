//! Training and classifying from files.

use std::path::Path;

use anyhow::Result;
use shapevote::Library;
use shapevote::io::{self, ExampleSet};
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
    Ok(())
}
