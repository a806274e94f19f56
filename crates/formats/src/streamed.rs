//! The formats that are read from front to back, and how each is known.

use std::path::Path;

use memchr::memmem;
use serde::{Deserialize, Serialize};
use wakeline_model::Result;

use crate::recognise::without_bom;
use crate::staged::{Input, Staged};
use crate::{chrome, flight, rocm};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Streamed {
    Chrome,
    RocmJson,
    RocmCsv,
    FlightRecorder,
    /// Its beginning does not tell. In a folder it is passed over; else it is tried as `Chrome`.
    OtherJson,
}

impl Streamed {
    /// How much of a file [`Streamed::of`] should be given, by its first bytes.
    pub fn prefix_len(start: &[u8]) -> u64 {
        if Self::of(start).is_some() { 64 << 10 } else { 4 << 10 }
    }

    pub fn of(prefix: &[u8]) -> Option<Self> {
        let text = without_bom(prefix).trim_ascii_start();
        let has = |key: &str| memmem::find(text, key.as_bytes()).is_some();
        let is_pytorch = || has("\"distributedInfo\"") || has("\"deviceProperties\"");
        let is_dump = || has("\"profiling_name\"") || has("\"pg_status\"");
        let is_rocm = || memmem::find(&text[..text.len().min(64)], rocm::json::ROOT.as_bytes());
        match (text.first()?, text[1..].trim_ascii_start().first()) {
            (b'{', _) if is_rocm().is_some() => Some(Self::RocmJson),
            (b'{', Some(b'"')) if has("\"traceEvents\"") || is_pytorch() => Some(Self::Chrome),
            (b'{', Some(b'"')) if is_dump() => Some(Self::FlightRecorder),
            (b'[', Some(b'{')) if has("\"ph\"") => Some(Self::Chrome),
            (b'{', Some(b'"' | b'}') | None) | (b'[', Some(b'{' | b']') | None) => {
                Some(Self::OtherJson)
            }
            _ => rocm::csv::is_trace(prefix).then_some(Self::RocmCsv),
        }
    }

    /// Only CSV takes several inputs, those of one process.
    /// `scratch` is a free path, which must outlast the source. Also gives the warnings about it.
    pub fn open(self, inputs: &[Input<'_>], scratch: &Path) -> Result<(Staged, Vec<String>)> {
        match self {
            Self::Chrome | Self::OtherJson => chrome::open(&inputs[0], scratch),
            Self::RocmJson => rocm::json::open(&inputs[0], scratch),
            Self::RocmCsv => rocm::csv::open(inputs, scratch),
            Self::FlightRecorder => flight::open(&inputs[0], scratch),
        }
    }
}
