//! Names the parts on a table.

use shapevote::eval::{Family, Scanner, Stage};
use shapevote::library::Example;
use shapevote::{Library, segment};

fn main() -> Result<(), shapevote::Error> {
    let families = [Family::Gear, Family::Link, Family::Nut];
    let examples = families.into_iter().flat_map(|family| {
        let name = family.name();
        (0..3).map(move |seed| {
            Example::new(format!("{name}-{seed}"), family.member(seed)).with_label(name)
        })
    });
    let library = Library::train(examples)?;

    let mut table = Stage::table([300.0, 220.0], 0)?;
    for family in families {
        table.stand_object(0, &family.member(9).into(), Default::default())?;
    }
    let scene = table.scan(&Scanner::above(400.0, 25.0, 0.0)?)?.image.into();

    for object in segment(&scene)? {
        println!("{} points: {}", object.indices.len(), library.classify(&object)?.label);
    }
    // This also joins the pieces of a part that has deep creases.
    for found in library.classify_scene(&scene)? {
        println!("{} {:.2}", found.classification.label, found.classification.score);
    }
    Ok(())
}
