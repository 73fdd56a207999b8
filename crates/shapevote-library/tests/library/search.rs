use nalgebra::Isometry3;
use shapevote_eval::Family;
use shapevote_geometry::Mesh;
use shapevote_library::{
    EMBEDDING_LEN, Error, Example, FusionOptions, Library, Method, SearchOptions, Trainer, embed,
};

use crate::{LIBRARY, pose, scan};

/// Splits every triangle in three, and reverses their order.
fn retessellated(mesh: &Mesh) -> Mesh {
    let mut vertices: Vec<_> = mesh.vertices().iter().map(|vertex| mesh.to_world(vertex)).collect();
    let mut triangles = Vec::new();
    for &[a, b, c] in mesh.triangles().iter().rev() {
        let middle = vertices.len() as u32;
        let [p, q, r] = [a, b, c].map(|index| vertices[index as usize]);
        vertices.push(p + (q - p) * 0.2 + (r - p) * 0.5);
        triangles.extend([[a, b, middle], [b, c, middle], [c, a, middle]]);
    }
    Mesh::new(&vertices, triangles).unwrap()
}

#[test]
fn a_moved_and_retessellated_copy_comes_first_with_its_size() {
    for (family, seed) in
        Family::ALL.into_iter().flat_map(|family| (0..6).map(move |seed| (family, seed)))
    {
        let copy = retessellated(&family.member(seed)).transformed(&pose(seed), 0.5).unwrap();
        let found = LIBRARY.search(&copy.into(), 3).unwrap();
        assert_eq!(found[0].example.name, format!("{}-{seed}", family.name()));
        approx::assert_relative_eq!(found[0].size_ratio, 2.0, max_relative = 0.01);
        assert!(found[0].distance < 0.001, "{}", found[0].distance);
        assert!(found.len() == 3 && found.is_sorted_by(|a, b| a.distance <= b.distance));
    }
}

#[test]
fn the_size_tolerance_reaches_past_the_shortlist() {
    let scaled = |mesh: Mesh, scale| mesh.transformed(&Isometry3::identity(), scale).unwrap();
    let mut options = FusionOptions::default();
    options.shortlist = 2;
    let mut trainer = Trainer::with_method(Method::Fusion(options)).unwrap();
    trainer
        .add((0..5).map(|seed| Example::new(format!("small {seed}"), Family::Nut.member(seed))))
        .unwrap();
    trainer.add([Example::new("large", scaled(Family::Flange.member(0), 100.0))]).unwrap();
    let library = trainer.fit().unwrap();

    let nut = Family::Nut.member(0).into();
    let ratio = library
        .search(&nut, 6)
        .unwrap()
        .iter()
        .find(|found| found.example.name == "large")
        .unwrap()
        .size_ratio;
    let query = scaled(Family::Nut.member(0), ratio.into());
    let mut options = SearchOptions::default();
    (options.top, options.size_tolerance) = (2, Some(0.5));
    for shape in [scan(&query, 3).into(), query.into()] {
        let found = library.search_with_options(&shape, &options).unwrap();
        assert_eq!(found.iter().map(|found| &found.example.name).collect::<Vec<_>>(), ["large"]);
    }
    assert!(matches!(library.classify(&nut), Err(Error::NoLabels)));
    options.size_tolerance = Some(f32::NAN);
    assert!(library.search_with_options(&nut, &options).is_err());
}

#[test]
fn embeddings_have_unit_length_and_are_nearest_within_a_family() {
    let vector = |mesh: Mesh| nalgebra::DVector::from_vec(embed(&mesh.into()).unwrap());
    let known = Family::ALL.map(|family| vector(family.member(1)));
    for (index, family) in Family::ALL.into_iter().enumerate() {
        let moved = vector(family.member(1).transformed(&pose(5), 30.0).unwrap());
        assert_eq!(moved.len(), EMBEDDING_LEN);
        approx::assert_relative_eq!(moved.norm(), 1.0, epsilon = 1e-5);
        assert_eq!(
            (0..8).min_by_key(|&other| (&known[other] - &moved).norm().to_bits()),
            Some(index)
        );
    }
    assert_eq!(
        Library::train([Example::new("only", Family::Nut.member(0))])
            .unwrap()
            .search(&Family::Nut.member(1).into(), usize::MAX)
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn of_copies_at_several_sizes_the_true_one_comes_first() {
    let scaled = |scale: f64| Family::Nut.member(0).transformed(&pose(3), scale).unwrap();
    let library =
        Library::train([0.5, 25.4, 1.0, 3.0].map(|it| Example::new(it.to_string(), scaled(it))))
            .unwrap();
    assert_eq!(library.search(&Family::Nut.member(0).into(), 4).unwrap()[0].example.name, "1");
}
