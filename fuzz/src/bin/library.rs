#![no_main]

use shapevote::{Library, Mesh};

// Under `cfg(fuzzing)` the opener skips its checksums, so that damage reaches the checks behind.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(library) = Library::from_bytes(bytes) {
        let corners = [[0.0, 0.0, 0.0], [3.0, 0.0, 0.0], [0.0, 2.0, 0.0], [0.0, 0.0, 1.0]];
        let faces = vec![[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]];
        drop(library.classify(&Mesh::new(&corners, faces).unwrap().into()));
    }
});
