//! Section 4 of Bracci et al. (2017), with its Figure 2.

use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use shapevote::matching::Metric;
use shapevote::shapetree::{Cutoff, Matcher, ShapeTree, ShapeTreeOptions};
use shapevote_benches::{Panel, Series, plot_panels, timed};

use crate::views::{SUBSETS, accuracy, build_trees, distances, labels, read_subset};

const PERCENTILES: [f32; 10] = [10.0, 20.0, 30.0, 40.0, 50.0, 60.0, 70.0, 80.0, 90.0, 99.0];

/// One matcher at one cutoff.
struct Trial {
    percentile: f32,
    /// With its standard error, for each metric.
    accuracies: [[f64; 2]; 4],
    seconds: f64,
}

pub(crate) fn run(views: &Path, figure: Option<&Path>) -> Result<()> {
    let start = Instant::now();
    let mut curves = Vec::new();
    for subset in SUBSETS {
        let objects = read_subset(views, subset)?;
        let trees = build_trees(&objects, &ShapeTreeOptions::bracci2017())?;
        let mut sizes: Vec<_> = trees.iter().map(|tree| tree.components().len()).collect();
        sizes.sort_unstable();
        let (median, most) = (sizes[sizes.len() / 2], sizes[sizes.len() - 1]);
        println!("{subset}: {} views of {median} components (median), {most} at most", sizes.len());
        for matcher in Matcher::ALL {
            let at = |percentile| trial(&trees, &labels(&objects), matcher, percentile);
            let trials: Vec<_> = PERCENTILES.into_iter().map(at).collect::<Result<_>>()?;
            curves.push((subset, matcher, trials));
        }
    }
    print_tables(&curves);
    println!("\n{:.1} s in all, rendering included", start.elapsed().as_secs_f64());
    let panels: Vec<_> = curves.iter().map(panel).collect();
    figure.map_or(Ok(()), |path| plot_panels(path, Matcher::ALL.len(), &panels))
}

fn trial(trees: &[ShapeTree], labels: &[&str], matcher: Matcher, percentile: f32) -> Result<Trial> {
    let mut options = ShapeTreeOptions::bracci2017();
    (options.matcher, options.cutoff) = (matcher, Cutoff::Percentile(percentile));
    // One matching serves all four metrics: d2 gives its total back.
    options.metric = Metric::D2;
    let (d2, seconds) = timed(1, || distances(trees, &options));
    let (d2, sizes): (_, Vec<_>) = (d2?, trees.iter().map(ShapeTree::weight).collect());
    let accuracies = Metric::ALL.map(|metric| {
        let total = |a: usize, b: usize| (sizes[a] + sizes[b] - d2[a][b]) / 2.0;
        accuracy(labels, |a, b| metric.distance(total(a, b), [sizes[a], sizes[b]]))
    });
    Ok(Trial { percentile, accuracies, seconds })
}

type Curve = (&'static str, Matcher, Vec<Trial>);

fn print_tables(curves: &[Curve]) {
    println!(
        "\nBest accuracy over the cutoffs, in % with its standard error (and its percentile)\n"
    );
    println!("| subset | matcher | d1 | d2 | d3 | d4 |\n|{}", "---|".repeat(6));
    for (subset, matcher, trials) in curves {
        let best = [0, 1, 2, 3].map(|metric| {
            let cells =
                trials.iter().rev().map(|trial| (trial.accuracies[metric], trial.percentile));
            let best = cells.max_by(|a, b| a.0[0].total_cmp(&b.0[0])).unwrap_or_default();
            format!("{:.1} ± {:.1} ({})", best.0[0], best.0[1], best.1)
        });
        println!("| {subset} | {matcher:?} | {} |", best.join(" | "));
    }
    println!("\nSeconds to match all pairs, by percentile\n");
    let percentiles = PERCENTILES.map(|percentile| percentile.to_string());
    println!("| subset | matcher | {} |\n|{}", percentiles.join(" | "), "---|".repeat(12));
    for (subset, matcher, trials) in curves {
        let seconds: Vec<_> = trials.iter().map(|trial| format!("{:.2}", trial.seconds)).collect();
        println!("| {subset} | {matcher:?} | {} |", seconds.join(" | "));
    }
}

fn panel((subset, matcher, trials): &Curve) -> Panel {
    let series = |metric: usize| {
        let point = |trial: &Trial| {
            let [percent, error] = trial.accuracies[metric];
            [f64::from(trial.percentile), percent, error]
        };
        Series { name: format!("d{}", metric + 1), points: trials.iter().map(point).collect() }
    };
    Panel {
        title: format!("{subset} detail, {matcher:?} matching").to_lowercase(),
        axes: ["cutoff, percentile", "accuracy, %"],
        series: (0..Metric::ALL.len()).map(series).collect(),
    }
}
