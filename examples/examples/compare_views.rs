//! Compares depth images of generated parts by their shape trees, and labels new ones.

use shapevote::Camera;
use shapevote::eval::Family;
use shapevote::geometry::View;
use shapevote::shapetree::{TreeBuilder, TreeComparer, ViewClassifier};

fn main() -> Result<(), shapevote::Error> {
    let camera = Camera::centred([640, 480], 525.0)?;
    let render = |family: Family, seed, view: View| {
        family.member(seed).render_filling(&camera, &view.camera_from_world())
    };

    let builder = TreeBuilder::new();
    let bolt = builder.build(&render(Family::Bolt, 0, View::LeftDiagonal)?)?;
    for family in [Family::Bolt, Family::Gear] {
        let other = builder.build(&render(family, 1, View::LeftDiagonal)?)?;
        let distance = TreeComparer::new().compare(&bolt, &other)?.distance;
        println!("from a bolt to another {}: {distance:.2}", family.name());
    }

    let mut examples = Vec::new();
    for family in Family::ALL {
        for (seed, view) in (0..12).zip(View::ALL.into_iter().cycle()) {
            examples.push((family.name(), render(family, seed, view)?));
        }
    }
    let classifier = ViewClassifier::new(examples)?;
    for family in Family::ALL {
        let nearest = classifier.classify(&render(family, 99, View::BackDiagonal)?)?;
        println!("a new {} is nearest to a {}", family.name(), nearest.label);
    }
    Ok(())
}
