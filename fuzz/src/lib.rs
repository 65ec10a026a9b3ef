//! Turns a property of `hedgerow-fuzz` into a libFuzzer program.

use std::path::Path;

#[macro_export]
macro_rules! target {
    ($property:ident) => {
        libfuzzer_sys::fuzz_target!(init: $crate::start(), |input: &[u8]| {
            hedgerow_fuzz::$property(input)
        });
    };
}

pub fn start() {
    // The readers open any file that a call names, and these calls are random.
    assert!(Path::new("/fuzz-root").exists(), "start this with fuzz/run, which confines it");
    // libFuzzer's hook aborts at once, even on a panic that hedgerow would catch.
    drop(std::panic::take_hook());
}
