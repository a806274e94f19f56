//! Any bytes, as a file of a recording and as the samples or events in an intact chunk, give the readers an
//! error or events, never a panic or a hang.

#![no_main]

#[path = "../../crates/formats/tests/recording_reader/read_everything.rs"]
mod read_everything;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    read_everything::read_everything(bytes);
    read_everything::read_everything(&read_everything::sealed(bytes));
    read_everything::read_everything(&read_everything::sealed_events(bytes));
});
