//! Many instances, touching and hiding each other.

use nalgebra::Vector3;
use shapevote_eval::{Noise, Part, Scanner, Stage};
use shapevote_geometry::Shape;

use crate::scenes::{detector_of, resting, score};

#[test]
fn ten_touching_copies_in_a_bin_are_ten_detections() {
    // Rings touch at a point; nuts, in a honeycomb, along whole sides.
    for (part, pitch) in [(Part::Washer, [43.4, 50.1]), (Part::HexNut, [34.6, 39.9])] {
        let (shape, mut stage): (Shape, _) =
            (part.mesh().into(), Stage::bin([250.0, 150.0, 30.0], 1).unwrap());
        for [column, row] in (0..10).map(|index| [index / 2, index % 2].map(f64::from)) {
            let place = [(column - 2.0) * pitch[0], (row - 0.75 + column % 2.0 / 2.0) * pitch[1]];
            stage.add_object(0, &shape, resting(&shape, Vector3::zeros(), place));
        }
        let scanner =
            Scanner::above(340.0, 12.0, 5.0).unwrap().with_noise(Noise::white(0.25, 0.05));
        let scan = stage.scan(&scanner).unwrap();
        let found = detector_of(&[part]).detect(&scan.image.into()).unwrap();
        let score = score(part, &scan.objects, &found, 0.0);
        assert_eq!((score.found.len(), score.false_detections), (10, 0), "{part:?}");
        assert!(score.found.iter().all(|error| error.diameters < 0.01));
    }
}

#[test]
fn a_pile_gives_its_visible_parts_and_the_same_bits_on_any_thread_count() {
    let mut stage = Stage::bin([200.0, 150.0, 60.0], 2).unwrap();
    stage.drop_objects(0, &Part::Link.mesh().into(), 12).unwrap();
    let scan = stage
        .scan(&Scanner::above(320.0, 10.0, 0.0).unwrap().with_noise(Noise::white(0.38, 0.05)))
        .unwrap();
    let scene = scan.image.into();
    let [one, two, seven] = [1, 2, 7].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| detector_of(&[Part::Link]).detect(&scene).unwrap())
    });
    assert!(one == two && one == seven);
    let score = score(Part::Link, &scan.objects, &one, 0.5);
    assert!(score.objects >= 8 && score.recall() == 1.0 && score.precision() == 1.0, "{score:?}");
}
