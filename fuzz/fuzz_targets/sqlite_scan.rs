//! Any bytes give the page scanner an error or values, never a panic or a hang.

#![no_main]

#[path = "../../crates/sqlite-scan/tests/scanner/read_everything.rs"]
mod read_everything;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = read_everything::read_everything(bytes);
});
