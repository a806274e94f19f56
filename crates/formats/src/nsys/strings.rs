//! The table `StringIds`. It holds secrets too, so a string leaves it only when an event uses it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rustc_hash::FxHashMap;
use wakeline_model::{Collector, Loss, NameId};
use wakeline_sqlite_scan::{Database, Error};

use super::each_row;

#[derive(Default)]
pub struct Strings {
    bytes: Vec<u8>,
    /// Not an array: ids have gaps of millions.
    entries: FxHashMap<i64, Entry>,
}

struct Entry {
    range: std::ops::Range<usize>,
    /// A [`Named`], or 0 until the string is first used.
    named: AtomicU64,
}

/// An interned name, with what its text says about the event.
#[derive(Clone, Copy)]
pub struct Named(u64);

impl Named {
    const KNOWN: u64 = 1 << 32;
    const NCCL: u64 = 1 << 33;
    const PTHREAD: u64 = 1 << 34;

    fn new(id: NameId, text: &[u8]) -> Self {
        let nccl = wakeline_model::text::is_communication(text);
        let traits =
            u64::from(nccl) * Self::NCCL + u64::from(text.starts_with(b"pthread_")) * Self::PTHREAD;
        Self(u64::from(id.0) | Self::KNOWN | traits)
    }

    pub fn id(self) -> NameId {
        NameId(self.0 as u32)
    }

    pub fn is_nccl(self) -> bool {
        self.0 & Self::NCCL != 0
    }

    pub fn is_pthread(self) -> bool {
        self.0 & Self::PTHREAD != 0
    }
}

impl Strings {
    pub fn load(database: &Database) -> Result<Self, Error> {
        let mut strings = Self::default();
        each_row(database, "StringIds", &["id", "value"], |row| {
            let Some(id) = row.int(0) else { return };
            let start = strings.bytes.len();
            strings.bytes.extend_from_slice(row.bytes(1).unwrap_or_default());
            strings
                .entries
                .insert(id, Entry { range: start..strings.bytes.len(), named: 0.into() });
        })?;
        Ok(strings)
    }

    pub fn text(&self, id: i64) -> Option<&[u8]> {
        self.entries.get(&id).map(|entry| &self.bytes[entry.range.clone()])
    }

    /// NULL gives the empty name.
    #[inline(always)]
    pub fn named(&self, id: Option<i64>, out: &mut Collector<'_>) -> Named {
        let Some(id) = id else { return Named(0) };
        match self.entries.get(&id).map(|entry| entry.named.load(Relaxed)) {
            Some(0) | None => self.first_use(id, out),
            Some(named) => Named(named),
        }
    }

    #[cold]
    fn first_use(&self, id: i64, out: &mut Collector<'_>) -> Named {
        let Some(entry) = self.entries.get(&id) else {
            out.lose(Loss::MissingName);
            return Named(out.name(format!("(missing string {id})").as_bytes()).0.into());
        };
        let text = &self.bytes[entry.range.clone()];
        let named = Named::new(out.name(text), text);
        entry.named.store(named.0, Relaxed);
        named
    }
}
