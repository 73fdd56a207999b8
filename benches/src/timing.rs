use std::hint::black_box;
use std::time::Instant;

/// Runs `work` `repeats` times, and at least once; gives its result and its least time in seconds.
pub fn timed<T>(repeats: usize, mut work: impl FnMut() -> T) -> (T, f64) {
    let mut once = || {
        let start = Instant::now();
        (black_box(work()), start.elapsed().as_secs_f64())
    };
    let (result, first) = once();
    (result, (1..repeats).map(|_| once().1).fold(first, f64::min))
}

/// Runs `work` on a pool of exactly `threads` threads.
pub fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.expect("the system starts threads").install(work)
}
