//! Any text gives the readers of JSON and CSV an error or events, never a panic or a hang, and the
//! same ones however it is cut into pieces.

#![no_main]

#[path = "../../crates/formats/tests/streamed_readers/read_everything.rs"]
mod read_everything;

use read_everything::{ROOMY, read_everything};
use wakeline_formats::staged::Room;
use wakeline_formats::streamed::Streamed;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let format = Streamed::of(bytes).unwrap_or(Streamed::Chrome);
    let tight = Room { piece_bytes: 61, pieces: 3, sort_bytes: 500 };
    assert_eq!(read_everything(format, bytes, ROOMY), read_everything(format, bytes, tight));
});
