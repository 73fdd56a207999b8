//! Gives each job to one worker so that the work takes the fewest hours.

use shapevote::matching::{Goal, assign, assign_greedily};

fn main() -> Result<(), shapevote::Error> {
    let (jobs, workers) = (["weld", "paint", "wire"], ["A", "B", "C", "D"]);
    let untrained = f64::INFINITY;
    let hours = [
        [2.0, 3.0, untrained, 9.0], //
        [3.0, 8.0, 7.0, untrained],
        [4.0, 5.0, 9.0, 6.0],
    ];
    let size = [jobs.len(), workers.len()];

    let best = assign(hours.as_flattened(), size, Goal::Minimise)?;
    for &(job, worker) in &best.pairs {
        println!("{}: worker {}, {} hours", jobs[job], workers[worker], hours[job][worker]);
    }
    let greedy = assign_greedily(hours.as_flattened(), size, Goal::Minimise)?;
    println!("{} hours in all; taking the quickest pair first gives {}", best.total, greedy.total);
    Ok(())
}
