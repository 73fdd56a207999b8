//! Prints lsap's least seconds for all the matrices in a file of raw `f64`.

use std::hint::black_box;
use std::time::Instant;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, path, rows, columns, repeats] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: lsap-peer FILE ROWS COLUMNS REPEATS".into());
    };
    let (rows, columns, repeats): (usize, usize, u32) =
        (rows.parse()?, columns.parse()?, repeats.parse()?);
    let matrix =
        |bytes: &[u8]| bytes.as_chunks().0.iter().map(|&b| f64::from_le_bytes(b)).collect();
    let stack: Vec<Vec<f64>> =
        std::fs::read(path)?.chunks(8 * rows * columns).map(matrix).collect();
    let mut least = f64::MAX;
    for _ in 0..repeats {
        let start = Instant::now();
        for costs in &stack {
            black_box(lsap::solve(rows, columns, costs, false)).map_err(|e| format!("{e:?}"))?;
        }
        least = least.min(start.elapsed().as_secs_f64());
    }
    println!("{least}");
    Ok(())
}
