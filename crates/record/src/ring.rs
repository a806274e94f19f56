//! Holds the latest chunks in memory, for `--ring`.

use std::collections::VecDeque;

/// Packed. Older chunks go first, also if they are within the time.
const MAX_BYTES: usize = 1 << 30;

pub struct Packed {
    pub bytes: Vec<u8>,
    pub records: u32,
}

pub struct Ring {
    length_ns: i64,
    max_bytes: usize,
    /// Each with the time at which it was closed.
    chunks: VecDeque<(i64, Packed)>,
    bytes: usize,
}

impl Ring {
    pub fn new(length_ns: i64, max_bytes: Option<u64>) -> Self {
        let max_bytes = max_bytes.map_or(MAX_BYTES, |bytes| (bytes as usize).min(MAX_BYTES));
        Self { length_ns, max_bytes, chunks: VecDeque::new(), bytes: 0 }
    }

    /// Gives the number of records that made way.
    pub fn add(&mut self, now: i64, chunk: Packed) -> u64 {
        self.bytes += chunk.bytes.len();
        self.chunks.push_back((now, chunk));
        let (oldest, mut gone) = (now.saturating_sub(self.length_ns), 0);
        while let Some((_, old)) =
            self.chunks.pop_front_if(|(closed, _)| *closed < oldest || self.bytes > self.max_bytes)
        {
            self.bytes -= old.bytes.len();
            gone += u64::from(old.records);
        }
        gone
    }

    pub fn take(&mut self) -> impl Iterator<Item = Packed> + use<> {
        self.bytes = 0;
        std::mem::take(&mut self.chunks).into_iter().map(|(_, chunk)| chunk)
    }
}
