//! Learns generated parts, and says what a new one and a single scan of it are.

use shapevote::eval::Family;
use shapevote::geometry::View;
use shapevote::library::Example;
use shapevote::{Camera, Library, Shape};

fn main() -> Result<(), shapevote::Error> {
    let members = Family::ALL.into_iter().flat_map(|family| (0..5).map(move |seed| (family, seed)));
    let library = Library::train(members.map(|(family, seed)| {
        Example::new(format!("{}-{seed}", family.name()), family.member(seed))
            .with_label(family.name())
    }))?;

    let bolt = Family::Bolt.member(100);
    let scan = bolt.render_filling(
        &Camera::centred([160, 120], 300.0)?,
        &View::LeftDiagonal.camera_from_world(),
    )?;
    for shape in [Shape::from(bolt), Shape::from(scan)] {
        let answer = library.classify(&shape)?;
        println!("{:?}: {} {:.2}", answer.taken_as, answer.label, answer.score);
        assert_eq!(answer.label, "bolt");
    }
    Ok(())
}
