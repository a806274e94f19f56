//! The bytes of one chunk.

use std::io;

pub const MAGIC: &[u8; 8] = b"\x89WAKE\r\n\x1a";
pub const VERSION: u16 = 1;
pub const HEADER_LEN: usize = 48;
/// Of a payload, packed or not.
pub const MAX_PAYLOAD_LEN: u32 = 16 << 20;

/// The kind of chunk that holds lines of JSON, each a sample of one host's GPUs.
pub const GPU_SAMPLES: u16 = 1;
/// The kinds of chunk that hold a traced program's [`crate::events`].
pub const DEFINITIONS: u16 = 2;
pub const EVENTS: u16 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub version: u16,
    pub kind: u16,
    pub records: u32,
    pub packed_len: u32,
    pub plain_len: u32,
    pub earliest_unix_ns: i64,
    pub latest_unix_ns: i64,
    pub payload_crc: u32,
}

impl Header {
    pub(crate) fn to_bytes(self) -> Vec<u8> {
        let mut bytes = MAGIC.to_vec();
        bytes.extend([self.version, self.kind].map(u16::to_le_bytes).as_flattened());
        let sizes = [self.records, self.packed_len, self.plain_len];
        bytes.extend(sizes.map(u32::to_le_bytes).as_flattened());
        let times = [self.earliest_unix_ns, self.latest_unix_ns];
        bytes.extend(times.map(i64::to_le_bytes).as_flattened());
        bytes.extend(self.payload_crc.to_le_bytes());
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    /// `None` unless the magic and the checksum are right.
    pub(crate) fn from_bytes(bytes: &[u8; HEADER_LEN]) -> Option<Self> {
        fn at<const N: usize>(bytes: &[u8], offset: usize) -> [u8; N] {
            std::array::from_fn(|index| bytes[offset + index])
        }
        let is_intact = bytes.starts_with(MAGIC)
            && crc32fast::hash(&bytes[..44]) == u32::from_le_bytes(at(bytes, 44));
        is_intact.then(|| Self {
            version: u16::from_le_bytes(at(bytes, 8)),
            kind: u16::from_le_bytes(at(bytes, 10)),
            records: u32::from_le_bytes(at(bytes, 12)),
            packed_len: u32::from_le_bytes(at(bytes, 16)),
            plain_len: u32::from_le_bytes(at(bytes, 20)),
            earliest_unix_ns: i64::from_le_bytes(at(bytes, 24)),
            latest_unix_ns: i64::from_le_bytes(at(bytes, 32)),
            payload_crc: u32::from_le_bytes(at(bytes, 40)),
        })
    }

    pub(crate) fn is_within_limits(&self) -> bool {
        self.packed_len.max(self.plain_len) <= MAX_PAYLOAD_LEN
    }

    pub(crate) fn unpack(&self, packed: &[u8]) -> Option<Vec<u8>> {
        (crc32fast::hash(packed) == self.payload_crc).then_some(())?;
        let plain = zstd::bulk::decompress(packed, self.plain_len as usize).ok()?;
        (plain.len() == self.plain_len as usize).then_some(plain)
    }
}

/// A whole chunk. `times` has one entry for each record in `plain`.
pub fn pack(kind: u16, times: &[i64], plain: &[u8]) -> io::Result<Vec<u8>> {
    let bound = |time: Option<&i64>| time.copied().unwrap_or(0);
    let span = (bound(times.iter().min()), bound(times.iter().max()));
    pack_records(kind, times.len() as u32, span, plain)
}

/// A whole chunk of `records` that lie within `span`.
pub fn pack_records(
    kind: u16,
    records: u32,
    span: (i64, i64),
    plain: &[u8],
) -> io::Result<Vec<u8>> {
    // Events must be packed as fast as a program makes them.
    let level = if kind == EVENTS { 1 } else { zstd::DEFAULT_COMPRESSION_LEVEL };
    let packed = zstd::bulk::compress(plain, level)?;
    let header = Header {
        version: VERSION,
        kind,
        records,
        packed_len: packed.len() as u32,
        plain_len: plain.len() as u32,
        earliest_unix_ns: span.0,
        latest_unix_ns: span.1,
        payload_crc: crc32fast::hash(&packed),
    };
    Ok([header.to_bytes(), packed].concat())
}
