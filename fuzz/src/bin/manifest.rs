#![no_main]

use shapevote::io::ExampleSet;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(set) = ExampleSet::from_manifest(bytes, "parts") {
        assert!(!set.files.is_empty());
    }
});
