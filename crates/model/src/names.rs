//! Interned names, so that hot loops see integers.

use std::hash::BuildHasher;

use bytemuck::{Pod, Zeroable};
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// Ids follow the order in which threads met the names, so no output may depend on them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct NameId(pub u32);

impl NameId {
    pub const EMPTY: Self = Self(0);
}

/// All text lies in one buffer: a PyTorch trace can have a distinct name for every range.
#[derive(Debug)]
pub struct Names {
    text: String,
    bounds: Vec<usize>,
    /// With part of each hash, so that growing the table reads no text.
    ids: HashTable<(NameId, u32)>,
}

impl Default for Names {
    fn default() -> Self {
        let mut names = Self { text: String::new(), bounds: vec![0], ids: HashTable::new() };
        names.intern("");
        names
    }
}

#[inline]
pub(crate) fn short_hash(text: &[u8]) -> u32 {
    let hash = FxBuildHasher.hash_one(text);
    (hash >> 32) as u32 ^ hash as u32
}

pub(crate) fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Names {
    pub fn intern(&mut self, text: &str) -> NameId {
        let hash = short_hash(text.as_bytes());
        if let Some(id) = self.find_hashed(text, hash) {
            return id;
        }
        let id = NameId((self.bounds.len() - 1).try_into().expect("fewer than 2^32 names"));
        self.text.push_str(text);
        self.bounds.push(self.text.len());
        self.ids.insert_unique(widen(hash), (id, hash), |&(_, hash)| widen(hash));
        id
    }

    pub fn find(&self, text: &str) -> Option<NameId> {
        self.find_hashed(text, short_hash(text.as_bytes()))
    }

    fn find_hashed(&self, text: &str, hash: u32) -> Option<NameId> {
        let found =
            self.ids.find(widen(hash), |&(id, other)| other == hash && self.text(id) == text);
        found.map(|&(id, _)| id)
    }

    /// In order of id.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.bounds.windows(2).map(|bounds| &self.text[bounds[0]..bounds[1]])
    }

    #[inline]
    pub fn text(&self, id: NameId) -> &str {
        let index = id.0 as usize;
        &self.text[self.bounds[index]..self.bounds[index + 1]]
    }
}
