//! Collects timings at both sizes, and prints them side by side.

use anyhow::{Context, Result};
use shapevote_benches::timed;

use crate::inputs::Inputs;

/// Work that takes longer is steady enough to be timed once.
const QUICK_SECONDS: f64 = 0.05;

struct Row {
    name: String,
    size: &'static str,
    seconds: f64,
    megabytes: Option<f64>,
}

#[derive(Default)]
pub(crate) struct Table {
    rows: Vec<Row>,
    size: &'static str,
}

impl Table {
    /// Runs `measure` on both inputs, and prints its rows as Markdown.
    pub(crate) fn print(
        title: &str,
        sizes: &[Inputs; 2],
        measure: impl Fn(&mut Self, &Inputs) -> Result<()>,
    ) -> Result<()> {
        let (mut usual, mut large) = (Self::default(), Self::default());
        measure(&mut usual, &sizes[0])?;
        measure(&mut large, &sizes[1])?;
        let has_memory = usual.rows.iter().any(|row| row.megabytes.is_some());
        let (heads, rules) =
            if has_memory { (" MB | MB at 10x |", "--:|--:|") } else { Default::default() };
        println!("### {title}\n\n| operation | what grows | ms | ms at 10x | ratio |{heads}");
        println!("|---|---|--:|--:|--:|{rules}");
        for (usual, large) in usual.rows.iter().zip(&large.rows) {
            let [first, second] = [usual, large].map(|row| milliseconds(row.seconds));
            let ratio = large.seconds / usual.seconds;
            print!("| `{}` | {} | {first} | {second} | {ratio:.1} |", usual.name, usual.size);
            for megabytes in [usual.megabytes, large.megabytes].into_iter().flatten() {
                print!(" {megabytes:.0} |");
            }
            println!();
        }
        println!();
        Ok(())
    }

    /// Names what grows in the rows that follow, at its usual size.
    pub(crate) fn growing(&mut self, size: &'static str) {
        self.size = size;
    }

    pub(crate) fn time<T>(&mut self, name: &str, mut work: impl FnMut() -> T) -> T {
        let (result, mut seconds) = timed(1, &mut work);
        if seconds < QUICK_SECONDS {
            seconds = seconds.min(timed(2, work).1);
        }
        self.record(name, seconds, None);
        result
    }

    /// Like [`time`](Self::time), for work that can fail.
    pub(crate) fn try_time<T, E: Into<anyhow::Error>>(
        &mut self,
        name: &str,
        work: impl FnMut() -> Result<T, E>,
    ) -> Result<T> {
        self.time(name, work).map_err(Into::<anyhow::Error>::into).context(name.to_owned())
    }

    pub(crate) fn record(&mut self, name: &str, seconds: f64, megabytes: Option<f64>) {
        self.rows.push(Row { name: name.to_owned(), size: self.size, seconds, megabytes });
    }
}

/// Three significant digits, down to a microsecond.
fn milliseconds(seconds: f64) -> String {
    let value = 1e3 * seconds;
    let decimals = (2.0 - value.log10().floor()).clamp(0.0, 3.0) as usize;
    format!("{value:.decimals$}")
}
