//! What the benchmark programs share: timing and plots.

mod plot;
mod timing;

pub use plot::{Panel, Series, plot_panels};
pub use timing::{on_threads, timed};
