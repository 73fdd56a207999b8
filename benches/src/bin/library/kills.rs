//! Saves that are killed at random moments.

use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use shapevote::Library;
use shapevote::eval::Family;
use shapevote::library::Example;

const VERSIONS: [&str; 2] = ["old.shapes", "new.shapes"];
const TARGET: &str = "target.shapes";

pub(crate) fn run(count: usize) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut versions = Vec::new();
    for (name, size) in VERSIONS.into_iter().zip([40, 60]) {
        let library = Library::train(
            (0..size).map(|seed| Example::new(seed.to_string(), Family::Gear.member(seed))),
        )?;
        library.save(folder.path().join(name))?;
        library.save(folder.path().join(TARGET))?;
        versions.push(library.to_bytes()?);
    }
    let (mut rng, mut found) = (fastrand::Rng::with_seed(0), [0; 2]);
    for _ in 0..count {
        let mut saver = Command::new(std::env::current_exe()?)
            .arg("save-forever")
            .arg(folder.path())
            .stdout(Stdio::piped())
            .spawn()?;
        saver.stdout.take().context("no pipe")?.read_exact(&mut [0])?;
        std::thread::sleep(Duration::from_micros(rng.u64(..30_000)));
        ensure!(saver.try_wait()?.is_none(), "the saver ended by itself");
        saver.kill()?;
        saver.wait()?;
        let bytes = std::fs::read(folder.path().join(TARGET))?;
        found[versions
            .iter()
            .position(|version| *version == bytes)
            .context("the file is neither library")?] += 1;
    }
    let leftovers = std::fs::read_dir(folder.path())?.count() - 3;
    println!(
        "{count} kills: {} left one library, {} the other, none anything else; {leftovers} temporary files remain",
        found[0], found[1]
    );
    Ok(())
}

pub(crate) fn save_forever(folder: &Path) -> Result<()> {
    let libraries =
        [Library::open(folder.join(VERSIONS[0]))?, Library::open(folder.join(VERSIONS[1]))?];
    println!("saving");
    Ok(libraries.iter().cycle().try_for_each(|library| library.save(folder.join(TARGET)))?)
}
