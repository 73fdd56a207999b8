//! Finds a part among unlabelled ones, although it was turned and exported in inches.

use shapevote::Library;
use shapevote::eval::Family;
use shapevote::library::Example;
use shapevote::nalgebra::{Isometry3, Vector3};

fn main() -> Result<(), shapevote::Error> {
    let flanges =
        (0..30).map(|seed| Example::new(format!("flange-{seed}"), Family::Flange.member(seed)));
    let library = Library::train(flanges)?;

    let turn = Isometry3::rotation(Vector3::new(0.4, 1.1, -0.7));
    let query = Family::Flange.member(17).transformed(&turn, 1.0 / 25.4)?;
    let matches = library.search(&query.into(), 3)?;
    for found in &matches {
        println!(
            "{}: distance {:.3}, {:.1} times as large",
            found.example.name, found.distance, found.size_ratio
        );
    }
    assert_eq!(matches[0].example.name, "flange-17");
    Ok(())
}
