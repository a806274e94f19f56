//! The formats that are read from front to back, and how each is known.

use std::path::Path;

use memchr::memmem;
use wakeline_model::Result;

use crate::chrome;
use crate::recognise::without_bom;
use crate::staged::{Input, Staged};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Streamed {
    Chrome,
    /// Its beginning does not tell. In a folder it is passed over; else it is tried as `Chrome`.
    OtherJson,
}

impl Streamed {
    /// How much of a file [`Streamed::of`] should be given, if its first bytes are promising.
    pub const PREFIX_LEN: u64 = 64 << 10;

    pub fn of(prefix: &[u8]) -> Option<Self> {
        let text = without_bom(prefix).trim_ascii_start();
        let has = |key: &str| memmem::find(text, key.as_bytes()).is_some();
        let is_pytorch = || has("\"distributedInfo\"") || has("\"deviceProperties\"");
        match (text.first()?, text[1..].trim_ascii_start().first()) {
            (b'{', Some(b'"')) if has("\"traceEvents\"") || is_pytorch() => Some(Self::Chrome),
            (b'[', Some(b'{')) if has("\"ph\"") => Some(Self::Chrome),
            (b'{', Some(b'"' | b'}') | None) | (b'[', Some(b'{' | b']') | None) => {
                Some(Self::OtherJson)
            }
            _ => None,
        }
    }

    /// `scratch` is a free path, which must outlast the source. Also gives the warnings about it.
    pub fn open(self, input: &Input<'_>, scratch: &Path) -> Result<(Staged, Vec<String>)> {
        chrome::open(input, scratch)
    }
}
