//! The `library` module, and the scores of its answers.

use anyhow::Result;
use shapevote::eval::{ClassificationScore, Family, RetrievalScore, area_under_roc};
use shapevote::library::{Example, Trainer, embed};
use shapevote::{Library, Shape};

use crate::inputs::{Inputs, SEED};
use crate::table::Table;

pub(crate) fn libraries(table: &mut Table, inputs: &Inputs) -> Result<()> {
    let examples = || {
        inputs.examples.iter().enumerate().map(|(number, (label, mesh))| {
            Example::new(number.to_string(), mesh.clone()).with_label(*label)
        })
    };
    let (query, path) = (Shape::from(Family::ALL[0].member(SEED - 1)), inputs.path("a.shapes"));
    table.growing("20 examples");
    let trainer = table.try_time("Trainer::add", || {
        let mut trainer = Trainer::new();
        trainer.add(examples()).map(|()| trainer)
    })?;
    let library = table.try_time("Trainer::fit", || trainer.fit())?;
    table.try_time("Library::classify", || library.classify(&query))?;
    table.try_time("Library::search", || library.search(&query, 5))?;
    table.try_time("Library::edit, Trainer::remove", || library.edit()?.remove("0"))?;
    table.try_time("Library::save", || library.save(&path))?;
    let bytes = table.try_time("Library::to_bytes", || library.to_bytes())?;
    table.try_time("Library::from_bytes", || Library::from_bytes(&bytes[..]))?;
    table.try_time("Library::open", || Library::open(&path))?;
    table.try_time("Library::open, verify", || Library::open(&path)?.verify())?;

    let queries: [(_, Shape); 3] = [
        ("20k triangles", inputs.mesh.clone().into()),
        ("50k points", inputs.cloud.clone().without_normals().into()),
        ("307k pixels", inputs.image.clone().into()),
    ];
    for (size, shape) in &queries {
        table.growing(size);
        table.try_time("embed", || embed(shape))?;
    }
    table.growing("307k pixels, 20 examples");
    table.try_time("Library::classify, a scan", || library.classify(&queries[2].1))?;
    Ok(())
}

pub(crate) fn scores(table: &mut Table, inputs: &Inputs) -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(SEED);
    let count = 10_000 * inputs.scale;
    let names = Family::ALL.map(Family::name);
    let answers: Vec<_> =
        (0..count).map(|_| (names[rng.usize(..4)], names[rng.usize(..4)], rng.f32())).collect();
    let scores: Vec<f32> = answers.iter().map(|answer| answer.2).collect();
    let hits: Vec<bool> = (0..100).map(|rank| rank % 5 == 0).collect();
    table.growing("10k answers");
    table.time("ClassificationScore::new", || ClassificationScore::new(answers.iter().copied()));
    table.time("RetrievalScore::new", || RetrievalScore::new((0..count).map(|_| (&hits[..], 20))));
    table.time("area_under_roc", || area_under_roc(&scores[..count / 2], &scores[count / 2..]));
    Ok(())
}
