use std::path::{Path, PathBuf};

use shapevote::io;
use shapevote::ism::{
    ShapeDescriber, ShapeModel, ShapeOptions, VotingOptions, VotingSpace, Weighting,
};
use shapevote_benches::{Panel, Series, plot_panels, timed};

use crate::sets::{Split, accuracy, each_shape};

const MOST_NEIGHBOURS: usize = 5;
const VARIANTS: [(&str, VotingSpace, Weighting); 4] = [
    ("continuous, uniform", VotingSpace::Continuous, Weighting::Uniform),
    ("continuous, likelihood", VotingSpace::Continuous, Weighting::Likelihood),
    ("discrete, uniform", VotingSpace::Discrete, Weighting::Uniform),
    ("discrete, likelihood", VotingSpace::Discrete, Weighting::Likelihood),
];
/// The paper's Table 2: the codebook's share of the features, its accuracy and its relative time.
const PAPER_CODEBOOKS: [[f64; 3]; 4] =
    [[1.0, 85.0, 1.0], [0.7, 77.0, 0.77], [0.5, 70.0, 0.73], [0.3, 60.0, 0.78]];
const PCL_SHAPES: [&str; 5] = ["cat", "horse", "lioness", "michael", "wolf"];

pub(crate) fn run(data: &Path, figures: &Path, seed: u64) -> anyhow::Result<()> {
    let mut options = ShapeOptions::seib2015();
    options.seed = seed;
    let describer = ShapeDescriber::with_options(&options)?;
    let split = |set: &str, test: &str| {
        Split::read(&data.join(set).join("train.csv"), &data.join(set).join(test))
    };
    let asw = split("asw", "test.csv")?;

    println!("| set | space, weights | k = 1 | 2 | 3 | 4 | 5 |\n|---|---|---|---|---|---|---|");
    let panels = [
        settings("asw", &asw, &describer)?,
        settings("asw without spring", &split("asw", "test.csv")?.without("spring"), &describer)?,
        settings("psb", &split("psb", "test.csv")?, &describer)?,
        settings("asw, partial", &split("asw", "partial.csv")?, &describer)?,
    ];
    std::fs::create_dir_all(figures)?;
    plot_panels(&figures.join("voting-study.svg"), 2, &panels)?;
    plot_panels(&figures.join("voting-codebooks.svg"), 2, &codebooks(&asw, &describer)?)?;
    pcl_shapes(&data.join("pcl"), &describer)
}

/// The paper's Figure 3: accuracy by k, in both spaces and with both weights.
fn settings(name: &str, split: &Split, describer: &ShapeDescriber) -> anyhow::Result<Panel> {
    let model = split.model(describer)?;
    let answers = each_shape(&split.test, |shape| {
        let features = describer.describe(shape)?;
        let activation = model.activate(&features, MOST_NEIGHBOURS)?;
        let mut answers = [[0; MOST_NEIGHBOURS]; VARIANTS.len()];
        let mut options = VotingOptions::seib2015();
        for (answers, (_, space, weighting)) in answers.iter_mut().zip(VARIANTS) {
            for (answer, k) in answers.iter_mut().zip(1..) {
                (options.space, options.weighting, options.neighbours) = (space, weighting, k);
                *answer = activation.ranking(&options)?[0].class;
            }
        }
        Ok(answers)
    })?;
    let series = VARIANTS.iter().enumerate().map(|(variant, (variant_name, ..))| {
        let at =
            |k: usize| accuracy(answers.iter().map(|(truth, all)| (*truth, all[variant][k - 1])));
        let points: Vec<_> = (1..=MOST_NEIGHBOURS).map(|k| [k as f64, at(k), 0.0]).collect();
        let cells: Vec<_> = points.iter().map(|point| format!("{:.1}", point[1])).collect();
        println!("| {name} | {variant_name} | {} |", cells.join(" | "));
        Series { name: variant_name.to_string(), points }
    });
    Ok(Panel { title: name.into(), axes: ["k", "accuracy, %"], series: series.collect() })
}

/// The paper's Table 2. Shapes are classified one after another, each from its file.
fn codebooks(split: &Split, describer: &ShapeDescriber) -> anyhow::Result<[Panel; 2]> {
    println!("\n| codebook | descriptors | training, s | accuracy | ms a shape | relative time |");
    println!("|---|---|---|---|---|---|");
    let (pool, training) = timed(1, || split.model(describer));
    let (pool, mut rows, mut full_time) = (pool?, Vec::new(), None);
    for [share, paper_accuracy, paper_time] in PAPER_CODEBOOKS {
        let (clustered, clustering) =
            timed(1, || (share < 1.0).then(|| pool.with_codebook(share, 0)));
        let clustered = clustered.transpose()?;
        let model = clustered.as_ref().unwrap_or(&pool);
        let (answers, seconds) = timed(2, || -> anyhow::Result<Vec<_>> {
            let answer =
                |(truth, path): &(u32, PathBuf)| Ok((*truth, classify(model, describer, path)?));
            split.test.iter().map(answer).collect()
        });
        let (right, time) =
            (accuracy(answers?.into_iter()), 1e3 * seconds / split.test.len() as f64);
        let (size, training) = (model.pool_size(), training + clustering);
        let (percent, relative) = (100.0 * share, time / *full_time.get_or_insert(time));
        rows.push([percent, right, paper_accuracy, relative, paper_time]);
        println!(
            "| {percent:.0} % | {size} | {training:.1} | {right:.1} | {time:.2} | {relative:.2} |"
        );
    }
    let series = |name: &str, column: usize| Series {
        name: name.into(),
        points: rows.iter().map(|row| [row[0], row[column], 0.0]).collect(),
    };
    let panel = |title: &str, y_name, series| Panel {
        title: title.into(),
        axes: ["codebook, % of the features", y_name],
        series,
    };
    Ok([
        panel(
            "Accuracy on asw",
            "accuracy, %",
            vec![series("shapevote", 1), series("the paper", 2)],
        ),
        panel(
            "Time from file to label",
            "relative time",
            vec![series("shapevote", 3), series("the paper", 4)],
        ),
    ])
}

/// PCL's tutorial: five clouds to learn, and the same five in other postures.
fn pcl_shapes(folder: &Path, describer: &ShapeDescriber) -> anyhow::Result<()> {
    let files = |prefix: &str| {
        (0..).zip(PCL_SHAPES.map(|name| folder.join(format!("{prefix}_{name}.pcd")))).collect()
    };
    let labels = PCL_SHAPES.map(String::from).into();
    let split = Split { labels, train: files("models/ism_train"), test: files("scenes/ism_test") };
    let model = split.model(describer)?;
    println!("\n| PCL's test shape | found |\n|---|---|");
    for (name, (_, path)) in PCL_SHAPES.iter().zip(&split.test) {
        println!("| {name} | {} |", PCL_SHAPES[classify(&model, describer, path)? as usize]);
    }
    Ok(())
}

fn classify(model: &ShapeModel, describer: &ShapeDescriber, path: &Path) -> anyhow::Result<u32> {
    let features = describer.describe(&io::read(path)?)?;
    Ok(model.classify(&features, &VotingOptions::seib2015())?[0].class)
}
