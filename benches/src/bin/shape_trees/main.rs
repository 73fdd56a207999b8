//! The experiment of Bracci et al. (2017), and the accuracy and tuning of the default shape trees.

mod axes;
mod experiment;
mod studies;
mod tune;
mod views;

use std::path::PathBuf;

use clap::Parser;

/// Studies of shape trees. VIEWS is a folder with low.csv, mixed.csv and high.csv.
#[derive(Parser)]
enum Study {
    /// The paper's experiment: 3 matchers, 4 metrics, 10 cutoffs, 3 subsets
    Experiment {
        views: PathBuf,
        /// Where to draw the paper's Figure 2, as SVG
        #[arg(long)]
        figure: Option<PathBuf>,
    },
    /// Every combination of the paper's five descriptors
    Descriptors { views: PathBuf },
    /// The preset, and the default with each matcher
    Accuracy { views: PathBuf },
    /// The default when each example is seen from more directions
    MoreViews { views: PathBuf },
    /// Set the default's weights from a manifest's classes, and score them there
    Tune { manifest: PathBuf },
}

fn main() -> anyhow::Result<()> {
    match Study::parse() {
        Study::Experiment { views, figure } => experiment::run(&views, figure.as_deref()),
        Study::Descriptors { views } => studies::descriptors(&views),
        Study::Accuracy { views } => studies::default_accuracy(&views),
        Study::MoreViews { views } => studies::more_views(&views),
        Study::Tune { manifest } => tune::run(&manifest),
    }
}
