//! A sample is one line of JSON. Of its fields, only the host and the time matter here.

use serde::Deserialize;
use serde::de::DeserializeOwned;

pub const MAX_SAMPLE_LEN: usize = 4 << 20;
/// A few bytes of `{},` become a whole device in memory, so the length is no bound on that.
pub const MAX_CONTAINERS: usize = 1 << 16;

#[derive(Deserialize)]
pub struct Origin {
    pub host: String,
    pub time_unix_ns: i64,
}

pub fn is_within_limits(line: &[u8]) -> bool {
    line.len() <= MAX_SAMPLE_LEN
        && (line.len() <= MAX_CONTAINERS || containers(line) <= MAX_CONTAINERS)
}

/// How many objects and arrays there are.
fn containers(json: &[u8]) -> usize {
    let (mut count, mut in_string, mut bytes) = (0, false, json.iter());
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => in_string = !in_string,
            b'{' | b'[' if !in_string => count += 1,
            _ => {}
        }
    }
    count
}

pub fn parse<T: DeserializeOwned>(line: &[u8]) -> Option<T> {
    is_within_limits(line).then(|| serde_json::from_slice(line).ok())?
}

/// The samples in the payload of a chunk; `None` for each line that is not one.
pub fn parse_samples<T: DeserializeOwned>(payload: &[u8]) -> impl Iterator<Item = Option<T>> {
    payload.split_inclusive(|&byte| byte == b'\n').map(parse)
}
