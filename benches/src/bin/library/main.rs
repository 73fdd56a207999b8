//! Measures the default classifier and search.

mod ablation;
mod accuracy;
mod kills;
mod queries;
mod robustness;
mod scale;
mod speed;
mod spoiling;

use std::path::PathBuf;

use clap::Parser;

/// Measures the default classifier and search
#[derive(Parser)]
enum Study {
    /// Accuracy on the test splits: as given, turned, as noisy points, and as scans
    Accuracy {
        /// The folder that holds `asw` and `psb`
        data: PathBuf,
    },
    /// Spoiled scans, fragments, few examples, and things that are no object
    Robustness {
        /// The folder that holds `asw`, `freecad`, `kitchen`, `lsood`, `tabletop` and `uwa`
        data: PathBuf,
        #[arg(default_values = robustness::PARTS)]
        parts: Vec<String>,
        #[arg(long, default_value = "test")]
        split: robustness::Split,
    },
    /// Time and size of training, and time of classifying, from files
    Speed {
        /// The folder that holds `asw` and `psb`
        data: PathBuf,
    },
    /// What each source of evidence adds, by cross-validation on the training splits
    Ablation {
        /// The folder that holds `asw` and `psb`
        data: PathBuf,
        /// Also try shape trees: the files of `view_distances` for the two training splits
        #[arg(long, num_args = 2, value_names = ["ASW.npy", "PSB.npy"])]
        trees: Vec<PathBuf>,
    },
    /// Training, opening and queries as a library of generated shapes grows
    Scale {
        /// The libraries' sizes
        #[arg(default_values_t = [3_000, 30_000])]
        sizes: Vec<u64>,
    },
    /// Kills saves at random moments, and checks that the file is always whole
    Kills {
        /// How many saves to kill
        #[arg(default_value_t = 200)]
        count: usize,
    },
    #[command(hide = true)]
    SaveForever { folder: PathBuf },
}

fn main() -> anyhow::Result<()> {
    match Study::parse() {
        Study::Accuracy { data } => accuracy::run(&data),
        Study::Robustness { data, parts, split } => {
            parts.iter().try_for_each(|part| robustness::run(&data, split, part))
        }
        Study::Ablation { data, trees } => ablation::run(&data, &trees),
        Study::Speed { data } => speed::run(&data),
        Study::Scale { sizes } => scale::run(&sizes),
        Study::Kills { count } => kills::run(count),
        Study::SaveForever { folder } => kills::save_forever(&folder),
    }
}
