//! One thread's recent names, so that it seldom locks the shared ones.

use hashbrown::HashTable;

use crate::NameId;
use crate::names::{short_hash, widen};

/// Past either limit the cache starts afresh.
const MAX_NAMES: usize = 28_000;
const MAX_BYTES: usize = 2 << 20;

#[derive(Clone, Copy)]
struct Entry {
    id: NameId,
    bounds: (u32, u32),
    /// The entry that followed this one last time. Programs repeat themselves, and following this
    /// guess reads memory in order, which a hash table does not.
    next: u32,
}

#[derive(Default)]
pub struct NameCache {
    bytes: Vec<u8>,
    entries: Vec<Entry>,
    /// Indexes into `entries`.
    table: HashTable<u32>,
    latest: usize,
}

/// As `==`, whose call to `memcmp` costs more than comparing a typical name.
#[inline]
fn is_same(a: &[u8], b: &[u8]) -> bool {
    let words = |bytes| <[u8]>::as_chunks::<8>(bytes).0.iter();
    match (a.last_chunk::<8>(), b.last_chunk::<8>()) {
        _ if a.len() != b.len() => false,
        (Some(x), Some(y)) => x == y && words(a).zip(words(b)).all(|(x, y)| x == y),
        _ => a.iter().zip(b).all(|(x, y)| x == y),
    }
}

impl NameCache {
    #[inline]
    fn text(&self, index: u32) -> &[u8] {
        let (from, to) = self.entries[index as usize].bounds;
        &self.bytes[from as usize..to as usize]
    }

    #[inline]
    pub fn get(&mut self, text: &[u8], intern: impl FnOnce() -> NameId) -> NameId {
        self.latest = match self.entries.get(self.latest) {
            Some(latest) if is_same(self.text(latest.next), text) => latest.next,
            _ => self.search(text, intern),
        } as usize;
        self.entries[self.latest].id
    }

    #[inline(never)]
    fn search(&mut self, text: &[u8], intern: impl FnOnce() -> NameId) -> u32 {
        let hash = widen(short_hash(text));
        let found = self.table.find(hash, |&index| is_same(self.text(index), text)).copied();
        let index = found.unwrap_or_else(|| self.add(text, hash, intern()));
        if let Some(latest) = self.entries.get_mut(self.latest) {
            latest.next = index;
        }
        index
    }

    fn add(&mut self, text: &[u8], hash: u64, id: NameId) -> u32 {
        let Self { bytes, entries, table, .. } = self;
        if entries.len() == MAX_NAMES || bytes.len() > MAX_BYTES {
            bytes.clear();
            entries.clear();
            table.clear();
        }
        let (index, from) = (entries.len() as u32, bytes.len() as u32);
        bytes.extend_from_slice(text);
        entries.push(Entry { id, bounds: (from, bytes.len() as u32), next: index });
        table.insert_unique(hash, index, |&index| {
            let (from, to) = entries[index as usize].bounds;
            widen(short_hash(&bytes[from as usize..to as usize]))
        });
        index
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::Names;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 32, ..Config::default() })]

        #[test]
        fn one_changed_byte_is_seen_at_any_place(text in vec(any::<u8>(), 1..40)) {
            prop_assert!(is_same(&text, &text.clone()) && !is_same(&text, &text[1..]));
            for at in 0..text.len() {
                let mut other = text.clone();
                other[at] ^= 1;
                prop_assert!(!is_same(&text, &other));
            }
        }

        // Long names fill the cache, so that it starts afresh in mid-sequence.
        #[test]
        fn equals_interning_every_name(sequence in vec((0..6u8, prop_oneof![8 => 0..3usize, 1 => Just(800_000usize)]), 0..80)) {
            let (mut cache, mut names) = (NameCache::default(), Names::default());
            for (letter, len) in sequence {
                let text = char::from(b'a' + letter).to_string().repeat(len);
                let id = cache.get(text.as_bytes(), || names.intern(&text));
                prop_assert!(names.text(id) == text);
            }
        }
    }
}
