//! Hough voting: the paper's classification study, and our side of the peer comparisons.

mod peers;
mod scaling;
mod sets;
mod study;

use std::path::PathBuf;

use clap::Parser;

#[derive(Parser)]
enum Command {
    /// Reruns the classification study of Seib, Link and Paulus (2015).
    Study {
        /// The folder that holds `asw`, `psb` and `pcl`.
        data: PathBuf,
        /// Where to write the plots.
        #[arg(long, default_value = "docs/figures")]
        figures: PathBuf,
        /// Decides where meshes are sampled.
        #[arg(long, default_value_t = 0)]
        seed: u64,
    },
    /// Times each stage on generated input of growing size.
    Scaling,
    #[command(flatten)]
    Peer(peers::Command),
}

fn main() -> anyhow::Result<()> {
    // Work that starts inside the pool does not wait for a sleeping thread to take it.
    rayon::scope(|_| match Command::parse() {
        Command::Study { data, figures, seed } => study::run(&data, &figures, seed),
        Command::Scaling => scaling::run(),
        Command::Peer(command) => command.run(),
    })
}
