//! Prints lsap's least seconds and its total for each matrix in a file of raw `f64`.

use std::hint::black_box;
use std::time::Instant;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, path, rows, columns, repeats] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: lsap-peer FILE ROWS COLUMNS REPEATS".into());
    };
    let (rows, columns, repeats): (usize, usize, u32) =
        (rows.parse()?, columns.parse()?, repeats.parse()?);
    for bytes in std::fs::read(path)?.chunks(8 * rows * columns) {
        let costs: Vec<_> = bytes.as_chunks().0.iter().map(|&b| f64::from_le_bytes(b)).collect();
        let (mut least, mut total) = (f64::MAX, 0.0);
        for _ in 0..repeats {
            let start = Instant::now();
            let found = black_box(lsap::solve(rows, columns, &costs, false));
            least = least.min(start.elapsed().as_secs_f64());
            let (rows, partners) = found.map_err(|error| format!("{error:?}"))?;
            total = rows.iter().zip(partners).map(|(row, at)| costs[row * columns + at]).sum();
        }
        println!("{least} {total}");
    }
    Ok(())
}
