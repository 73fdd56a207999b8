//! Detection: real scans, simulated bins, the paper's pose study, and the fit of the score.

mod bins;
mod calibrate;
mod examples;
mod frames;
mod scaling;
mod scans;
mod sets;
mod study;
mod trials;
mod votes;

use std::path::PathBuf;

use clap::Parser;
use shapevote::detect::Detection;
use shapevote::nalgebra::Isometry3;

#[derive(Parser)]
enum Command {
    /// Accuracy and time on the public scans, with one and two threads.
    Scans {
        /// The folder that holds the sets.
        data: PathBuf,
        #[arg(default_values = sets::ALL)]
        sets: Vec<String>,
    },
    /// What SHOT votes, refined and verified, would add to those of point pairs.
    Shot {
        data: PathBuf,
        #[arg(default_values = ["uwa", "kinect", "lmo"])]
        sets: Vec<String>,
    },
    /// Piles of machined parts in simulated bins.
    Bins {
        /// The first bin's seed. Seeds under 1000 were used for tuning.
        #[arg(long, default_value_t = 1000)]
        seed: u64,
        #[arg(long, default_value_t = 50)]
        count: u64,
    },
    /// Reruns the pose study of Seib, Link and Paulus (2015), and runs the default on its scenes.
    Study {
        data: PathBuf,
        /// Where to write the plots.
        #[arg(long, default_value = "docs/figures")]
        figures: PathBuf,
        /// The first scene's seed. The threshold on maxima was chosen on seeds under 1000.
        #[arg(long, default_value_t = 1000)]
        seed: u64,
        #[arg(long, default_value_t = 45)]
        count: u64,
    },
    /// Draws the votes in a scene of generated shapes.
    Votes {
        #[arg(default_value = "docs/figures/detection-votes.svg")]
        figure: PathBuf,
    },
    /// Fits the score to right and wrong poses in simulated scans, and writes the numbers that ship.
    Calibrate {
        data: PathBuf,
        #[arg(long, default_value = "crates/shapevote-detect/src/score/fitted.txt")]
        output: PathBuf,
    },
    /// Time and peak memory for a simulated scan of this many million points.
    Scaling {
        #[arg(default_value_t = 5.0)]
        millions: f64,
    },
}

fn main() -> anyhow::Result<()> {
    match Command::parse() {
        Command::Scans { data, sets } => sets.iter().try_for_each(|set| scans::run(&data, set)),
        Command::Shot { data, sets } => sets.iter().try_for_each(|set| scans::try_shot(&data, set)),
        Command::Bins { seed, count } => bins::run(seed..seed + count),
        Command::Study { data, figures, seed, count } => {
            study::run(&data, &figures, seed..seed + count)
        }
        Command::Votes { figure } => votes::draw(&figure),
        Command::Calibrate { data, output } => calibrate::run(&data, &output),
        Command::Scaling { millions } => scaling::run(millions),
    }
}

fn poses(detections: &[Detection]) -> Vec<(usize, Isometry3<f64>)> {
    detections.iter().map(|found| (found.model, found.scene_from_model)).collect()
}
